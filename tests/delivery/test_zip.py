"""The zip holds all that the installed extension uses, and nothing else."""

import ast
import os
import subprocess
import sys
import zipfile
from pathlib import Path, PurePosixPath

import bpy
import pytest

from motion_addon.effects.registry import PACKAGES
from scripts.build_extension import build

pytestmark = pytest.mark.every_version

PACKAGE = Path(__file__).parents[2] / "motion_addon"

REBIND = """
import os, sys, bpy
bpy.ops.extensions.package_install_files(
    filepath=sys.argv[1], repo="user_default", enable_on_install=True
)
stored = bpy.context.preferences.addons["bl_ext.user_default.motion_addon"].preferences
stored.record_walk_forward_1, stored.record_walk_left_1, stored.puppet_up_1 = "Z", "Q", "PAGE_UP"
stored.record_walk_back_2 = "ESC"
bpy.ops.wm.save_userpref()
os._exit(0)
"""

RESTART = """
import os, bpy
bpy.ops.wm.read_userpref()
from bl_ext.user_default.motion_addon.effects.hose.ui.puppet import CONTROLS as puppet
from bl_ext.user_default.motion_addon.effects.walk.ui.record_walk import CONTROLS as walk
from bl_ext.user_default.motion_addon.ui.preferences import bindings_of

def show():
    keys = bindings_of(walk).keys_of
    print("KEYS", *keys("FORWARD"), *keys("BACK"), *bindings_of(puppet).keys_of("UP"), flush=True)

show()
bpy.ops.motion.restore_keys(tool="record_walk")
show()
os._exit(0)
"""


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    return build(tmp_path_factory.mktemp("dist"))


def files_imported_by(file):
    """The package's files that a file imports anywhere in its text, and the packages around it."""
    folder = PurePosixPath(file).parent
    stems = [folder, folder.parent]
    for node in ast.walk(ast.parse((PACKAGE / file).read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = [folder, *folder.parents][node.level - 1]
            base = base.joinpath(*(node.module or "").split("."))
            stems += [base, *(base / alias.name for alias in node.names)]
    names = [name for stem in stems for name in (f"{stem}.py", str(stem / "__init__.py"))]
    return {name for name in names if (PACKAGE / name).is_file()}


def test_the_zip_holds_exactly_the_modules_that_its_entry_points_reach(archive):
    # Blender imports the package, scripts import the API, and the registry imports by name.
    pending = {"__init__.py", "api.py"}
    for package in PACKAGES.values():
        folder = package.removeprefix("motion_addon.").replace(".", "/")
        by_name = f"{folder}/kind.py", f"{folder}/ui/__init__.py"
        pending |= {name for name in by_name if (PACKAGE / name).exists()}
    reached = set()
    while pending:
        reached |= pending
        pending = set().union(*map(files_imported_by, pending)) - reached
    with zipfile.ZipFile(archive) as opened:
        shipped = {name for name in opened.namelist() if not name.endswith("/")}
    assert shipped == reached | {"blender_manifest.toml", "LICENSE"}


@pytest.mark.skipif(bpy.app.version < (4, 3), reason="The bpy 4.2 wheel crashes in read_userpref")
def test_the_installed_extension_keeps_rebound_keys_until_they_are_restored(archive, tmp_path):
    env = os.environ | {"BLENDER_USER_RESOURCES": str(tmp_path)}
    for script in (REBIND, RESTART):
        command = [sys.executable, "-c", script, archive]
        result = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
    assert [line for line in result.stdout.splitlines() if line.startswith("KEYS")] == [
        "KEYS Z UP_ARROW S PAGE_UP LEFTMOUSE",
        "KEYS W UP_ARROW S DOWN_ARROW PAGE_UP LEFTMOUSE",
    ]
