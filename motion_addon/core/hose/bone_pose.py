"""From a hose's joints to the pose of its bones, and back.

A pose is a row: the root's position, each bone's rotation from the one before, and each bone's
stretch. Links run along their Y axis.
"""

from __future__ import annotations

import functools

import numpy as np

from ..geometry import quaternions
from ..geometry.vectors import UP, Array, cross, dot, perpendicular, reject, unit

_X, _Y, _ = np.eye(3)
# How long a twist takes to spread over the whole hose.
_TWIST_SECONDS = 0.02

Fittings = tuple[Array | None, Array | None]
"""For the first and the last link, by step, the direction that its X turns with."""


def at_rest(directions: Array, fittings: Fittings) -> Array:
    """The rotations of one line of links, with as little twist as its fittings allow."""
    level = unit(cross(directions.sum(axis=0), UP), shortest=1e-3)
    wanted = level if fittings[0] is None else fittings[0][0]
    side = unit(reject(wanted, directions[0]), perpendicular(directions[0]), shortest=1e-3)
    first = from_sides(directions[:1], side[None])
    result = _carried(first[0], directions)
    if fittings[0] is None and fittings[1] is not None:
        result = _rolled(result, _roll_to(result[-1], fittings[1][0]))
    return np.asarray(twisted(result, directions[None], fittings, 1e3)[0])


def from_sides(directions: Array, sides: Array) -> Array:
    sides = unit(reject(sides, directions), perpendicular(directions))
    return quaternions.from_matrix(np.stack([sides, directions, cross(sides, directions)], axis=-1))


def twisted(start: Array, directions: Array, fittings: Fittings, seconds: float) -> Array:
    """Each link's rotation by step, going on from `start`.

    A link never spins unless a twist makes it, and twist flows along the hose until it is even.
    """
    start = unit(start)
    first = quaternions.between(_y_axes(start), directions[0])
    free = _carried(quaternions.multiply(first, start), directions)
    joints = quaternions.multiply(quaternions.inverse(free[:, :-1]), free[:, 1:])
    twists = 2 * np.arctan2(joints[..., 2], joints[..., 0])
    # A joint that is folded right back has no twist to speak of, and lets it slip.
    grips = np.minimum(4 * (joints[..., 0] ** 2 + joints[..., 2] ** 2), 1.0)
    ends = [(end, sides) for end, sides in zip((0, -1), fittings, strict=True) if sides is not None]
    rolls, held = np.zeros(free.shape[:2]), [end for end, _ in ends]
    for end, sides in ends:
        angles = np.unwrap(_roll_to(free[:, end], sides))
        # Which of a fitting's four sides the hose's X starts on does not matter.
        rolls[:, end] = angles - np.pi / 2 * np.round(angles[0] / (np.pi / 2))
    spread = _spreading(free.shape[1], tuple(held), seconds)
    roll, torques = np.zeros(free.shape[1]), np.zeros(free.shape[1] + 1)
    for index in range(len(free)):
        wrapped = (twists[index] + roll[1:] - roll[:-1] + np.pi) % (2 * np.pi) - np.pi
        torques[1:-1] = grips[index] * wrapped
        wanted = torques[1:] - torques[:-1]
        for end in held:
            wanted[end] = rolls[index, end] - roll[end]
        roll = rolls[index] = roll + spread @ wanted
    return _rolled(free, rolls)


def looped(rotations: Array, fittings: Fittings) -> Array:
    """With the roll that is left over at the end spread over the steps."""
    left = np.unwrap(_roll_to(rotations[-1], quaternions.rotate(rotations[0], _X)))
    ends = [left[end] for end, sides in zip((0, -1), fittings, strict=True) if sides is not None]
    if ends:
        left -= np.linspace(ends[0], ends[-1], len(left))
    return _rolled(rotations, np.linspace(0.0, 1.0, len(rotations))[:, None] * left)


def pose_rows(root: Array, rotations: Array, stretch: Array) -> Array:
    bones = rotations.copy()
    bones[:, 1:] = quaternions.multiply(quaternions.inverse(rotations[:, :-1]), rotations[:, 1:])
    bones[0] = quaternions.nearest_sign(bones[0], quaternions.IDENTITY)
    bones = quaternions.continuous(bones)
    return np.hstack([root, bones.reshape(len(bones), -1), stretch])


def posed(rows: Array, link: float) -> tuple[Array, Array]:
    """The joints and the links' rotations that poses give."""
    count = (rows.shape[1] - 3) // 5
    bones = unit(rows[:, 3:-count].reshape(len(rows), count, 4))
    rotations = quaternions.accumulate(bones.swapaxes(0, 1)).swapaxes(0, 1)
    edges = _y_axes(rotations) * (link * rows[:, -count:, None])
    return np.cumsum(np.concatenate([rows[:, None, :3], edges], axis=1), axis=1), rotations


def _y_axes(q: Array) -> Array:
    w, x, y, z = np.moveaxis(q, -1, 0)
    return np.stack([2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x)], axis=-1)


def _carried(first: Array, directions: Array) -> Array:
    """`first`, and then turned from each direction along the first axis to the next."""
    if len(directions) == 1:
        return first[None]
    backward = np.concatenate(
        [quaternions.inverse(first)[None], quaternions.between(directions[1:], directions[:-1])]
    )
    return quaternions.inverse(quaternions.accumulate(backward))


def _roll_to(rotations: Array, sides: Array) -> Array:
    """The turn about each one's Y that brings its X to a side."""
    x, y = quaternions.rotate(rotations, _X), quaternions.rotate(rotations, _Y)
    return np.asarray(np.arctan2(dot(cross(x, sides), y), dot(x, sides))[..., 0])


def _rolled(rotations: Array, angles: Array) -> Array:
    quarter_on = rotations[..., [2, 3, 0, 1]] * [-1.0, -1.0, 1.0, 1.0]
    half = np.asarray(angles)[..., None] / 2
    return np.asarray(rotations * np.cos(half) + quarter_on * np.sin(half))


@functools.lru_cache(4)
def _spreading(links: int, held: tuple[int, ...], seconds: float) -> Array:
    """From the torque on each link to its roll in one implicit step."""
    differences = np.diff(np.eye(links), axis=0)
    system = differences.T @ differences
    system += np.eye(links) * _TWIST_SECONDS / seconds * (np.pi / links) ** 2
    system[list(held)] = np.eye(links)[list(held)]
    return np.linalg.inv(system)
