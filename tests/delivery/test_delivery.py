"""What leaves this repository: saved files, the extension zip and the command line."""

import io
import os
import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import oracles
import playback
import pytest
from explosions import all_vertices
from numpy.testing import assert_allclose
from rigs import tails
from scenery import evaluated, joints, matrix, path, play, vertices

from motion_addon import api
from motion_addon.core.jobs import finish
from motion_addon.demo.console import hidden_log, run_with_progress
from motion_addon.demo.contact_sheet import contact_sheet_job
from motion_addon.demo.showcase import build_showcase
from motion_addon.effects.registry import KINDS

TESTS = Path(__file__).parent.parent

INSTALLED = """
import os, sys, bpy
bpy.ops.extensions.package_install_files(
    filepath=sys.argv[1], repo="user_default", enable_on_install=True
)
from bl_ext.user_default.motion_addon import api
cube = bpy.data.objects["Cube"]
api.flip([cube]), api.add_spring(cube), api.explode(cube), api.add_hose((0, 0, 5), cube)
bpy.ops.motion.add_curve()
print("KINDS", *(effect.kind for effect in api.effects()), flush=True)
bpy.context.scene.frame_end = 12
bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath("shot.blend"))
from bl_ext.user_default.motion_addon.batch.commands import from_blender
commands = "check", "bake", "check", "export"
print("STATUS", *[from_blender([command, "shot.blend"]) for command in commands], flush=True)
os._exit(0)
"""

# The demo command, cut down to one frame of one station.
SHORT_DEMO = """
import functools
from motion_addon.__main__ import main
from motion_addon.demo import showcase
showcase._STATIONS["Curve"] = showcase._STATIONS["Curve"]._replace(sheet_frames=(1,))
showcase.showcase_job = functools.partial(showcase.showcase_job, ["Curve"])
main()
"""


def python(*arguments, **options):
    result = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_the_showcase_plays_the_same_without_the_extension_in_any_order(tmp_path):
    build_showcase()
    assert {effect.kind for effect in api.effects()} == set(KINDS)
    api.bake_all()
    blend, out = tmp_path / "showcase.blend", tmp_path / "played.npy"
    bpy.ops.wm.save_as_mainfile(filepath=str(blend))
    frames = [1, 5, 12.25, 20.5, 37, 48, 72]
    in_order = playback.record(frames)
    shuffled = [4, 1, 3, 4, 6, 0, 5, 2]
    python(
        TESTS / "support" / "playback.py", blend, out, *(str(frames[index]) for index in shuffled)
    )
    assert_allclose(np.load(out), in_order[shuffled], atol=1e-6)
    assert np.abs(in_order[3] - in_order[0]).max() > 1


def test_the_contact_sheet_shows_motion(scene, tmp_path):
    (shot,) = build_showcase(["Spring"])
    finish(contact_sheet_job([shot._replace(frames=(1, 36))], tmp_path / "sheet.png"))
    image = bpy.data.images.load(str(tmp_path / "sheet.png"))
    first, second = np.hsplit(np.reshape(image.pixels, (image.size[1], image.size[0], 4)), 2)
    assert np.mean(np.abs(first - second).max(axis=2) > 0.2) > 0.05


def run_short_demo(folder):
    command = [sys.executable, "-c", SHORT_DEMO, "demo", folder]
    # bpy 5 sets OCIO in this process, and a child that inherits it says so as it imports bpy.
    env = {name: value for name, value in os.environ.items() if name != "OCIO"}
    return subprocess.run(command, capture_output=True, text=True, cwd=TESTS.parent, env=env)


def test_the_demo_prints_its_progress_and_its_files_but_no_log(tmp_path):
    result = run_short_demo(tmp_path)
    assert result.returncode == 0, result.stderr
    blend, sheet = tmp_path / "showcase.blend", tmp_path / "contact_sheet.png"
    assert result.stdout.splitlines() == [f"Wrote {blend}", f"Wrote {sheet}"]
    bars = [line.split()[0] for line in result.stderr.splitlines() if line.endswith("100%")]
    assert bars == ["Building", "Rendering"]
    for logged in ("Fra:", "Sample", "Saved", "Time:"):
        assert logged not in result.stderr
    assert sheet.exists()
    bpy.ops.wm.open_mainfile(filepath=str(blend))
    assert bpy.context.scene.cycles.samples == 32, "the draft settings were saved"


