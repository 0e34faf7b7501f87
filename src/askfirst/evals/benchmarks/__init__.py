"""One module for each benchmark."""

from importlib import import_module

from askfirst.core.errors import InputError
from askfirst.evals.benchmark import Benchmark
from askfirst.evals.run import Setup

_CLASSES = {
    "calls": "Calls",
    "when2call": "When2Call",
    "functionchat": "FunctionChat",
    "clarifymt": "ClarifyMt",
    "in3": "In3",
    "dialogue": "Dialogue",
    "alfworld": "AlfWorld",
    "webshop": "WebShop",
}


def load_benchmark(setup: Setup) -> Benchmark:
    if setup.benchmark not in _CLASSES:
        raise InputError(f"the benchmark {setup.benchmark!r} needs a newer askfirst")
    module = import_module(f"{__name__}.{setup.benchmark}")
    benchmark: Benchmark = getattr(module, _CLASSES[setup.benchmark])(setup)
    return benchmark
