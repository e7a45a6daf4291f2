"""An effect that hangs on another's result follows it when both are baked in one go."""

import bpy
import pytest
from numpy.testing import assert_allclose
from scenery import card, duplicate, joints, path

from motion_addon import api
from motion_addon.framework.storage import record


@pytest.mark.parametrize("bake", [api.bake_all, lambda: bpy.ops.motion.auto_update()])
def test_a_rope_on_the_last_bone_stays_on_the_last_bone(bake):
    hose = api.add_hose((0, 0, 3), (4, 0, 3), segments=16, length=4.001)
    rope = api.add_hose((hose.owner, "Segment.016"), None, mode="ROPE", length=1, frame_end=2)
    record.settings_group(hose.owner).segments = 32
    bake()
    assert rope.settings.anchor == (hose.owner, "Segment.032") and not rope.is_stale
    assert_allclose(joints(rope.owner)[0], (4 - 4 / 32, 0, 3), atol=0.01)


def test_the_pieces_of_an_exploded_card_are_no_part_of_its_shape():
    whole, exploded = card("Whole"), card("Exploded", location=(3, 0, 0.01))
    api.explode(exploded, distance=5, frame_end=2)
    api.flip([whole, exploded], stagger=0, frame_start=5)
    heights = [path(obj, [8, 11, 14])[:, 2] for obj in (whole, exploded)]
    assert_allclose(heights[1], heights[0], atol=1e-5)


def test_linked_duplicates_can_replace_their_shared_data_in_one_go():
    hose = api.add_hose((0, 0, 0), (2, 0, 0), segments=4)
    duplicate(*hose.created, linked=True)
    for effect in api.effects():
        record.settings_group(effect.owner).segments = 6
    assert len(api.bake_all()) == 2
    assert [len(armature.bones) for armature in bpy.data.armatures] == [6, 6]