def test_the_demo_reports_a_file_that_it_cannot_write(tmp_path):
    (tmp_path / "contact_sheet.png").mkdir()
    result = run_short_demo(tmp_path)
    assert result.returncode == 1 and not result.stdout
    assert "contact_sheet.png" in result.stderr


def test_warnings_and_errors_show_through_the_hidden_log(capfd):
    capfd.readouterr()
    with pytest.raises(KeyError), hidden_log():
        os.write(1, b"Sample 1/2\nWarning: no texture \xff\nERROR out of memory\n")
        raise KeyError
    assert capfd.readouterr() == ("", "Warning: no texture \ufffd\nERROR out of memory\n")


@pytest.mark.parametrize(
    ("is_terminal", "percents", "line_count"),
    [(True, range(0, 101, 5), 1), (False, range(0, 101, 25), 5)],
)
def test_the_progress_bar_redraws_only_in_a_terminal(
    monkeypatch, is_terminal, percents, line_count
):
    def job():
        yield from (percent / 100 + 1e-9 for percent in range(5, 100, 5))
        return "result"

    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    assert run_with_progress("Working", job()) == "result"
    printed = stream.getvalue()
    assert [word for word in printed.split() if "%" in word] == [f"{n}%" for n in percents]
    assert printed.count("\n") == line_count and ("\r" in printed) == is_terminal


@pytest.mark.every_version
def test_the_zip_installs_and_scripts_in_a_clean_blender(tmp_path):
    python(TESTS.parent / "scripts" / "build_extension.py", tmp_path)
    (archive,) = tmp_path.glob("motion_addon-*.zip")
    clean = os.environ | {"BLENDER_USER_RESOURCES": str(tmp_path)}
    printed = python("-c", INSTALLED, archive, cwd=tmp_path, env=clean)
    assert "KINDS FLIP SPRING EXPLODE HOSE CURVE" in printed
    assert "STATUS 1 0 0 0" in printed and (tmp_path / "shot.glb").exists()


