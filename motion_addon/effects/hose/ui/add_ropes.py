"""Add Coil and Hang Load: ropes that are set up for one purpose."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from bpy.types import Object
from mathutils.bvhtree import BVHTree

from .... import api
from ....blender.data.objects import SURFACE_TYPES, longest_side, world_matrix
from ....blender.physics.colliders import evaluated_shape
from ....core.animation.transforms import transform_points
from ....core.geometry.vectors import Array
from ....core.hose.routes import COIL_DISTANCE
from ....framework.declarations.specs import object_of
from ....ui.add_operator import AddOperator, require_selection, selected_objects
from ....ui.adding.click import Click
from .. import load

_TURNS = 5
_SEGMENTS_PER_TURN = 20
# The coil's radius: in metres, at most as a fraction of the desk's width, and in the rope's radii.
_COIL_RADIUS = 0.3
_COIL_PER_DESK = 0.2
_RADII_PER_COIL = 14
# A load that is selected alone hangs this many times its size below a new anchor.
_DROP_PER_SIZE = 3.0
_DROP_PER_RADIUS = 200


class MOTION_OT_add_coil(AddOperator):
    bl_idname = "motion.add_coil"
    bl_label = "Add Coil"
    bl_description = (
        "Lay a coil of rope on the selected mesh, under the 3D cursor or else in its middle. With "
        "no mesh selected, it lies on a floor at the 3D cursor"
    )
    effect = "HOSE"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        solids = [obj for obj in selected_objects(context) if obj.type in SURFACE_TYPES]
        centre = np.array(context.scene.cursor.location)
        size = _COIL_RADIUS / context.scene.unit_settings.scale_length
        ground: dict[str, Any] = {"use_floor": True, "floor_height": float(centre[2])}
        if solids:
            desk = context.active_object if context.active_object in solids else solids[0]
            centre, width = _place_on(desk, centre, context)
            size, ground = min(size, _COIL_PER_DESK * width) or size, {"colliders": solids}
        radius = size / _RADII_PER_COIL
        coil = {
            "mode": "ROPE",
            "anchor": centre + np.array([-COIL_DISTANCE * size, 0.0, radius]),
            "coil_radius": size,
            "radius": radius,
            "length": _TURNS * math.tau * size,
            "segments": _TURNS * _SEGMENTS_PER_TURN,
            "stiffness": 0.02,
            "friction": 0.8,
            "self_collision": True,
        }
        return [coil | ground]

    def clicked_name(self, given: dict[str, Any]) -> str:
        return "Coil"

    def announce(self, effect: api.Effect) -> None:
        self.report({"INFO"}, "Animate its anchor to pull rope off the coil")


class MOTION_OT_hang_load(AddOperator):
    bl_idname = "motion.hang_load"
    bl_label = "Hang Load"
    bl_description = (
        "Hang the lower of two selected objects from the higher one by a rope, so that it swings. "
        "If only one is selected, an empty is added above it"
    )
    effect = "HOSE"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        ends: list[Any]
        if context.mode == "POSE":
            bone = context.active_pose_bone
            others = [obj for obj in selected_objects(context) if obj.mode != "POSE"]
            ends = [*others, (bone.id_data, bone.name)] if bone and others else []
        else:
            selected = require_selection(context, "the object to hang, and what it hangs from")
            ends = sorted(selected, key=lambda obj: world_matrix(obj)[2, 3])
        if len(ends) == 1:
            rise = _DROP_PER_SIZE * longest_side(ends[0]) or _DROP_PER_SIZE
            ends.append(world_matrix(ends[0])[:3, 3] + np.array([0.0, 0.0, rise]))
        if len(ends) != 2:
            raise api.MotionError("Select the object to hang, and one object or bone to hold it.")
        return [{"mode": "ROPE", "load": ends[0], "anchor": ends[1]}]

    def choices(self, context: Any, click: Click, given: dict[str, Any]) -> dict[str, Any]:
        drop = given.get("length") or load.drop([given["anchor"]], given["load"])
        return {"radius": drop / _DROP_PER_RADIUS} if drop else {}

    def clicked_name(self, given: dict[str, Any]) -> str:
        return "Rope"

    def announce(self, effect: api.Effect) -> None:
        anchor = object_of(effect.settings.anchor)
        self.report(
            {"INFO"}, f'Animate "{anchor and anchor.name}", or key Length to hoist the load'
        )


def _place_on(desk: Object, cursor: Array, context: Any) -> tuple[Array, float]:
    """A point on top of the desk, and the desk's width."""
    vertices, triangles = evaluated_shape(desk, context.evaluated_depsgraph_get())
    if not len(triangles):
        raise api.MotionError(f'"{desk.name}" has no faces to lie on. Select another mesh.')
    points = transform_points(world_matrix(desk), vertices.astype(float))
    low, high = points.min(axis=0), points.max(axis=0)
    width = float((high - low)[:2].min())
    middle, margin = (low + high) / 2, COIL_DISTANCE * _COIL_PER_DESK * width
    build: Any = BVHTree.FromPolygons
    tree = build(points.tolist(), triangles.tolist())
    is_on_desk = np.all((low[:2] + margin < cursor[:2]) & (cursor[:2] < high[:2] - margin))
    for x, y, _ in (cursor, middle) if is_on_desk else (middle,):
        if (hit := tree.ray_cast((x, y, high[2] + width), (0, 0, -1))[0]) is not None:
            return np.array(hit), width
    return np.array([*middle[:2], high[2]]), width


CLASSES = (MOTION_OT_add_coil, MOTION_OT_hang_load)
