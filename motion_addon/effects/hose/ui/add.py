"""Add Hose, Add Rope and Add Snake."""

from __future__ import annotations

import math
from typing import Any, ClassVar

import numpy as np
from bpy.types import Object

from .... import api
from ....blender.data.curves import centre_line
from ....blender.data.objects import longest_side, world_matrix
from ....ui.add_operator import AddOperator, selected_objects

_MIN_NEW_LENGTH = 3.0


class HoseOperator(AddOperator):
    effect = "HOSE"
    default_mode: ClassVar[str] = "CHAIN"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        properties: Any = self.properties
        mode = properties.mode if properties.is_property_set("mode") else self.default_mode
        ends = _selected_ends(context)
        inputs = {"mode": mode}
        curves = [end for end in ends if getattr(end, "type", "") == "CURVE"]
        if curves and self.default_mode != "CHAIN":
            inputs["shape"] = curves[0]
            ends.remove(curves[0])
        if len(ends) > 2:
            raise api.MotionError("Select two ends at most: the anchor, and then the target.")
        if mode == "TRAIL" and ends:
            anchor = ends[0] if len(ends) == 2 else None
            return [inputs | {"anchor": anchor, "target": ends[-1]}]
        if "shape" in inputs:
            new_ends = _line_ends(centre_line(curves[0], context.evaluated_depsgraph_get()), ends)
        else:
            new_ends = _default_ends(context, ends)
        anchor, target = ends + new_ends[len(ends) :]
        return [inputs | {"anchor": anchor, "target": target}]


class MOTION_OT_add_hose(HoseOperator):
    bl_idname = "motion.add_hose"
    bl_label = "Add Hose"
    bl_description = (
        "Add a hose between two selected objects or bones, ending at the active one. An empty is "
        "added for each end that is not selected"
    )


class MOTION_OT_add_rope(HoseOperator):
    """Hang a rope between two selected objects or bones, or lay it along a selected curve"""

    bl_idname = "motion.add_rope"
    bl_label = "Add Rope"
    default_mode = "ROPE"


class MOTION_OT_add_snake(HoseOperator):
    bl_idname = "motion.add_snake"
    bl_label = "Add Snake"
    bl_description = (
        "Add a snake-like body that follows the active object or bone. If a curve is selected "
        "too, the body starts out along it"
    )
    default_mode = "TRAIL"


def _selected_ends(context: Any) -> list[Any]:
    """The selected bones or objects, with the active one last."""
    if context.mode != "POSE":
        return sorted(selected_objects(context), key=lambda obj: obj == context.active_object)
    bones = sorted(context.selected_pose_bones or (), key=lambda b: b == context.active_pose_bone)
    return [(bone.id_data, bone.name) for bone in bones]


def _default_ends(context: Any, selected: list[Any]) -> list[Any]:
    """Two positions along X, starting at the first selected end or else at the 3D cursor."""
    anchor = selected[0] if selected else None
    start = world_matrix(anchor)[:3, 3] if anchor else np.array(context.scene.cursor.location)
    size = longest_side(anchor) if isinstance(anchor, Object) else 0.0
    return [start, start + np.array([max(_MIN_NEW_LENGTH, 2 * size), 0.0, 0.0])]


def _line_ends(line: Any, selected: list[Any]) -> list[Any]:
    """The two ends of a polyline. If an anchor is selected, the end nearer to it comes first."""
    ends = [line[0], line[-1]]
    if selected:
        ends.sort(key=lambda end: math.dist(end, world_matrix(selected[0])[:3, 3]))
    return ends


CLASSES = (MOTION_OT_add_hose, MOTION_OT_add_rope, MOTION_OT_add_snake)
