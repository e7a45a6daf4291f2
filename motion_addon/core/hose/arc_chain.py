"""A chain of equal rigid segments that reaches for a target.

Slack bends every joint alike, into a circular arc. With n segments and an angle a at each joint,

    chord / length = sin(n a / 2) / (n sin(a / 2))

which bisection inverts for any distance, so there is no iteration to stall. Where the arc's plane
lags behind the target, damped least-squares IK brings the tip there (Buss, "Introduction to Inverse
Kinematics with Jacobian Transpose, Pseudoinverse and Damped Least Squares Methods", 2004).

Segments run along their Y axis and bend about their X axis. A *reach* is the vector from the anchor
to the target. Reaches are (poses, 3), and poses are (poses, segments, 4) quaternions.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..animation.fitting import fit_in_chunks
from ..animation.track import MAX_KEYS, Track
from ..geometry import quaternions
from ..geometry.vectors import UP, Array, dot, index_before, norm, perpendicular, reject, unit
from ..jobs import Job, subrange

_X, _Y, _ = np.eye(3)
# Radians that the arc may swing while the target travels one chain length. It only binds when
# the target brushes past the anchor, where following it would whip the whole loop around.
_MAX_SWING_RATE = 12.0
# A chord whose horizontal part is shorter than this is too steep to have an upright.
_MIN_HORIZONTAL = 0.35
_IK_ITERATIONS = 60
_IK_DAMPING = 1e-3
_IK_MAX_STEP = 0.5
_BISECTIONS = 44
# The columns of a track of the two ends, and of a track of poses.
_ANCHOR, _TARGET = slice(0, 3), slice(3, 6)
_ROOT_POSITION, _ROOT_ROTATION = slice(0, 3), slice(3, 7)

REACH_TOLERANCE = 1e-4
"""How far the tip may be from a reachable target, as a fraction of the length."""


class ArcPlane(NamedTuple):
    """The arc's plane. It is carried from one pose to the next, so the roll never flips."""

    chord: Array
    """The direction from the anchor to the tip."""
    side: Array
    """The plane's normal, about which the joints bend."""

    @classmethod
    def arching_up(cls, reach: Array) -> ArcPlane:
        chord = unit(reach, _Y)
        level = unit(np.cross(chord, UP), _X, shortest=1e-4)
        return cls(chord, unit(reject(level, chord)))

    def toward(self, reach: Array, max_swing: Array | float = np.pi) -> ArcPlane:
        """Swung toward `reach` the short way, and eased upright as it goes."""
        aim = unit(reach, self.chord, shortest=1e-7)
        turn = quaternions.turn_between(self.chord, aim, np.cross(self.side, self.chord))
        swing = np.minimum(norm(turn), max_swing)
        rotation = quaternions.from_vector(unit(turn) * swing)
        chord = unit(quaternions.rotate(rotation, self.chord))
        side = unit(reject(quaternions.rotate(rotation, self.side), chord))
        level = quaternions.nearest_sign(np.cross(chord, UP), side)
        lean = np.arctan2(dot(np.cross(side, level), chord), dot(side, level))
        # A steep chord has no upright, and chasing one would spin the arc around it.
        max_twist = 2 * swing * np.clip(norm(level) / _MIN_HORIZONTAL - 1, 0.0, 1.0)
        return ArcPlane(chord, side).rolled(np.clip(lean, -max_twist, max_twist))

    def rolled(self, angle: Array | float) -> ArcPlane:
        side = self.side * np.cos(angle) + np.cross(self.chord, self.side) * np.sin(angle)
        return ArcPlane(self.chord, side)

    def rotation(self) -> Array:
        axes = [self.side, self.chord, np.cross(self.side, self.chord)]
        return quaternions.from_matrix(np.stack(axes, axis=-1))


