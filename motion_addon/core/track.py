"""Motion as cubic pieces over frames: what sampling gives, and what keys are written from."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .arrays import Array, index_before
from .bezier import bernstein


@dataclass(frozen=True)
class Keys:
    """One channel's Bezier keys. Points and handles are rows of (frame, value)."""

    points: Array
    left: Array
    right: Array
    held: Array
    """True where the value stays until the next key, and then jumps."""


@dataclass(frozen=True)
class Track:
    """Several channels that share their pieces, and are constant beyond both ends."""

    frames: Array
    """The edges of the pieces: one more than there are pieces."""
    controls: Array
    """Bezier values by piece, control and channel. A piece before a jump is flat."""
    last: Array
    """The values at the last edge."""
    tolerance: Array

    def __call__(self, frames: Array) -> Array:
        piece = np.minimum(index_before(self.frames, frames), len(self.controls) - 1)
        start, end = self.frames[piece], self.frames[piece + 1]
        weights = bernstein(np.clip((frames - start) / (end - start), 0.0, 1.0))
        values = np.einsum("ni,nik->nk", weights, self.controls[piece])
        return np.where((frames >= self.frames[-1])[:, None], self.last, values)

    @property
    def grid(self) -> Array:
        """Frames close enough together to follow a rotation from one to the next."""
        inner = self.frames[:-1, None] + np.diff(self.frames)[:, None] * np.arange(4) / 4
        return np.append(inner.ravel(), self.frames[-1])

    def then(self, frame: float, values: Array) -> Track:
        """This track, going on in a straight line to `values` at a later frame."""
        line = self.last + np.linspace(0.0, 1.0, 4)[:, None] * (values - self.last)
        controls = np.concatenate([self.controls, line[None]])
        return Track(np.append(self.frames, frame), controls, values, self.tolerance)

    def keys(self, channel: int, *, keep_ends: bool = False) -> Keys:
        """Keys for one channel, with none where it stands still. A cycle needs both its ends."""
        controls = self.controls[:, :, channel].T.copy()
        values = np.append(controls[0], self.last[channel])
        grain = self.tolerance[channel] / 256
        levels = np.rint(controls / grain)
        flat = (levels == levels[0]).all(axis=0)
        jumps = flat & (np.rint(values[1:] / grain) != levels[0])
        still = flat & ~jumps
        keep = ~(np.append(True, still) & np.append(still, True))
        keep[[0, -1]] |= keep_ends
        keep[0] |= not keep.any()
        third = np.diff(self.frames) / 3
        left = [self.frames - np.append(third[0], third), np.append(values[0], controls[2])]
        right = [self.frames + np.append(third, third[-1]), np.append(controls[1], values[-1])]
        left[1] = np.where(np.append(False, jumps), values, left[1])
        table = np.array([self.frames, values, *left, *right]).compress(keep, axis=1).T
        return Keys(table[:, :2], table[:, 2:4], table[:, 4:], np.append(jumps, False)[keep])
