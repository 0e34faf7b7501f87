"""Runs the reader, which ships in the package as 8-bit ONNX."""

import gzip
import os
import threading
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from askfirst.checker.parsing.transcript import Citation
from askfirst.checker.reader.questions import Question
from askfirst.checker.reader.tokens import tokens_of
from askfirst.core import caches

if TYPE_CHECKING:
    from tokenizers import Tokenizer

FOLDER = Path(str(files(__package__)))
MODEL, TOKENIZER = FOLDER / "reader.onnx", FOLDER / "tokenizer.json.gz"
_LOCK = threading.Lock()


@dataclass(frozen=True)
class Reading:
    odds: float
    """The log-odds that the claim holds."""
    grounds: Citation | None = None
    """The passage that speaks for it most."""


def ask(question: Question) -> Reading:
    odds, line = _run(question.claim, question.lines)
    return Reading(odds, question.pieces[line] if question.pieces else None)


@caches.recent(4096)
def _run(claim: str, lines: tuple[str, ...]) -> tuple[float, int]:
    """One claim at a time: 8-bit activations are scaled by batch, so in a batch one answer would move another."""
    session, tokenizer = load_reader()
    tokens = tokens_of(tokenizer, claim, lines)
    odds, pointing = (output[0] for output in session.run(None, {"ids": np.array([tokens.ids], dtype=np.int64)}))
    shares = np.bincount(np.array(tokens.lines) + 1, np.exp(pointing - pointing.max()), minlength=2)
    return round(float(odds), 2), int(shares[1:].argmax())


def load_reader() -> tuple[Any, "Tokenizer"]:
    with _LOCK:
        return _load()


@cache
def _load() -> tuple[Any, "Tokenizer"]:
    from tokenizers import Tokenizer

    return session_of(MODEL), Tokenizer.from_buffer(gzip.decompress(TOKENIZER.read_bytes()))


def session_of(model: Path) -> Any:
    # Recent builds of ONNX Runtime report usage to their maker unless told not to.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # texts are short, and callers bring their own threads
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])
