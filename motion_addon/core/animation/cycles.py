"""Whether sampled motion is a cycle over a range of frames, and if not, where its cycle ends.

A cycle may come back exactly, travel on the level, climb, or turn. These *closures* are tried in
that order, since each includes those before it, and nearly any motion of a rigid body is a turn.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.kabsch import kabsch
from ..geometry.vectors import FLOAT32_EPSILON, Array, norm

# Gaps, as fractions of the size. Below the first is rounding, and above the second shows.
_EXACT, _VISIBLE = 1e-4, 1e-2
# Another frame ends the cycle if its gap is under this fraction of the range's, and of `_VISIBLE`.
_BETTER = 0.1
# A change of speed at the seam is a jolt if it is this many times any within the range.
_JOLT = 3.0


class Cycle(NamedTuple):
    length: int
    """In frames."""
    is_closed: bool


def frames_to_sample(length: int) -> int:
    return 2 * length + 1


def comes_back(points: Array, size: float) -> bool:
    """Whether the last frame is exactly the first. If so, `find_cycle` needs no later ones."""
    ends = points[[0, -1]].astype(float)
    return bool(_gaps(ends).max() / max(size, 1e-30) <= _EXACT)


def find_cycle(points: Array, length: int, size: float) -> Cycle:
    """`points` is (frames, points, 3), from the start of a range of `length` frames."""
    points = points.astype(float)
    gaps = _gaps(points) / max(size, 1e-30)
    exact = _EXACT + 4 * FLOAT32_EPSILON * np.abs(points).max() / max(size, 1e-30)
    is_closed = gaps[length, -1] < _VISIBLE and not _jolts(points[: length + 1], gaps[length], size)
    # The usual slip is one frame, and may pass for travel. Others are sought only for a bad seam.
    others = [length + 1, length - 1] if is_closed else range(2, len(points))
    for closure in np.flatnonzero(gaps[length] > exact).tolist():
        allowed = _BETTER * min(gaps[length, closure], _VISIBLE)
        for other in sorted(others, key=lambda other: (abs(other - length), -other)):
            is_better = other >= 2 and gaps[other, closure] < allowed
            if is_better and _repeats(points[: max(other, length) + 1], other, size):
                return Cycle(other, True)
    return Cycle(length, bool(is_closed))


def _gaps(points: Array) -> Array:
    """(frames, closures): how far each frame is from the first."""
    shifts = points - points[0]
    travel = shifts.mean(axis=1, keepdims=True)
    fit = kabsch(points[0], points, identity_bias=1e-9)
    turned = (points[0] - fit.rest_centre) @ fit.rotation.swapaxes(1, 2) + fit.moved_centre[:, None]
    rests = shifts, shifts - travel * [1, 1, 0], shifts - travel, points - turned
    return np.stack([norm(rest).max(axis=(1, 2)) for rest in rests], axis=1)


def _jolts(points: Array, gaps: Array, size: float) -> bool:
    """Whether the speed jumps at the seam. A bounce may, but travel and turning do not."""
    if gaps[0] < _VISIBLE:
        return False
    moves = np.diff(points, axis=0) * ([1, 1, 0] if gaps[1] < _VISIBLE else 1)
    rotation = kabsch(points[0], points[-1], identity_bias=1e-9).rotation
    at_seam = norm(moves[-1] @ rotation - moves[0]).max()
    return bool(at_seam > _JOLT * norm(np.diff(moves, axis=0)).max() + _BETTER * _VISIBLE * size)


def _repeats(points: Array, length: int, size: float) -> bool:
    """Whether all of the motion has this period, and reaches its end without a jump."""
    moves = norm(np.diff(points, axis=0)).max(axis=(1, 2))
    if moves[length - 1] > _JOLT * moves[: length - 1].max():
        return False
    fit = kabsch(points[0], points[length], identity_bias=1e-9)
    expected = (points[:-length] - fit.rest_centre) @ fit.rotation.T + fit.moved_centre
    return bool(norm(points[length:] - expected).max() < _VISIBLE * size)
