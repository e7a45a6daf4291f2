"""Add Burst."""

from __future__ import annotations

from typing import Any

import bpy

from .... import api
from ....blender.data.timeline import time_stretch
from ....core.jobs import Job
from ....ui.add_operator import AddOperator, selected_objects
from ....ui.adding.click import Click, play_hint
from ..events import effects_owned_by
from ..settings import BurstSettings, defaults_for_look

# In metres. From there, a burst of the default size is easy to see.
_SUITED_DISTANCE = 6.0
# The defaults suit one of many bursts. One that stands alone has more and larger particles.
_COUNT_FACTOR = 4
_SIZE_FACTOR = 1.5


def event_at_cursor(scene: Any) -> tuple[Any, ...]:
    """The current frame, the 3D cursor's position, and its Z axis as the normal."""
    cursor = scene.cursor
    return scene.frame_current * time_stretch(scene), cursor.location[:], cursor.matrix.col[2][:3]


def _reset_motion(properties: Any, _context: object) -> None:
    """When the look is changed in the redo panel, let the new look supply the motion."""
    if properties.is_filled_in:
        for name in defaults_for_look("SPARK", 1.0):
            properties.property_unset(name)


class MOTION_OT_add_burst(AddOperator):
    bl_idname = "motion.add_burst"
    bl_label = "Add Burst"
    bl_description = (
        "Add a burst of particles at the 3D cursor and the current frame. If an effect is "
        "selected, its events set off the bursts instead"
    )
    effect = "BURST"

    @classmethod
    def own_properties(cls) -> dict[str, Any]:
        hidden: Any = {"HIDDEN", "SKIP_SAVE"}
        return {
            "look": BurstSettings.properties({"SKIP_SAVE"}, update=_reset_motion)["look"],
            "is_filled_in": bpy.props.BoolProperty(options=hidden),
        }

    def job(self, context: Any) -> Job[None]:
        properties: Any = self.properties
        # The job writes the look back to the operator, which must not reset the other values.
        properties.is_filled_in = False
        yield from super().job(context)
        properties.is_filled_in = True

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        properties: Any = self.properties
        selected = selected_objects(context)
        source = next((obj for obj in selected if effects_owned_by(obj, context.scene)), None)
        others = [obj for obj in selected if obj != source]
        inputs = {"particle": others.pop()} if others and properties.look == "OBJECT" else {}
        if source:
            return [inputs | {"source": source, "only": others}]
        return [inputs | {"events": [event_at_cursor(context.scene)]}]

    def choices(self, context: Any, click: Click, given: dict[str, Any]) -> dict[str, Any]:
        if "source" in given:
            return {}
        ((_, _, normal),) = given["events"]
        chosen = {"events": [(click.frame, click.visible_cursor(context), normal)]}
        # Copies of an object keep its size.
        if "particle" in given:
            return chosen
        metre = 1 / context.scene.unit_settings.scale_length
        scale = metre * click.scale_for(_SUITED_DISTANCE * metre)
        motion = defaults_for_look(given.get("look", "SPARK"), scale)
        if motion["count"] > 1:
            motion["count"] *= _COUNT_FACTOR
            motion["size"] *= _SIZE_FACTOR
        return chosen | motion

    def announce(self, effect: api.Effect) -> None:
        if self.click(bpy.context) and effect.events:
            self.report({"INFO"}, play_hint(effect.events[0].frame))


CLASSES = (MOTION_OT_add_burst,)
