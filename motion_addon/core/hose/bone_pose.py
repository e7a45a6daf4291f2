"""From a hose's joints to the pose of its bones, and back.

Joints give each link's direction, but not its roll. Each link's frame is therefore carried through
time by parallel transport, and the twist between neighbours diffuses along the hose in backward
Euler steps. At rest the twist is uniform, as in an isotropic rod (Bergou et al., "Discrete Elastic
Rods", 2008).

Links run along their Y axis, and a *side* is a link's X axis. For n links, directions are
(steps, n, 3) and rotations (steps, n, 4). A pose is a row of 3 + 4 n + n numbers: the root's
position, each bone's rotation relative to the one before, and each bone's stretch.
"""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np

from ..animation.chunks import by_chunks, chunks
from ..geometry import quaternions
from ..geometry.frames import parallel_transport
from ..geometry.vectors import UP, Array, cross, dot, perpendicular, reject, unit

_X, _Y, _ = np.eye(3)
# How long a twist takes to spread over the whole hose.
_TWIST_SECONDS = 0.02
# A step so long that the twist is uniform after it.
_SETTLING_SECONDS = 1e3
# How long a flat link takes to turn its wide side down, and its steps for that at rest.
_LEVELLING_SECONDS = 0.03
_LEVELLING_STEPS = 24

Fittings = tuple[Array | None, Array | None]
"""For the first and the last link, the side of its fitting at each step, if it has one."""


class PoseParts(NamedTuple):
    root: Array
    bones: Array
    stretch: Array

    def rows(self) -> Array:
        return np.hstack([self.root, self.bones.reshape(len(self.bones), -1), self.stretch])


def at_rest(directions: Array, fittings: Fittings, up: Array | None = None) -> Array:
    """The rotations of one line of links, with as little twist as its fittings allow."""
    start_sides, end_sides = fittings
    level = unit(cross(directions.sum(axis=0), UP), shortest=1e-3)
    wanted = level if start_sides is None else start_sides[0]
    side = unit(reject(wanted, directions[0]), perpendicular(directions[0]), shortest=1e-3)
    first = from_sides(directions[:1], side[None])
    result = parallel_transport(first[0], directions)
    if start_sides is None and end_sides is not None:
        result = _rolled(result, _roll_to(result[-1], end_sides[0]))
    result = twisted(result, directions[None], fittings, _SETTLING_SECONDS)[0]
    for _ in range(0 if up is None else _LEVELLING_STEPS):
        result = twisted(result, directions[None], fittings, _LEVELLING_SECONDS, up)[0]
    return np.asarray(result)


def from_sides(directions: Array, sides: Array) -> Array:
    def rotations(part: slice) -> Array:
        y = directions[part]
        x = unit(reject(sides[part], y), perpendicular(y))
        return quaternions.from_matrix(np.stack([x, y, cross(x, y)], axis=-1))

    return by_chunks(rotations, len(directions), directions[0].size)


def twisted(
    start: Array, directions: Array, fittings: Fittings, seconds: float, up: Array | None = None
) -> Array:
    """Each link's rotation at each step of `seconds`, continuing from `start`.

    A link never spins unless a twist makes it, and twist flows along the hose until it is even.
    With an `up` for each step, the links are flat, and roll their X axis level where they lie.
    """
    start = unit(start)
    first = quaternions.between(_y_axes(start), directions[0])
    first = quaternions.multiply(first, start)
    steps, links, _ = directions.shape
    rotations = np.empty((steps, links, 4))
    for part in chunks(links, 4 * steps):
        rotations[:, part] = parallel_transport(first[part], directions[:, part])
    fitted_rolls = {}
    for link, sides in _fitted_links(fittings).items():
        angles = np.unwrap(_roll_to(rotations[:, link], sides))
        # The link starts on whichever of the fitting's four sides is nearest.
        fitted_rolls[link] = angles - np.pi / 2 * np.round(angles[0] / (np.pi / 2))
    diffusion = _twist_diffusion(links, tuple(fitted_rolls), seconds)
    roll = np.zeros(links)
    torques = np.zeros(links + 1)
    for part in chunks(steps, 4 * links):
        twists, coupling = _twists(rotations[part])
        rolls = np.empty((len(twists), links))
        if up is not None:
            tilts, rates = _tilts(rotations[part], up[part], seconds)
            rates[:, list(fitted_rolls)] = 0.0
        for row, step in enumerate(range(part.start, part.stop)):
            wrapped = (twists[row] + roll[1:] - roll[:-1] + np.pi) % (2 * np.pi) - np.pi
            torques[1:-1] = coupling[row] * wrapped
            right_side = torques[1:] - torques[:-1]
            for link, wanted in fitted_rolls.items():
                right_side[link] = wanted[step] - roll[link]
            roll = roll + diffusion @ right_side
            if up is not None:
                roll -= rates[row] * np.sin(2 * (roll - tilts[row])) / 2
            rolls[row] = roll
        rotations[part] = _rolled(rotations[part], rolls)
    return rotations


