"""A card's flight: a circular arc from where it lies to where it lands.

The arc's half angle is 2 atan(height). Beyond a semicircle, it is stretched upward to an ellipse.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..animation.compression import KeyBudget
from ..animation.easing import eased
from ..animation.fitting import fit, merge_cuts, whole_frames
from ..animation.layers import LOCATION, NO_OFFSET, ROTATION, Layer, Mix, layer_tolerance
from ..animation.moving_frame import MovingFrame
from ..animation.track import Track
from ..geometry import quaternions
from ..geometry.boxes import Boxes
from ..geometry.vectors import Array, cross, dot, norm, reject, unit
from ..jobs import Job, nth_of
from .placing import Placing

# Few, so that the arrays stay in the cache.
_CARDS_PER_FIT = 8
_CHANNELS = len(NO_OFFSET)


@dataclass(frozen=True)
class Arc:
    height: float
    """1 is a semicircle, and 0 a straight line."""
    side: float
    """The lean to the left of the trip, as an angle."""
    spin: int
    ease: str
    bounce: float

    def shape(self, progress: Array) -> tuple[Array, Array]:
        """The distance along the chord and the height above it, in lengths of the chord."""
        half_angle = 2 * math.atan(min(self.height, 1.0))
        if half_angle < 1e-6:
            return progress, np.zeros_like(progress)
        angle, chord = (2 * progress - 1) * half_angle, 2 * math.sin(half_angle)
        lift = (np.cos(angle) - math.cos(half_angle)) / chord
        return 0.5 + np.sin(angle) / chord, max(self.height, 1.0) * lift


class Flights:
    """The cards' flights, as offsets from where each would be at its landing if not dealt."""

    def __init__(
        self,
        cards: Boxes,
        placing: Placing,
        table_axes: Array,
        arc: Arc,
        pivots: Array | None = None,
    ) -> None:
        """`pivots` are the points that the offsets turn about, if not the cards' origins."""
        self._pivots = cards.origins if pivots is None else pivots
        self._cards = cards
        self._arc = arc
        self._up = table_axes[:, 2]
        self._travels, self._turns = placing
        direction = unit(self._travels)
        upward = unit(reject(self._up, direction), -table_axes[:, 1], shortest=1e-6)
        lean = math.cos(arc.side) * upward + math.sin(arc.side) * cross(upward, direction)
        self._bulges = norm(self._travels) * lean
        # An ease that goes beyond either end slides the card over the table, and never into it.
        rises = dot(self._travels, self._up)
        self._overshoots = self._travels - np.minimum(rises, 0.0) * self._up
        self._run_ups = self._travels - np.maximum(rises, 0.0) * self._up
        self.landed = cards.turned(quaternions.from_vector(self._turns)).moved(self._travels)
        self._floors = np.minimum(cards.lowest(self._up), self.landed.lowest(self._up))

    def offsets(self, times: Array, which: slice) -> Array:
        """Layer rows of shape (times, cards, 10), for times from 0 to 1."""
        arc, cards, up = self._arc, self._cards[which], self._up[which]
        progress = np.asarray(eased(arc.ease, np.clip(times, 0.0, 1.0), arc.bounce))[:, None, None]
        along, lift = arc.shape(np.clip(progress, 0.0, 1.0))
        shift = along * self._travels[which] + lift * self._bulges[which]
        if progress.max() > 1:
            shift += np.maximum(progress - 1, 0.0) * self._overshoots[which]
        if progress.min() < 0:
            shift += np.minimum(progress, 0.0) * self._run_ups[which]
        turn = quaternions.from_vector(progress * self._turns[which])
        is_meant_to_dip = math.cos(arc.side) < -1e-6
        if not is_meant_to_dip and np.abs(reject(self._turns[which], up)).max() > 1e-5:
            shift += self._clearance(turn, shift, which) * up
        if arc.spin:
            spin = quaternions.from_vector(2 * math.pi * arc.spin * progress * up)
            turn = quaternions.multiply(spin, turn)
        pivot = cards.centres - self._pivots[which]
        if np.abs(pivot).max() > 1e-7 * cards.size:
            shift += pivot - quaternions.rotate(turn, pivot)
        return np.concatenate([shift, turn, np.ones_like(shift)], axis=-1)

    def _clearance(self, turn: Array, shift: Array, which: slice) -> Array:
        """How far a tilting card must rise, so that no corner dips below where it lies."""
        cards, up = self._cards[which], self._up[which]
        reach = cards.reach(quaternions.rotate(quaternions.inverse(turn), up))
        height = dot(cards.centres + shift, up)[..., 0]
        return np.asarray(np.maximum(self._floors[which] - height + reach, 0.0)[..., None])


def deal_layers(flights: Flights, starts: Array, frames: float) -> Job[list[Layer]]:
    """All flights take equally long, so they are fitted together and then shifted in time."""
    # Fitting at the largest frame number allows for the coarsest float32 rounding of the keys.
    latest = float(math.ceil(np.abs(starts).max()))
    cuts = whole_frames(latest, latest + frames)
    firsts = range(0, len(starts), _CARDS_PER_FIT)
    budget = KeyBudget(len(starts) * frames)
    layers = []
    for index, first in enumerate(firsts):
        which = slice(first, first + _CARDS_PER_FIT)

        def motion(at: Array, which: slice = which) -> Array:
            return flights.offsets((at - latest) / (cuts[-1] - latest), which).reshape(len(at), -1)

        track = yield from nth_of(fit(motion, cuts, _tolerances), index, len(firsts))
        for card, start in enumerate(starts[which].tolist()):
            own = track.part(slice(_CHANNELS * card, _CHANNELS * (card + 1)))
            own = own.delayed(start - latest)
            layers.append(Layer(Mix.WORLD, budget.fitted_track(own)))
    return layers


def under_turning_parent(layer: Layer, parent: MovingFrame) -> Job[Layer]:
    """The same layer for a card whose parent turns, with which the offsets must turn."""
    flight: Track = layer.track
    landing = flight.frames[-1:]

    def motion(frames: Array) -> Array:
        rows = flight(frames)
        matrices, turns = parent.since(landing, frames)
        rows[:, LOCATION] = (matrices[:, :3, :3] @ rows[:, LOCATION, None])[..., 0]
        # Rotating a quaternion's vector part rotates its axis.
        rows[:, ROTATION][:, 1:] = quaternions.rotate(turns, rows[:, ROTATION][:, 1:])
        return rows

    end = max(parent.world.frames[-1], landing[0] + 1)
    cuts = merge_cuts(np.append(flight.frames, end), parent.world.frames)
    return Layer(Mix.WORLD, (yield from fit(motion, cuts, layer_tolerance)), end=landing[0])


def _tolerances(rows: Array) -> Array:
    samples = rows[:: 1 + len(rows) // 64]
    cards = np.hsplit(samples, samples.shape[1] // _CHANNELS)
    return np.concatenate([layer_tolerance(card) for card in cards])