@dataclass(frozen=True)
class Chain:
    segments: int
    length: float
    roll: float = 0.0
    """Turns the arc about the line between its ends."""

    def pose(self, plane: ArcPlane, reach: Array) -> Array:
        """For each row of `reach`, every segment's rotation relative to the one before it."""
        fraction = np.clip(dot(reach, plane.chord) / self.length, 0.0, 1.0)
        pitch = _pitches(self.segments, fraction)
        rotations = quaternions.from_vector(pitch[..., None] * _X)
        frame = plane.rolled(self.roll).rotation()
        aside = norm(reach - fraction * self.length * plane.chord)[:, 0] > 1e-7 * self.length
        lagging = aside & (norm(reach)[:, 0] < 0.9 * self.length)
        if lagging.any():
            own_reach = quaternions.rotate(quaternions.inverse(frame[lagging]), reach[lagging])
            rotations[lagging] = self._pull_tip(rotations[lagging], own_reach)
        root = quaternions.multiply(frame, rotations[:, 0])
        joints = quaternions.multiply(quaternions.inverse(rotations[:, :-1]), rotations[:, 1:])
        return np.concatenate([root[:, None], joints], axis=1)

    def follow(self, ends: Track, start: ArcPlane) -> Job[Track]:
        """From a track of the anchor and the target, one of the root's position and the pose."""
        grid = ends.grid
        on_grid = ends(grid)
        reaches = on_grid[:, _TARGET] - on_grid[:, _ANCHOR]
        planes = yield from subrange(self._carried_planes(start, reaches), 0.0, 0.5)
        signs = quaternions.continuous(planes.rolled(self.roll).rotation())

        def motion(frames: Array) -> Array:
            positions = ends(frames)
            before = index_before(grid, frames)
            reach = positions[:, _TARGET] - positions[:, _ANCHOR]
            earlier = ArcPlane(planes.chord[before], planes.side[before])
            plane = earlier.toward(reach, self.max_swing(reach - reaches[before]))
            pose = self.pose(plane, reach)
            reversed_sign = dot(plane.rolled(self.roll).rotation(), signs[before]) < 0
            pose[:, 0] = np.where(reversed_sign, -pose[:, 0], pose[:, 0])
            return np.hstack([positions[:, _ANCHOR], pose.reshape(len(frames), -1)])

        # The errors of all the joints add up at the tip.
        tolerance = np.full(3 + 4 * self.segments, REACH_TOLERANCE / (2 * self.segments))
        tolerance[_ROOT_POSITION] = ends.tolerance[_ANCHOR]
        tolerance[_ROOT_ROTATION] = REACH_TOLERANCE / 8
        # A joint keys two of its four channels, and all four only while the plane lags.
        max_pieces = MAX_KEYS // (_ROOT_ROTATION.stop + 3 * self.segments)
        batch = 8 + 32768 // self.segments
        fitting = fit_in_chunks(motion, ends.frames, tolerance, max_pieces=max_pieces, batch=batch)
        return (yield from subrange(fitting, 0.5, 1.0))

    def max_swing(self, travel: Array) -> Array:
        """The angle that the plane may swing while the reach changes by `travel`."""
        return np.asarray(_MAX_SWING_RATE * norm(travel) / self.length)

    def _carried_planes(self, start: ArcPlane, reaches: Array) -> Job[ArcPlane]:
        """The plane at each reach in turn."""
        max_swings = self.max_swing(np.diff(reaches, axis=0))
        planes = [start.toward(reaches[0])]
        for index, (reach, limit) in enumerate(zip(reaches[1:], max_swings, strict=True)):
            planes.append(planes[-1].toward(reach, limit) if limit[0] > 1e-12 else planes[-1])
            if index % 128 == 0:
                yield index / len(reaches)
        chords = np.array([plane.chord for plane in planes])
        sides = np.array([plane.side for plane in planes])
        return ArcPlane(chords, sides)

    def _pull_tip(self, rotations: Array, reach: Array) -> Array:
        """Turn the segments as little as will bring the tip to `reach`."""
        initial = quaternions.rotate(rotations, _Y)
        directions = pull_tip(initial, reach * self.segments / self.length, _IK_ITERATIONS)
        turns = quaternions.turn_between(initial, directions, _X)
        return quaternions.multiply(quaternions.from_vector(turns), rotations)


def pull_tip(
    directions: Array, wanted: Array, iterations: int, sizes: Array | float = 1.0
) -> Array:
    """Damped least-squares IK on unit directions of shape (chains, segments, 3).

    They are turned as little as will make each chain's, times `sizes`, sum to its row of `wanted`.
    """
    count = directions.shape[1]
    for _ in range(iterations):
        miss = wanted - (directions * sizes).sum(axis=1)
        if norm(miss).max() < 1e-9:
            break
        compliance = (count + _IK_DAMPING) * np.eye(3) - np.swapaxes(directions, 1, 2) @ directions
        force = np.linalg.solve(compliance, miss[..., None])[..., 0]
        force = unit(force) * np.minimum(norm(force), _IK_MAX_STEP)
        directions = unit(directions + reject(force[:, None], directions))
    return directions


def arc_joints(start: Array, end: Array, segments: int, length: float, toward: Array) -> Array:
    """Joints on a circular arc that bulges `toward` a side. Without slack, on the straight line."""
    distance = norm(end - start)
    chord = unit(end - start, perpendicular(toward))
    if segments == 1 or distance[0] >= length:
        return np.asarray(np.linspace(start, end, segments + 1))
    out = unit(reject(toward, chord), perpendicular(chord), shortest=1e-6)
    pitch = _pitches(segments, distance / length)[:, None]
    edges = (np.cos(pitch) * chord + np.sin(pitch) * out) * length / segments
    return np.vstack([start, start + np.cumsum(edges, axis=0)])


def _pitches(segments: int, fraction: Array) -> Array:
    """Each segment's angle from the chord, if the chord is this fraction of the length."""
    from_middle = (segments - 1) / 2 - np.arange(segments)
    return np.asarray(_joint_angle(segments, fraction) * from_middle)


def _joint_angle(segments: int, fraction: Array) -> Array:
    """The angle at each joint that makes the chord this fraction of the length."""
    low, high = np.zeros_like(fraction), np.full_like(fraction, 2 * np.pi / segments)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        too_long = np.sin(segments * middle / 2) > fraction * segments * np.sin(middle / 2)
        low, high = np.where(too_long, middle, low), np.where(too_long, high, middle)
    return np.where(fraction < 1, low, 0.0)
