import hashlib
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

from askfirst import InputError
from askfirst.synth.encoder import DIMENSIONS, REPOSITORY, REVISION, load_encoder

FILES = ("onnx/model_quantized.onnx", "tokenizer.json")
CALLS = Path(__file__).parents[2] / "examples" / "calls.jsonl"


@pytest.fixture
def folder(encoder, tmp_path):
    from huggingface_hub import try_to_load_from_cache

    (tmp_path / "model/onnx").mkdir(parents=True)
    for name in FILES:
        (tmp_path / "model" / name).symlink_to(
            Path(try_to_load_from_cache(REPOSITORY, name, revision=REVISION)).resolve()
        )
    return tmp_path / "model"


def test_vectors_are_units_and_near_for_paraphrases(encoder):
    vectors = encoder.embed("a cheap room", "budget lodging", "reboot the server", "", "\ud83d" + "word " * 9999)
    assert vectors.shape == (5, DIMENSIONS)
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.2


def test_a_folder_gives_the_same_vectors_as_the_hub(encoder, folder):
    assert np.array_equal(load_encoder(folder).embed("a cheap room"), encoder.embed("a cheap room"))
    assert load_encoder(folder) is load_encoder(str(folder))


def test_a_bad_folder_is_an_error_and_not_a_quiet_fallback(tmp_path):
    with pytest.raises(InputError, match="an encoder folder needs"):
        load_encoder(tmp_path)
    for name in ("model.onnx", "tokenizer.json"):
        (tmp_path / name).write_text("junk")
    with pytest.raises(InputError, match="cannot load the encoder"):
        load_encoder(tmp_path)


def first_run(home, port, name="rows.jsonl", **variables):
    """Runs the command with an empty model cache and a hub of the test's own. Gives the rows and stderr."""
    inherited = {k: v for k, v in os.environ.items() if not k.upper().startswith(("HF_", "HUGGING", "TQDM_"))}
    hub = {"HF_HOME": str(home), "HF_ENDPOINT": f"http://127.0.0.1:{port}", "no_proxy": "127.0.0.1"}
    done = subprocess.run(
        [sys.executable, "-m", "askfirst", "synth", "sft", str(CALLS), "-o", name],
        env={**inherited, **hub, **variables},
        cwd=home,
        capture_output=True,
        text=True,
        check=True,
    )
    return (home / name).read_text(), done.stderr


@pytest.mark.parametrize(("variable", "connections"), [("HF_HUB_OFFLINE", 0), ("HF_HUB_ETAG_TIMEOUT", 1)])
def test_offline_or_with_a_silent_hub_synth_runs_and_says_so(tmp_path, variable, connections):
    with socket.create_server(("127.0.0.1", 0)) as server:
        rows, stderr = first_run(tmp_path, server.getsockname()[1], **{variable: "1"})
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            for _ in range(connections + 1):  # one more would be a retry
                server.accept()[0].close()
    assert rows.count("\n") > 1
    assert "judging likeness by words alone" in stderr


def test_the_first_run_downloads_the_encoder_and_the_next_does_not(folder, tmp_path):
    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            name = self.path.partition("/resolve/")[2].partition("/")[2]
            body = (folder / name).read_bytes() if name in FILES else b""
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("X-Repo-Commit", REVISION)
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        rows, stderr = first_run(tmp_path, server.server_port)
        server.shutdown()
        assert "by words alone" not in stderr
        assert f"downloading {REPOSITORY}" in stderr
        again, stderr = first_run(tmp_path, server.server_port, "again.jsonl", HF_HUB_ETAG_TIMEOUT="1")
        assert again == rows
        assert "downloading" not in stderr
