"""A chain of equal rigid segments that reaches for a target.

Slack bends every joint alike, into a circular arc. That reaches any distance in one solve, so
there is no iteration to stall. Segments run along their Y axis and bend about their X axis.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..animation.fitting import fit
from ..animation.track import Track
from ..geometry import quaternions
from ..geometry.vectors import UP, Array, dot, index_before, norm, perpendicular, reject, unit
from ..jobs import Job, subrange

_X, _Y = np.eye(3)[:2]
# Radians that the arc may swing while the target travels one chain length. It only binds when
# the target brushes past the anchor, where following it would whip the whole loop around.
_FASTEST_SWING = 12.0
REACH_TOLERANCE = 1e-4
"""How far the tip may be from a reachable target, as a share of the length."""


class Plane(NamedTuple):
    """Where the arc lies. It is carried from one pose to the next, so the roll never flips."""

    chord: Array
    side: Array

    @classmethod
    def arching_up(cls, reach: Array) -> Plane:
        chord = unit(reach, _Y)
        return cls(chord, unit(reject(unit(np.cross(chord, UP), _X, shortest=1e-4), chord)))

    def toward(self, reach: Array, most_swing: Array | float = np.pi) -> Plane:
        """Swung toward `reach` the short way, and eased upright as it goes."""
        aim = unit(reach, self.chord, shortest=1e-7)
        turn = quaternions.turn_between(self.chord, aim, np.cross(self.side, self.chord))
        swing = np.minimum(norm(turn), most_swing)
        rotation = quaternions.from_vector(unit(turn) * swing)
        chord = unit(quaternions.rotate(rotation, self.chord))
        side = unit(reject(quaternions.rotate(rotation, self.side), chord))
        level = quaternions.nearest_sign(np.cross(chord, UP), side)
        lean = np.arctan2(dot(np.cross(side, level), chord), dot(side, level))
        # A steep chord has no upright, and chasing one would spin the arc around it.
        most_twist = 2 * swing * np.clip(norm(level) / 0.35 - 1, 0.0, 1.0)
        return Plane(chord, side).rolled(np.clip(lean, -most_twist, most_twist))

    def rolled(self, angle: Array | float) -> Plane:
        side = self.side * np.cos(angle) + np.cross(self.chord, self.side) * np.sin(angle)
        return Plane(self.chord, side)

    def rotation(self) -> Array:
        axes = [self.side, self.chord, np.cross(self.side, self.chord)]
        return quaternions.from_matrix(np.stack(axes, axis=-1))


@dataclass(frozen=True)
class Chain:
    segments: int
    length: float
    roll: float = 0.0
    """Turns the arc about the line between its ends."""

    def pose(self, plane: Plane, reach: Array) -> Array:
        """For each row of `reach`, every segment's rotation relative to the one before it."""
        share = np.clip(dot(reach, plane.chord) / self.length, 0.0, 1.0)
        pitch = _bend(self.segments, share) * ((self.segments - 1) / 2 - np.arange(self.segments))
        rotations = quaternions.from_vector(pitch[..., None] * _X)
        frame = plane.rolled(self.roll).rotation()
        aside = norm(reach - share * self.length * plane.chord)[:, 0] > 1e-7 * self.length
        lagging = aside & (norm(reach)[:, 0] < 0.9 * self.length)
        if lagging.any():
            own_reach = quaternions.rotate(quaternions.inverse(frame[lagging]), reach[lagging])
            rotations[lagging] = self._pull_tip(rotations[lagging], own_reach)
        root = quaternions.multiply(frame, rotations[:, 0])
        joints = quaternions.multiply(quaternions.inverse(rotations[:, :-1]), rotations[:, 1:])
        return np.concatenate([root[:, None], joints], axis=1)

    def follow(self, ends: Track, start: Plane) -> Job[Track]:
        """From anchor and target positions, the root's position and then each rotation."""
        grid = ends.grid
        on_grid = ends(grid)
        reaches = on_grid[:, 3:] - on_grid[:, :3]
        planes = yield from subrange(self._carry(start, reaches), 0.0, 0.5)
        signs = quaternions.continuous(planes.rolled(self.roll).rotation())

        def motion(frames: Array) -> Array:
            at, before = ends(frames), index_before(grid, frames)
            reach = at[:, 3:] - at[:, :3]
            earlier = Plane(planes.chord[before], planes.side[before])
            plane = earlier.toward(reach, self.most_swing(reach - reaches[before]))
            pose = self.pose(plane, reach)
            reversed_sign = dot(plane.rolled(self.roll).rotation(), signs[before]) < 0
            pose[:, 0] = np.where(reversed_sign, -pose[:, 0], pose[:, 0])
            return np.hstack([at[:, :3], pose.reshape(len(frames), -1)])

        # The errors of all the joints add up at the tip.
        allowed = np.full(3 + 4 * self.segments, REACH_TOLERANCE / (2 * self.segments))
        allowed[:3], allowed[3:7] = ends.tolerance[:3], REACH_TOLERANCE / 8
        fitting = fit(motion, ends.frames, lambda _: allowed, batch=8 + 32768 // self.segments)
        return (yield from subrange(fitting, 0.5, 1.0))

    def most_swing(self, travel: Array) -> Array:
        return np.asarray(_FASTEST_SWING * norm(travel) / self.length)

    def _carry(self, start: Plane, reaches: Array) -> Job[Plane]:
        most_swings = self.most_swing(np.diff(reaches, axis=0))
        planes = [start.toward(reaches[0])]
        for index, (reach, most) in enumerate(zip(reaches[1:], most_swings, strict=True)):
            planes.append(planes[-1].toward(reach, most) if most[0] > 1e-12 else planes[-1])
            if index % 128 == 0:
                yield index / len(reaches)
        return Plane(*np.swapaxes(np.array(planes), 0, 1))

    def _pull_tip(self, rotations: Array, reach: Array) -> Array:
        """Turn the segments as little as will bring the tip to `reach`."""
        initial = quaternions.rotate(rotations, _Y)
        directions = pull_tip(initial, reach * self.segments / self.length, 60)
        turns = quaternions.turn_between(initial, directions, _X)
        return quaternions.multiply(quaternions.from_vector(turns), rotations)


def pull_tip(
    directions: Array, wanted: Array, iterations: int, sizes: Array | float = 1.0
) -> Array:
    """Rows of unit directions, turned just so far that each, times `sizes`, sums to `wanted`."""
    count = directions.shape[1]
    for _ in range(iterations):
        miss = wanted - (directions * sizes).sum(axis=1)
        if norm(miss).max() < 1e-9:
            break
        give = (count + 1e-3) * np.eye(3) - np.swapaxes(directions, 1, 2) @ directions
        pull = np.linalg.solve(give, miss[..., None])[..., 0]
        pull = unit(pull) * np.minimum(norm(pull), 0.5)
        directions = unit(directions + reject(pull[:, None], directions))
    return directions


def arc_joints(start: Array, end: Array, segments: int, length: float, toward: Array) -> Array:
    """Evenly on a circular arc that bulges `toward` a side, or on the line if that is longer."""
    distance, chord = norm(end - start), unit(end - start, perpendicular(toward))
    if segments == 1 or distance[0] >= length:
        return np.asarray(np.linspace(start, end, segments + 1))
    out = unit(reject(toward, chord), perpendicular(chord), shortest=1e-6)
    pitch = (_bend(segments, distance / length) * ((segments - 1) / 2 - np.arange(segments)))[
        :, None
    ]
    edges = (np.cos(pitch) * chord + np.sin(pitch) * out) * length / segments
    return np.vstack([start, start + np.cumsum(edges, axis=0)])


def _bend(segments: int, share: Array) -> Array:
    """The angle at each joint that makes the chord this share of the length."""
    low, high = np.zeros_like(share), np.full_like(share, 2 * np.pi / segments)
    for _ in range(44):
        middle = (low + high) / 2
        too_long = np.sin(segments * middle / 2) > share * segments * np.sin(middle / 2)
        low, high = np.where(too_long, middle, low), np.where(too_long, high, middle)
    return np.where(share < 1, low, 0.0)
