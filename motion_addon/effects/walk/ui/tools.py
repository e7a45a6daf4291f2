"""The walk's panel tools: the slope curve, the recording options and the list of takes."""

from __future__ import annotations

import itertools
import math
from typing import Any

import bpy
from bpy.types import Object

from ....core.jobs import Job
from ....framework.storage import record
from ....ui.edit_operators import EffectOperator, chosen_effect, effect_id_property
from ....ui.settings_layout import use_form_layout
from .. import takes
from ..list_specs import MAX_SLOPE_POINTS


class MOTION_OT_slope_point(EffectOperator):
    """Add a point to the slope curve, or remove one"""

    bl_idname = "motion.slope_point"
    bl_label = "Edit Slope Curve"

    def job(self, context: Any) -> Job[None]:
        properties: Any = self.properties
        effect = chosen_effect(context, self.effect_id, takes.KIND)
        points = list(effect.settings.slope_curve)
        if properties.remove >= 0:
            del points[properties.remove : properties.remove + 1]
        else:
            # The new point goes in the middle of the widest gap, and leaves the curve as it is.
            edges = sorted({-math.pi / 2, *(angle for angle, _ in points), math.pi / 2})
            low, high = max(itertools.pairwise(edges), key=lambda gap: gap[1] - gap[0])
            angle = (low + high) / 2
            points = sorted(
                [*points, (angle, effect.settings.controller_params.slope_factor(angle))]
            )
        yield from effect.update_in_steps(slope_curve=points)


MOTION_OT_slope_point.__annotations__ = {
    "effect_id": effect_id_property(),
    "remove": bpy.props.IntProperty(
        name="Remove",
        description="The index of the point to remove, or -1 to add one",
        default=-1,
        options={"HIDDEN", "SKIP_SAVE"},
    ),
}


def draw_slope_curve(layout: Any, stored: Any) -> None:
    points = stored.walk.slope_curve
    column = layout.column(align=True)
    column.label(text="Speed at Each Slope")

    def button(parent: Any, remove: int, **options: Any) -> None:
        properties = parent.operator(MOTION_OT_slope_point.bl_idname, **options)
        properties.effect_id = stored.id
        properties.remove = remove

    for index, point in enumerate(points):
        row = column.row(align=True)
        row.prop(point, "angle", text="")
        row.prop(point, "share", text="")
        button(row, index, text="", icon="X")
    if len(points) < MAX_SLOPE_POINTS:
        button(column, -1, text="Add Point", icon="ADD")


def draw_recording_options(layout: Any, context: Any) -> None:
    header, body = layout.panel("motion_record_walk", default_closed=True)
    header.label(text="Record Walk Options")
    if body:
        options = context.window_manager.operator_properties_last("motion.record_walk")
        use_form_layout(body)
        for name in ("preset", "moving_level", "ignore_cutters", "sensitivity_x", "sensitivity_y"):
            body.prop(options, name)


def draw_takes(layout: Any, eye: Object) -> None:
    hosts = takes.takes_of(eye)
    if not hosts:
        return
    column = layout.column(align=True)
    for host in hosts:
        is_playing = any(constraint.enabled for constraint in takes.constraints_of(host))
        row = column.row(align=True)
        icon = "RADIOBUT_ON" if is_playing else "RADIOBUT_OFF"
        row.operator("motion.mute", text="", icon=icon).effect_id = record.of(host).id
        row.prop(host, "name", text="")
        row.operator("motion.remove", text="", icon="X").effect_id = record.of(host).id
    column.operator("motion.record_walk", text="Record a New Take", icon="REC")


CLASSES = (MOTION_OT_slope_point,)
