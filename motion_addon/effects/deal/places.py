"""Read the table or the targets from the scene, and find the place where each card lands."""

from __future__ import annotations

from typing import Any

import numpy as np
from bpy.types import Object

from ...blender.animation import object_layers, timing_keys
from ...blender.evaluation.sampling import Sampler
from ...blender.transaction import Transaction
from ...core.geometry.boxes import Boxes
from ...core.geometry.frames import upright_frames
from ...core.geometry.vectors import UP, Array
from ...core.jobs import Job, subrange
from ...core.moves import placing
from ...core.moves.placing import Placing, Tables
from ...framework.declarations.specs import as_position, object_of
from ...framework.moves import nesting
from ...framework.moves.sampled_boxes import boxes_at
from ...framework.moves.starts import Timetable
from .settings import DealSettings
from .state import DealData


def table_of(effect: DealData) -> Object:
    return object_of(effect.settings.centre) or effect.host


def targets_of(settings: DealSettings, cards: list[Object]) -> list[Any]:
    targets = dict(zip(settings.objects, settings.targets, strict=False))
    return [targets.get(card) for card in cards]


def other_hands(settings: DealSettings, cards: list[Object]) -> list[Object]:
    """The listed objects that stay where they are. A dealt card may come to lie on them."""
    moved = set(cards)
    if settings.layout == "TARGETS" or len(moved) == len(settings.objects):
        return []
    listed = [obj for obj in settings.objects if obj]
    return [obj for obj in nesting.without_riders(listed) if obj not in moved]


def at_targets(
    sampler: Sampler, settings: DealSettings, table: Timetable, cards: Boxes
) -> Job[tuple[Placing, Array]]:
    """The cards' places at their targets, and for each card the axes that say which way is up."""
    targets = targets_of(settings, table.objects)
    is_object = np.array([object_of(target) is not None for target in targets])
    origins = np.array([(0.0, 0.0, 0.0) if object_of(target) else target for target in targets])
    world_axes = np.tile(np.eye(3), (len(targets), 1, 1))
    axes = world_axes.copy()
    landings = (table.starts + table.frames)[is_object]
    found = yield from boxes_at(
        sampler, list(filter(object_of, targets)), landings, with_geometry=False
    )
    origins[is_object], axes[is_object] = found.origins, found.axes
    is_aligned = is_object & settings.align
    return placing.at_targets(cards, Tables(origins, axes), is_aligned), world_axes


def in_layout(
    sampler: Sampler, effect: DealData, table: Timetable, cards: Boxes, spot: Array | None
) -> Job[tuple[Placing, Array]]:
    """The cards' places in the layout, and the table's axes as each card lands.

    `spot` is the location that the owner is about to get, if it is the table and will be moved.
    """
    settings = effect.settings
    landing_order = np.argsort(table.ranks)
    landings = (table.starts + table.frames)[landing_order]
    sampling = boxes_at(sampler, [table_of(effect)] * len(cards), landings, with_geometry=False)
    poses = yield from subrange(sampling, 0.0, 0.5)
    shift = 0.0 if spot is None else spot - np.array(effect.host.location[:])
    tables = Tables(poses.origins + shift, upright_frames(poses.axes[:, 1], poses.axes[:, 2]))
    if settings.in_place:
        origin, axes = placing.where_they_lie(cards, tables.axes[0])
        tables = Tables(np.tile(origin, (len(cards), 1)), np.tile(axes, (len(cards), 1, 1)))
    others = other_hands(settings, table.objects)
    lying = yield from subrange(boxes_at(sampler, others, landings[0]), 0.5, 1.0)
    travels, turns = placing.in_layout(
        cards[landing_order], tables, settings.arrangement, lying, align=settings.align
    )
    return Placing(travels[table.ranks], turns[table.ranks]), tables.axes[table.ranks]


def free_spot(
    sampler: Sampler, effect: DealData, table: Timetable, cards: Boxes
) -> Job[Array | None]:
    """A location for the owner that suits a new layout, unless the user has placed it."""
    settings, host = effect.settings, effect.host
    layout, spot = effect.state.get("placed", (None, as_position(host.location[:])))
    is_untouched = tuple(spot) == as_position(host.location[:]) and not (
        host.parent or timing_keys.has_other_animation(host)
    )
    if layout == settings.layout or not is_untouched or table_of(effect) != host:
        return None
    # A constraint places it too.
    if host.constraints:
        return None
    home = cards
    own = set(effect.created)
    moves = [m for obj in table.objects for m in object_layers.moves_on(obj) if m.target not in own]
    first = min(map(object_layers.order_of, moves), default=object_layers.LAST)
    # A stack goes back to where the deck was.
    if first < settings.frame_start and settings.layout == "STACK" and not settings.in_place:
        home = yield from boxes_at(sampler, settings.objects, first)
    middle = np.append(home.centres[:, :2].mean(axis=0), home.lowest(UP).min())
    if not settings.in_place:
        queued = cards[np.argsort(table.ranks)]
        middle = placing.free_place(middle, queued, settings.arrangement, align=settings.align)
    return np.asarray(middle.astype(np.float32).astype(float))


def place_owner(tx: Transaction, effect: DealData, spot: Array) -> None:
    tx.set(effect.host, "location", spot.tolist())
    effect.state["placed"] = effect.settings.layout, as_position(effect.host.location[:])
