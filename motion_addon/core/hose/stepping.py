"""Step a hose's body through a range of frames, once or until it loops.

A loop is found by repeating the cycle until it ends as it began. What remains of the seam is then
blended away. Pins are (steps, pins, 3), and the joints of a run are (steps, links + 1, 3).
"""

from __future__ import annotations

import functools
import itertools
import math
from dataclasses import dataclass, replace

import numpy as np

from ..geometry.vectors import Array, norm, unit
from ..jobs import Job, nth_of
from ..physics.timesteps import Steps
from .body import Body, Part
from .rigid_links import Links, between_steps

# Positions this close count as the same at a loop's seam. It is a fraction of the length.
_SEAM_TOLERANCE = 1e-4
_MAX_CYCLES = 40
_MAX_WARM_UP_SECONDS = 30.0
# The search gives up after so many cycles in a row that leave more than this of the smallest seam.
_MAX_STALLED_CYCLES = 4
_STALL_RATIO = 0.98
# The time before the seam over which a difference in velocity is blended away.
_SEAM_SECONDS = 0.25


@dataclass(frozen=True)
class Run:
    links: Links
    sides: Array | None
    """Each link's X axis at each step, if the body gives them."""
    seam: float = 0.0
    """How far from its start the farthest joint ended a loop, before blending."""
    is_open: bool = False
    """Whether the pins themselves end elsewhere than they began, so that the seam stays."""


def still(body: Body) -> list[Run]:
    """For each part, a run of one step: the body as it is now."""
    sides = body.sides()
    return [
        Run(_links(body.joints[None], part), None if sides is None else sides[None])
        for part in body.parts()
    ]


def run(
    body: Body, pins: Array, steps: Steps, rate: float | None = None, *, on_ground: bool = False
) -> Job[list[Run]]:
    """Step a started body through pins that are given by step. Returns a run for each part.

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
    runs = yield from solve(body, between_steps(pins, places), frames, stride * steps.seconds)
    at_steps = np.arange(last + 1) / stride
    return [
        replace(result, links=result.links.at(at_steps, pins[:, part.pins]))
        for result, part in zip(runs, body.parts(), strict=True)
    ]


def _links(joints: Array, part: Part) -> Links:
    make = Links.reeled if part.is_reeled else Links.near
    return make(joints[:, part.joints], part.held, part.link)


def _once(body: Body, pins: Array, frames: Array, seconds: float) -> Job[list[Run]]:
    joints, sides = yield from _cycle(body, pins, frames, seconds)
    return [Run(_links(joints, part), sides) for part in body.parts()]


def _looped(
    body: Body, pins: Array, frames: Array, seconds: float, *, on_ground: bool
) -> Job[list[Run]]:
    length = min(part.link * (len(body.joints[part.joints]) - 1) for part in body.parts())
    travel = pins[-1, 0] - pins[0, 0]
    if on_ground:
        travel[2] = 0.0
    repeats = bool(norm(pins[-1] - travel - pins[0]).max() < _SEAM_TOLERANCE * length)
    if not repeats:
        travel = np.zeros(3)
    mismatch = pins[-1] - travel - pins[0]
    closed = pins - np.linspace(0.0, 1.0, len(pins))[:, None, None] * mismatch
    body.fit_cycle(closed)
    affordable = _MAX_WARM_UP_SECONDS / (seconds * len(pins))
    cycles = int(np.clip(affordable, 2, _MAX_CYCLES)) if repeats else 2
    stalled_cycles = 0
    smallest_seam = np.inf
    for cycle in range(cycles):
        wanted = closed if repeats or not cycle else pins
        joints, sides = yield from nth_of(_cycle(body, wanted, frames, seconds), cycle, cycles)
        body.carry(-travel)
        gap = joints[-1] - travel - joints[0]
        seam = float(norm(gap).max())
        stalled_cycles = stalled_cycles + 1 if seam > _STALL_RATIO * smallest_seam else 0
        smallest_seam = min(smallest_seam, seam)
        # The first cycle starts at rest, so it can close in position and not in speed.
        if cycle and (seam < _SEAM_TOLERANCE * length / 4 or stalled_cycles > _MAX_STALLED_CYCLES):
            break
    runs = []
    for part in body.parts():
        links, own_gap = _links(joints, part), gap[part.joints]
        if repeats:
            links = links.moved(-_seam_blend(joints[:, part.joints], own_gap, seconds))
        runs.append(Run(links, sides, float(norm(own_gap).max()), is_open=not repeats))
    return runs


def _cycle(
    body: Body, pins: Array, frames: Array, seconds: float
) -> Job[tuple[Array, Array | None]]:
    """Step through the frames once. Returns the joints and the sides at each."""
    joints = np.empty((len(frames), *body.joints.shape))
    first_sides = body.sides()
    sides = None if first_sides is None else np.tile(first_sides, (len(frames), 1, 1))
    joints[0] = body.joints
    body.foresee(pins, frames, seconds)
    for index, span in enumerate(itertools.pairwise(frames.tolist()), 1):
        body.step(pins[index], span, seconds)
        joints[index] = body.joints
        if sides is not None:
            sides[index] = body.sides()
        if index % 4 == 0:
            yield index / len(frames)
    return joints, sides


def _seam_blend(joints: Array, gap: Array, seconds: float) -> Array:
    """What to subtract at each step, so that the end meets the start in position and in speed."""
    t = np.linspace(0.0, 1.0, len(joints))[:, None, None]
    # One-sided differences of second order give the velocity on each side of the seam.
    arriving = (3 * joints[-1] - 4 * joints[-2] + joints[-3]) / 2
    leaving = -(3 * joints[0] - 4 * joints[1] + joints[2]) / 2
    kink = arriving - leaving
    # Pins that start or stop at the seam make a kink that belongs there.
    kink = unit(kink) * np.minimum(norm(kink), 4 * norm(gap) * seconds / _SEAM_SECONDS)
    window = min(_SEAM_SECONDS / seconds, len(joints) - 1)
    late = np.maximum(1 - (1 - t) * (len(joints) - 1) / window, 0.0)
    blend = t * t * (3 - 2 * t) * gap
    blend += late * late * (late - 1) * window * kink
    return np.asarray(blend)
