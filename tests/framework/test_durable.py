"""What users keep: files that a release saved."""

from pathlib import Path

import bpy
import numpy as np
import playback
import pytest
from examples import differs
from numpy.testing import assert_allclose
from release_0_3 import FRAMES
from scenery import bone_matrices, cube, matrix, play, reload, snapshot

import motion_addon
from motion_addon import api
from motion_addon.framework.health import findings

pytestmark = pytest.mark.every_version

DATA = Path(__file__).parent.parent / "data"
EDITS = {
    "CURVE": {"kind": "QUADRATIC"},
    "HOSE": {"radius": 0.2},
    "SPRING": {"bounce": 0.8},
    "EXPLODE": {"seed": 5},
    "FLIP": {"lift": 0.5},
    "DEAL": {"height": 0.3},
    "FOLLOW": {"ease": "IN"},
    "BURST": {"birth_size": 2},
    "WALK": {"forward_speed": 3},
}


def vertices_and_poses(frames):
    """Poses count too, since a rig may have no skin and an eye no body."""
    shown = [o for o in bpy.context.scene.objects if o.type != "MESH" and not o.hide_viewport]

    def pose(objects):
        return np.concatenate([bone_matrices(o) if o.pose else [matrix(o)] for o in objects])

    return np.concatenate([playback.record(frames).ravel(), play(pose, shown, frames).ravel()])


def test_the_showcase_of_format_1_plays_the_same_and_can_be_edited_and_baked():
    """Blender 4.2 saved it, with the vertices that it played. It is never made again."""
    bpy.ops.wm.open_mainfile(filepath=str(DATA / "format_1_showcase.blend"))
    scene, effects = bpy.context.scene, api.effects()
    frames = list(scene["frames"])
    played = np.reshape(scene["played"], (len(frames), -1, 3))
    assert len(effects) == 14 and {effect.kind for effect in effects} == set(EDITS)
    assert_allclose(playback.record(frames), played, atol=1e-4)
    for effect in effects:
        effect.bake()
    api.bake_all()
    assert_allclose(playback.record(frames), played, atol=5e-3)
    for effect in effects:
        if effect.muted:
            effect.muted = False
        before = vertices_and_poses(frames[1:5])
        assert not effect.update(**EDITS[effect.kind]).is_stale
        assert differs(vertices_and_poses(frames[1:5]), before), effect.owner.name
    for effect in effects:
        effect.remove()
    assert not bpy.data.node_groups and not any(obj.constraints for obj in bpy.data.objects)


def is_single(effect):
    return getattr(effect.settings, "output", None) == "SINGLE"


@pytest.mark.parametrize("path", sorted(DATA.glob("format_2_*.blend")), ids=lambda path: path.stem)
def test_a_file_from_any_blender_is_up_to_date_until_it_is_edited(path, tmp_path):
    """`support/format_2.py` saved each, in the version that its name gives."""
    if bpy.app.version < (4, 5) and path.stem.partition("format_2_")[2] >= "5":
        pytest.skip("This Blender cannot open a file from 5.x.")
    bpy.ops.wm.open_mainfile(filepath=str(path))
    assert {effect.kind for effect in api.effects()} == set(EDITS)
    stale = [effect for effect in api.effects() if effect.is_stale]
    if bpy.app.version < (5, 0) <= bpy.data.version:
        # 4.5 loses the drivers of 5.x on node inputs, which changes these and the walker's level.
        stale = [effect for effect in stale if effect.kind != "WALK" and not is_single(effect)]
    assert [effect.owner.name for effect in stale] == []
    bpy.ops.wm.open_mainfile(filepath=str(path))
    motion_addon.unregister()
    try:
        bpy.data.node_groups["Ripple"].nodes["Ramp"].color_ramp.elements[0].position = 0.4
        reload(tmp_path)
    finally:
        motion_addon.register()
    colliders = [getattr(e.settings, "colliders", ()) for e in api.effects() if e.is_stale]
    assert (bpy.data.objects["With Nodes"],) in colliders


def test_what_release_0_3_saved_plays_the_same_and_keeps_its_settings():
    """`support/release_0_3.py` saved it in Blender 4.2."""
    bpy.ops.wm.open_mainfile(filepath=str(DATA / "release_0.3.blend"))
    effects = {effect.kind: effect for effect in api.effects()}
    skirt, flesh = sorted(
        (e.settings for e in api.effects() if e.kind == "SPRING"), key=lambda s: s.use_flesh
    )
    assert_allclose(playback.record(FRAMES).ravel(), bpy.context.scene["played"], atol=1e-4)
    assert [effect.kind for effect in api.effects() if effect.is_stale] == []
    assert (skirt.use_links, skirt.world_motion, len(skirt.colliders)) == (True, 0.5, 4)
    assert (flesh.squash, flesh.hinge) == (0.5, "X")
    assert (effects["HOSE"].settings.load.name, effects["SHATTER"].settings.cells) == ("Load", 4)
    assert effects["FLIP"].settings.trigger.name == "Wand"
    assert effects["EXPLODE"].settings.pieces == "CELLS"
    assert effects["WALK"].settings.moving_level and len(effects["WALK"].settings.cues) == 1
    for effect in api.effects():
        assert not effect.bake().is_stale
    bpy.data.objects["Text"].data.body = "Hey"
    api.bake_all()
    assert len(effects["ANIMATE"].settings.objects) == 3


def test_newer_data_is_never_read_or_written(tmp_path):
    spring, unknown = api.add_spring(cube()), api.explode(cube("Other"))
    stored = spring.created[0].motion_effect
    stored.version, stored.state, stored.spring.bones = 99, "no JSON", "{not today's either"
    unknown.owner.motion_effect.kind = "CLOTH"
    reload(tmp_path)
    before = snapshot()
    assert api.bake_all() == []
    bpy.ops.motion.auto_update()
    assert [finding.state for finding in findings(bpy.context.scene)] == ["NEWER"] * 2
    assert snapshot() == before
    assert spring.created[0].motion_effect.state == "no JSON"
