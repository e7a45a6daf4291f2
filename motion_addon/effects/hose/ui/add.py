"""Add Hose, Add Rope and Add Snake."""

from __future__ import annotations

import math
from typing import Any, ClassVar

import bpy
import numpy as np
from bpy.types import Object

from .... import api
from ....blender.data.curves import centre_line
from ....blender.data.objects import SURFACE_TYPES, longest_side, world_matrix
from ....core.geometry.polyline import distances
from ....core.geometry.vectors import norm
from ....core.jobs import finish
from ....framework.notes import listed_names
from ....ui.add_operator import AddOperator, selected_objects
from ....ui.adding.click import Click
from ..ends import fitted_length
from ..settings import HoseSettings

_MIN_NEW_LENGTH = 3.0
# A curve often has no faces.
_COLLIDER_TYPES = SURFACE_TYPES - {"CURVE"}
_NAMES = {"CHAIN": "Hose", "ROPE": "Rope", "TRAIL": "Snake"}
_SNAKE_LOOK = {"taper": -0.8, "caps": "ROUND"}
_SNAKE_PROPORTIONS = {"length": 1.0, "radius": 0.04, "slither": 0.05}
# A shorter snake would be hidden by the object that is its head.
_MIN_LENGTH_PER_HEAD = 3.0
# A mesh this near to an end of the starting shape, as a fraction of its length, holds that end.
_END_REACH = 0.15


class HoseOperator(AddOperator):
    effect = "HOSE"
    default_mode: ClassVar[str] = "CHAIN"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        properties: Any = self.properties
        mode = properties.mode if properties.is_property_set("mode") else self.default_mode
        ends = _selected_ends(context)
        inputs: dict[str, Any] = {"mode": mode}
        curves = [end for end in ends if getattr(end, "type", "") == "CURVE"]
        if curves and self.default_mode != "CHAIN":
            inputs["shape"] = curves[0]
            ends.remove(curves[0])
        line = (
            centre_line(curves[0], context.evaluated_depsgraph_get()) if "shape" in inputs else None
        )
        if self.click(context) and self.default_mode != "TRAIL":
            ends, inputs["colliders"] = _ends_and_colliders(context, ends, line)
        if len(ends) > 2:
            raise api.MotionError("Select two ends at most: the anchor, and then the target.")
        if mode == "TRAIL" and ends:
            anchor = ends[0] if len(ends) == 2 else None
            return [inputs | {"anchor": anchor, "target": ends[-1]}]
        new_ends = _default_ends(context, ends) if line is None else _line_ends(line, ends)
        anchor, target = ends + new_ends[len(ends) :]
        return [inputs | {"anchor": anchor, "target": target}]

    def choices(self, context: Any, click: Click, given: dict[str, Any]) -> dict[str, Any]:
        if given["mode"] != "TRAIL":
            return {"self_collision": True} if given["mode"] == "ROPE" else {}
        if given.keys() & {"anchor", "shape", "length", "length_from", "slack"}:
            return _SNAKE_LOOK
        head, scene = given["target"], context.scene
        by_path = finish(
            fitted_length(scene, HoseSettings(target=head, mode="TRAIL").resolved(scene))
        )
        size = longest_side(head) if isinstance(head, Object) else 0.0
        length = max(by_path or 0.0, _MIN_LENGTH_PER_HEAD * size) or _MIN_NEW_LENGTH
        sizes = {name: share * length for name, share in _SNAKE_PROPORTIONS.items()}
        return _SNAKE_LOOK | sizes

    def clicked_name(self, given: dict[str, Any]) -> str:
        return _NAMES[given["mode"]]

    def announce(self, effect: api.Effect) -> None:
        if not self.click(bpy.context):
            return
        if colliders := effect.settings.colliders:
            names = listed_names([collider.name for collider in colliders])
            self.report({"INFO"}, f"It collides with {names}")
        else:
            self.report({"INFO"}, "Move or animate its ends, and it follows")


class MOTION_OT_add_hose(HoseOperator):
    bl_idname = "motion.add_hose"
    bl_label = "Add Hose"
    bl_description = (
        "Add a hose between two selected objects or bones, ending at the active one. An empty is "
        "added for each end that is not selected"
    )


class MOTION_OT_add_rope(HoseOperator):
    bl_idname = "motion.add_rope"
    bl_label = "Add Rope"
    bl_description = (
        "Hang a rope between two selected objects or bones, or lay it along a selected curve. It "
        "collides with any other selected meshes"
    )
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


def _ends_and_colliders(
    context: Any, selected: list[Any], line: Any
) -> tuple[list[Any], list[Object]]:
    """Whatever has no surface is an end. Surfaces make up the number, and the others collide."""
    if context.mode == "POSE":
        return selected, [obj for obj in selected_objects(context) if obj.type in _COLLIDER_TYPES]
    ends = [obj for obj in selected if obj.type not in _COLLIDER_TYPES]
    surfaces = [obj for obj in selected if obj not in ends]
    places = {obj: world_matrix(obj)[:3, 3] for obj in selected}
    if line is not None:
        reach = _END_REACH * distances(line)[-1]
        misses = {obj: norm(line[[0, -1]] - places[obj]).min() for obj in surfaces}
        near = sorted((obj for obj in surfaces if misses[obj] < reach), key=misses.__getitem__)
        ends += near[: max(2 - len(ends), 0)]
    else:
        if not ends and surfaces:
            ends.append(surfaces.pop())
        # Blender keeps no order of selection. What the hose lies on is nearer than its other end.
        if len(ends) == 1 and surfaces:
            ends.append(max(surfaces, key=lambda obj: math.dist(places[obj], places[ends[0]])))
    return [obj for obj in selected if obj in ends], [obj for obj in surfaces if obj not in ends]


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
