"""Walk a Path."""

from __future__ import annotations

from typing import Any

import bpy

from .... import api
from ....blender.data.timeline import scene_range, time_stretch
from ....core.jobs import Job
from ....ui.add_operator import AddOperator, require_selection
from ....ui.adding.click import Click
from ..settings import WalkSettings, preset_values


def _reset_speeds(properties: Any, context: Any) -> None:
    """When the preset is changed in the redo panel, let the new preset supply the speeds."""
    if properties.is_filled_in:
        for name in preset_values("GAME", context.scene):
            properties.property_unset(name)


class MOTION_OT_walk_path(AddOperator):
    """Walk the selected camera along the selected curve, with collisions, stairs and slopes"""

    bl_idname = "motion.walk_path"
    bl_label = "Walk a Path"
    effect = "WALK"

    @classmethod
    def own_properties(cls) -> dict[str, Any]:
        hidden: Any = {"HIDDEN", "SKIP_SAVE"}
        return {
            "preset": WalkSettings.properties({"SKIP_SAVE"}, update=_reset_speeds)["preset"],
            "is_filled_in": bpy.props.BoolProperty(options=hidden),
        }

    def job(self, context: Any) -> Job[None]:
        properties: Any = self.properties
        # The job writes the preset back to the operator, which must not reset the other values.
        properties.is_filled_in = False
        yield from super().job(context)
        properties.is_filled_in = True

    def choices(self, context: Any, click: Click, given: dict[str, Any]) -> dict[str, Any]:
        return {"preset": "STROLL", "moving_level": True}

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        scene = context.scene
        selected = require_selection(context, "a camera and a curve")
        curves = [obj for obj in selected if obj.type == "CURVE"]
        others = sorted((o for o in selected if o not in curves), key=lambda o: o.type != "CAMERA")
        eye = others[0] if others else scene.camera
        if len(curves) != 1 or eye is None:
            raise api.MotionError("Select a camera and one curve.")
        inputs = {"obj": eye, "path": curves[0], "body": others[1] if len(others) > 1 else None}
        frame = round(scene.frame_current * time_stretch(scene))
        first, last = scene_range(scene)
        return [inputs | {"frame_start": frame} if first < frame < last else inputs]


CLASSES = (MOTION_OT_walk_path,)
