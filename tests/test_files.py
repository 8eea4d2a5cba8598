import os
import stat

import pytest

from conjugacy.files import replacing

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("permissions", [0o600, 0o664, 0o755, 0o444], ids=oct)
def test_a_replaced_file_keeps_its_permissions(tmp_path, permissions):
    (path := tmp_path / "report.html").write_text("old")
    path.chmod(permissions)
    with replacing(path) as scratch:
        scratch.write_text("new")
        assert mode(scratch) & 0o077 == 0
    assert (path.read_text(), mode(path)) == ("new", permissions)


def test_a_replaced_file_keeps_its_owner(tmp_path):
    if os.geteuid() != 0:
        pytest.skip("only root can give a file away")
    (path := tmp_path / "report.html").write_text("old")
    os.chown(path, 1234, 5678)
    with replacing(path) as scratch:
        scratch.write_text("new")
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)


def test_a_new_file_has_the_usual_permissions(tmp_path):
    (usual := tmp_path / "usual").write_text("")
    with replacing(tmp_path / "new") as scratch:
        scratch.write_text("new")
    assert mode(tmp_path / "new") == mode(usual)


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "report.html").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
