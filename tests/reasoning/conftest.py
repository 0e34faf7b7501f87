import json

import pytest

from askfirst import Clarifier, Settings
from tests.proxy.upstream import Say, Upstream


class Endpoint(Upstream):
    """The scripted server, as the model of a policy."""

    def says(self, *replies):
        self.script = [
            Say(r if isinstance(r, str) else json.dumps(r)) if isinstance(r, str | dict) else r for r in replies
        ]

    def clarifier(self, policy, **settings):
        return Clarifier(Settings(model="scripted", base_url=self.url, encoder=False, **settings), policy=policy)

    @property
    def prompts(self):
        return [seen.json["messages"][-1]["content"] for seen in self.seen]


@pytest.fixture
def model():
    server = Endpoint()
    yield server
    server.shutdown()
