"""Finish the solver's poses: keep pieces above the floor, fit keys, and find the hard hits.

Poses are (steps, pieces, 7): a position and a quaternion.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..animation.step_fitting import fit_steps
from ..animation.track import Track
from ..geometry import quaternions
from ..geometry.vectors import UP, Array, norm, unit
from .bodies import Bodies

# The error that keys may have, as a fraction of a piece's radius.
_TOLERANCE = 0.01
# A hit is hard if it changes the speed as much as a fall from this many radii would.
_HARD_FALL = 0.5


def travel(before: Array, after: Array, radii: Array) -> Array:
    """For each piece, about how far its surface has moved between two poses."""
    shift = after - before
    turn = np.minimum(norm(shift[..., 3:]), norm(after[..., 3:] + before[..., 3:]))
    return np.asarray(norm(shift[..., :3])[..., 0] + 2 * radii * turn[..., 0])


def resampled(poses: Array, steps: Array) -> Array:
    """One piece's poses at fractional steps. Its quaternions must be continuous."""
    known = np.arange(len(poses))
    rows = np.column_stack([np.interp(steps, known, column) for column in poses.T])
    rows[:, 3:] = unit(rows[:, 3:])
    return rows


def above_floor(poses: Array, arms: Array, height: float) -> Array:
    """One piece's poses, lifted wherever a vertex is below the floor.

    The solver rounds corners off, and lets a fast body in for a step. A piece that starts in the
    floor may stay as deep until it has moved away.
    """
    downs = quaternions.rotate(quaternions.inverse(poses[:, 3:]), -UP)
    depths = np.maximum((downs @ arms.T).max(axis=1) + height - poses[:, 2], 0.0)
    if depths[0]:
        moved = travel(poses[0], poses, norm(arms).max())
        depths = np.maximum(depths - np.maximum(depths[0] - np.maximum.accumulate(moved) / 4, 0), 0)
    lifted = poses.copy()
    lifted[:, 2] += depths
    return lifted


def track_of(frames: Array, poses: Array, per_frame: int, radius: float) -> Track:
    """The frames may run backwards."""
    order = slice(None, None, 1 if frames[-1] > frames[0] else -1)
    tolerance = _TOLERANCE * np.array([radius] * 3 + [0.5] * 4)
    return fit_steps(frames[order], poses[order], tolerance, per_frame, loop=False)


def hard_hits(
    poses: Array, bodies: Bodies, mirror: float, release: Array, fall: Array
) -> Iterator[tuple[int, int, Array, Array]]:
    """In order of energy, each as a step, a piece, the point of contact and its normal.

    `fall` is how much gravity changes a piece's travel from one step to the next.
    """
    moves = np.diff(poses[..., :3], axis=0)
    # A hit falls within a step, and so shows in the moves on both sides of that.
    kicks = moves[2:] - moves[:-2] - 2 * fall
    squares = norm(kicks)[..., 0] ** 2
    radius = np.median(bodies.radii)
    least = max(2 * _HARD_FALL * radius * np.linalg.norm(fall), (_TOLERANCE * radius) ** 2)
    squares[(squares < least) | (np.arange(len(squares))[:, None] <= release)] = 0
    around = np.pad(squares, ((1, 1), (0, 0)))
    steps, pieces = np.nonzero((squares > around[:-2]) & (squares >= around[2:]))
    order = np.argsort(-squares[steps, pieces] * bodies.volumes[pieces], kind="stable")
    for step, piece in zip(steps[order].tolist(), pieces[order].tolist(), strict=True):
        pose, normal = poses[step + 2, piece], unit(kicks[step, piece])
        arms = quaternions.rotate(pose[3:], mirror * bodies.arms_of(piece))
        yield step + 2, piece, pose[:3] + arms[(arms @ normal).argmin()], normal
