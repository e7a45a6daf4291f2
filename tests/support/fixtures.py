"""The scene that every test in Blender starts from."""

import bpy
import pytest

import motion_addon


@pytest.fixture(autouse=True)
def scene(capfd):
    """An empty file with frames 1 to 48 at 24 fps. Anything that Blender complains of fails."""
    motion_addon.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.frame_end = 48
    yield scene
    printed = "".join(capfd.readouterr())
    for complaint in ("Traceback", "Dependency cycle", "Failed to add relation", "Error in Driver"):
        assert complaint not in printed, printed
