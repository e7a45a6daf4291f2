"""Animate In and Animate Out."""

from __future__ import annotations

from typing import Any

from ....blender.animation import object_layers
from ....blender.data.timeline import frames_per_second
from ....framework.moves.settings import MAX_GAP
from ....ui.adding.click import Click
from ....ui.move_operator import MoveOperator

# How long the objects stay in view, if Animate Out is clicked before they have come in.
_HOLD_SECONDS = 1.0


class MOTION_OT_animate_in(MoveOperator):
    """Bring the selected objects in to where they stand, one after another in name order"""

    bl_idname = "motion.animate_in"
    bl_label = "Animate In"
    effect = "ANIMATE"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        return [self.timed_inputs(context, self.objects_to_move(context, "the objects to animate"))]


class MOTION_OT_animate_out(MoveOperator):
    """Take the selected objects out from where they stand, one after another in name order"""

    bl_idname = "motion.animate_out"
    bl_label = "Animate Out"
    effect = "ANIMATE"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        objects = self.objects_to_move(context, "the objects to animate")
        return [self.timed_inputs(context, objects) | {"direction": "OUT"}]

    def choices(self, context: Any, click: Click, given: dict[str, Any]) -> dict[str, Any]:
        """It follows any earlier move, so that the two never overlap when that one grows."""
        chosen = super().choices(context, click, given)
        moves = [move for obj in given["objects"] for move in object_layers.moves_on(obj)]
        if not moves or "trigger" in chosen:
            return chosen
        pause = click.frame - max(map(object_layers.end_of, moves))
        gap = pause / frames_per_second(context.scene) if pause > 0 else _HOLD_SECONDS
        return chosen | {"after_previous": True, "gap": min(gap, MAX_GAP)}


CLASSES = (MOTION_OT_animate_in, MOTION_OT_animate_out)
