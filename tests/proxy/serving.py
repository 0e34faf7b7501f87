"""Runs the real `askfirst serve` on a free loopback port."""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.request import urlopen


@dataclass
class Server:
    root: str
    output: Path

    @property
    def url(self):
        return f"{self.root}/v1"


@contextmanager
def serving(*flags, **environment):
    with tempfile.TemporaryDirectory() as folder, (Path(folder) / "output").open("w") as output:
        command = [sys.executable, "-m", "askfirst", "serve", "--port", "0", *map(str, flags)]
        own = {name: value for name, value in os.environ.items() if not name.startswith("ASKFIRST_")}
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output, env=own | environment)
        try:
            server = Server(_address(process, Path(output.name)), Path(output.name))
            urlopen(f"{server.root}/healthz", timeout=120).close()
            yield server
        finally:
            process.terminate()
            process.wait()


def _address(process, output):
    while process.poll() is None:
        if found := re.search(r"serving (http://\S+)/v1", output.read_text()):
            return found[1]
        time.sleep(0.02)
    raise RuntimeError(f"askfirst serve ended: {output.read_text()}")
