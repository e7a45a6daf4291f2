"""How each card is turned and moved to take its place in a layout, or at its target."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry import quaternions
from ..geometry.boxes import Boxes
from ..geometry.frames import upright_frames
from ..geometry.vectors import UP, Array, cross, dot, reject, unit
from .layouts import Layout
from .stacking import overlaps, settled

_RIGHT, _AWAY = np.eye(3)[:2]
# A table is a wall if the cosine between its normal and the vertical is below this.
_WALL_COSINE = 0.7
# Of a large deck, only about this many cards are tested for landing on another.
_MAX_OVERLAP_TESTS = 200


class Tables(NamedTuple):
    """The table's coordinate frame for each card, at the time when that card lands."""

    origins: Array
    axes: Array
    """X, Y and Z as rows."""

    def to_world(self, vectors: Array) -> Array:
        return np.asarray((vectors[:, None] @ self.axes)[:, 0])


class Placing(NamedTuple):
    travels: Array
    """The displacement of each card's centre."""
    turns: Array
    """Axis times angle."""


def in_layout(
    cards: Boxes, tables: Tables, layout: Layout, lying: Boxes, *, align: bool
) -> Placing:
    """`cards` are in the order in which they land. `lying` are those already on the table."""
    local = cards.seen_from(*tables)
    laid, turns = _laid_out(local, layout, tables.axes[0, :, 2], align=align)
    rested = settled(laid, lying.seen_from(tables.origins[0], tables.axes[0]))
    travels = rested.centres - local.centres
    return Placing(tables.to_world(travels), tables.to_world(quaternions.to_vector(turns)))


def at_targets(cards: Boxes, targets: Tables, aligned: Array) -> Placing:
    """Move each origin to its target.

    An aligned card takes the target's rotation too, but stays face down if it was.
    """
    axes = targets.axes.copy()
    stays_down = (cards.axes[:, 2, 2] < -0.5) & (axes[:, 2, 2] > 0.5)
    axes[stays_down] *= np.array([[-1.0], [1.0], [-1.0]])
    local, wanted = (upright_frames(rows[:, 1], rows[:, 2]) for rows in (cards.axes, axes))
    turns = quaternions.from_matrix(np.swapaxes(wanted, 1, 2) @ local)
    turns = np.where(aligned[:, None], turns, quaternions.IDENTITY)
    return Placing(targets.origins - cards.turned(turns).origins, quaternions.to_vector(turns))


def where_they_lie(cards: Boxes, axes: Array) -> tuple[Array, Array]:
    """The origin and the axes of a table under the middle of the cards.

    It keeps the Z of `axes`, and faces the way that the cards do on average.
    """
    local = cards.seen_from(np.zeros(3), axes)
    middle = np.append(local.centres[:, :2].mean(axis=0), local.lowest(UP).min())
    from_table = quaternions.inverse(_aligning_turns(local, axes[:, 2]))
    away = unit(quaternions.rotate(from_table, _AWAY).sum(axis=0), _AWAY)
    return middle @ axes, upright_frames(unit(reject(away, UP), _AWAY), UP) @ axes


def free_place(middle: Array, cards: Boxes, layout: Layout, *, align: bool) -> Array:
    """`middle`, or else a place in front of the cards where none lands on one that still waits."""
    laid, _ = _laid_out(cards, layout, UP, align=align)
    laid = laid.moved(middle - UP * laid.centres[:, 2:])
    is_free = not any(
        overlaps(laid[index : index + 1], cards[index + 1 :]).any()
        for index in range(0, len(cards) - 1, 1 + len(cards) // _MAX_OVERLAP_TESTS)
    )
    if is_free or not cards.size or layout.shape in {"CIRCLE", "HANDS"}:
        return middle
    depth = -laid.lowest(-_AWAY).min() - cards.lowest(_AWAY).min()
    return np.asarray(middle - _AWAY * (depth + 0.2 * cards.size))


def _laid_out(cards: Boxes, layout: Layout, world_up: Array, *, align: bool) -> tuple[Boxes, Array]:
    turns = (
        _aligning_turns(cards, world_up)
        if align
        else np.tile(quaternions.IDENTITY, (len(cards), 1))
    )
    square = cards.turned(turns)
    sizes = 2 * np.column_stack([square.reach(_RIGHT), square.reach(_AWAY)])
    # A card that stands on its edge, or has no shape at all, still needs room.
    room = sizes.max() or cards.size or 1.0
    sizes[:, sizes.max(axis=0) < 0.1 * room] = room
    places, headings = layout.places(sizes)
    if align:
        turns = quaternions.multiply(quaternions.from_vector(UP * headings[:, None]), turns)
    shifts = np.column_stack([places - cards.centres[:, :2], np.zeros(len(cards))])
    return cards.turned(turns).moved(shifts), turns


def _aligning_turns(cards: Boxes, world_up: Array) -> Array:
    """The turns that level the cards with the same side up, and line them up with the table.

    `world_up` is the world's up in table space. On a wall, each card turns its flat side to it.
    """
    each = np.arange(len(cards))
    # The factors near 1, and the tiny term, break ties in favour of a card's Z.
    if abs(world_up[2]) < _WALL_COSINE:
        extents = np.linalg.norm(cards.edges, axis=2)
        up_axis = (extents * [1.0, 1.0, 0.999] - 1e-30 * UP).argmin(axis=1)
    else:
        up_axis = np.abs(cards.axes[:, :, 2] * [1.0, 1.0, 1.0001]).argmax(axis=1)
    normal = cards.axes[each, up_axis]
    level = quaternions.between(np.where(dot(normal, UP + 0.1 * world_up) < 0, -normal, normal), UP)
    # Upright text has its Y up, and reads along its X.
    is_standing = up_axis == 1
    reference = quaternions.rotate(level, cards.axes[each, np.where(is_standing, 0, 1)])
    wanted = np.where(is_standing[:, None], _RIGHT, _AWAY)
    angle = np.arctan2(cross(reference, wanted)[:, 2:], dot(reference, wanted))
    return quaternions.multiply(quaternions.from_vector(UP * angle), level)
