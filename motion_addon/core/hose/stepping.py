"""Step a hose's body through a range of frames, once or until it loops."""

from __future__ import annotations

import functools
import itertools
import math
from dataclasses import dataclass, replace

import numpy as np

from ..geometry.vectors import Array, norm, unit
from ..jobs import Job, nth_of
from ..physics.timesteps import Steps
from .body import Body
from .rigid_links import Links, between

# As a share of the length.
_CLOSED = 1e-4
_MAX_CYCLES, _MAX_WARM_UP_SECONDS, _MAX_SETBACKS = 40, 30.0, 4
_SEAM_SECONDS = 0.25


@dataclass(frozen=True)
class Run:
    links: Links
    sides: Array | None
    seam: float = 0.0
    is_open: bool = False
    """Whether the pins themselves end elsewhere than they began, so that the seam stays."""


def still(body: Body) -> Run:
    sides = body.sides()
    links = Links.near(body.joints[None], body.held, body.link)
    return Run(links, None if sides is None else sides[None])


def run(
    body: Body, pins: Array, steps: Steps, rate: float | None = None, *, on_ground: bool = False
) -> Job[Run]:
    """Step a started body through pins that are given by step.

    With a `rate`, it takes that many steps a second instead, so the frame rate changes nothing.
    A loop may travel on with its pins, but only level if it is `on_ground`.
    """
    solve = functools.partial(_looped, on_ground=on_ground) if steps.loop else _once
    last = len(pins) - 1
    if rate is None or math.isclose(rate * steps.seconds, 1.0):
        return (yield from solve(body, pins, steps.frames, steps.seconds))
    wanted = last * steps.seconds * rate
    count = max(round(wanted), 2) if steps.loop else math.ceil(wanted)
    stride = last / (count if steps.loop else wanted)
    places = stride * np.arange(count + 1)
    frames = steps.first + places / steps.per_frame
    result = yield from solve(body, between(pins, places), frames, stride * steps.seconds)
    return replace(result, links=result.links.at(np.arange(last + 1) / stride, pins))


def _once(body: Body, pins: Array, frames: Array, seconds: float) -> Job[Run]:
    joints, sides = yield from _cycle(body, pins, frames, seconds)
    return Run(Links.near(joints, body.held, body.link), sides)


def _looped(body: Body, pins: Array, frames: Array, seconds: float, *, on_ground: bool) -> Job[Run]:
    travel, length = pins[-1, 0] - pins[0, 0], body.link * (len(body.joints) - 1)
    travel[2] *= not on_ground
    repeats = bool(norm(pins[-1] - travel - pins[0]).max() < _CLOSED * length)
    travel = travel * repeats
    closed = pins - np.linspace(0.0, 1.0, len(pins))[:, None, None] * (pins[-1] - travel - pins[0])
    body.fit_cycle(closed)
    affordable = _MAX_WARM_UP_SECONDS / (seconds * len(pins))
    cycles = int(np.clip(affordable, 2, _MAX_CYCLES)) if repeats else 2
    setbacks, best = 0, np.inf
    for cycle in range(cycles):
        wanted = closed if repeats or not cycle else pins
        joints, sides = yield from nth_of(_cycle(body, wanted, frames, seconds), cycle, cycles)
        body.carry(-travel)
        gap = joints[-1] - travel - joints[0]
        seam = float(norm(gap).max())
        setbacks, best = (setbacks + 1 if seam > 0.98 * best else 0), min(best, seam)
        # The first cycle starts at rest, so it can close in position and not in speed.
        if cycle and (seam < _CLOSED * length / 4 or setbacks > _MAX_SETBACKS):
            break
    links = Links.near(joints, body.held, body.link)
    if repeats:
        links = links.moved(-_seam_blend(joints, gap, seconds))
    return Run(links, sides, seam, not repeats)


def _cycle(
    body: Body, pins: Array, frames: Array, seconds: float
) -> Job[tuple[Array, Array | None]]:
    joints, first_sides = np.empty((len(frames), *body.joints.shape)), body.sides()
    sides = None if first_sides is None else np.tile(first_sides, (len(frames), 1, 1))
    joints[0] = body.joints
    for index, span in enumerate(itertools.pairwise(frames.tolist()), 1):
        body.step(pins[index], span, seconds)
        joints[index] = body.joints
        if sides is not None:
            sides[index] = body.sides()
        if index % 4 == 0:
            yield index / len(frames)
    return joints, sides


def _seam_blend(joints: Array, gap: Array, seconds: float) -> Array:
    """What to take from each step, so that the end meets the start in position and in speed."""
    t = np.linspace(0.0, 1.0, len(joints))[:, None, None]
    arriving = (3 * joints[-1] - 4 * joints[-2] + joints[-3]) / 2
    kink = arriving + (3 * joints[0] - 4 * joints[1] + joints[2]) / 2
    # Pins that start or stop at the seam make a kink that belongs there.
    kink = unit(kink) * np.minimum(norm(kink), 4 * norm(gap) * seconds / _SEAM_SECONDS)
    window = min(_SEAM_SECONDS / seconds, len(joints) - 1)
    late = np.maximum(1 - (1 - t) * (len(joints) - 1) / window, 0.0)
    return np.asarray(t * t * (3 - 2 * t) * gap + late * late * (late - 1) * window * kink)
