"""Writing into the folders, and over the files, that users have."""

import errno
import os
import tempfile
from pathlib import Path

import bpy
import pytest
from shots import saved

from motion_addon import api
from motion_addon.blender import files

NOBODY = 65534
is_root = os.geteuid() == 0


@pytest.mark.skipif(not is_root, reason="Elsewhere than on Windows, only root can write there")
def test_a_writable_folder_is_used_whatever_its_mode(run, tmp_path):
    file = saved(tmp_path / "shot.blend")
    tmp_path.chmod(0o555)
    assert run("export", file, "--json-file", tmp_path / "report.json")[0] == 0
    assert run("bake", file) == (0, f"{file}: Baked 1, and saved.\n")
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [".blend", ".glb", ".json"]


def test_a_folder_that_really_is_read_only_is_named(run):
    # Not `tmp_path`, which another user cannot reach.
    with tempfile.TemporaryDirectory() as name:
        file = saved((folder := Path(name)) / "shot.blend")
        before, user = file.read_bytes(), os.geteuid()
        file.chmod(0o666)
        folder.chmod(0o555)
        os.seteuid(NOBODY if is_root else user)
        try:
            results = run("bake", file), run("export", file)
        finally:
            os.seteuid(user)
        for status, printed in results:
            assert status == 1 and f'The folder "{folder}" is read-only' in printed
        assert file.read_bytes() == before and list(folder.iterdir()) == [file]


@pytest.mark.parametrize("refusals", [2, 100])
def test_a_locked_file_is_waited_for_briefly_and_then_left_whole(refusals, tmp_path, monkeypatch):
    """Only Windows refuses to rename over an open file, so its refusal is played here."""
    remaining = iter(range(refusals))

    def replace(source, target):
        if next(remaining, None) is not None:
            raise PermissionError(errno.EACCES, "Access is denied")
        source.rename(target)

    def write():
        with files.replacing(file) as scratch:
            scratch.write_text("new")

    (file := tmp_path / "clip.glb").write_text("old")
    monkeypatch.setattr(Path, "replace", replace)
    if refusals == 2:
        write()
    else:
        with pytest.raises(api.MotionError, match=r"Access is denied\. If another program has it"):
            write()
    assert file.read_text() == ("new" if refusals == 2 else "old")
    assert list(tmp_path.iterdir()) == [file]


def test_a_save_by_someone_else_during_the_bake_is_kept(run, tmp_path):
    theirs = saved(tmp_path / "theirs.blend", "", compress=True).read_bytes()
    file = saved(tmp_path / "shot.blend", compress=False)

    @bpy.app.handlers.persistent
    def save_theirs(*_):
        file.write_bytes(theirs)

    bpy.app.handlers.save_pre.append(save_theirs)
    try:
        status, printed = run("bake", file)
    finally:
        bpy.app.handlers.save_pre.remove(save_theirs)
    assert status == 1 and "Another program saved it" in printed
    assert file.read_bytes() == theirs


def test_two_clips_whose_names_are_one_file_do_not_replace_each_other(run, tmp_path):
    first, second = saved(tmp_path / "Shot.blend"), saved(tmp_path / "shot.blend")
    # As on a drive that ignores case.
    (tmp_path / "shot.glb").symlink_to("Shot.glb")
    status, printed = run("export", first, second)
    assert status == 1 and f'would replace that of "{first}"' in printed
    assert b'"name":"Shot"' in (tmp_path / "Shot.glb").read_bytes()


def test_a_name_that_the_drive_refuses_gets_its_reason(run, tmp_path):
    file = saved(tmp_path / "shot.blend")
    status, printed = run("export", file, tmp_path / f"{'x' * 300}.glb")
    assert status == 1 and "File name too long" in printed and "Unexpected" not in printed
    assert list(tmp_path.iterdir()) == [file]