def looped(rotations: Array, fittings: Fittings) -> Array:
    """Close a loop, by spreading the roll that is left at its end over all the steps."""
    left = np.unwrap(_roll_to(rotations[-1], quaternions.rotate(rotations[0], _X)))
    ends = [left[link] for link in _fitted_links(fittings)]
    if ends:
        left -= np.linspace(ends[0], ends[-1], len(left))
    elapsed = np.linspace(0.0, 1.0, len(rotations))[:, None]
    return by_chunks(
        lambda part: _rolled(rotations[part], elapsed[part] * left),
        len(rotations),
        rotations[0].size,
    )


def pose_rows(root: Array, rotations: Array, stretch: Array) -> Array:
    steps, links, _ = rotations.shape
    rows = np.empty((steps, 3 + 5 * links))
    previous = np.tile(quaternions.IDENTITY, (1, links, 1))
    for part in chunks(steps, 4 * links):
        bones = np.concatenate([rotations[part, :1], _joint_rotations(rotations[part])], axis=1)
        bones = quaternions.continuous(np.concatenate([previous, bones]))[1:]
        rows[part] = PoseParts(root[part], bones, stretch[part]).rows()
        previous = bones[-1:]
    return rows


def posed(rows: Array, link: float) -> tuple[Array, Array]:
    """The joints and the links' rotations that poses give."""
    root, bones, stretch = split_rows(rows)
    rotations = quaternions.accumulate(unit(bones).swapaxes(0, 1)).swapaxes(0, 1)
    edges = _y_axes(rotations) * (link * stretch[..., None])
    return np.cumsum(np.concatenate([root[:, None], edges], axis=1), axis=1), rotations


def split_rows(rows: Array) -> PoseParts:
    count = (rows.shape[1] - 3) // 5
    bones = rows[:, 3:-count].reshape(len(rows), count, 4)
    return PoseParts(rows[:, :3], bones, rows[:, -count:])


def _joint_rotations(rotations: Array) -> Array:
    """The rotation of each link after the first, relative to the one before it."""
    return quaternions.multiply(quaternions.inverse(rotations[:, :-1]), rotations[:, 1:])


def _twists(rotations: Array) -> tuple[Array, Array]:
    """The twist at each joint, and the fraction of its torque that the joint transmits."""
    joints = _joint_rotations(rotations)
    twists = 2 * np.arctan2(joints[..., 2], joints[..., 0])
    # Twist is undefined at a joint that is folded right back, so it transmits no torque there.
    return twists, np.minimum(4 * (joints[..., 0] ** 2 + joints[..., 2] ** 2), 1.0)


def _tilts(rotations: Array, up: Array, seconds: float) -> tuple[Array, Array]:
    """The roll that levels each link, and its share for one step: none for an upright link."""
    level = cross(_y_axes(rotations), up[:, None])
    share = min(seconds / _LEVELLING_SECONDS, 1.0) * dot(level, level)[..., 0]
    return _roll_to(rotations, level), share


def _fitted_links(fittings: Fittings) -> dict[int, Array]:
    """The sides of each fitting, by the index of its link, which is 0 or -1."""
    return {link: sides for link, sides in zip((0, -1), fittings, strict=True) if sides is not None}


def _y_axes(q: Array) -> Array:
    w, x, y, z = np.moveaxis(q, -1, 0)
    return np.stack([2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x)], axis=-1)


def _roll_to(rotations: Array, sides: Array) -> Array:
    """The angle about each rotation's Y axis that brings its X axis to a side."""
    x, y = quaternions.rotate(rotations, _X), quaternions.rotate(rotations, _Y)
    return np.asarray(np.arctan2(dot(cross(x, sides), y), dot(x, sides))[..., 0])


def _rolled(rotations: Array, angles: Array) -> Array:
    """Each rotation turned about its own Y axis."""
    # The product with the quaternion j, which is half a turn about Y.
    times_j = rotations[..., [2, 3, 0, 1]] * [-1.0, -1.0, 1.0, 1.0]
    half = np.asarray(angles)[..., None] / 2
    return np.asarray(rotations * np.cos(half) + times_j * np.sin(half))


@functools.lru_cache(4)
def _twist_diffusion(links: int, fitted: tuple[int, ...], seconds: float) -> Array:
    """The matrix from the torque on each link to its change of roll in one implicit step.

    For a fitted link, the input is the change of roll itself.
    """
    differences = np.diff(np.eye(links), axis=0)
    system = differences.T @ differences
    system += np.eye(links) * _TWIST_SECONDS / seconds * (np.pi / links) ** 2
    system[list(fitted)] = np.eye(links)[list(fitted)]
    return np.linalg.inv(system)
