"""The built zip in a real window. Screenshots are left in build/screenshots, as XWD images."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
WIDTH, HEIGHT = 1400, 1000


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, ROOT / "scripts" / "build_extension.py", folder], check=True)
    return next(folder.glob("*.zip"))


@pytest.fixture
def display(tmp_path):
    if not shutil.which("Xvfb"):
        pytest.fail("Xvfb is missing. On Debian or Ubuntu: sudo apt install xvfb")
    screen = ["-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-fbdir", tmp_path, "-nolisten", "tcp"]
    with subprocess.Popen(["Xvfb", "-displayfd", "1", *screen], stdout=subprocess.PIPE) as server:
        yield f":{int(server.stdout.readline())}"
        server.terminate()


def check_the_command(blender, folder):
    """The scenario has left a stale file, and preferences in which the extension is on."""

    def motion(*arguments):
        env = os.environ | {"BLENDER_USER_RESOURCES": str(folder / "user")}
        command = [blender, "-c", "motion", *arguments, folder / "stale.blend"]
        return subprocess.run(command, env=env, capture_output=True, timeout=120, check=False)

    stale = motion("check", "--json")
    assert stale.returncode == 1 and not json.loads(stale.stdout)["ok"], stale
    assert [motion(name).returncode for name in ("bake", "check", "export")] == [0, 0, 0]
    assert (folder / "stale.glb").exists()


@pytest.mark.parametrize(
    "scenario",
    [
        "every_button",
        "curve_and_hose",
        "spring",
        "tune_while_playing",
        "work_in_mid_bake",
        "bones_and_numbers",
        "pluck",
        "effect_panel",
        "rope_and_puppet",
        "hoist_a_load",
        "flip_and_explode",
        "shatter_a_wall",
        "draw_and_record",
        "follow_path",
        "wave_and_title",
        "timing_keys",
        "effect_guides",
        "walk",
        "moving_level",
        "industry_compatible",
        "quad_view",
        "rebound_key",
        "studio_jobs",
        "clips_for_a_game",
        "linked_character",
        "character",
    ],
)
def test_scenario(scenario, archive, display, tmp_path):
    blender = os.environ.get("BLENDER") or shutil.which("blender")
    if not blender:
        pytest.fail("No Blender found. Put version 4.2 or later on PATH, or set $BLENDER.")
    # All that Blender reads is in the temporary folder, so it may run in a chroot.
    helpers = [
        HERE.parent / "support" / f"{name}.py"
        for name in ("scenery", "rigs", "hoses", "levels", "walls")
    ]
    for script in (*HERE.glob("*.py"), *helpers):
        shutil.copy(script, tmp_path)
    shutil.copytree(ROOT / "motion_addon" / "demo", tmp_path / "demo")
    (tmp_path / "user").mkdir()
    window = ["--enable-event-simulate", "-p", "0", "0", str(WIDTH), str(HEIGHT)]
    script = ["--python-exit-code", "1", "--python", tmp_path / "scenarios.py"]
    result = subprocess.run(
        [blender, "--factory-startup", *window, *script, "--", scenario, tmp_path, archive],
        env=os.environ | {"DISPLAY": display, "BLENDER_USER_RESOURCES": str(tmp_path / "user")},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
        check=False,
    )
    if scenario == "studio_jobs":
        check_the_command(blender, tmp_path)
    screenshots = ROOT / "build" / "screenshots"
    screenshots.mkdir(parents=True, exist_ok=True)
    for image in tmp_path.glob("*.xwd"):
        shutil.copy(image, screenshots)
    print(result.stdout)
    assert "SCENARIO PASSED" in result.stdout
    for complaint in ("Traceback", "Dependency cycle", "rna_uiItem", "not found"):
        assert complaint not in result.stdout
