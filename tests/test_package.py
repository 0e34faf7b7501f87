import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import askfirst
from tests.conftest import unavailable


def test_the_root_exports_exactly_these_names():
    names = "Action Clarifier Decision Evidence Finding InputError ParameterRule Settings SlotState ToolRule Usage"
    assert askfirst.__all__ == [*names.split(), "acheck", "check"]
    public = {name for name, item in vars(askfirst).items() if name[0] != "_" and not isinstance(item, type(sys))}
    assert public == set(askfirst.__all__)


@pytest.mark.parametrize(
    "code",
    [
        "import askfirst; askfirst.Clarifier()",
        "from askfirst.cli import main; main(['--help'])",
        "from askfirst.cli import main; main(['check', '--help'])",
    ],
)
def test_import_and_help_load_only_the_standard_library(code):
    report = "import atexit, sys; before = set(sys.modules); atexit.register(lambda: print(*set(sys.modules) - before))"
    done = subprocess.run([sys.executable, "-c", f"{report}\n{code}"], capture_output=True, text=True, check=True)
    loaded = {name.split(".")[0] for name in done.stdout.splitlines()[-1].split()}
    assert {name for name in loaded - sys.stdlib_module_names if name[0] != "_"} == {"askfirst"}


def test_the_wheel_holds_its_types_and_weights(tmp_path):
    project = Path(__file__).parent.parent
    done = subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, project], capture_output=True, text=True
    )
    if done.returncode and "No matching distribution" in done.stdout + done.stderr:
        unavailable("the build backend from the package index")
    assert done.returncode == 0, done.stdout + done.stderr
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    assert {
        "askfirst/py.typed",
        "askfirst/checker/reader/reader.onnx",
        "askfirst/checker/reader/tokenizer.json.gz",
        "askfirst/checker/parsing/weights/act.json",
        "askfirst/llm/prompts/repair.md",
        "askfirst/cli/reproduce/recipes/asktoact.toml",
        "askfirst/proxy/page/index.html",
        "askfirst/robot/planner/wordings.toml",
        "askfirst/robot/world/scene.xml",
        "askfirst/checker/judges/weights.json",
    } <= names
    assert all(name.startswith("askfirst") for name in names)
