"""The operators that add flips, deals and journeys along a path, and a deck to try them on."""

from __future__ import annotations

import math
from typing import Any

import bpy
from bpy.types import Context, Object

from .. import api
from ..blender.animation import object_layers
from ..blender.data.objects import children_by_parent, world_matrix
from ..core.jobs import Job
from ..effects.deal import deck
from ..effects.flip.sides import back_first, held_by
from ..framework import record
from ..framework.moves.kind import HAND, MoveKind, hand_of, next_free_frame
from .add_operator import AddOperator, select_visible, some_selected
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
        deals = [e for e in api.effects(scene=context.scene) if hand and e.kind == "DEAL"]
        for dealt in (effect.settings.objects for effect in deals):
            if all(dealt) and {obj for obj in dealt if hand_of(obj, start) == hand} == {*objects}:
                moves = [move for obj in dealt for move in object_layers.moves_on(obj)]
                last = max(object_layers.end_of(move) for move in moves if HAND in move.target)
                return {"objects": dealt, "frame_start": max(start, math.ceil(last)), "hand": hand}
        return {"objects": objects, "frame_start": start}


class MOTION_OT_flip(MoveOperator):
    """Turn the selected objects over in name order, from the current frame or after their deal"""

    bl_idname = "motion.flip"
    bl_label = "Flip"
    effect = "FLIP"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        chosen: Any = self.properties
        objects, children = self.objects(context, "the objects to flip"), children_by_parent()
        if chosen.style != "SWAP" or all(len(held_by(obj, children)) == 2 for obj in objects):
            return [self.timed(context, objects)]
        backs, fronts = zip(*_pairs(objects), strict=True)
        start = next_free_frame(objects, context.scene.frame_current)
        return [{"objects": backs, "fronts": fronts, "frame_start": start}]


def _pairs(objects: list[Object]) -> list[list[Object]]:
    """Each with the one that lies nearest, the back first."""
    if len(objects) % 2:
        raise api.MotionError("A swap needs pairs. Select a back and a front for each card.")
    places, pairs = {obj: world_matrix(obj)[:3, 3].tolist() for obj in objects}, []
    while places:
        place = places.pop(first := next(iter(places)))
        nearest = min((math.dist(place, other), i) for i, other in enumerate(places.values()))[1]
        del places[second := list(places)[nearest]]
        pairs.append(back_first([first, second]))
    return pairs


class MOTION_OT_deal(MoveOperator):
    """Deal the selected objects into a layout. For targets, select as many empties too"""

    bl_idname = "motion.deal"
    bl_label = "Deal"
    effect = "DEAL"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        chosen: Any = self.properties
        objects, children = self.objects(context, "the objects to deal"), children_by_parent()
        if chosen.layout != "TARGETS":
            inputs = self.timed(context, objects)
            return [inputs | ({"layout": "FAN"} if "hand" in inputs else {})]
        empties = [obj for obj in objects if obj.type == "EMPTY" and obj not in children]
        targets = [obj for obj in empties if obj.instance_type == "NONE"]
        cards = [obj for obj in objects if obj not in targets]
        start = next_free_frame(cards, context.scene.frame_current)
        return [{"objects": cards, "targets": targets, "frame_start": start}]


class MOTION_OT_gather(MoveOperator):
    """Gather the selected objects into a stack, the topmost first"""

    bl_idname = "motion.gather"
    bl_label = "Gather"
    effect = "DEAL"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        top_first = {"order": "POSITION", "order_axis": "Z", "reverse_order": True}
        inputs = self.timed(context, self.objects(context, "the objects to gather"))
        return [inputs | top_first | {"layout": "STACK"}]


class MOTION_OT_follow_path(MoveOperator):
    """Send the selected objects along the selected curve, or along the active one of several"""

    bl_idname = "motion.follow_path"
    bl_label = "Follow Path"
    effect = "FOLLOW"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        objects = self.objects(context, "some objects and a curve")
        curves = [obj for obj in objects if obj.type == "CURVE"]
        if not curves:
            raise api.MotionError("No curve is selected. Select the objects, and then a curve.")
        curve = context.active_object if context.active_object in curves else curves[0]
        return [{**self.timed(context, [obj for obj in objects if obj != curve]), "curve": curve}]


class MOTION_OT_add_deck(JobOperator):
    """Add a stack of rounded cards at the 3D cursor, plain or from a folder of images"""

    bl_idname = "motion.add_deck"
    bl_label = "Add Deck"

    def draw(self, context: Context) -> None:
        layout: Any = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        for name in deck.DeckSettings.plain_specs():
            layout.prop(self.properties, name)

    def job(self, context: Any) -> Job[None]:
        names = deck.DeckSettings.plain_specs()
        given = {
            name: getattr(self, name) for name in names if self.properties.is_property_set(name)
        }
        # What is left unset follows the images, and the sides that are set.
        location = context.scene.cursor.location[:]
        cards = yield from deck.add_deck(context.scene, given | {"location": location})
        select_visible(bpy.context, cards)
        self.report({"INFO"}, f"{len(cards)} cards. View > Frame Selected shows them up close")


MOTION_OT_add_deck.__annotations__ = deck.DeckSettings.properties(options={"SKIP_SAVE"})

CLASSES = (
    MOTION_OT_deal,
    MOTION_OT_gather,
    MOTION_OT_flip,
    MOTION_OT_follow_path,
    MOTION_OT_add_deck,
)
