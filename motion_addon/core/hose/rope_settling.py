"""Lay a rope out, and let it settle.

Among obstacles it is first pulled tight over them and then paid out, so that it comes to lie on
whatever is in its way.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from ..geometry.polyline import link_lengths
from ..geometry.vectors import UP, Array, cross, norm, perpendicular, unit
from ..jobs import Job, subrange
from ..physics.collision import Obstacles
from .arc_chain import arc_joints
from .rope import EARTH_GRAVITY, Rope, Simulation

Pull: TypeAlias = Callable[[Array], Array]
"""From joints to the acceleration of each."""

_PAY_OUT_STEPS = 24
# While it is paid out it is this stiff, so that slack on a floor lies in wide bends.
_LAYING_STIFFNESS = 0.12
_MAX_RELAXING_STEPS = 60
_SHORTEST_START = 0.02


def settled(
    rope: Rope,
    obstacles: Obstacles | None,
    pins: Array,
    pull: Pull,
    frame: float,
    shape: Array | None = None,
) -> Job[Simulation]:
    """At rest. `shape` gives the joints to start from."""
    down = unit(pull(pins).mean(axis=0), -UP)
    simulation = Simulation(rope, obstacles, _hanging(rope, pins, down) if shape is None else shape)
    if shape is not None:
        yield from subrange(draw_to_pins(simulation, pins, pull, frame), 0.0, 0.5)
    elif obstacles:
        _tighten(simulation, pins, down, frame)
        yield from subrange(_pay_out(simulation, pins, pull, down, frame), 0.0, 0.5)
    yield from subrange(relax(simulation, pins, pull, frame, _MAX_RELAXING_STEPS), 0.5, 1.0)
    return simulation


def relax(simulation: Simulation, pins: Array, pull: Pull, frame: float, steps: int) -> Job[None]:
    """The steps grow as it calms down, until one is as good as a solve for the rest shape."""
    length, fall = simulation.rope.length, 0.03
    for index in range(steps):
        acceleration = pull(simulation.joints)
        seconds = _time_to_fall(fall * length, acceleration)
        moved = simulation.quasi_static_step(pins, acceleration, frame, seconds) / length
        if moved < 1e-6 * min(fall, 1.0):
            break
        fall = min(fall * float(np.clip(0.02 / (moved + 1e-30), 0.3, 2.0)), 10.0)
        yield index / steps
    simulation.stop()


def _time_to_fall(distance: float, acceleration: Array) -> float:
    return float(np.sqrt(distance / max(norm(acceleration).max(), EARTH_GRAVITY / 100)))


def _spans(rope: Rope) -> list[tuple[int, int]]:
    return list(itertools.pairwise(rope.pins))


def _hanging(rope: Rope, pins: Array, down: Array) -> Array:
    joints = pins[-1] + rope.link * (np.arange(rope.segments + 1) - rope.pins[-1])[:, None] * down
    for (first, last), start, end in zip(_spans(rope), pins, pins[1:], strict=False):
        links = last - first
        joints[first : last + 1] = arc_joints(start, end, links, links * rope.link, down)
    return np.asarray(joints)


def draw_to_pins(simulation: Simulation, pins: Array, pull: Pull, frame: float) -> Job[None]:
    """Bring the pinned joints to their pins and the links to their length, a little at a time."""
    rope = simulation.rope
    held, lengths = simulation.joints[list(rope.pins)], link_lengths(simulation.joints)
    farthest = max(norm(pins - held).max(), np.abs(lengths - rope.link).sum())
    steps = 1 + int(40 * min(farthest / rope.length, 1.0))
    for index in range(steps):
        share, acceleration = (index + 1) / steps, pull(simulation.joints)
        simulation.lengths = lengths + share * (rope.link - lengths)
        seconds = _time_to_fall(rope.length / 100, acceleration)
        simulation.quasi_static_step(held + share * (pins - held), acceleration, frame, seconds)
        yield share


def _detours(start: Array, end: Array, length: float, down: Array) -> Iterator[tuple[float, Array]]:
    """Lengths and directions of arcs between two pins, the most natural first."""
    direct = max(float(norm(end - start)[0]), _SHORTEST_START * length)
    side = _side(end - start, down)
    shares = np.linspace(0.0, 1.0, 9)[1:] ** 2
    spare = max(1.15 * length - direct, 0.0)
    yield 1.0001 * direct, -down if direct > _SHORTEST_START * length else down
    yield from ((direct + share * spare, -down) for share in shares)
    yield from ((direct + share * spare, way) for share in shares for way in (side, -side, down))
    yield from ((direct + spare + share * length, -down) for share in shares)


def _side(chord: Array, down: Array) -> Array:
    return unit(cross(unit(chord), down), perpendicular(down), shortest=1e-3)


def _tighten(simulation: Simulation, pins: Array, down: Array, frame: float) -> None:
    """Find a clear way between each two pins, and shrink the rope onto it like a rubber band."""
    rope, contacts, joints = simulation.rope, simulation.contacts, simulation.joints
    assert contacts
    loose = np.arange(rope.segments + 1 - rope.pins[-1])[:, None]
    stub = _SHORTEST_START * rope.link * loose * unit(down + perpendicular(down))
    joints[rope.pins[-1] :] = pins[-1] + stub
    ways = []
    for (first, last), start, end in zip(_spans(rope), pins, pins[1:], strict=False):
        detours = _detours(start, end, (last - first) * rope.link, down)
        ways.append([arc_joints(start, end, last - first, *detour) for detour in detours])
        joints[first : last + 1] = ways[-1][0]
    bent = False
    for (first, last), arcs in zip(_spans(rope), ways, strict=True):
        # If no way is clear, the direct one is left for the contacts to push out.
        for arc in [*arcs, arcs[0]]:
            joints[first : last + 1] = arc
            blocked = contacts.blocked_links(joints, frame)
            if not np.any((first <= blocked) & (blocked < last)):
                bent |= arc is not arcs[0]
                break
    if bent:
        _shrink(simulation, pins, frame)
        simulation.joints[rope.pins[-1] :] = pins[-1] + stub


def _shrink(simulation: Simulation, pins: Array, frame: float) -> None:
    rope, kept = simulation.rope, (simulation.link_stiffness, simulation.friction)
    # Plain springs, with which each step of a second takes a fifth of the arch away.
    simulation.link_stiffness = 0.025 * rope.segments**2 * rope.link
    simulation.lengths, simulation.friction = np.zeros(rope.segments), 0.0
    simulation.bending = np.full(rope.segments - 1, 1e-9 * simulation.link_stiffness)
    for _ in range(20):
        simulation.tension = simulation.link_stiffness * link_lengths(simulation.joints)
        if simulation.quasi_static_step(pins, np.zeros(3), frame, 1.0) < 1e-3 * rope.length:
            break
    simulation.link_stiffness, simulation.friction = kept


def _pay_out(
    simulation: Simulation, pins: Array, pull: Pull, down: Array, frame: float
) -> Job[None]:
    rope, friction = simulation.rope, simulation.friction
    short = np.maximum(link_lengths(simulation.joints), 1e-3 * rope.link)
    # What lands is nudged aside: into an S between pins, and straight away at a loose end.
    nudge = np.zeros_like(simulation.joints)
    nudge[rope.pins[-1] :] = 0.4 * perpendicular(down)
    for (first, last), start, end in zip(_spans(rope), pins, pins[1:], strict=False):
        wave = np.sin(np.linspace(0.0, 2 * np.pi, last - first + 1) + 0.3)
        nudge[first : last + 1] = 0.1 * wave[:, None] * _side(end - start, down)
    simulation.friction = friction * (np.arange(rope.segments + 1) <= rope.pins[-1])
    simulation.tension = np.full(rope.segments, EARTH_GRAVITY * rope.length)
    for index in range(_PAY_OUT_STEPS):
        # Sag grows with the root of the slack, so the slack starts slowly.
        share = ((index + 1) / _PAY_OUT_STEPS) ** 1.5
        simulation.lengths = short + share * (rope.link - short)
        simulation.bending = rope.bending(_LAYING_STIFFNESS)
        acceleration = pull(simulation.joints)
        acceleration = acceleration + norm(acceleration) * nudge * simulation.touching[:, None]
        simulation.quasi_static_step(
            pins, acceleration, frame, _time_to_fall(rope.length / 5, acceleration)
        )
        yield index / _PAY_OUT_STEPS
    simulation.bending, simulation.friction = rope.bending(), friction
