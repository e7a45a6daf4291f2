"""From a solved take to the motion of its eye and its body: smooth, and never inside a wall."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..animation.fitting import finest_step, fit, merge_cuts, whole_frames
from ..animation.layers import NO_OFFSET, Layer, Mix
from ..animation.moving_frame import MovingFrame, carry
from ..geometry import quaternions
from ..geometry.polyline import interpolate
from ..geometry.vectors import UP, Array, norm
from ..jobs import Job
from .capsule import Capsule
from .controller import STEP
from .take import Take

# In seconds: longer than two stairs take at a stroll.
_STAIR_WINDOW = 0.5
_YIELDING_WINDOW = 0.4
_TURN_TOLERANCE = 5e-4
_ROWS_PER_REPORT = 2000


class Gaze(NamedTuple):
    """Where an eye looks at the start."""

    heading: float
    """From +Y, to the left."""
    pitch: float

    @classmethod
    def of(cls, axes: Array, *, is_camera: bool) -> Gaze:
        """A camera looks along -Z. Anything else that stands upright looks along +Y."""
        ahead, up = (
            (axes[1], axes[2]) if axes[2, 2] > 0.7 and not is_camera else (-axes[2], axes[1])
        )
        # Looking straight down, it faces the top of its view.
        x, y, _ = ahead if abs(ahead[2]) < 0.999 else -np.sign(ahead[2]) * up
        return cls(math.atan2(-x, y), math.asin(np.clip(ahead[2], -1, 1)))

    def pitch_range(self, limit: float) -> tuple[float, float]:
        """From the start, which is always within it."""
        return min(-limit - self.pitch, 0.0), max(limit - self.pitch, 0.0)

    def turns(self, look: Array) -> Array:
        """The world rotations that rows of yaw and pitch add."""
        right = np.array([math.cos(self.heading), math.sin(self.heading), 0.0])
        yaws, pitches = (
            quaternions.from_vector(v) for v in (look[:, :1] * UP, look[:, 1:] * right)
        )
        return quaternions.multiply(yaws, pitches)


@dataclass(frozen=True)
class CameraParams:
    eye_height: float
    pitch_limit: float
    smoothing: float
    head_bob: float
    bob_speed: float
    """At which the head bobs fully."""


@dataclass(frozen=True)
class Mover:
    """What a take is laid over, as it stands at the start."""

    position: Array
    parent: MovingFrame | None
    waits: bool
    """Whether it has the take's first pose before the take."""


def eye_rows(take: Take, capsule: Capsule, gaze: Gaze, manner: CameraParams) -> Job[Array]:
    """At each step: the eye's position, its yaw and pitch, and the position of the feet."""
    look = take.look.copy()
    look[:, 1] = np.clip(look[:, 1], *gaze.pitch_range(manner.pitch_limit))
    rows = np.empty((len(look), 8))
    for life in take.lives:
        feet, grounded = take.feet[life], take.is_grounded[life]
        climbed = np.cumsum(np.append(0.0, np.diff(feet[:, 2]) * (grounded[1:] & grounded[:-1])))
        eased = feet + (smoothed(climbed[:, None], _STAIR_WINDOW) - climbed[:, None]) * UP
        eased, turned = (smoothed(values, manner.smoothing) for values in (eased, look[life]))
        bob = _bob(feet, grounded, take.paces[life], gaze.heading + turned[:, 0], manner)
        eye, offsets = feet + manner.eye_height * UP, eased - feet + bob
        shares = np.ones((len(eye), 1))
        for first in range(0, len(eye), _ROWS_PER_REPORT):
            some = slice(first, first + _ROWS_PER_REPORT)
            shares[some, 0] = _free_shares(capsule, eye[some], offsets[some])
            yield (life.start + first) / len(rows)
        shares = _eased_from_below(shares)
        rows[life] = np.hstack([eye + shares * offsets, turned, feet + shares * (eased - feet)])
    return rows