def test_the_command_line_refuses_a_folder_that_it_cannot_make(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(AssertionError, match="cannot make the folder"):
        python("-m", "motion_addon", "demo", tmp_path / "file" / "out", cwd=TESTS.parent)


def test_the_card_advert_runs_as_a_command_without_a_warning(tmp_path):
    blend = tmp_path / "advert.blend"
    command = [sys.executable, "-m", "motion_addon.demo.card_advert", blend]
    result = subprocess.run(command, capture_output=True, text=True, cwd=TESTS.parent)
    assert result.returncode == 0 and "RuntimeWarning" not in result.stderr, result.stderr
    bpy.ops.wm.open_mainfile(filepath=str(blend))
    assert [effect.is_stale for effect in api.effects()] == [False] * 5


def test_a_file_of_format_1_opens_whole():
    """Saved by Blender 4.2. It is never made again: a later format adds a file of its own."""
    bpy.ops.wm.open_mainfile(filepath=str(TESTS / "data" / "format_1.blend"))
    effects = {effect.kind: effect for effect in api.effects()}
    objects, frames = bpy.data.objects, np.arange(1, 24, 0.5)
    swing = oracles.step_response((frames - 5) / 24, 0.4, 0.6)
    for _ in ("as stored", "baked again"):
        assert_allclose(path(objects["Sprung"], frames)[:, 0], swing, atol=2e-4)
        tips = play(joints, effects["HOSE"].owner, frames)[:, 4]
        assert_allclose(tips, path(objects["Sprung"], frames), atol=5e-4)
        assert_allclose(
            play(matrix, objects["Card"], [3, 9, 15])[:, 1, 1], [0.45, 0, -0.45], atol=1e-4
        )
        middle = play(vertices, effects["CURVE"].owner, frames)[:, 16]
        assert_allclose(middle[:, 0], swing / 2 + 1, atol=2e-4)
        flown = [path(piece, [20])[0] for piece in effects["EXPLODE"].created[1:]]
        assert_allclose(np.linalg.norm(flown, axis=1), [1 + 3] * 6, atol=1e-5)
        for kind in ("SPRING", "HOSE", "FLIP", "CURVE", "EXPLODE"):
            effects[kind].bake()
    for effect in effects.values():
        effect.remove()
    assert sorted(objects.keys()) == ["Card", "Source", "Sprung"]
    assert not objects["Source"].hide_render


def test_a_file_of_format_1_with_every_kind_of_spring_opens_whole():
    """Saved by Blender 4.2, and never made again."""
    bpy.ops.wm.open_mainfile(filepath=str(TESTS / "data" / "format_1_springs.blend"))
    objects, frames = bpy.data.objects, np.arange(1, 24, 0.5)
    swing = oracles.step_response((frames - 5) / 24, 0.5, 0.6)
    sag = np.arctan(9.81 / np.pi**2)
    for _ in ("as stored", "baked again"):
        tips = tails(objects["Rig"], ["Free.0", "Tied.0", "Resting.0"], frames)[..., 2]
        assert_allclose(tips, [[1 - np.sin(sag), 1 - np.sin(sag), 0.75]] * len(frames), atol=2e-3)
        lens = play(lambda obj: evaluated(obj).data.lens, objects["Camera"], frames)
        assert_allclose(lens, 50 + 10 * swing, atol=5e-3)
        assert_allclose(
            path(objects["Follower"], frames)[:, :2], swing[:, None] * (1, 2), atol=1e-3
        )
        for effect in api.effects():
            effect.bake()
    for effect in api.effects():
        effect.remove()
    assert sorted(objects.keys()) == ["Camera", "Follower", "Ground", "Leader", "Rig"]


def test_a_file_of_format_1_with_every_mode_of_hose_opens_whole():
    """Saved by Blender 4.2, and never made again."""
    bpy.ops.wm.open_mainfile(filepath=str(TESTS / "data" / "format_1_hoses.blend"))
    objects, frames = bpy.data.objects, [1, 7.5, 12]
    for _ in ("as stored", "baked again"):
        rope, trail, chain = (play(joints, objects[n], frames) for n in ("Rope", "Trail", "Chain"))
        for points in (rope, trail, chain):
            assert_allclose(points[:, -1], [(2, 0, 0), (2, 0.5, 0), (2, 1, 0)], atol=5e-4)
        assert_allclose(rope[:, 3], [(1, 0, 0)] * 3, atol=5e-4)
        assert rope[0, :, 2].min() == pytest.approx(-0.5 + 1.5 * (1 + 2**0.5) / 100, abs=3e-3)
        assert_allclose(trail[:, 0], [(2, -1, 0), (2, -0.5, 0), (2, 0, 0)], atol=5e-4)
        assert_allclose(chain[:, 1], [(0, 2, 4 / 6)] * 3, atol=5e-4)
        for effect in api.effects():
            effect.bake()
    for effect in api.effects():
        effect.remove()
    assert sorted(objects.keys()) == ["End", "Link"]


def test_a_file_of_format_1_with_both_outputs_of_explode_opens_whole():
    """Saved by Blender 4.2, and never made again."""
    bpy.ops.wm.open_mainfile(filepath=str(TESTS / "data" / "format_1_explosions.blend"))
    for _ in ("as stored", "baked again"):
        single, assembly = sorted(api.effects(), key=lambda effect: effect.settings.is_assembly)
        reach = np.abs(play(all_vertices, single, [1, 6, 11])).max(axis=(1, 2))
        assert_allclose(reach, [1, 1 + 3 * 0.75, 1 + 3], atol=1e-5)
        assert_allclose(play(all_vertices, assembly, [11])[0, :, 0].max(), 8 + 1 + 2, atol=1e-5)
        for effect in (single, assembly):
            effect.bake()
    for effect in api.effects():
        effect.remove()
    assert [obj.name for obj in bpy.data.objects if not obj.hide_render] == ["A", "B", "Source"]
    assert not bpy.data.node_groups
