"""The camera of a solved take: smoothed, with head bob, and never inside a wall.

Method: the whole take is known, so it is smoothed without lag, by convolution with a centred Hann
window. Smoothing and head bob give an offset from the unsmoothed eye, which is inside the capsule:

    camera = eye + fraction * offset

Sphere tracing (Hart, "Sphere Tracing", 1996) finds the fraction of each offset that stays clear of
the level. A minimum filter and then a blur make those fractions smooth without raising any.

Only the walker's own motion is smoothed, and not the level's, so the eye keeps its place in a lift.
Arrays have one row for each row of the take.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..animation.fitting import finest_step, fit, merge_cuts, whole_frames
from ..animation.layers import LOCATION, NO_OFFSET, ROTATION, Layer, Mix
from ..animation.moving_frame import MovingFrame, carry
from ..geometry import quaternions
from ..geometry.polyline import interpolate
from ..geometry.vectors import UP, Array, norm
from ..jobs import Job
from .capsule import Capsule, Point
from .controller import STEP
from .moving_level import MovingLevel
from .take import Take

EYE, LOOK, FEET = slice(0, 3), slice(3, 5), slice(5, 8)
"""The columns of `eye_rows`."""

# In seconds: longer than two stairs take at a stroll.
_STAIR_WINDOW = 0.5
# In seconds: how gradually the smoothing gives way near a wall.
_AVOIDANCE_WINDOW = 0.4
_ROTATION_TOLERANCE = 5e-4
_ROWS_PER_REPORT = 2000
# An object whose Z axis has a greater world Z stands upright.
_UPRIGHT_COSINE = 0.7
# A view direction with a greater Z, up or down, has no heading of its own.
_VERTICAL_COSINE = 0.999


class Gaze(NamedTuple):
    """Where an eye looks at the start."""

    heading: float
    """Counterclockwise from +Y."""
    pitch: float

    @classmethod
    def of(cls, axes: Array, *, is_camera: bool) -> Gaze:
        """From an object's axes as rows. An upright object other than a camera looks along +Y.

        Everything else looks along -Z.
        """
        _, y_axis, z_axis = axes
        if z_axis[2] > _UPRIGHT_COSINE and not is_camera:
            ahead, up = y_axis, z_axis
        else:
            ahead, up = -z_axis, y_axis
        # An eye that looks straight down faces the top of its view.
        x, y, _ = ahead if abs(ahead[2]) < _VERTICAL_COSINE else -np.sign(ahead[2]) * up
        return cls(math.atan2(-x, y), math.asin(np.clip(ahead[2], -1, 1)))

    def pitch_range(self, limit: float) -> tuple[float, float]:
        """The pitches allowed, relative to the start. The start is allowed even beyond `limit`."""
        return min(-limit - self.pitch, 0.0), max(limit - self.pitch, 0.0)

    def turns(self, look: Array) -> Array:
        """The world rotations, as quaternions, that rows of yaw and pitch add to the start."""
        right = np.array([math.cos(self.heading), math.sin(self.heading), 0.0])
        yaws = quaternions.from_vector(look[:, :1] * UP)
        pitches = quaternions.from_vector(look[:, 1:] * right)
        return quaternions.multiply(yaws, pitches)


@dataclass(frozen=True)
class CameraParams:
    eye_height: float
    pitch_limit: float
    smoothing: float
    """The width of the smoothing window, in seconds."""
    head_bob: float
    bob_speed: float
    """The speed at which the head bob reaches its full height."""


@dataclass(frozen=True)
class Mover:
    """An object that a take moves, as it stands at the start."""

    position: Array
    parent: MovingFrame | None
    waits: bool
    """Whether it holds the take's first pose before the take begins."""


def eye_rows(take: Take, capsule: Capsule, gaze: Gaze, params: CameraParams) -> Job[Array]:
    """(rows, 8): the eye's position, its yaw and pitch, and the smoothed position of the feet."""
    yaws, pitches = take.look.T
    look = np.column_stack([yaws, np.clip(pitches, *gaze.pitch_range(params.pitch_limit))])
    rows = np.empty((len(look), FEET.stop))
    for life in take.continuous_ranges:
        feet = take.feet[life]
        is_grounded = take.is_grounded[life]
        own = feet - take.carried[life]
        smooth_feet = smoothed(_with_smooth_stairs(own, is_grounded), params.smoothing)
        smooth_feet = smooth_feet + take.carried[life]
        smooth_look = smoothed(look[life], params.smoothing) + take.turned[life, None] * [1, 0]
        headings = gaze.heading + smooth_look[:, 0]
        bob = _head_bob(own, is_grounded, take.stride_phase[life], headings, params)
        eyes = feet + params.eye_height * UP
        offsets = smooth_feet - feet + bob
        fractions = np.ones((len(eyes), 1))
        for first in range(0, len(eyes), _ROWS_PER_REPORT):
            batch = slice(first, first + _ROWS_PER_REPORT)
            pairs = zip(eyes[batch].tolist(), offsets[batch].tolist(), strict=True)
            fractions[batch, 0] = [
                _free_fraction(capsule, row, eye, offset)
                for row, (eye, offset) in enumerate(pairs, life.start + first)
            ]
            yield (life.start + first) / len(rows)
        fractions = _smooth_lower_bound(fractions)
        rows[life, EYE] = eyes + fractions * offsets
        rows[life, LOOK] = smooth_look
        rows[life, FEET] = feet + fractions * (smooth_feet - feet)
    return rows


