"""Which links of some strands may touch each other in a step, and how near they may come.

The strands' joints are numbered through, as if they were one line. Links that are shorter than the
radius are merged into *pieces* for this, so the number of contacts does not grow with the segments.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...geometry.vectors import UP, Array, cross, dot, norm, perpendicular, reject, unit
from ..contacts import MAX_DEPENETRATION, LinkContacts, Links, between_links

MAX_OVERLAP = 0.02
"""How far a solve may leave two links inside each other, as a fraction of both radii together."""

_ONES = np.ones(3)
# The search reaches this many radii from each link.
_REACH = 1.25
# Between two pieces that may touch, a strand turns by so many radians, and is so many radii long.
_MIN_TURN = 1.4
_MIN_LOOP = 2.4
# Two strands that share a pin need only part at this slope.
_PARTING_SLOPE = 0.25
# As fractions of both radii: distances that count as equal, and one that gives no direction.
_EQUAL = 1e-6
_ABOUT_EQUAL = 0.05
_COINCIDENT = 1e-3
# The fraction of a shallow overlap that one step removes.
_RECOVERY = 0.1
# A pair has no contact unless at least this fraction of one point's motion is free of the pins.
_MIN_MOBILITY = 0.1


class RoundStrand(NamedTuple):
    links: int
    link_length: float
    radius: float
    friction: float
    pins: Array


class StrandPairs:
    def __init__(self, strands: Sequence[RoundStrand], touches: Array) -> None:
        """`touches` says for each two strands whether they collide, and is symmetric."""
        self.starts = np.cumsum([0, *(strand.links + 1 for strand in strands)])
        """The first joint of each strand, and then the number of joints."""
        edges = [
            start + np.append(np.arange(0, links, max(int(radius / length), 1)), links)
            for start, (links, length, radius, _, _) in zip(self.starts, strands, strict=False)
        ]
        self.first = np.concatenate([own[:-1] for own in edges])
        """Each piece's first joint."""
        self.last = np.concatenate([own[1:] for own in edges])
        counts = [len(own) - 1 for own in edges]
        self._strand = np.repeat(np.arange(len(strands)), counts)
        self.radius = np.repeat([strand.radius for strand in strands], counts)
        self.friction = np.repeat([strand.friction for strand in strands], counts)
        self._strand_end = np.repeat(np.cumsum(counts), counts)
        self._touches = touches[np.ix_(self._strand, self._strand)]
        self._order = np.arange(len(self.first))
        self._pins = np.concatenate(
            [start + strand.pins for start, strand in zip(self.starts, strands, strict=False)]
        )
        self._mobility = np.ones(self.starts[-1])
        self._mobility[self._pins] = 0.0
        self._pin_strand = np.searchsorted(self.starts, self._pins, side="right") - 1
        self._distances: Array | None = None

    def pieces(self, joints: Array) -> Links:
        return Links(joints.take(self.first, axis=0), joints.take(self.last, axis=0))

    def by_strand(self, values: Array) -> list[Array]:
        """Split rows that are given for all joints."""
        return [values[start:end] for start, end in itertools.pairwise(self.starts.tolist())]

    def keys(self, pairs: LinkContacts) -> Array:
        """One number for each pair. `near` gives them in rising order."""
        return np.asarray(pairs.link_a * len(self.first) + pairs.link_b)

    def near(self, old: Array, new: Array) -> LinkContacts | None:
        """The pairs that may meet on the way from `old` to about `new`, as they are at `old`."""
        before, after = self.pieces(old), self.pieces(new)
        may_touch = (self._order >= self._first_partners(before, after)[:, None]) & self._touches
        pairs = between_links(before, after, _REACH * self.radius, may_touch)
        if not len(pairs.link_a):
            return None
        free_a = self._along(self._mobility, pairs.link_a, pairs.fraction_a)
        free_b = self._along(self._mobility, pairs.link_b, pairs.fraction_b)
        pairs = pairs.select(np.flatnonzero(np.maximum(free_a, free_b) > _MIN_MOBILITY))
        return self._with_later_on_top(pairs, before) if len(pairs.link_a) else None

    def clearances(self, pairs: LinkContacts, joints: Array) -> Array:
        """Both radii, or less for pairs that overlap already or are beside a shared pin."""
        full = self.radius[pairs.link_a] + self.radius[pairs.link_b]
        now = np.minimum(pairs.distance, full)
        eased = np.maximum(now + _RECOVERY * (full - now), (1 - MAX_OVERLAP) * full)
        # Around a deep crossing, the pairs push along the strands. Only the deepest can part them.
        is_deepest = pairs.distance < self._neighbours(pairs).min(axis=0) + _ABOUT_EQUAL * full
        push = np.where(is_deepest, MAX_DEPENETRATION / 2, MAX_OVERLAP / 2) * full
        return np.asarray(np.minimum(np.minimum(eased, now + push), self._parting(pairs, joints)))

    def is_essential(self, pairs: LinkContacts) -> Array:
        """Whether a pair is the nearest that either piece has in that part of the other strand."""
        neighbours = self._neighbours(pairs)
        tolerance = _EQUAL * self.radius[pairs.link_a]
        is_least = (pairs.distance < neighbours[:2] - tolerance) & (
            pairs.distance <= neighbours[2:] + tolerance
        )
        return np.asarray(is_least.any(axis=0))

    def _neighbours(self, pairs: LinkContacts) -> Array:
        """(4, pairs): the distance with the piece before A, before B, after A and after B."""
        width = len(self.first) + 2
        if self._distances is None:
            self._distances = np.full(width * width, np.inf)
        slots = (pairs.link_a + 1) * width + pairs.link_b + 1
        self._distances[slots] = pairs.distance
        found = self._distances[slots + np.array([[-width], [-1], [width], [1]])]
        self._distances[slots] = np.inf
        return np.asarray(found)

    def _first_partners(self, before: Links, after: Links) -> Array:
        """For each piece, the first later one that it could touch."""
        edges = np.stack([before.end - before.start, after.end - after.start])
        lengths = np.sqrt((edges * edges) @ _ONES + 1e-60)
        tangents = edges / lengths[..., None]
        bends = tangents[:, 1:] - tangents[:, :-1]
        turned = np.zeros(len(self.first))
        np.sqrt((bends * bends) @ _ONES).max(axis=0).cumsum(out=turned[1:])
        along = lengths[0].cumsum()
        by_length = along.searchsorted(along + _MIN_LOOP * self.radius) + 1
        by_turn = turned.searchsorted(turned + _MIN_TURN)
        return np.asarray(np.minimum(np.maximum(by_length, by_turn), self._strand_end))

    def _along(self, values: Array, piece: Array, fraction: Array) -> Array:
        """Interpolate numbers that are given for the joints."""
        start = values[self.first[piece]]
        return np.asarray(start + fraction * (values[self.last[piece]] - start))

    def _with_later_on_top(self, pairs: LinkContacts, pieces: Links) -> LinkContacts:
        """Strands that were drawn flat through each other are taken to be laid in order."""
        rows = np.flatnonzero(pairs.distance < _COINCIDENT * self.radius[pairs.link_a])
        if len(rows):
            tangents = unit(pieces.end - pieces.start)
            a, b = tangents[pairs.link_a[rows]], tangents[pairs.link_b[rows]]
            normal = unit(cross(a, b), unit(reject(UP, a), perpendicular(a)), shortest=1e-3)
            pairs.normal[rows] = normal * np.where(dot(normal, UP) > 0, -1.0, 1.0)
        return pairs

    def _parting(self, pairs: LinkContacts, joints: Array) -> Array | float:
        """The most that each pair need part, given the pins that are too near each other."""
        pins, owner = self._pins, self._pin_strand
        apart = norm(joints[pins, None] - joints[pins])[..., 0]
        one, other = np.nonzero(np.triu(apart < 2 * self.radius.max(), 1))
        if not len(one):
            return np.inf
        along = np.append(0.0, norm(joints[1:] - joints[:-1]).cumsum())
        away = np.abs(self._along(along, pairs.link_a, pairs.fraction_a) - along[pins[one], None])
        away += np.abs(
            self._along(along, pairs.link_b, pairs.fraction_b) - along[pins[other], None]
        )
        applies = self._strand[pairs.link_a] == owner[one, None]
        applies &= self._strand[pairs.link_b] == owner[other, None]
        parting = apart[one, other][:, None] + _PARTING_SLOPE * away / 2
        return np.asarray(np.where(applies, parting, np.inf).min(axis=0))
