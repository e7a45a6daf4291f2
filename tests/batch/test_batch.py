"""The commands bake, check and export, and what a render farm does with their files."""

import json
import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
from clips import gltf_of
from numpy.testing import assert_allclose
from scenery import card, cube, mover, path
from shots import saved

from motion_addon import api

TESTS = Path(__file__).parent.parent


@pytest.mark.parametrize("compress", [False, True])
def test_bake_saves_what_was_stale_and_leaves_the_rest_alone(run, tmp_path, compress):
    stale, fresh = saved(tmp_path / "a.blend", compress=compress), saved(tmp_path / "b.blend", "")
    stale.chmod(0o640)
    link, untouched = tmp_path / "link.blend", fresh.read_bytes()
    link.symlink_to(stale)
    assert run("check", stale, fresh)[0] == 1
    assert run("bake", link, fresh) == (
        0,
        f"{link}: Baked 1, and saved.\n{fresh}: Up to date. Effects: 2.\n",
    )
    assert fresh.read_bytes() == untouched and link.is_symlink()
    assert stale.read_bytes().startswith(b"BLENDER") != compress
    assert stale.stat().st_mode & 0o777 == 0o640 and len(list(tmp_path.iterdir())) == 3
    assert run("check", stale)[0] == 0
    hose = bpy.data.objects["Hose"]
    assert_allclose(hose.matrix_world @ hose.pose.bones[-1].tail, (2, 0, 1), atol=1e-3)


