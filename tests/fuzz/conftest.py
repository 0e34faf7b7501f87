import pytest

from tests.fuzz.damage import dumps


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")

    def write(*records, name="input.jsonl"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("".join(f"{dumps(record)}\n" for record in records))
        return folder / name

    return write
