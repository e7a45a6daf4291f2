"""What the UI of all moves shares: the base of the operators that add them, and Retime."""

from __future__ import annotations

import math
from typing import Any

from bpy.types import Object

from .. import api
from ..blender.animation import object_layers
from ..core.jobs import Job
from ..effects.registry import KINDS
from ..framework import record
from ..framework.moves.kind import HAND, MoveKind, hand_of, next_free_frame
from ..framework.moves.sequence import SPEED
from .add_operator import AddOperator, some_selected
from .edit_operators import chosen_effect, effect_id_property
from .effect_ui import effect_uis
from .job_operator import JobOperator


class MoveOperator(AddOperator):
    def objects(self, context: Any, wanted: str) -> list[Object]:
        """The owner of a move stands for its objects, so that one button can follow another."""
        objects: list[Object] = []
        for obj in some_selected(context, wanted):
            is_move = record.is_host(obj) and isinstance(record.kind_of(obj), MoveKind)
            move: Any = record.load(obj, context.scene) if is_move else None
            objects += move.kind.chosen(move) if move else [obj]
        return list(dict.fromkeys(objects))

    def timed(self, context: Any, objects: list[Object]) -> dict[str, Any]:
        """If they are one whole hand, the move keeps to that hand when it is dealt anew."""
        start = next_free_frame(objects, context.scene.frame_current)
        hands = {hand_of(obj, start) for obj in objects}
        hand = hands.pop() if len(hands) == 1 else 0
        deals = [
            effect
            for effect in api.effects(scene=context.scene)
            if hand and effect_uis()[effect.kind].deals_hands
        ]
        for dealt in (effect.settings.objects for effect in deals):
            if all(dealt) and {obj for obj in dealt if hand_of(obj, start) == hand} == {*objects}:
                moves = [move for obj in dealt for move in object_layers.moves_on(obj)]
                last = max(object_layers.end_of(move) for move in moves if HAND in move.target)
                return {"objects": dealt, "frame_start": max(start, math.ceil(last)), "hand": hand}
        return {"objects": objects, "frame_start": start}


class MOTION_OT_retime(JobOperator):
    """Play this move, and all the moves that share objects with it, faster or slower"""

    bl_idname = "motion.retime"
    bl_label = "Retime Sequence"

    def invoke(self, context: Any, event: Any) -> set[Any]:
        return set(context.window_manager.invoke_props_dialog(self))

    def job(self, context: Any) -> Job[None]:
        chosen: Any = self.properties
        move_kinds = [name for name, kind in KINDS.items() if isinstance(kind, MoveKind)]
        effect = chosen_effect(context, chosen.effect_id, *move_kinds)
        moves = yield from effect.retime_in_steps(chosen.speed)
        self.report({"INFO"}, f"Moves retimed: {len(moves)}")


MOTION_OT_retime.__annotations__ = {
    "effect_id": effect_id_property(),
    "speed": SPEED.property(
        name=SPEED.label, description=SPEED.description, default=1.0, options={"SKIP_SAVE"}
    ),
}


def draw_retime(layout: Any, host: Object) -> None:
    layout.operator(MOTION_OT_retime.bl_idname, icon="MOD_TIME").effect_id = record.of(host).id


CLASSES = (MOTION_OT_retime,)
