"""Turn the solve into keys, events and the paths that the guides show."""

from __future__ import annotations

import math

import numpy as np

from ...blender.animation import keys
from ...blender.animation.cues import switch_keys
from ...blender.animation.keys import Channel
from ...blender.animation.visibility import PATHS
from ...core.animation.track import Keys
from ...core.geometry import quaternions
from ...core.geometry.vectors import UP, Array, unit
from ...core.jobs import Job
from ...core.shatter import settling
from ...core.shatter.release import NEVER
from .planning import Plan
from .reading import Inputs
from .settings import ShatterSettings
from .solving import Solution

KEYED_PATHS = {"location", "rotation_quaternion", *PATHS}

_MAX_KEYS_PER_FRAME = 4
_PIECES_PER_YIELD = 16
_GUIDED_PIECES, _GUIDE_POINTS = 24, 32


def switch(settings: ShatterSettings, inputs: Inputs, *, while_apart: bool) -> Keys:
    """Keys that are 1 while the source is apart, or else while it is whole."""
    is_apart = np.array([settings.reverse, not settings.reverse])
    if settings.impact and not inputs.touch:
        is_apart[:] = False
    return switch_keys(np.array([inputs.frame - 1, inputs.frame]), is_apart == while_apart)


def channels(plan: Plan, solution: Solution, hidden: Keys) -> Job[list[list[Channel]]]:
    """For each piece."""
    bodies, carrier = plan.bodies, plan.carrier
    start, stride = plan.frames[0], plan.frames[1] - plan.frames[0]
    per_frame = min(max(round(1 / abs(stride)), 1), _MAX_KEYS_PER_FRAME)
    visibility = [Channel(path, 0, hidden, "") for path in PATHS]
    found = []
    for piece, release in enumerate(plan.release.tolist()):
        poses = carrier.poses_of(bodies.centres[piece])
        if release < NEVER:
            poses = np.concatenate([poses[: release + 1], solution.poses[release + 1 :, piece]])
            poses[:, 3:] = quaternions.continuous(poses[:, 3:])
        changes = np.flatnonzero(np.abs(np.diff(poses, axis=0)).max(axis=1) > 1e-12)
        length = math.ceil(abs(stride) * (changes.max(initial=0) + 1))
        elapsed = np.arange(length * per_frame + 1) / per_frame
        poses = settling.resampled(poses, elapsed / abs(stride))
        if plan.floor is not None and release < NEVER:
            loose = slice(min(math.floor(release * abs(stride) * per_frame), len(poses) - 1), None)
            arms = bodies.arms_of(piece) * carrier.mirror
            poses[loose] = settling.above_floor(poses[loose], arms, plan.floor)
        radius = max(bodies.radii[piece], 1e-3 * bodies.radii.max())
        track = settling.track_of(start + np.sign(stride) * elapsed, poses, per_frame, radius)
        moves = keys.channels("location", track, slice(0, 3))
        turns = keys.channels("rotation_quaternion", track, slice(3, 7))
        found.append([*moves, *turns, *visibility])
        if piece % _PIECES_PER_YIELD == 0:
            yield piece / len(bodies)
    return found


def events(
    settings: ShatterSettings, inputs: Inputs, plan: Plan, solution: Solution
) -> list[list[float]]:
    """The impact's first touch, and the hardest hits."""
    rows = []
    if touch := inputs.touch:
        before = inputs.obstacles[0].points(touch.frame - settings.direction).mean(axis=0)
        rows.append([touch.frame, *touch.point, *unit(before - touch.point, UP), -1])
    fall = plan.gravity[0] / plan.units.rate**2
    hits = settling.hard_hits(solution.poses, plan.bodies, plan.carrier.mirror, plan.release, fall)
    for _, (step, piece, point, normal) in zip(range(settings.hits), hits, strict=False):
        point[2] = max(point[2], -math.inf if plan.floor is None else plan.floor)
        rows.append([plan.frames[step], *point, *normal, piece])
    return sorted(np.round(rows, 6).tolist())


def rest_frame(plan: Plan, solution: Solution) -> float | None:
    moves = np.flatnonzero(
        np.diff(solution.poses[:, plan.release < NEVER], axis=0).any(axis=(1, 2))
    )
    return float(plan.frames[moves.max(initial=-1) + 1]) if solution.is_at_rest else None


def paths(plan: Plan, solution: Solution) -> list[list[list[float]]]:
    loose = np.flatnonzero(plan.release < NEVER)
    chosen = loose[:: 1 + len(loose) // _GUIDED_PIECES]
    # Most of the way is covered early on.
    steps = np.linspace(0, 1, _GUIDE_POINTS) ** 2 * (len(solution.poses) - 1)
    points: Array = solution.poses[np.unique(steps.round().astype(int))][:, chosen, :3]
    decimals = 2 - math.floor(math.log10(np.median(plan.bodies.radii)))
    return list(points.swapaxes(0, 1).round(decimals).tolist())
