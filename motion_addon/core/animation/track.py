"""Motion as cubic pieces over frames: what sampling gives, and what keys are written from."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..bezier import bernstein
from ..geometry.vectors import Array, index_before

FLAT_STEPS = 256
"""A piece is flat if its controls agree when rounded to one part in this many of the tolerance."""
MAX_KEYS = 12_000_000
"""The most keys for one effect, if a bake is to fit in 4 GB.

Blender needs 72 bytes for a key, and as much again for its evaluated copy. During a re-bake, the
old action is there as well.
"""


@dataclass(frozen=True)
class Keys:
    """One channel's Bezier keys. Points and handles are rows of (frame, value)."""

    points: Array
    left: Array
    right: Array
    held: Array
    """True where the value stays until the next key, and then jumps."""

    def delayed(self, frames: float) -> Keys:
        shift = np.array([frames, 0.0])
        return Keys(self.points + shift, self.left + shift, self.right + shift, self.held)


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

    def after_holding(self, frame: float, values: Array) -> Track:
        """This track, after `values` that stay from an earlier frame until it starts."""
        controls = np.concatenate([np.tile(values, (1, 4, 1)), self.controls])
        return Track(np.append(frame, self.frames), controls, self.last, self.tolerance)

    def delayed(self, frames: float) -> Track:
        return Track(self.frames + frames, self.controls, self.last, self.tolerance)

    def part(self, channels: slice) -> Track:
        controls = self.controls[:, :, channels]
        return Track(self.frames, controls, self.last[channels], self.tolerance[channels])

    def keys(self, channel: int, *, keep_ends: bool = False) -> Keys:
        """Keys for one channel, with none where it stands still. A cycle needs both its ends."""
        return self.keys_of(slice(channel, channel + 1 or None), keep_ends=keep_ends)[0]

    def keys_of(self, channels: slice | list[int], *, keep_ends: bool = False) -> list[Keys]:
        controls = self.controls[:, :, channels].transpose(1, 2, 0).copy()
        count, pieces = controls.shape[1:]
        table = np.empty((6, count, pieces + 1), dtype=controls.dtype)
        frames, values, left_frames, left, right_frames, right = table
        values[:, :-1], values[:, -1] = controls[0], self.last[channels]
        grain = self.tolerance[channels, None] / FLAT_STEPS
        levels = np.rint(controls / grain)
        flat = (levels == levels[0]).all(axis=0)
        jumps = flat & (np.rint(values[:, 1:] / grain) != levels[0])
        keep, held = np.zeros((2, count, pieces + 1), dtype=bool)
        keep[:, :-1] = moves = jumps | ~flat
        keep[:, 1:] |= moves
        keep[:, -1] |= keep_ends
        keep[:, 0] |= keep_ends | ~keep.any(axis=1)
        held[:, :-1] = jumps
        third = np.diff(self.frames) / 3
        frames[:] = self.frames
        left_frames[:] = self.frames - np.concatenate([third[:1], third])
        right_frames[:] = self.frames + np.concatenate([third, third[-1:]])
        left[:, 0], left[:, 1:] = values[:, 0], np.where(jumps, values[:, 1:], controls[2])
        right[:, :-1], right[:, -1] = controls[1], values[:, -1]
        kept = (table[:, index].compress(keep[index], axis=1).T for index in range(count))
        return [
            Keys(rows[:, :2], rows[:, 2:4], rows[:, 4:], held[index, keep[index]])
            for index, rows in enumerate(kept)
        ]
