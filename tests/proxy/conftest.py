import pytest

from tests.proxy.clients import CLIENTS
from tests.proxy.provider import Provider
from tests.proxy.serving import serving


@pytest.fixture
def upstream(model_server):
    model_server.reset()
    return model_server


@pytest.fixture(scope="session")
def proxy(model_server):
    with serving("--upstream", model_server.url, "--no-encoder", "--max-body-mb", "1") as server:
        yield server
        assert "Traceback" not in server.output.read_text()


@pytest.fixture(params=CLIENTS, ids=str)
def client(request):
    return request.param


@pytest.fixture
def provider(upstream):
    upstream.provider = Provider()
    return upstream.provider
