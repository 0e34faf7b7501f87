"""A small sentence encoder, from the model hub or a folder, which tells how alike two wordings are."""

import logging
import threading
from concurrent.futures import Future
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from askfirst.checker.reader.model import session_of
from askfirst.core.errors import InputError

Vectors = NDArray[np.float32]

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
DIMENSIONS = 384
_MODEL_FILE = "onnx/model_quantized.onnx"
_TOKENIZER_FILE = "tokenizer.json"
_MAX_TOKENS = 64
_LOCK = threading.Lock()

logger = logging.getLogger("askfirst")


class Encoder:
    def __init__(self, model: Path, tokenizer: Path) -> None:
        from tokenizers import Tokenizer

        self._session = session_of(model)
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self._tokenizer.no_padding()
        # 8-bit activations are scaled by batch, so a vector is reproducible only within the same batch.
        self.cached_batch = lru_cache(maxsize=2048)(self.run)

    def embed(self, *texts: str) -> Vectors:
        """One unit vector for each text."""
        return self.cached_batch(tuple(text[: _MAX_TOKENS * 8].encode("utf-8", "replace").decode() for text in texts))

    def run(self, texts: tuple[str, ...]) -> Vectors:
        encodings = [self._tokenizer.encode(text) for text in texts]
        ids = np.zeros((len(texts), max(len(encoding.ids) for encoding in encodings)), dtype=np.int64)
        for row, encoding in zip(ids, encodings, strict=True):
            row[: len(encoding.ids)] = encoding.ids
        mask = (ids > 0).astype(np.int64)
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        pooled = (self._session.run(None, feed)[0] * mask[:, :, None]).sum(axis=1)
        return np.asarray(pooled / np.linalg.norm(pooled, axis=1, keepdims=True), dtype=np.float32)


def load_encoder(source: bool | str | Path) -> Encoder | None:
    """One encoder for each source in a process. None where it is switched off or the hub cannot supply it."""
    with _LOCK:
        if isinstance(source, bool):
            return _from_hub() if source else None
        return _from_folder(Path(source).absolute())


@cache
def _from_hub() -> Encoder | None:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    def fetch(name: str) -> Path:
        cached = try_to_load_from_cache(REPOSITORY, name, revision=REVISION)
        if isinstance(cached, str):
            return Path(cached)
        _require_hub(name)
        logger.warning("downloading %s/%s, on first use only", REPOSITORY, name)
        return Path(hf_hub_download(REPOSITORY, name, revision=REVISION))

    try:
        return Encoder(fetch(_MODEL_FILE), fetch(_TOKENIZER_FILE))
    except Exception as error:  # the network, the disk and the runtime each have errors of their own
        logger.warning("could not load %s (%s); judging likeness by words alone", REPOSITORY, type(error).__name__)
        return None


def _require_hub(name: str) -> None:
    """Asks once, and waits for HF_HUB_ETAG_TIMEOUT in all: 10 seconds unless the user has set it.

    The client's own time-out applies to each of the hub's addresses and each retry, and so adds up to minutes.
    """
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url

    seconds = constants.HF_HUB_ETAG_TIMEOUT
    answer: Future[object] = Future()

    def ask() -> None:
        try:
            answer.set_result(get_hf_file_metadata(hf_hub_url(REPOSITORY, name, revision=REVISION), timeout=seconds))
        except Exception as error:
            answer.set_exception(error)

    # An executor's thread would hold up the exit of the process.
    threading.Thread(target=ask, daemon=True).start()
    answer.result(seconds)


@cache
def _from_folder(folder: Path) -> Encoder:
    models = [folder / name for name in (_MODEL_FILE, "model_quantized.onnx", "onnx/model.onnx", "model.onnx")]
    model = next((path for path in models if path.is_file()), None)
    if model is None or not (folder / _TOKENIZER_FILE).is_file():
        raise InputError(f"{folder}: an encoder folder needs {_MODEL_FILE} and {_TOKENIZER_FILE} from {REPOSITORY}")
    try:
        encoder = Encoder(model, folder / _TOKENIZER_FILE)
        dimensions = encoder.embed("probe").shape[1]
    except Exception as error:  # ONNX Runtime and tokenizers share no narrower base class
        raise InputError(f"{folder}: cannot load the encoder: {error}") from None
    if dimensions != DIMENSIONS:
        raise InputError(f"{folder}: the limits on likeness were set for {REPOSITORY}, and this is another model")
    return encoder
