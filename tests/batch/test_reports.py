"""What the commands print, and their JSON files."""

import json
import os
import subprocess
import sys
from pathlib import Path

import bpy
import pytest
from shots import saved

from motion_addon.batch import commands


def entries(report):
    return json.loads(report.read_text("utf-8"))["files"]


def test_each_command_writes_every_files_outcome(run, tmp_path):
    stale, fresh = saved(tmp_path / "старый.blend"), saved(tmp_path / "fresh.blend", "")
    report = tmp_path / "r.json"
    arguments = stale, fresh, tmp_path / "gone.blend", "--json-file", report
    status, printed = run("check", *arguments, "--json")
    assert status == 1 and json.loads(printed) == json.loads(report.read_bytes())
    assert "старый".encode() in report.read_bytes()
    (hose,) = [e["id"] for e in entries(report)[0]["effects"] if e["state"] == "STALE"]
    for command, written in [
        ("export", [str(stale.with_suffix(".glb")), str(fresh.with_suffix(".glb")), None]),
        ("bake", [str(stale), None, None]),
    ]:
        assert run(command, *arguments)[0] == 1
        files = entries(report)
        assert [file["ok"] for file in files] == [True, True, False]
        assert [file["baked"] for file in files] == [[hose], [], []]
        assert [file["written"] for file in files] == written
        assert "No such file" in files[2]["error"]


def test_a_bad_report_path_stops_the_command_before_any_work(run, tmp_path):
    first, second = saved(tmp_path / "a.blend"), saved(tmp_path / "b.blend")
    before = first.read_bytes(), second.read_bytes()
    os.mkfifo(pipe := tmp_path / "pipe")
    for path in (first, tmp_path, tmp_path / "absent" / "r.json", tmp_path / "a.GLB", pipe):
        assert run("bake", "--json-file", path, second) == (2, "")
    assert (first.read_bytes(), second.read_bytes()) == before and pipe.is_fifo()


def test_an_interrupted_run_does_not_leave_an_earlier_report(run, tmp_path, monkeypatch):
    file, report = saved(tmp_path / "a.blend", ""), tmp_path / "r.json"
    assert run("check", file, "--json-file", report)[0] == 0
    meanwhile = []

    def open_file(path, real=commands.open_file, **options):
        meanwhile.append(json.loads(report.read_bytes())["ok"])
        if path != file:
            raise KeyboardInterrupt
        return real(path, **options)

    monkeypatch.setattr(commands, "open_file", open_file)
    with pytest.raises(KeyboardInterrupt):
        run("check", file, "b.blend", "--json-file", report)
    assert meanwhile == [False, False]
    assert [entry["error"] for entry in entries(report)] == [None, "The command did not finish."]


@pytest.mark.parametrize("command", [["check"], ["check", "--json"], ["export"]], ids=" ".join)
def test_names_outside_the_consoles_encoding_do_not_end_the_batch(command, tmp_path):
    saved(first := tmp_path / "1 镜头.blend")
    bpy.data.objects["Hose"].name = "Шланг é"
    bpy.ops.wm.save_mainfile()
    saved(tmp_path / "2.blend", "")
    arguments = [*command, tmp_path / "*.blend", "--json-file", report := tmp_path / "报告.json"]
    result = subprocess.run(
        [sys.executable, "-m", "motion_addon", *arguments],
        capture_output=True,
        cwd=Path(__file__).parents[2],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        check=False,
    )
    printed = result.stdout.decode("cp1252")
    assert b"Traceback" not in result.stderr
    assert [entry["ok"] for entry in entries(report)] == [command == ["export"], True]
    assert entries(report)[0]["file"] == str(first)
    if "--json" in command:
        assert json.loads(printed)["files"] == entries(report)
    else:
        one, two = printed.splitlines()
        assert r"1 \u955c\u5934.blend: " in one and "2.blend: " in two
        assert command == ["export"] or r'\u0433 é" is stale' in one
