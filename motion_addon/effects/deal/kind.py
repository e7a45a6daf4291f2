"""The deal effect: each object flies along an arc to its place in a layout, or to a target."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...blender.animation import object_layers
from ...blender.data.objects import objects_in_scenes
from ...blender.data.timeline import scene_range
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.sampling import Sampler
from ...blender.transaction import Transaction
from ...core.animation.compression import KeyBudget, check_keyed_frames
from ...core.animation.layers import Layer
from ...core.geometry.boxes import Boxes
from ...core.geometry.vectors import Array
from ...core.jobs import Job, nth_of, subrange
from ...core.moves.deal import Flights, deal_layers, under_turning_parent
from ...core.moves.placing import Placing
from ...core.remarks import remark
from ...framework.declarations.specs import as_position, object_of
from ...framework.moves.kind import HAND, MoveKind, store_events
from ...framework.moves.sampled_boxes import boxes_at, trace_shapes
from ...framework.moves.starts import Timetable
from ...framework.moving_parents import moving_parents
from ...framework.protocols import DropsInputs
from . import places
from .settings import DealSettings
from .state import DealData, DealState

_LONGEST_DEFAULT_SECONDS = 4.0
# A smaller turn in radians, or travel in sizes of a card, is rounding.
_STILL = 1e-4
# Cards that only spread out keep their order from the bottom up, and stay on the table.
_IN_PLACE_DEFAULTS = {"height": 0.0, "stagger": 0.0, "order": "POSITION", "order_axis": "Z"}


class Deal(MoveKind[DealSettings, DealState], DropsInputs[DealSettings, DealState]):
    name = "DEAL"
    icon = "RENDERLAYERS"
    overlap_phrase = "is dealt"
    owner_shape = "ARROWS"
    deals_hands = True
    settings_type = DealSettings

    def defaults(self, scene: Scene, given: dict[str, Any]) -> dict[str, Any]:
        count = len(given.get("objects", ())) or 1
        layout = given.get("layout")
        is_hand = (
            given.get("hand") and not given.get("centre") and layout not in {"STACK", "TARGETS"}
        )
        in_place = given.get("in_place", bool(is_hand))
        return {
            **super().defaults(scene, given),
            "timing": "STAGGER",
            "stagger": min(DealSettings.stagger, _LONGEST_DEFAULT_SECONDS / count),
            "in_place": in_place,
            **(_IN_PLACE_DEFAULTS if in_place else {}),
        }

    def movable(self, settings: DealSettings) -> list[Object]:
        """A child that has a target of its own goes there, wherever its parent goes."""
        if settings.layout == "TARGETS":
            return [obj for obj in settings.objects if obj]
        return super().movable(settings)

    def host_name(self, settings: DealSettings) -> str:
        return {"STACK": "Gather", "FAN": "Fan"}.get(settings.layout, self.label)

    def settings_for(self, effect: DealData, subject: Object, duplicate: Object) -> DealSettings:
        settings = super().settings_for(effect, subject, duplicate)
        subjects = [part.subject for part in effect.parts]
        origins = dict(zip(subjects, effect.state.get("origins", ()), strict=False))
        target = as_position(origins.get(subject, (0, 0, 0)))
        return replace(settings, layout="TARGETS", targets=(target,), centre=None)

    def without_missing(self, effect: DealData) -> dict[str, Any]:
        settings, present = effect.settings, objects_in_scenes()
        if settings.layout != "TARGETS":
            return {}
        pairs = [
            (obj, target)
            for obj, target in zip(settings.objects, settings.targets, strict=False)
            if obj in present and (isinstance(target, tuple) or target in present)
        ]
        return {"objects": [obj for obj, _ in pairs], "targets": [target for _, target in pairs]}

    def ignored_layers(self, effect: DealData) -> list[Any]:
        settings = effect.settings
        own = set(self.helpers(effect).values())
        return super().ignored_layers(effect) + [
            layer
            for obj in places.other_hands(settings, self.chosen(effect))
            for layer in object_layers.layers_on(obj)
            if layer.target in own or object_layers.order_of(layer) >= settings.frame_start
        ]

    def trace(self, effect: DealData) -> Trace:
        settings = effect.settings
        trace = super().trace(effect)
        cards = self.chosen(effect)
        trace_shapes(trace, [*cards, *places.other_hands(settings, cards)])
        if settings.layout == "TARGETS":
            for target in filter(object_of, places.targets_of(settings, cards)):
                trace.place(target)
        else:
            trace.place(places.table_of(effect))
        if any(card.parent for card in cards):
            trace.add(scene_range(effect.scene)[1])
        return trace

    def bake(self, tx: Transaction, effect: DealData) -> Job[None]:
        _move_owner_to_centre(tx, effect)
        yield from super().bake(tx, effect)

    def bake_moves(self, tx: Transaction, effect: DealData, table: Timetable) -> Job[None]:
        settings = effect.settings
        check_keyed_frames(len(table.objects) * table.frames)
        landings = table.starts + table.frames
        spot = None
        with self.sampler(effect) as sampler:
            cards = yield from subrange(boxes_at(sampler, table.objects, landings), 0.0, 0.3)
            if settings.layout == "TARGETS":
                finding = places.at_targets(sampler, settings, table, cards)
            else:
                spot = yield from subrange(
                    places.free_spot(sampler, effect, table, cards), 0.3, 0.35
                )
                finding = places.in_layout(sampler, effect, table, cards, spot)
            placing, axes = yield from subrange(finding, 0.35, 0.4)
            pivots = yield from subrange(self._pivots(sampler, effect, table, cards), 0.4, 0.4)
            _remark_if_still(placing, cards, settings)
            flights = Flights(cards, placing, axes, settings.arc, pivots)
            planned = yield from subrange(
                deal_layers(flights, table.starts, table.frames), 0.4, 0.7
            )
            planned = yield from subrange(
                _under_moving_parents(sampler, effect, table, planned), 0.7, 0.8
            )
        if spot is not None:
            places.place_owner(tx, effect, spot)
        yield from subrange(self.write_in_steps(tx, effect, planned), 0.8, 1.0)
        for rank, helper in zip(table.ranks.tolist(), self.helpers(effect).values(), strict=True):
            hand = [rank % settings.hands + 1.0, settings.frame_start]
            tx.set_custom(helper, HAND, hand if settings.layout == "HANDS" else None)
        landed, up = flights.landed, axes[:, 2]
        tops = landed.centres + landed.reach(up)[:, None] * up
        store_events(effect, list(np.column_stack([landings, tops, up])))
        effect.state["origins"] = landed.origins.round(7).tolist()

    def _pivots(
        self, sampler: Sampler, effect: DealData, table: Timetable, cards: Boxes
    ) -> Job[Array]:
        """The points that the layers turn the cards about: their origins, as far as they have got.

        An earlier flip applies after the deal if the user's constraints lie between the two.
        """
        later = [
            layer
            for constraint in self.ignored_layers(effect)
            if not object_layers.is_layer(constraint)
            for layer in filter(object_layers.is_layer, object_layers.constraints_after(constraint))
            if layer.enabled
        ]
        if not later:
            return cards.origins
        landings = table.starts + table.frames
        with object_layers.muted(later):
            before = yield from boxes_at(sampler, table.objects, landings, with_geometry=False)
        return before.origins


def _remark_if_still(placing: Placing, cards: Boxes, settings: DealSettings) -> None:
    travels = np.abs(placing.travels).max() > _STILL * cards.size
    if not (travels or settings.spin or np.abs(placing.turns).max() > _STILL):
        place = (
            "the targets" if settings.layout == "TARGETS" else "the table or this effect's empty"
        )
        remark(f"Nothing moves, since every object is already in its place. Move {place}.")


def _move_owner_to_centre(tx: Transaction, effect: DealData) -> None:
    """If `centre` is a position, move the owner there and clear it. The owner is the table."""
    centre: Any = effect.settings.centre
    host = effect.host
    if centre is None or object_of(centre):
        return
    matrix = host.matrix_basis.copy()
    parent = host.parent.matrix_world @ host.matrix_parent_inverse if host.parent else None
    matrix.translation = centre
    tx.set(host, "location", (parent.inverted_safe() @ matrix if parent else matrix).translation)
    effect.settings = replace(effect.settings, centre=None)
    effect.state["placed"] = None, ()


def _under_moving_parents(
    sampler: Sampler, effect: DealData, table: Timetable, planned: list[Layer]
) -> Job[list[Layer]]:
    first = effect.settings.frame_start
    last = max(float(table.starts.max()) + table.frames, scene_range(effect.scene)[1] + 1)
    sampling = moving_parents(sampler, effect.scene, table.objects, (first, last))
    parents = yield from nth_of(sampling, 0, 2)
    turns = {parent: not parent.only_slides for parent in set(parents) if parent}
    turning = {index: parent for index, parent in enumerate(parents) if parent and turns[parent]}
    budget = KeyBudget(len(turning) * (last - first))
    for index, parent in turning.items():
        fitting = nth_of(under_turning_parent(planned[index], parent), index, len(parents))
        planned[index] = budget.fitted((yield from nth_of(fitting, 1, 2)))
    return planned
