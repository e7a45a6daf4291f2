"""Shatter."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from .... import api
from ....blender.data.objects import SURFACE_TYPES, world_matrix
from ....blender.data.timeline import scene_range
from ....blender.evaluation.dependencies import Trace
from ....blender.geometry.rest_pose import deforming_rigs
from ....core.animation.transforms import transform_points
from ....framework.pieces import handover
from ....ui.add_operator import AddOperator, require_selection
from ....ui.adding.click import Click, play_hint
from ..kind import first_whole_frame
from .presets import natural_speed

# As a fraction of the natural speed. Without any, the pieces would stand as a stack.
_BLAST = 0.5
_IMPACT_CELLS = 100


class MOTION_OT_shatter(AddOperator):
    bl_idname = "motion.shatter"
    bl_label = "Shatter"
    bl_description = (
        "Break each selected mesh or text into solid pieces that fall and pile up. If one of "
        "several selected objects moves, it is the impact that breaks the others"
    )
    effect = "SHATTER"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        scene = context.scene
        selected = require_selection(context, "a mesh or a text")
        objects = list(dict.fromkeys(handover.source_for(obj, scene) for obj in selected))
        objects = list(
            dict.fromkeys(each for obj in objects for each in _skins(scene, obj) or [obj])
        )
        parents = {parent for obj in objects for parent in _ancestors(obj)}
        moving = [obj for obj in objects if _moves(scene, obj) and obj not in parents]
        # Two that move may also be two skins of one character.
        if len(moving) == len(objects) == 2 and not {*_ancestors(moving[0])} & {
            *_ancestors(moving[1])
        }:
            moving = [obj for obj in moving if obj != context.active_object]
        impact = moving[0] if len(moving) == 1 < len(objects) else None
        others = [obj for obj in objects if obj != impact]
        sources = [obj for obj in others if obj.type in SURFACE_TYPES]
        if impact and not (sources and impact.type in {*SURFACE_TYPES, "EMPTY"}):
            impact, sources = None, [obj for obj in objects if obj.type in SURFACE_TYPES]
        return [{"obj": obj, "impact": impact} for obj in sources or objects]

    def choices(self, context: Any, click: Click, given: dict[str, Any]) -> dict[str, Any]:
        scene, source = context.scene, given["obj"]
        corners = transform_points(world_matrix(source), np.array(source.bound_box))
        chosen: dict[str, Any] = {}
        bottom, top = np.nan_to_num([corners[:, 2].min(), corners[:, 2].max()])
        if bottom < -top / 3:
            chosen["floor_height"] = float(bottom)
        if "impact" in given:
            start = first_whole_frame(source, scene, scene_range(scene)[0])
            return chosen | {"frame_start": start, "cells": _IMPACT_CELLS}
        start = first_whole_frame(source, scene, click.start_frame(scene))
        return chosen | {"frame_start": start, "blast": _BLAST * natural_speed(source)}

    def announce(self, effect: api.Effect) -> None:
        message, frame = f"{effect.report['pieces']:,} pieces", effect.report["break_frame"]
        if self.click(bpy.context) and frame is not None:
            message += f". {play_hint(frame)}"
        self.report({"INFO"}, message)


def _skins(scene: Scene, obj: Any) -> list[Object]:
    """A selected armature stands for the meshes that it deforms."""
    meshes = [other for other in scene.objects if other.type == "MESH"] if obj.pose else []
    return [mesh for mesh in meshes if obj in deforming_rigs(mesh) and mesh.visible_get()]


def _ancestors(obj: Object) -> list[Object]:
    return [obj.parent, *_ancestors(obj.parent)] if obj.parent else []


def _moves(scene: Scene, obj: Object) -> bool:
    trace = Trace(scene)
    trace.place(obj)
    return trace.animated


CLASSES = (MOTION_OT_shatter,)
