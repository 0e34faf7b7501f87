"""A local model serves several threads at once."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from askfirst.llm.batching import Batcher
from askfirst.llm.local import LocalModel
from askfirst.llm.model import ModelError, Prompt
from tests.train.tiny import NAMES, user

PROMPTS = [Prompt([user(name * 3)], max_tokens=3 + 2 * at) for at, name in enumerate(NAMES)]


@pytest.fixture
def local(base):
    return LocalModel(str(base))


def together(model, monkeypatch):
    """Holds the first batch until everyone is waiting."""
    everyone = threading.Event()

    def gather(_):
        while len(model._generate_with_others._waiting) < len(PROMPTS) and not everyone.wait(0.001):
            pass
        everyone.set()

    monkeypatch.setattr("askfirst.llm.batching.time", type("Clock", (), {"sleep": gather}))
    with ThreadPoolExecutor(len(PROMPTS)) as pool:
        return [pool.submit(model.complete, prompt) for prompt in PROMPTS]


def test_a_batch_gives_each_caller_what_it_would_get_alone(local, monkeypatch):
    # A token that one reply writes early is made an end, so that replies end at different times.
    local._ends.append(local._generate([local._request(PROMPTS[-1], "")])[0][1])
    alone = [local.complete(prompt) for prompt in PROMPTS]
    assert alone[-1].completion_tokens <= 2 < max(completion.completion_tokens for completion in alone)
    sizes = set()
    local._model.lm_head.register_forward_hook(lambda _, given, logits: sizes.add(len(logits)))
    assert [reply.result() for reply in together(local, monkeypatch)] == alone
    assert sizes == {len(PROMPTS)}


def test_a_failure_reaches_every_caller_and_the_model_goes_on(local, monkeypatch):
    def fail(*_):
        raise RuntimeError("out of memory")

    with local._model.register_forward_pre_hook(fail):
        errors = [reply.exception() for reply in together(local, monkeypatch)]
    assert all(isinstance(error, ModelError) and "out of memory" in str(error) for error in errors)
    assert local.complete(PROMPTS[0]).completion_tokens == 3


def test_a_sampled_reply_follows_its_seed(local):
    one, again, other = (local.complete(Prompt([user("Hi")], temperature=1, seed=n, max_tokens=9)) for n in (1, 1, 2))
    assert one == again != other


def test_more_callers_than_fit_are_served_in_turn():
    sizes = []
    double = Batcher(lambda numbers: sizes.append(len(numbers)) or [2 * number for number in numbers], largest=3)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(double, range(20))) == list(range(0, 40, 2))
    assert max(sizes) <= 3