def test_each_bad_file_gets_its_message_and_the_others_go_on(run, tmp_path):
    good, locked = saved(tmp_path / "good.blend"), saved(tmp_path / "locked.blend")
    broken = saved(tmp_path / "broken.blend", "broken")
    packed = saved(tmp_path / "packed.blend", compress=True)
    cut, text = tmp_path / "cut.blend", tmp_path / "text.blend"
    cut.write_bytes(good.read_bytes()[: good.stat().st_size // 2])
    packed.write_bytes(packed.read_bytes()[:-2000])
    text.write_text("Hello")
    locked.chmod(0o444)
    files = [tmp_path / "gone.blend", tmp_path, cut, packed, text, locked, broken]
    before = [file.read_bytes() for file in files[2:]]
    status, printed = run("bake", *files, good)
    reasons = "No such file", "directory", "truncated", "truncated", "not a .blend", "read-only"
    expected = (*reasons, "missing its input Target", "Not baked", "Baked 1")
    assert status == 1
    assert all(words in line for words, line in zip(expected, printed.splitlines(), strict=True))
    assert [file.read_bytes() for file in files[2:]] == before


def test_a_broken_effect_fails_the_file_but_stops_neither_the_bake_nor_the_export(run, tmp_path):
    file = saved(tmp_path / "shot.blend", "broken")
    obj = bpy.data.objects["Mover"]
    obj.location = 0, 0, 7
    obj.keyframe_insert("location", frame=2)
    bpy.ops.wm.save_mainfile()
    for command, done in (("export", "Wrote"), ("bake", "Baked 1, and saved")):
        status, printed = run(command, file)
        error = printed.splitlines()[-1]
        assert status == 1 and done in printed and "Error:" in error and '"Hose"' in error
    assert gltf_of(tmp_path / "shot.glb")["animations"]
    (report,) = json.loads(run("check", file, "--json")[1])["files"]
    assert {e["kind"]: e["state"] for e in report["effects"]} == {"HOSE": "BROKEN", "SPRING": "OK"}


def test_leftovers_are_listed_and_fail_nothing(run, tmp_path):
    file = saved(tmp_path / "shot.blend", "")
    bpy.data.objects.remove(bpy.data.objects["Hose"])
    bpy.ops.wm.save_mainfile()
    for command in ("check", "bake"):
        status, printed = run(command, file)
        assert status == 0 and "Clean Up" in printed and "Up to date. Effects: 1." in printed


def test_a_file_with_a_linked_copy_of_its_scene_bakes_and_then_checks_clean(run, tmp_path):
    file = saved(tmp_path / "shot.blend")
    copy = bpy.context.scene.copy()
    copy.frame_end, copy.render.fps = 20, 30
    bpy.ops.wm.save_mainfile()
    assert run("bake", file) == (0, f"{file}: Baked 1, and saved.\n")
    before = file.read_bytes()
    assert run("check", file)[0] == run("bake", file)[0] == 0
    assert file.read_bytes() == before


def test_a_save_that_fails_leaves_the_old_file(run, tmp_path):
    resource = pytest.importorskip("resource")
    file = saved(tmp_path / "shot.blend")
    before, limits = file.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) // 4, limits[1]))
    try:
        status, printed = run("bake", file)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 1 and "unchanged" in printed
    assert file.read_bytes() == before and list(tmp_path.iterdir()) == [file]


def test_a_bake_that_needs_python_waits_for_trust(run, tmp_path):
    obj = cube()
    api.add_spring(obj, bounce=0, duration=0.05)
    obj.driver_add("location", 0).driver.expression = "[1, 5][frame > 9]"
    bpy.ops.wm.save_as_mainfile(filepath=str(file := tmp_path / "shot.blend"))
    assert "--enable-scripts" in run("bake", file)[1]
    assert run("bake", file, "--enable-scripts")[0] == 0
    assert path(bpy.data.objects["Cube"], [40])[0, 0] == pytest.approx(5, abs=1e-3)


def test_a_missing_library_is_an_error(run, tmp_path):
    library = tmp_path / "library.blend"
    bpy.data.libraries.write(str(library), {cube()})
    with bpy.data.libraries.load(str(library), link=True) as (_, wanted):
        wanted.objects = ["Cube"]
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    bpy.ops.wm.save_as_mainfile(filepath=str(file := tmp_path / "shot.blend"))
    library.unlink()
    status, printed = run("check", file)
    assert status == 1 and "library.blend is missing" in printed


def test_export_writes_beside_the_file_or_where_it_is_told(run, tmp_path):
    file = saved(tmp_path / "shot.blend")
    before = file.read_bytes()
    assert run("export", file, "--format", "fbx")[0] == 0
    assert run("export", file, tmp_path / "one.glb", "--object", "Mover", "--clip", "Hop")[0] == 0
    gltf = gltf_of(tmp_path / "one.glb")
    assert [item["name"] for item in gltf["nodes"] + gltf["animations"]] == ["Mover", "Hop"]
    assert (tmp_path / "shot.fbx").exists() and file.read_bytes() == before
    assert run("export", file, "--object", "Nobody") == (1, f'{file}: Error: It has no "Nobody".\n')
    assert run("export", file, file, "-o", tmp_path / "one.glb")[0] == 2


def test_check_prints_nothing_but_json_from_a_real_process(tmp_path):
    files = [saved(tmp_path / f"{state}.blend", state) for state in ("fresh", "stale", "broken")]
    command = [sys.executable, "-m", "motion_addon", "check", "--json", *files, "gone.blend"]
    result = subprocess.run(command, capture_output=True, cwd=TESTS.parent, check=False)
    report = json.loads(result.stdout)
    states = [sorted(effect["state"] for effect in file["effects"]) for file in report["files"]]
    assert states == [["OK", "OK"], ["OK", "STALE"], ["BROKEN", "OK"], []]
    assert [file["ok"] for file in report["files"]] == [True, False, False, False]
    assert result.returncode == 1 and not report["ok"]


def prepare_render(scene):
    bpy.ops.object.camera_add(location=(0, 0, 14))
    bpy.ops.object.light_add(type="SUN")
    scene.camera = bpy.data.objects["Camera"]
    scene.render.engine, scene.render.use_motion_blur = "CYCLES", True
    scene.render.resolution_x = scene.render.resolution_y = 48
    scene.cycles.samples, scene.cycles.use_denoising = 2, False


def test_a_render_warns_of_a_stale_effect(scene, capfd):
    prepare_render(scene)
    obj = mover()
    api.add_spring(obj)
    for is_stale in (False, True):
        obj.scale.x += is_stale
        bpy.ops.render.render()
        assert ('"Mover Spring" is stale' in capfd.readouterr().out) == is_stale


def test_two_machines_without_the_extension_render_what_one_does(scene, tmp_path):
    prepare_render(scene)
    api.add_spring(sprung := mover(scale=(0.4,) * 3))
    api.add_hose((-3, 0, 0), sprung, mode="ROPE", segments=6, radius=0.2)
    api.explode(cube(location=(-2, 3, 0)), output="SINGLE", frame_end=12)
    api.add_burst(api.deal([card(location=(2, -3, 0))], duration=0.1), output="SINGLE", size=1)
    bpy.ops.wm.save_as_mainfile(filepath=str(blend := tmp_path / "shot.blend"))
    shares = {"whole": (3, 4, 5, 6), "late": (6, 4), "early": (5, 3)}
    machines = [
        subprocess.Popen(
            [sys.executable, TESTS / "support" / "farm.py", blend, tmp_path / name, *map(str, own)]
        )
        for name, own in shares.items()
    ]
    assert [machine.wait() for machine in machines] == [0] * 3
    whole, late, early = (np.load(tmp_path / f"{name}.npy") for name in shares)
    assert_allclose(np.concatenate([late, early]), whole[[3, 1, 2, 0]], atol=1.01 / 255)
    assert np.abs(whole[0] - whole[3]).max() > 0.3
