"""A line of joints over time, whose links have their exact length as bones do."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, replace

import numpy as np

from ..animation.chunks import by_chunks
from ..geometry.polyline import interpolate, link_lengths
from ..geometry.vectors import Array, norm, unit
from .arc_chain import pull_tip

# A solver leaves less mean strain than the first of these, and that is removed. More comes from a
# real pull, which the bones show as stretch: in part at first, and in full from the second on.
_STRETCH_BEGINS = 4e-4
STRETCH_SHOWS = 8e-4
FOLDED = 1e-4
"""The stretch of a link that is on a winch. At 0, its bone would lose its rotation."""


@dataclass(frozen=True)
class Links:
    joints: Array
    """Of shape (steps, links + 1, 3)."""
    stretch: Array
    """Each link's length over its rest length, of shape (steps, links)."""
    held: tuple[int, ...]
    """The indices of the joints that must not be moved."""
    link: float
    """The rest length of one link."""
    is_reeled: bool = False
    """Whether a winch folds links away. They then have whatever length their joints give."""

    @classmethod
    def reeled(cls, joints: Array, held: tuple[int, ...], link: float) -> Links:
        """Links that are folded into the anchor point the way of the first one that is not."""

        def unfolded(steps: slice) -> Array:
            edges = np.diff(joints[steps], axis=1)
            # The first link out must reach past all the folded ones before it.
            is_out = norm(edges)[..., 0] > FOLDED * link * (100 + np.arange(edges.shape[1]))
            first_out = is_out.argmax(axis=1)
            leaving = unit(edges[np.arange(len(edges)), first_out], np.array([0.0, 1.0, 0.0]))
            order = np.arange(edges.shape[1] + 1)
            folded = joints[steps, :1] + FOLDED * link * order[:, None] * leaving[:, None]
            return np.where((order <= first_out[:, None])[..., None], folded, joints[steps])

        joints = by_chunks(unfolded, len(joints), joints[0].size)
        return cls(joints, link_lengths(joints) / link, held, link, is_reeled=True)

    @classmethod
    def near(cls, joints: Array, held: tuple[int, ...], link: float) -> Links:
        """Links near a solver's joints. Its length errors become tiny turns, or a stretch."""
        strain = link_lengths(joints) / link - 1
        for first, last in _spans(held, strain.shape[1]):
            mean = np.abs(strain[:, first:last].mean(axis=1, keepdims=True))
            strain[:, first:last] *= np.interp(mean, [_STRETCH_BEGINS, STRETCH_SHOWS], [0.0, 1.0])
        return cls(joints, 1 + strain, held, link)._made_rigid(iterations=1)

    def moved(self, shifts: Array) -> Links:
        if self.is_reeled:
            return self._reeled_and_moved(shifts)
        return replace(self, joints=self.joints + shifts)._made_rigid(iterations=8)

    def at(self, places: Array, pins: Array | None = None) -> Links:
        """The links at fractional steps. `pins` are where the held joints really are then."""
        joints = between_steps(self.joints, places)
        if self.is_reeled:
            return self.reeled(joints, self.held, self.link)
        count = self.stretch.shape[1]
        if pins is not None:
            weights = interpolate(np.arange(count + 1), np.array(self.held), np.eye(len(self.held)))
            joints += weights @ (pins - joints[:, self.held])
        around = self.stretch.take(places.astype(int) + np.arange(2)[:, None], axis=0, mode="clip")
        stretch = np.where(np.any(around != 1, axis=0), link_lengths(joints) / self.link, 1.0)
        for first, last in _spans(self.held, count):
            pulled = stretch[:, first:last].mean(axis=1, keepdims=True) > 1 + _STRETCH_BEGINS
            stretch[:, first:last] = np.where(pulled, stretch[:, first:last], 1.0)
        return replace(self, joints=joints, stretch=stretch)._made_rigid(iterations=6)

    def _reeled_and_moved(self, shifts: Array) -> Links:
        """The links turn as the shifts would have them, and keep the lengths that they have."""
        edges = np.diff(self.joints, axis=1)
        turned = edges + np.diff(shifts, axis=1) * np.minimum(self.stretch, 1.0)[..., None]
        directions, sizes = unit(turned, unit(edges)), self.stretch[..., None]
        root = self.joints[:, :1] + shifts[:, :1]
        if self.held[-1] == edges.shape[1]:
            wanted = (self.joints[:, -1] + shifts[:, -1] - root[:, 0]) / self.link
            directions = pull_tip(directions, wanted, 24, sizes)
        steps = np.concatenate([root, directions * (self.link * sizes)], axis=1)
        return self.reeled(steps.cumsum(axis=1), self.held, self.link)

    def _made_rigid(self, iterations: int) -> Links:
        """Give each link its exact length, and turn the links to keep the held joints in place."""

        def rigid_joints(steps: slice) -> Array:
            joints = self.joints[steps]
            sizes = self.stretch[steps, :, None]
            directions = unit(np.diff(joints, axis=1), np.array([0.0, 1.0, 0.0]))
            for first, last in _spans(self.held, directions.shape[1]):
                wanted = (joints[:, last] - joints[:, first]) / self.link
                span = np.s_[:, first:last]
                directions[span] = pull_tip(directions[span], wanted, iterations, sizes[span])
            edges = np.concatenate([joints[:, :1], directions * (self.link * sizes)], axis=1)
            return np.cumsum(edges, axis=1)

        return replace(self, joints=by_chunks(rigid_joints, len(self.joints), self.joints[0].size))


def between_steps(points: Array, places: Array) -> Array:
    """Interpolate points of shape (steps, count, 3) at fractional steps.

    Each piece is a parabola. Its curvature blends the second differences at its two ends in favour
    of the smaller, as van Leer's limiter does, so that paths do not overshoot beside an impact.
    """
    return by_chunks(lambda part: _parabolas(points, places[part]), len(places), points[0].size)


def _parabolas(points: Array, places: Array) -> Array:
    at = np.minimum(places.astype(int), len(points) - 2)
    fraction = np.minimum(places - at, 1.0)[:, None, None]
    before, start, end, after = (points.take(at + i, axis=0, mode="clip") for i in (-1, 0, 1, 2))
    early = before - 2 * start + end
    late = start - 2 * end + after
    early_size, late_size = norm(early), norm(late)
    curvature = (early * late_size + late * early_size) / (early_size + late_size + 1e-300)
    return np.asarray(start + fraction * (end - start) - fraction * (1 - fraction) / 2 * curvature)


def _spans(held: tuple[int, ...], links: int) -> list[tuple[int, int]]:
    """The first and the last joint of each part between held joints or ends."""
    return list(itertools.pairwise(sorted({0, *held, links})))
