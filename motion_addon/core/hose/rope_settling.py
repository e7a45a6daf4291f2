"""Lay a rope out, and let it settle into static equilibrium by quasi-static steps.

Among obstacles it is first pulled tight over them and then paid out, so that it comes to lie on
whatever is in its way. The steps of the final relaxation grow as the rope slows, which is
pseudo-transient continuation (Kelley and Keyes, 1998).
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from ..geometry.polyline import link_lengths
from ..geometry.vectors import UP, Array, cross, norm, perpendicular, unit
from ..jobs import Job, subrange
from ..physics.contacts import Obstacles
from .arc_chain import arc_joints
from .rope import EARTH_GRAVITY, Rope, Simulation

AccelerationField: TypeAlias = Callable[[Array], Array]
"""From joints to the acceleration of each."""

_PAY_OUT_STEPS = 24
# While the rope is paid out it is this stiff, so that slack on a floor lies in wide bends.
_LAYING_STIFFNESS = 0.12
_MAX_RELAXING_STEPS = 60
_MAX_SHRINKING_STEPS = 20
# The shortest that a span or a loose end is before it is paid out, as a fraction of its length.
_MIN_START_LENGTH = 0.02


def settled(
    rope: Rope,
    obstacles: Obstacles | None,
    pins: Array,
    field: AccelerationField,
    frame: float,
    shape: Array | None = None,
) -> Job[Simulation]:
    """A simulation of the rope at rest. `shape` gives the joints to start from."""
    down = unit(field(pins).mean(axis=0), -UP)
    joints = _hanging(rope, pins, down) if shape is None else shape
    simulation = Simulation(rope, obstacles, joints)
    if shape is not None:
        yield from subrange(draw_to_pins(simulation, pins, field, frame), 0.0, 0.5)
    elif obstacles:
        _tighten(simulation, pins, down, frame)
        yield from subrange(_pay_out(simulation, pins, field, down, frame), 0.0, 0.5)
    yield from subrange(relax(simulation, pins, field, frame, _MAX_RELAXING_STEPS), 0.5, 1.0)
    return simulation


def relax(
    simulation: Simulation, pins: Array, field: AccelerationField, frame: float, steps: int
) -> Job[None]:
    """Take ever longer steps as the rope slows, until one is as good as a static solve."""
    length = simulation.rope.length
    # The step's size is given as the fraction of the length that a free joint would fall in it.
    fall = 0.03
    for index in range(steps):
        acceleration = field(simulation.joints)
        seconds = _time_to_fall(fall * length, acceleration)
        moved = simulation.quasi_static_step(pins, acceleration, frame, seconds) / length
        if moved < 1e-6 * min(fall, 1.0):
            break
        fall = min(fall * float(np.clip(0.02 / (moved + 1e-30), 0.3, 2.0)), 10.0)
        yield index / steps
    simulation.stop()


def _time_to_fall(distance: float, acceleration: Array) -> float:
    """The time of a backward Euler step in which a joint falls so far from rest."""
    return float(np.sqrt(distance / max(norm(acceleration).max(), EARTH_GRAVITY / 100)))


class _Span(NamedTuple):
    """The rope between two pins: the indices of its end joints, and their positions."""

    first: int
    last: int
    start: Array
    end: Array

    @property
    def links(self) -> int:
        return self.last - self.first

    @property
    def joints(self) -> slice:
        return slice(self.first, self.last + 1)


def _spans(rope: Rope, pins: Array) -> list[_Span]:
    return [
        _Span(first, last, pins[index], pins[index + 1])
        for index, (first, last) in enumerate(itertools.pairwise(rope.pins))
    ]


def _hanging(rope: Rope, pins: Array, down: Array) -> Array:
    """A circular arc between each two pins, and a loose end that hangs straight down."""
    past_last_pin = np.arange(rope.segments + 1) - rope.pins[-1]
    joints = pins[-1] + rope.link_length * past_last_pin[:, None] * down
    for span in _spans(rope, pins):
        length = span.links * rope.link_length
        joints[span.joints] = arc_joints(span.start, span.end, span.links, length, down)
    return np.asarray(joints)


def draw_to_pins(
    simulation: Simulation, pins: Array, field: AccelerationField, frame: float
) -> Job[None]:
    """Bring the pinned joints to their pins and the links to their length, a little at a time."""
    rope = simulation.rope
    start_pins = simulation.joints[list(rope.pins)]
    lengths = link_lengths(simulation.joints)
    farthest = max(norm(pins - start_pins).max(), np.abs(lengths - rope.link_length).sum())
    steps = 1 + int(40 * min(farthest / rope.length, 1.0))
    for index in range(steps):
        fraction = (index + 1) / steps
        acceleration = field(simulation.joints)
        simulation.rest_lengths = lengths + fraction * (rope.link_length - lengths)
        seconds = _time_to_fall(rope.length / 100, acceleration)
        step_pins = start_pins + fraction * (pins - start_pins)
        simulation.quasi_static_step(step_pins, acceleration, frame, seconds)
        yield fraction


def _detours(start: Array, end: Array, length: float, down: Array) -> Iterator[tuple[float, Array]]:
    """Lengths and directions of arcs between two pins, the most natural first."""
    direct = max(float(norm(end - start)[0]), _MIN_START_LENGTH * length)
    side = _side(end - start, down)
    fractions = np.linspace(0.0, 1.0, 9)[1:] ** 2
    spare = max(1.15 * length - direct, 0.0)
    yield 1.0001 * direct, -down if direct > _MIN_START_LENGTH * length else down
    for fraction in fractions:
        yield direct + fraction * spare, -down
    for fraction in fractions:
        for bulge in (side, -side, down):
            yield direct + fraction * spare, bulge
    for fraction in fractions:
        yield direct + spare + fraction * length, -down


def _side(chord: Array, down: Array) -> Array:
    return unit(cross(unit(chord), down), perpendicular(down), shortest=1e-3)


def _tighten(simulation: Simulation, pins: Array, down: Array, frame: float) -> None:
    """Find a clear way between each two pins, and shrink the rope onto it like a rubber band."""
    rope, contacts, joints = simulation.rope, simulation.contacts, simulation.joints
    assert contacts
    loose = np.arange(rope.segments + 1 - rope.pins[-1])[:, None]
    stub = _MIN_START_LENGTH * rope.link_length * loose * unit(down + perpendicular(down))
    joints[rope.pins[-1] :] = pins[-1] + stub
    spans = _spans(rope, pins)
    candidates = []
    for span in spans:
        arcs = [
            arc_joints(span.start, span.end, span.links, length, bulge)
            for length, bulge in _detours(span.start, span.end, span.links * rope.link_length, down)
        ]
        candidates.append(arcs)
        joints[span.joints] = arcs[0]
    has_detour = False
    for span, arcs in zip(spans, candidates, strict=True):
        # If no way is clear, the direct one is left for the contacts to push out.
        for arc in [*arcs, arcs[0]]:
            joints[span.joints] = arc
            blocked = contacts.blocked_links(joints, frame)
            if not np.any((span.first <= blocked) & (blocked < span.last)):
                has_detour |= arc is not arcs[0]
                break
    if has_detour:
        _shrink(simulation, pins, frame)
        simulation.joints[rope.pins[-1] :] = pins[-1] + stub


def _shrink(simulation: Simulation, pins: Array, frame: float) -> None:
    rope = simulation.rope
    link_stiffness, friction = simulation.link_stiffness, simulation.friction
    # Springs with no rest length, so stiff that each step of a second flattens an arch by a fifth.
    simulation.link_stiffness = 0.025 * rope.segments**2 * rope.link_length
    simulation.rest_lengths = np.zeros(rope.segments)
    simulation.friction = 0.0
    simulation.bending = np.full(rope.segments - 1, 1e-9 * simulation.link_stiffness)
    for _ in range(_MAX_SHRINKING_STEPS):
        simulation.tension = simulation.link_stiffness * link_lengths(simulation.joints)
        if simulation.quasi_static_step(pins, np.zeros(3), frame, 1.0) < 1e-3 * rope.length:
            break
    simulation.link_stiffness = link_stiffness
    simulation.friction = friction


def _pay_out(
    simulation: Simulation, pins: Array, field: AccelerationField, down: Array, frame: float
) -> Job[None]:
    """Grow the links of a tightened rope back to their length."""
    rope, friction = simulation.rope, simulation.friction
    tight_lengths = np.maximum(link_lengths(simulation.joints), 1e-3 * rope.link_length)
    # What lands is nudged aside: into an S between pins, and straight away at a loose end.
    nudge = np.zeros_like(simulation.joints)
    nudge[rope.pins[-1] :] = 0.4 * perpendicular(down)
    for span in _spans(rope, pins):
        wave = np.sin(np.linspace(0.0, 2 * np.pi, span.links + 1) + 0.3)
        nudge[span.joints] = 0.1 * wave[:, None] * _side(span.end - span.start, down)
    is_loose = np.arange(rope.segments + 1) > rope.pins[-1]
    simulation.friction = np.where(is_loose, 0.0, friction)
    simulation.tension = np.full(rope.segments, EARTH_GRAVITY * rope.length)
    for index in range(_PAY_OUT_STEPS):
        # Sag grows with the root of the slack, so the slack starts slowly.
        fraction = ((index + 1) / _PAY_OUT_STEPS) ** 1.5
        simulation.rest_lengths = tight_lengths + fraction * (rope.link_length - tight_lengths)
        simulation.bending = rope.bending(_LAYING_STIFFNESS)
        acceleration = field(simulation.joints)
        acceleration = acceleration + norm(acceleration) * nudge * simulation.touching[:, None]
        seconds = _time_to_fall(rope.length / 5, acceleration)
        simulation.quasi_static_step(pins, acceleration, frame, seconds)
        yield index / _PAY_OUT_STEPS
    simulation.bending = rope.bending()
    simulation.friction = friction
