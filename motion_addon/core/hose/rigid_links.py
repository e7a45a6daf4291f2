"""A line of joints over time, whose links have their exact length as bones do."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, replace

import numpy as np

from ..geometry.polyline import interpolate, link_lengths
from ..geometry.vectors import Array, norm, unit
from .arc_chain import pull_tip

# A solver leaves less strain than this. More is a real pull, which the bones must show.
_STRETCH_BEGINS, _STRETCH_SHOWS = 4e-4, 8e-4


@dataclass(frozen=True)
class Links:
    joints: Array
    """By step."""
    stretch: Array
    held: tuple[int, ...]
    """The joints that must not be moved."""
    link: float

    @classmethod
    def near(cls, joints: Array, held: tuple[int, ...], link: float) -> Links:
        """What a solver left of the lengths becomes tiny turns, or a stretch."""
        strain = link_lengths(joints) / link - 1
        for first, last in _spans(held, strain.shape[1]):
            mean = np.abs(strain[:, first:last].mean(axis=1, keepdims=True))
            strain[:, first:last] *= np.interp(mean, [_STRETCH_BEGINS, _STRETCH_SHOWS], [0.0, 1.0])
        return cls(joints, 1 + strain, held, link)._made_rigid(1)

    def moved(self, shifts: Array) -> Links:
        return replace(self, joints=self.joints + shifts)._made_rigid(8)

    def at(self, places: Array, pins: Array | None = None) -> Links:
        """Between the steps. `pins` are where the held joints really are then."""
        joints, count = between(self.joints, places), self.stretch.shape[1]
        if pins is not None:
            weights = interpolate(np.arange(count + 1), np.array(self.held), np.eye(len(self.held)))
            joints += weights @ (pins - joints[:, self.held])
        around = self.stretch.take(places.astype(int) + np.arange(2)[:, None], axis=0, mode="clip")
        stretch = np.where(np.any(around != 1, axis=0), link_lengths(joints) / self.link, 1.0)
        for first, last in _spans(self.held, count):
            pulled = stretch[:, first:last].mean(axis=1, keepdims=True) > 1 + _STRETCH_BEGINS
            stretch[:, first:last] = np.where(pulled, stretch[:, first:last], 1.0)
        return replace(self, joints=joints, stretch=stretch)._made_rigid(6)

    def _made_rigid(self, passes: int) -> Links:
        joints, sizes = self.joints, self.stretch[..., None]
        directions = unit(np.diff(joints, axis=1), np.array([0.0, 1.0, 0.0]))
        for first, last in _spans(self.held, directions.shape[1]):
            wanted, span = (joints[:, last] - joints[:, first]) / self.link, np.s_[:, first:last]
            directions[span] = pull_tip(directions[span], wanted, passes, sizes[span])
        edges = np.concatenate([joints[:, :1], directions * (self.link * sizes)], axis=1)
        return replace(self, joints=np.cumsum(edges, axis=1))


def between(points: Array, places: Array) -> Array:
    """Points by step, read between the steps. Beside an impact their paths do not overshoot."""
    at = np.minimum(places.astype(int), len(points) - 2)
    share = np.minimum(places - at, 1.0)[:, None, None]
    before, start, end, after = (points.take(at + i, axis=0, mode="clip") for i in (-1, 0, 1, 2))
    early, late = before - 2 * start + end, start - 2 * end + after
    sizes = norm(early), norm(late)
    curve = (early * sizes[1] + late * sizes[0]) / (sizes[0] + sizes[1] + 1e-300)
    return np.asarray(start + share * (end - start) - share * (1 - share) / 2 * curve)


def _spans(held: tuple[int, ...], links: int) -> list[tuple[int, int]]:
    return list(itertools.pairwise(sorted({0, *held, links})))
