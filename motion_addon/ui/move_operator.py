"""What the UI of all moves shares: the base of the operators that add them, and Retime."""

from __future__ import annotations

import math
from typing import Any

from bpy.types import Object

from .. import api
from ..blender.animation import object_layers
from ..core.jobs import Job
from ..effects.registry import KINDS
from ..framework.moves.kind import HAND, MoveKind, hand_of, next_free_frame
from ..framework.moves.sequence import SPEED
from ..framework.storage import record
from .add_operator import AddOperator, require_selection
from .edit_operators import chosen_effect, effect_id_property
from .job_operator import JobOperator


class MoveOperator(AddOperator):
    def objects_to_move(self, context: Any, wanted: str) -> list[Object]:
        """The selection, with the owner of each move replaced by the objects that it moves.

        Adding a move selects its owner, so this lets the user press one button after another.
        """
        objects: list[Object] = []
        for obj in require_selection(context, wanted):
            if record.is_host(obj) and isinstance(record.kind_of(obj), MoveKind):
                move: Any = record.load(obj, context.scene)
                objects += move.kind.chosen(move)
            else:
                objects.append(obj)
        return list(dict.fromkeys(objects))

    def timed_inputs(self, context: Any, objects: list[Object]) -> dict[str, Any]:
        """The objects of a new move, and a start frame after their earlier moves.

        If the objects are exactly one hand of a deal, the move gets all of that deal's objects and
        the hand's number instead. It then still moves that hand after the deal has been changed.
        """
        start = next_free_frame(objects, context.scene.frame_current)
        hands = {hand_of(obj, start) for obj in objects}
        hand = hands.pop() if len(hands) == 1 else 0
        for effect in api.effects(scene=context.scene):
            kind = KINDS[effect.kind]
            if not (hand and isinstance(kind, MoveKind) and kind.deals_hands):
                continue
            dealt = effect.settings.objects
            if all(dealt) and {obj for obj in dealt if hand_of(obj, start) == hand} == set(objects):
                moves = [move for obj in dealt for move in object_layers.moves_on(obj)]
                last = max(object_layers.end_of(move) for move in moves if HAND in move.target)
                return {"objects": dealt, "frame_start": max(start, math.ceil(last)), "hand": hand}
        return {"objects": objects, "frame_start": start}


class MOTION_OT_retime(JobOperator):
    """Speed up or slow down this move, and every move that shares objects with it"""

    bl_idname = "motion.retime"
    bl_label = "Retime Sequence"

    def invoke(self, context: Any, event: Any) -> set[Any]:
        return set(context.window_manager.invoke_props_dialog(self))

    def job(self, context: Any) -> Job[None]:
        properties: Any = self.properties
        move_kinds = [name for name, kind in KINDS.items() if isinstance(kind, MoveKind)]
        effect = chosen_effect(context, properties.effect_id, *move_kinds)
        moves = yield from effect.retime_in_steps(properties.speed)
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
