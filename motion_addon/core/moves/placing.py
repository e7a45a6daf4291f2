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


class Tables(NamedTuple):
    """A frame for each card, as it stands when the card lands."""

    origins: Array
    axes: Array
    """X, Y and Z as rows."""

    def outward(self, vectors: Array) -> Array:
        return np.asarray((vectors[:, None] @ self.axes)[:, 0])


class Placing(NamedTuple):
    travels: Array
    """Of the centres."""
    turns: Array
    """Axis times angle."""


def in_layout(
    cards: Boxes, tables: Tables, layout: Layout, lying: Boxes, *, align: bool
) -> Placing:
    """The cards are in the order in which they land."""
    own = cards.seen_from(*tables)
    laid, turns = _laid_out(own, layout, tables.axes[0, :, 2], align=align)
    rested = settled(laid, lying.seen_from(tables.origins[0], tables.axes[0]))
    travels, turns = rested.centres - own.centres, quaternions.to_vector(turns)
    return Placing(tables.outward(travels), tables.outward(turns))


def at_targets(cards: Boxes, targets: Tables, aligned: Array) -> Placing:
    """Each origin goes to its target. An aligned card takes its rotation, but stays face down."""
    axes = targets.axes.copy()
    stays_down = (cards.axes[:, 2, 2] < -0.5) & (axes[:, 2, 2] > 0.5)
    axes[stays_down] *= np.array([[-1.0], [1.0], [-1.0]])
    own, wanted = (upright_frames(rows[:, 1], rows[:, 2]) for rows in (cards.axes, axes))
    turns = quaternions.from_matrix(np.swapaxes(wanted, 1, 2) @ own)
    turns = np.where(aligned[:, None], turns, quaternions.IDENTITY)
    return Placing(targets.origins - cards.turned(turns).origins, quaternions.to_vector(turns))


def where_they_lie(cards: Boxes, axes: Array) -> tuple[Array, Array]:
    """A table under the middle of the cards, which faces as they do. It keeps the Z of `axes`."""
    own = cards.seen_from(np.zeros(3), axes)
    middle = np.append(own.centres[:, :2].mean(axis=0), own.lowest(UP).min())
    away = unit(
        quaternions.rotate(quaternions.inverse(_squaring(own, axes[:, 2])), _AWAY).sum(axis=0),
        _AWAY,
    )
    return middle @ axes, upright_frames(unit(reject(away, UP), _AWAY), UP) @ axes


def free_place(middle: Array, cards: Boxes, layout: Layout, *, align: bool) -> Array:
    """`middle`, or else a place in front of the cards where none lands on one that still waits."""
    laid = _laid_out(cards, layout, UP, align=align)[0]
    laid = laid.moved(middle - UP * laid.centres[:, 2:])
    is_free = not any(
        overlaps(laid[index : index + 1], cards[index + 1 :]).any()
        for index in range(0, len(cards) - 1, 1 + len(cards) // 200)
    )
    if is_free or not cards.size or layout.shape in {"CIRCLE", "HANDS"}:
        return middle
    depth = -laid.lowest(-_AWAY).min() - cards.lowest(_AWAY).min()
    return np.asarray(middle - _AWAY * (depth + 0.2 * cards.size))


def _laid_out(cards: Boxes, layout: Layout, sky: Array, *, align: bool) -> tuple[Boxes, Array]:
    turns = _squaring(cards, sky) if align else np.tile(quaternions.IDENTITY, (len(cards), 1))
    square = cards.turned(turns)
    sizes = 2 * np.column_stack([square.reach(_RIGHT), square.reach(_AWAY)])
    # What stands on its edge, or has no shape at all, still needs room.
    room = sizes.max() or cards.size or 1.0
    sizes[:, sizes.max(axis=0) < 0.1 * room] = room
    places, headings = layout.places(sizes)
    if align:
        turns = quaternions.multiply(quaternions.from_vector(UP * headings[:, None]), turns)
    shifts = np.column_stack([places - cards.centres[:, :2], np.zeros(len(cards))])
    return cards.turned(turns).moved(shifts), turns


def _squaring(cards: Boxes, sky: Array) -> Array:
    """The turns that level the cards with the same side up, and line them up with the table.

    `sky` is the world's up. If the table is a wall, each turns its flat side to it.
    """
    each = np.arange(len(cards))
    upward = np.abs(cards.axes[:, :, 2] * [1.0, 1.0, 1.0001]).argmax(axis=1)
    if abs(sky[2]) < 0.7:
        upward = (np.linalg.norm(cards.edges, axis=2) * [1.0, 1.0, 0.999] - 1e-30 * UP).argmin(
            axis=1
        )
    normal = cards.axes[each, upward]
    level = quaternions.between(np.where(dot(normal, UP + 0.1 * sky) < 0, -normal, normal), UP)
    # Upright text has its Y up, and reads along its X.
    stands = upward == 1
    lead = quaternions.rotate(level, cards.axes[each, np.where(stands, 0, 1)])
    wanted = np.where(stands[:, None], _RIGHT, _AWAY)
    angle = np.arctan2(cross(lead, wanted)[:, 2:], dot(lead, wanted))
    return quaternions.multiply(quaternions.from_vector(UP * angle), level)
