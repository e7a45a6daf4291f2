"""Walk a Path."""

from __future__ import annotations

from typing import Any

import bpy

from .... import api
from ....blender.data.timeline import scene_range, time_stretch
from ....core.jobs import Job
from ....ui.add_operator import AddOperator, some_selected
from ..settings import WalkSettings, preset_values


def _forget_paces(properties: Any, context: Any) -> None:
    """In the redo panel, another preset then brings its own speeds."""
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
            "preset": WalkSettings.properties({"SKIP_SAVE"}, update=_forget_paces)["preset"],
            "is_filled_in": bpy.props.BoolProperty(options=hidden),
        }

    def job(self, context: Any) -> Job[None]:
        chosen: Any = self.properties
        chosen.is_filled_in = False
        yield from super().job(context)
        chosen.is_filled_in = True

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        scene, selected = context.scene, some_selected(context, "a camera and a curve")
        curves = [obj for obj in selected if obj.type == "CURVE"]
        others = sorted((o for o in selected if o not in curves), key=lambda o: o.type != "CAMERA")
        eye = others[0] if others else scene.camera
        if len(curves) != 1 or eye is None:
            raise api.MotionError("Select a camera and one curve.")
        frame, (first, last) = round(scene.frame_current * time_stretch(scene)), scene_range(scene)
        start = {"frame_start": frame} if first < frame < last else {}
        return [{"obj": eye, "path": curves[0], "body": [*others, None, None][1], **start}]


CLASSES = (MOTION_OT_walk_path,)
