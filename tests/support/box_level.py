"""A walker's level made of boxes, whose distances and ray hits are known in closed form."""

import math

import numpy as np

from motion_addon.core.walk.capsule import Capsule, Hit
from motion_addon.core.walk.controller import ControllerParams, Walker

RADIUS, HEIGHT, STEP_HEIGHT, SLOPE_LIMIT = 0.3, 1.8, 0.3, math.radians(45)
FAR = 100.0


def box(x=(-FAR, FAR), y=(-FAR, FAR), z=(-1.0, 5.0), *, tilt=0.0, turn=0.0):
    """These ranges, tilted about the world's X and then turned about its Z, in degrees."""
    tilt, turn = np.radians([tilt, turn])
    about_x = [[1, 0, 0], [0, np.cos(tilt), -np.sin(tilt)], [0, np.sin(tilt), np.cos(tilt)]]
    about_z = [[np.cos(turn), -np.sin(turn), 0], [np.sin(turn), np.cos(turn), 0], [0, 0, 1]]
    low, high = np.transpose([x, y, z])
    return low, high, np.array(about_z) @ about_x


def ramp(degrees, turn=0.0):
    """A plane through the origin that rises toward +Y."""
    return box(z=(-1.0, 0.0), tilt=degrees, turn=turn)


FLOOR = ramp(0)


class BoxLevel:
    def __init__(self, *boxes):
        self.low, self.high, self.rotations = (np.array(part) for part in zip(*boxes, strict=True))
        up = self.rotations[:, 2]
        self.lowest = float(np.minimum(up * self.low, up * self.high).sum(axis=1).min())

    def distances(self, points):
        """From each point to the nearest box. It is 0 inside one."""
        local = np.einsum("...i,bij->...bj", points, self.rotations)
        return np.linalg.norm(local - np.clip(local, self.low, self.high), axis=-1).min(axis=-1)

    def nearest(self, point, reach):
        local = point @ self.rotations
        closest = np.minimum(np.maximum(local, self.low), self.high)
        squares = ((closest - local) ** 2).sum(axis=1)
        best = squares.argmin()
        if squares[best] > reach**2:
            return None
        return tuple((self.rotations[best] @ closest[best]).tolist())

    def ray(self, origin, direction, length):
        """The slab method. From inside a box, it hits the back of a face."""
        start, along = origin @ self.rotations, direction @ self.rotations
        along = np.where(along == 0, 1e-30, along)
        crossings = np.array([self.low - start, self.high - start]) / along
        entries, exits = crossings.min(axis=0), crossings.max(axis=0)
        entry, leave = entries.max(axis=1), exits.min(axis=1)
        reached = np.where(
            (entry <= leave) & (leave >= 0), np.where(entry < 0, leave, entry), np.inf
        )
        best = reached.argmin()
        if reached[best] > length:
            return None
        is_inside = entry[best] < 0
        axis = exits[best].argmin() if is_inside else entries[best].argmax()
        sign = np.sign(along[best, axis]) * (1 if is_inside else -1)
        point = origin + reached[best] * np.array(direction)
        return Hit(tuple(point.tolist()), tuple((sign * self.rotations[best, :, axis]).tolist()))


def capsule_in(*boxes, step_height=STEP_HEIGHT):
    return Capsule(BoxLevel(*boxes), RADIUS, HEIGHT, step_height, SLOPE_LIMIT)


def walker_in(*boxes, at=(0.0, 0.0, 0.0), step_height=STEP_HEIGHT, **params):
    return Walker(capsule_in(*boxes, step_height=step_height), ControllerParams(**params), at)


def run(walker, wish, steps, jumps=()):
    """The position after each step."""
    positions = []
    for index in range(steps):
        walker.step(wish, jump=index in jumps)
        positions.append(walker.position)
    return np.array(positions)


def penetrations(level, feet):
    """How deep the capsule is in the level at each position, from many points on its axis."""
    axis = np.linspace(RADIUS, HEIGHT - RADIUS, 41)[:, None] * [0, 0, 1]
    return RADIUS - level.distances(np.asarray(feet)[:, None] + axis).min(axis=1)
