import pytest

from tests.integrations.mcp_rig import ERAS
from tests.integrations.scenarios import Stage


@pytest.fixture
def model(model_server):
    model_server.reset()
    return model_server


@pytest.fixture
def stage(model):
    return Stage(model, turns=[])


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(params=ERAS.values(), ids=list(ERAS))
def mode(request):
    return request.param
