import pytest

from tests.integrations.scenarios import Stage
from tests.proxy.upstream import Upstream


@pytest.fixture(scope="session")
def scripted_server():
    server = Upstream()
    yield server
    server.shutdown()


@pytest.fixture
def model(scripted_server):
    scripted_server.reset()
    return scripted_server


@pytest.fixture
def stage(model):
    return Stage(model, turns=[])
