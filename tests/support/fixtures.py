"""The scene that every test in Blender starts from."""

import bpy
import pytest

import motion_addon


@pytest.fixture(autouse=True)
def scene(capfd, caplog, request):
    """An empty file with frames 1 to 48 at 24 fps. Anything that Blender complains of fails."""
    caplog.set_level("DEBUG", "motion_addon")
    motion_addon.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.frame_end = 48
    yield scene
    if not request.node.get_closest_marker("corrupts"):
        # Containment would hide a bug from the test, so whatever it caught fails here.
        contained = [entry.exc_info[1] for entry in caplog.get_records("call") if entry.exc_info]
        if contained:
            raise contained[0]
    printed = "".join(capfd.readouterr())
    for complaint in ("Traceback", "Dependency cycle", "Failed to add relation", "Error in Driver"):
        assert complaint not in printed, printed
