import gzip
import json
import tracemalloc
import zlib
from itertools import chain, islice, repeat
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from askfirst import InputError
from askfirst.formats import logs, values
from askfirst.formats.forms.gather import gather
from askfirst.formats.logs import read_log, read_strictly
from tests.chat import user

TEXT = "Fly to Zürich 🛫"


def record(name, text=TEXT):
    return {"id": name, "messages": [user(text)]}


def line(name):
    return json.dumps(record(name), ensure_ascii=False)


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Each conversation's id, or in its place the error's text."""
    monkeypatch.chdir(tmp_path)

    def read(content):
        (tmp_path / "log").write_bytes(content if isinstance(content, bytes) else content.encode())
        return [str(item) if isinstance(item, InputError) else item.id for item in read_log("log")]

    return read


RECORDS = [record("a"), record("b")]
LAYOUTS = {
    "lines": f"{line('a')}\n{line('b')}\n",
    "no last newline": f"{line('a')}\n{line('b')}",
    "blank lines": f"\n\n{line('a')}\n \t\n{line('b')}\n\n",
    "CRLF": f"{line('a')}\r\n{line('b')}\r\n",
    "CR": f"{line('a')}\r{line('b')}\r",
    "joined files with BOMs": f"{line('a')}\n\ufeff{line('b')}\n",
    "array": json.dumps(RECORDS),
    "pretty array": json.dumps(RECORDS, indent=2),
    "pretty objects": "\n".join(json.dumps(item, indent=2) for item in RECORDS),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_every_layout_reads_the_same(tmp_path, layout, encoding, pack):
    path = tmp_path / "log"
    path.write_bytes(pack(LAYOUTS[layout].encode(encoding)))
    assert [(e.id, e.conversation.messages[0].text) for e in read_log(str(path))] == [("a", TEXT), ("b", TEXT)]


def test_one_pretty_object(read):
    assert read(json.dumps(record(7), indent=4)) == [7]


def test_a_record_without_an_id_is_named_by_its_place(read):
    bare = json.dumps({"messages": [user("Hi")]})
    assert read(f"\n{bare}\n[{bare}, {bare}]") == ["log:2", "log:3", "log:3#2"]


BAD_LINES = {
    '{"messages": [{"role": "user", "content": "cut o': "cut off",
    '{"messages": [': "cut off",
    '{"messages": [{"role": "user"},': "cut off",
    '{"id":': "cut off",
    "{'messages': []}": "Expecting property name enclosed in double quotes",
    '{"messages": 5}': "messages must be a list",
    '{"messages": []}': "messages is empty",
    '{"prompt": "Hi"}': 'expected an object with "messages"',
    '{"messages": [{"role": "robot"}]}': "messages[0]: role must be one of",
    '[{"role": "us': "cut off",
    "[INFO] started": "not a JSON object",
    "[2027-03-10 09:30] started": "not a JSON object",
    "2027-03-10 started": "not a JSON object",
    '"text"': "not a JSON object",
    "  null": "not a JSON object",
    "}": "not a JSON object",
    '{"a":' * 100_000: "nests deeper than 64",
    '{"id": ' + "9" * 5000 + "}": "too many digits",
}


@pytest.mark.parametrize("bad", BAD_LINES, ids=lambda bad: bad[:30])
def test_each_bad_line_is_reported_and_the_rest_is_read(read, bad):
    items = read("\n".join([bad, line("a"), bad, bad, line("b"), bad]) + "\n")
    assert [item.split(": ")[0] for item in items] == ["log:1", "a", "log:3", "log:4", "b", "log:6"]
    assert BAD_LINES[bad] in items[0]


def test_an_indented_record_after_a_bad_line_is_read(read):
    assert read(f'{{"id": oops}}\n  {line("a")}\n') == [
        "log:1: not valid JSON: Expecting value at column 8",
        "a",
    ]


@pytest.mark.parametrize("as_array", [True, False])
@pytest.mark.parametrize("damage", ['"bad', 'bad"', "bad", '"bad"]'])
def test_a_fault_in_a_pretty_file_is_reported_at_its_own_line(read, as_array, damage):
    records = [record("a"), record("x", "bad"), record("b")]
    text = json.dumps(records, indent=2) if as_array else "\n".join(json.dumps(item, indent=2) for item in records)
    number = text[: text.index('"bad"')].count("\n") + 1
    first, error = read(text.replace('"bad"', damage))
    assert first == "a"
    assert error.startswith(f"log:{number}: not valid JSON: ")
    assert error.endswith("; the rest of the file was not read")


def test_a_missing_quote_on_line_17_says_line_17(read):
    lines = json.dumps({"messages": [user(f"Turn {n}") for n in range(5)]}, indent=2).splitlines()
    lines[16] = lines[16].removesuffix('"')
    [error] = read("\n".join(lines))
    assert error.startswith("log:17: not valid JSON: invalid character inside string (is a quote missing?)")


def test_a_record_may_be_laid_out_by_hand(read):
    assert read(f'{{"id": "a", "messages": [\n  {json.dumps(user("Hi"))}\n]}}\n{line("b")}') == ["a", "b"]


def test_a_fault_in_a_one_line_array_costs_the_rest_of_that_line(read):
    first, error, last = read(f"[{line('a')}, {{oops}}, {', '.join([line('b')] * 6000)}]\n{line('c')}")
    assert (first, error[:21], last) == ("a", "log:1: not valid JSON", "c")


def test_a_cut_off_array_is_reported(read):
    assert read(f"[\n{line('a')},\n") == ["a", "log:2: not valid JSON: the record is cut off; it opens on line 1"]


def test_bytes_that_are_not_utf8_spoil_only_their_line(read):
    latin = '{"messages": [{"role": "user", "content": "Zürich"}]}'.encode("cp1252")
    assert read(b"%s\n%s\n" % (latin, line("b").encode())) == ["log:1: not UTF-8 text; save the file as UTF-8", "b"]


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("9" * 5000, "too many digits"),
        ("1e" + "9" * 30, "too many digits"),
        (r'"\udc00"', "half of a surrogate pair"),
        ("NaN", "not valid JSON"),
        ("[" * 5000 + "]" * 5000, "nests deeper"),
    ],
    ids=lambda each: each[:12],
)
def test_what_the_streaming_parser_cannot_take_is_an_error(read, value, cause):
    [error] = read(f'[\n{{"id": {value}}}\n]')
    assert error.startswith("log:2: ")
    assert cause in error


def test_the_empty_cells_of_an_indented_data_frame_are_null(scan):
    row = {"cost": float("nan"), "note": "NaN", "range": [float("-inf"), float("inf")]}
    assert scan(json.dumps([row], indent=2).encode(), 1000) == [(2, row | {"cost": None, "range": [None, None]})]


def test_a_record_over_a_limit_costs_an_array_only_that_record(read, monkeypatch):
    monkeypatch.setattr(values, "MAX_RECORD_ITEMS", 20)
    error, last = read(json.dumps([{"messages": [0] * 30}, record("b")], indent=1))
    assert (error[:36], last) == ("log:2: the record is over the limit ", "b")


def test_a_live_pipe_is_answered_before_its_next_line():
    def pieces():
        yield from (f"{line('a')}\n", '{"id":\n')
        pytest.fail("read too far")

    assert [found.line for found in islice(gather(values.values_in(pieces())), 2)] == [1, 2]


@pytest.mark.parametrize("template", ["{}", "[{}]"])
def test_cut_off_gzip_gives_every_whole_record(read, template):
    packed = gzip.compress(template.format(",\n".join(map(line, range(500)))).encode())
    packed = packed[: len(packed) // 2]
    whole = zlib.decompressobj(31).decompress(packed).count(b"}]}")
    items = read(packed)
    assert whole > 100
    assert [item for item in items if isinstance(item, int)] == list(range(whole))
    assert items[-1].endswith("the gzip file is cut off")


def test_damaged_gzip_is_an_error(read):
    [error] = read(b"\x1f\x8b" + b"not gzip at all")
    assert error.startswith("log: ")


@pytest.mark.parametrize("content", ["", "\n\n", "[]", "\ufeff"])
def test_an_empty_file_is_an_error(read, content):
    assert read(content) == ["log: there are no conversations in it"]


def test_a_directory_and_a_missing_file(tmp_path):
    assert [str(item) for item in read_log(str(tmp_path))] == [f"{tmp_path}: Is a directory"]
    assert [str(item) for item in read_log(f"{tmp_path}/no")] == [f"{tmp_path}/no: No such file or directory"]


def test_data_sets_stop_at_a_bad_record(tmp_path):
    (tmp_path / "set").write_text('{"a": 1}\n{oops\n')
    with pytest.raises(InputError, match="set:2"):
        list(read_strictly(tmp_path / "set"))


def peak_megabytes(action):
    tracemalloc.start()
    try:
        return action(), tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("indent", [None, 1])
def test_a_huge_array_takes_flat_memory(tmp_path, indent):
    path = tmp_path / "log"
    path.write_text(json.dumps([record(n, "word " * 2000) for n in range(1000)], indent=indent))
    count, peak = peak_megabytes(lambda: sum(isinstance(item, logs.Entry) for item in read_log(str(path))))
    assert count == 1000
    assert peak < 3


def test_an_endless_record_is_refused_in_bounded_memory(read):
    bomb = gzip.compress(b'{"id": "') + gzip.compress(b"a" * 10**7) * 15 + gzip.compress(f'"}}\n{line("b")}'.encode())
    items, peak = peak_megabytes(lambda: read(bomb))
    assert items == ["log:1: the record is over the limit of 16,000,000 characters", "b"]
    assert peak < 80


def test_a_record_that_never_ends_is_refused_before_it_is_skipped():
    pieces = chain(['{"id": "' + "a" * 10**6], repeat("a" * 10**6))
    assert "over the limit" in str(next(values.values_in(pieces)).data)


def test_a_file_too_large_to_hold_is_refused_at_the_line_that_makes_it_so(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "MAX_HELD_CHARACTERS", 9)
    (tmp_path / "log").write_bytes(gzip.compress(b"{}\n" * 3))
    logs.require_holdable(tmp_path / "log")
    (tmp_path / "log").write_bytes(gzip.compress(b"{}\n" * 5))
    with pytest.raises(InputError, match="log:4: the file is over the limit of 9 characters"):
        logs.require_holdable(tmp_path / "log")


def test_a_record_of_tiny_values_is_refused_before_it_is_all_parsed(read):
    items = read('{"messages": [' + "0," * 5_000_000 + f"0]}}\n{line('b')}")
    assert items == ["log:1: the record is over the limit of 1,000,000 JSON values", "b"]


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=6,
)


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    path = tmp_path_factory.mktemp("scan") / "log"

    def scan(content, chunk):
        path.write_bytes(content)
        with patch.object(values, "_CHUNK", chunk):
            return list(logs.read_values(str(path)))

    return scan


@given(st.lists(VALUES, max_size=4), st.sampled_from([None, 0, 2]), st.booleans(), st.booleans(), st.integers(1, 40))
def test_any_records_come_back_wherever_the_reads_fall(scan, inner, indent, as_array, ascii_only, chunk):
    records = [{"value": value} for value in inner]
    texts = [json.dumps(item, indent=indent, ensure_ascii=ascii_only) for item in ([records] if as_array else records)]
    assert [value for _, value in scan("\r\n".join(texts).encode(), chunk)] == records


@given(st.lists(st.tuples(VALUES, st.none() | st.integers(1, 60)), max_size=6), st.integers(1, 40))
def test_every_line_is_accounted_for_wherever_some_are_cut(scan, rows, chunk):
    whole = [json.dumps({"value": value}) for value, _ in rows]
    lines = [text[:cut] for text, (_, cut) in zip(whole, rows, strict=True)]
    items = scan("\n".join(lines).encode(), chunk)
    assert len(items) == len(lines)
    for number, (item, text, original) in enumerate(zip(items, lines, whole, strict=True), start=1):
        assert item == (number, json.loads(text)) if text == original else f"log:{number}: " in str(item)


@given(st.binary(max_size=40) | st.text('{}[]",: \n1a\\', max_size=40).map(str.encode), st.integers(1, 9))
def test_any_bytes_give_values_or_errors_that_name_the_file(scan, content, chunk):
    assert all(isinstance(item, tuple) or "log:" in str(item) for item in scan(content, chunk))