def smoothed(values: Array, seconds: float) -> Array:
    """Each column blurred without lag. Odd reflection keeps both ends where they are."""
    half_width = min(round(seconds / STEP / 2), len(values) - 1)
    if half_width < 1:
        return values
    padded = np.pad(values, ((half_width, half_width), (0, 0)), "reflect", reflect_type="odd")
    return _hann_blur(padded, half_width)


def take_layer(
    take: Take,
    points: Array,
    turns: Array,
    mover: Mover,
    timing: tuple[float, float],
    tolerance: float,
) -> Job[Layer]:
    """The layer that moves an object through `points` and `turns`, whatever its parent does.

    `timing` is the first frame and the frame rate.
    """
    first, fps = timing
    poses = np.hstack([points, turns])
    indices = np.arange(len(poses))
    respawns = np.array([life.start for life in take.continuous_ranges[1:]])

    def motion(frames: Array) -> Array:
        steps = (frames - first) / fps / STEP
        # The step before a respawn holds its pose, so that the object jumps and does not fly back.
        whole_steps = np.floor(steps + 1e-6)
        steps = np.where(np.isin(whole_steps + 1, respawns), whole_steps, steps)
        rows = np.tile(NO_OFFSET, (len(frames), 1))
        rows[:, : ROTATION.stop] = interpolate(steps, indices, poses)
        rest = mover.position
        if mover.parent:
            matrices, parent_turns = mover.parent.since(np.array([first]), frames)
            rest = carry(matrices, rest)
            undo = quaternions.inverse(parent_turns)
            rows[:, ROTATION] = quaternions.multiply(rows[:, ROTATION], undo)
        rows[:, LOCATION] -= rest
        return rows

    end = first + take.seconds * fps
    if mover.parent:
        end = max(end, mover.parent.world.frames[-1])
    cuts = merge_cuts(whole_frames(first, end), first + respawns * STEP * fps)
    tolerances = np.full(len(NO_OFFSET), _ROTATION_TOLERANCE)
    tolerances[LOCATION] = tolerance
    track = yield from fit(motion, cuts, lambda _: tolerances)
    if not mover.waits:
        track = track.after_holding(first - finest_step(cuts), NO_OFFSET)
    return Layer(Mix.WORLD, track)


def _with_smooth_stairs(feet: Array, is_grounded: Array) -> Array:
    """Only the height that is gained on the ground is smoothed, so jumps keep their shape."""
    rises = np.diff(feet[:, 2]) * (is_grounded[1:] & is_grounded[:-1])
    climbed = np.cumsum(np.append(0.0, rises))[:, None]
    return np.asarray(feet + (smoothed(climbed, _STAIR_WINDOW) - climbed) * UP)


def _head_bob(
    feet: Array, is_grounded: Array, stride_phase: Array, headings: Array, params: CameraParams
) -> Array:
    """Offsets of the head, which is lowest at each footfall and sways toward that foot."""
    speeds = norm(np.diff(feet[:, :2], axis=0, prepend=feet[:1, :2])) / STEP
    strength = np.minimum(speeds / params.bob_speed, 1.0) * is_grounded[:, None]
    right = np.column_stack([np.cos(headings), np.sin(headings), np.zeros(len(feet))])
    angle = math.pi * stride_phase[:, None]
    shape = np.sin(angle) * right / 2 - np.cos(2 * angle) * UP
    return np.asarray(params.head_bob * smoothed(strength, _STAIR_WINDOW / 2) * shape)


def _free_fraction(capsule: Capsule, row: int, eye: Point, offset: Point) -> float:
    """How much of the offset the eye can travel in a straight line, clear of every surface."""
    x, y, z = eye
    dx, dy, dz = offset
    length = math.hypot(dx, dy, dz)
    if length <= capsule.slop:
        return 1.0
    if isinstance(capsule.level, MovingLevel):
        capsule.level.seek(row * STEP)
    clearance = capsule.radius / 2
    fraction = 0.0
    while fraction < 1:
        point = x + fraction * dx, y + fraction * dy, z + fraction * dz
        reach = min((1 - fraction) * length + 2 * clearance, capsule.height)
        nearest = capsule.level.nearest(point, reach)
        distance = math.dist(nearest, point) if nearest else reach
        if fraction == 0:
            # An eye that starts close to a surface, such as a low ceiling, must still move.
            clearance = min(clearance, 0.8 * distance)
        if distance - clearance <= clearance / 10:
            break
        fraction += (distance - clearance) / length
    return min(fraction, 1.0)


def _smooth_lower_bound(fractions: Array) -> Array:
    """A smooth curve that is nowhere above the fractions."""
    if fractions.min() == 1:
        return fractions
    half_width = round(_AVOIDANCE_WINDOW / STEP / 2)
    padded = np.pad(fractions, ((2 * half_width, 2 * half_width), (0, 0)), "edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * half_width + 1, axis=0)
    return _hann_blur(windows.min(axis=2), half_width)


def _hann_blur(padded: Array, half_width: int) -> Array:
    """The result is `half_width` rows shorter at each end."""
    weights = np.hanning(2 * half_width + 3)[1:-1]
    weights = weights / weights.sum()
    return np.column_stack([np.convolve(column, weights, "valid") for column in padded.T])
