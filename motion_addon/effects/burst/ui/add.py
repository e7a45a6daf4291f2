"""Add Burst."""

from __future__ import annotations

from typing import Any

import bpy

from ....blender.data.timeline import time_stretch
from ....core.jobs import Job
from ....ui.add_operator import AddOperator, selected_objects
from ..events import effects_owned_by
from ..settings import BurstSettings, motion_of_look


def event_at_cursor(scene: Any) -> tuple[Any, ...]:
    cursor = scene.cursor
    return scene.frame_current * time_stretch(scene), cursor.location[:], cursor.matrix.col[2][:3]


def _forget_motion(properties: Any, _context: object) -> None:
    """In the redo panel, another look then brings its own motion."""
    if properties.is_filled_in:
        for name in motion_of_look("SPARK", 1.0):
            properties.property_unset(name)


class MOTION_OT_add_burst(AddOperator):
    """Add a burst at the 3D cursor and the current frame, or at the events of a selected effect"""

    bl_idname = "motion.add_burst"
    bl_label = "Add Burst"
    effect = "BURST"

    @classmethod
    def own_properties(cls) -> dict[str, Any]:
        hidden: Any = {"HIDDEN", "SKIP_SAVE"}
        return {
            "look": BurstSettings.properties({"SKIP_SAVE"}, update=_forget_motion)["look"],
            "is_filled_in": bpy.props.BoolProperty(options=hidden),
        }

    def job(self, context: Any) -> Job[None]:
        chosen: Any = self.properties
        chosen.is_filled_in = False
        yield from super().job(context)
        chosen.is_filled_in = True

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        chosen: Any = self.properties
        selected = selected_objects(context)
        source = next((obj for obj in selected if effects_owned_by(obj, context.scene)), None)
        others = [obj for obj in selected if obj != source]
        inputs = {"particle": others.pop()} if others and chosen.look == "OBJECT" else {}
        if source:
            return [{**inputs, "source": source, "only": others}]
        return [{**inputs, "events": [event_at_cursor(context.scene)]}]


CLASSES = (MOTION_OT_add_burst,)
