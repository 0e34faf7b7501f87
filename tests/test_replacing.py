import stat

import pytest

from askfirst.formats.files import is_draft, replacing


def test_the_old_file_stands_until_the_new_one_is_whole(tmp_path):
    (path := tmp_path / "a.txt").write_text("old")
    with replacing(path) as draft:
        draft.write_text("new")
        assert path.read_text() == "old"
        assert [item for item in tmp_path.iterdir() if not is_draft(item)] == [path]
    assert (path.read_text(), list(tmp_path.iterdir())) == ("new", [path])


def test_a_failure_leaves_the_old_file_and_no_draft(tmp_path):
    (path := tmp_path / "a.txt").write_text("old")
    with pytest.raises(OSError, match="disk full"), replacing(path) as draft:
        draft.write_text("ne")
        raise OSError("disk full")
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_links_and_permissions_are_kept(tmp_path):
    (path := tmp_path / "a.txt").touch(0o600)
    (link := tmp_path / "link").symlink_to(path)
    with replacing(link) as draft:
        draft.write_text("new")
    assert (link.is_symlink(), path.read_text(), stat.S_IMODE(path.stat().st_mode)) == (True, "new", 0o600)


def test_a_folder_appears_whole(tmp_path):
    with replacing(tmp_path / "weights") as draft:
        draft.mkdir()
        (draft / "a").write_text("1")
        assert not (tmp_path / "weights").exists()
    assert (tmp_path / "weights/a").read_text() == "1"