def smoothed(values: Array, seconds: float) -> Array:
    """With no delay, and with both ends kept where they are."""
    half = min(round(seconds / STEP / 2), len(values) - 1)
    if half < 1:
        return values
    return _blurred(np.pad(values, ((half, half), (0, 0)), "reflect", reflect_type="odd"), half)


def take_layer(
    take: Take,
    points: Array,
    turns: Array,
    mover: Mover,
    timing: tuple[float, float],
    tolerance: float,
) -> Job[Layer]:
    """`timing` is the first frame and the frame rate. A parent's motion is cancelled."""
    first, fps = timing
    table, lives = np.hstack([points, turns]), take.lives
    indices, respawns = np.arange(len(table)), np.array([life.start for life in lives[1:]])

    def motion(frames: Array) -> Array:
        at = (frames - first) / fps / STEP
        at = np.where(np.isin(np.floor(at + 1e-6) + 1, respawns), np.floor(at + 1e-6), at)
        rows = np.tile(NO_OFFSET, (len(frames), 1))
        rows[:, :7] = interpolate(at, indices, table)
        rest = mover.position
        if mover.parent:
            matrices, moved = mover.parent.since(np.array([first]), frames)
            rest = carry(matrices, rest)
            rows[:, 3:7] = quaternions.multiply(rows[:, 3:7], quaternions.inverse(moved))
        rows[:, :3] -= rest
        return rows

    end = first + take.seconds * fps
    cuts = whole_frames(first, max(end, mover.parent.world.frames[-1]) if mover.parent else end)
    cuts = merge_cuts(cuts, first + respawns * STEP * fps)
    allowed = np.array([*[tolerance] * 3, *[_TURN_TOLERANCE] * 7])
    track = yield from fit(motion, cuts, lambda _: allowed)
    if not mover.waits:
        track = track.after_holding(first - finest_step(cuts), NO_OFFSET)
    return Layer(Mix.WORLD, track)


def _bob(
    feet: Array, grounded: Array, paces: Array, headings: Array, manner: CameraParams
) -> Array:
    """Lowest at each footfall, and over toward that foot."""
    speeds = norm(np.diff(feet[:, :2], axis=0, prepend=feet[:1, :2])) / STEP
    strength = np.minimum(speeds / manner.bob_speed, 1.0) * grounded[:, None]
    right = np.column_stack([np.cos(headings), np.sin(headings), np.zeros(len(feet))])
    phase = math.pi * paces[:, None]
    shape = np.sin(phase) * right / 2 - np.cos(2 * phase) * UP
    return np.asarray(manner.head_bob * smoothed(strength, _STAIR_WINDOW / 2) * shape)


def _free_shares(capsule: Capsule, eyes: Array, offsets: Array) -> list[float]:
    """How much of each offset the eye can go, in a straight line and clear of every surface."""
    nearest, shares = capsule.level.nearest, []
    for (x, y, z), (dx, dy, dz) in zip(eyes.tolist(), offsets.tolist(), strict=True):
        length, share, clearance = math.hypot(dx, dy, dz), 0.0, capsule.radius / 2
        while length > capsule.slack and share < 1:
            at = x + share * dx, y + share * dy, z + share * dz
            reach = min((1 - share) * length + 2 * clearance, capsule.height)
            point = nearest(at, reach)
            room = math.dist(point, at) if point else reach
            clearance = clearance if share else min(clearance, 0.8 * room)
            if room - clearance <= clearance / 10:
                break
            share += (room - clearance) / length
        shares.append(min(share, 1.0) if length > capsule.slack else 1.0)
    return shares


def _eased_from_below(shares: Array) -> Array:
    """A smooth curve that is nowhere above them."""
    if shares.min() == 1:
        return shares
    half = round(_YIELDING_WINDOW / STEP / 2)
    padded = np.pad(shares, ((2 * half, 2 * half), (0, 0)), "edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * half + 1, axis=0)
    return _blurred(windows.min(axis=2), half)


def _blurred(padded: Array, half: int) -> Array:
    weights = np.hanning(2 * half + 3)[1:-1]
    return np.column_stack([np.convolve(c, weights / weights.sum(), "valid") for c in padded.T])
