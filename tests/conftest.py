import os

import pytest
from hypothesis import settings

from askfirst.synth.encoder import load_encoder
from tests.proxy.upstream import Upstream

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.register_profile("long", deadline=None, max_examples=5000, database=None)
settings.load_profile("seeded")


def unavailable(what):
    """Skips on a user's machine. CI must have everything."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not available")


@pytest.fixture(scope="session")
def model_server():
    server = Upstream()
    yield server
    server.shutdown()


@pytest.fixture(scope="session")
def encoder():
    return load_encoder(True) or unavailable("the sentence encoder from the model hub")
