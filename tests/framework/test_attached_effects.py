"""An effect that hangs on another's result follows it when both are baked in one go."""

import bpy
import pytest
from numpy.testing import assert_allclose
from scenery import joints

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
