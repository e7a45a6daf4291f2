"""Lay ropes out, and let them settle into static equilibrium by quasi-static steps.

Among obstacles or other ropes, each is first pulled tight and then paid out, so that it comes to
lie on whatever is in its way. The steps of the final relaxation grow as the rope slows, which is
pseudo-transient continuation (Kelley and Keyes, 1998).
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from ..geometry.polyline import link_lengths
from ..geometry.vectors import UP, Array, cross, norm, perpendicular, unit
from ..jobs import Job, subrange
from .arc_chain import arc_joints
from .rope import EARTH_GRAVITY, Drive, Rope, Simulation
from .rope_group import RopeGroup

AccelerationField: TypeAlias = Callable[[Array], Array]
"""From joints to the acceleration of each."""

_PAY_OUT_STEPS = 24
# While the rope is paid out it is this stiff, so that slack on a floor lies in wide bends.
_LAYING_STIFFNESS = 0.12
_MAX_RELAXING_STEPS = 60
_MAX_SHRINKING_STEPS = 20
_MAX_LENGTH_ERROR = 0.005
# A rope that lies on a rope is let fall at most this many radii in a step, or it would slide off.
_MAX_FALL_ON_ROPE = 4.0
# The shortest that a span or a loose end is before it is paid out, as a fraction of its length.
_MIN_START_LENGTH = 0.02


class Hold(NamedTuple):
    """What a rope settles under."""

    pins: Array
    field: AccelerationField


class _LayingStep(NamedTuple):
    drive: Drive
    seconds: float
    progress: float


def settle(
    group: RopeGroup, holds: Sequence[Hold], shapes: Sequence[Array | None], frame: float
) -> Job[None]:
    """Bring the ropes to rest, each from the joints in its shape if it has one."""
    plans: list[Iterator[_LayingStep]] = []
    for simulation, hold, shape in zip(group.simulations, holds, shapes, strict=True):
        down = unit(hold.field(simulation.along_pins(hold.pins)).mean(axis=0), -UP)
        simulation.joints = _hanging(simulation, hold.pins, down) if shape is None else shape
        if shape is not None:
            plans.append(_drawing_to_pins(simulation, hold))
        elif simulation.contacts or len(holds) > 1:
            _tighten(simulation, hold.pins, down, frame)
            plans.append(_paying_out(simulation, hold, down))
        else:
            plans.append(iter(()))
    yield from subrange(_lay(group, holds, plans, frame), 0.0, 0.5)
    yield from subrange(relax(group, holds, frame, _MAX_RELAXING_STEPS), 0.5, 1.0)


def draw_to_pins(group: RopeGroup, holds: Sequence[Hold], frame: float) -> Job[None]:
    return _lay(group, holds, list(map(_drawing_to_pins, group.simulations, holds)), frame)


def relax(group: RopeGroup, holds: Sequence[Hold], frame: float, steps: int) -> Job[None]:
    """Take ever longer steps as the ropes slow, until one is as good as a static solve."""
    ropes = [simulation.rope for simulation in group.simulations]
    length = min(rope.length for rope in ropes)
    # The step's size is given as the fraction of the length that a free joint would fall in it.
    fall = 0.03
    index = 0.0
    while index < steps or (index < 2 * steps and _is_torn(group)):
        drives = list(map(_holding, group.simulations, holds))
        seconds = min(_time_to_fall(fall * length, drive.acceleration) for drive in drives)
        moved = group.quasi_static_step(drives, frame, seconds) / length
        if moved < 1e-6 * min(fall, 1.0):
            break
        wanted = min(0.02, _MAX_FALL_ON_ROPE * ropes[0].radius / length) if group.loads else 0.02
        fall = min(fall * float(np.clip(wanted / (moved + 1e-30), 0.3, 2.0)), 10.0)
        yield min(index / steps, 1.0)
        # Ropes that touch take shorter steps, and so get more of them while they still move.
        index += 0.4 if group.loads and moved > wanted / 10 else 1.0
    group.stop()


def _is_torn(group: RopeGroup) -> bool:
    """Whether a failed step has left a rope with the wrong length, which the next one can heal."""
    return not group.converged and any(
        abs(link_lengths(s.joints).sum() / s.lengths.sum() - 1) > _MAX_LENGTH_ERROR
        for s in group.simulations
    )


def _holding(simulation: Simulation, hold: Hold) -> Drive:
    return Drive(hold.pins, hold.field(simulation.joints))


def _lay(
    group: RopeGroup, holds: Sequence[Hold], plans: Sequence[Iterator[_LayingStep]], frame: float
) -> Job[None]:
    """Follow each rope's plan, all in step. One that has finished its plan just hangs."""
    for steps in itertools.zip_longest(*plans):
        drives = [
            step.drive if step else _holding(simulation, hold)
            for step, simulation, hold in zip(steps, group.simulations, holds, strict=True)
        ]
        group.quasi_static_step(drives, frame, min(step.seconds for step in steps if step))
        yield min(step.progress for step in steps if step)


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


def _hanging(simulation: Simulation, pins: Array, down: Array) -> Array:
    """A circular arc between each two pins, and a loose end that hangs straight down."""
    rope, along = simulation.rope, np.append(0.0, simulation.lengths.cumsum())
    joints = pins[-1] + (along - along[rope.pins[-1]])[:, None] * down
    for span in _spans(rope, pins):
        length = along[span.last] - along[span.first]
        joints[span.joints] = arc_joints(span.start, span.end, span.links, length, down)
    return np.asarray(joints)


def _drawing_to_pins(simulation: Simulation, hold: Hold) -> Iterator[_LayingStep]:
    """Bring the pinned joints to their pins and the links to their length, a little at a time."""
    rope, wanted = simulation.rope, simulation.lengths
    start_pins = simulation.joints[simulation.pins]
    lengths = link_lengths(simulation.joints)
    farthest = max(norm(hold.pins - start_pins).max(), np.abs(lengths - wanted).sum())
    steps = 1 + int(40 * min(farthest / rope.length, 1.0))
    for index in range(steps):
        fraction = (index + 1) / steps
        acceleration = hold.field(simulation.joints)
        simulation.rest_lengths = lengths + fraction * (wanted - lengths)
        drive = Drive(start_pins + fraction * (hold.pins - start_pins), acceleration)
        yield _LayingStep(drive, _time_to_fall(rope.length / 100, acceleration), fraction)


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
    loose = np.arange(rope.segments + 1 - rope.pins[-1])[:, None]
    stub = _MIN_START_LENGTH * rope.link_length * loose * unit(down + perpendicular(down))
    joints[rope.pins[-1] :] = pins[-1] + stub
    spans = _spans(rope, pins)

    def arcs(span: _Span) -> Iterator[Array]:
        for length, bulge in _detours(span.start, span.end, span.links * rope.link_length, down):
            yield arc_joints(span.start, span.end, span.links, length, bulge)

    for span in spans:
        joints[span.joints] = next(arcs(span))
    has_detour = False
    if contacts is None:
        return
    for span in spans:
        for index, arc in enumerate(arcs(span)):
            joints[span.joints] = arc
            # There is no way under something that stands on a floor.
            blocked = contacts.blocked_links(contacts.raised(joints), frame)
            if not np.any((span.first <= blocked) & (blocked < span.last)):
                has_detour |= index > 0
                break
        else:
            # No way is clear, so the direct one is left for the contacts to push out.
            joints[span.joints] = next(arcs(span))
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
    alone, drives = RopeGroup([simulation]), [Drive(pins, np.zeros(3))]
    for _ in range(_MAX_SHRINKING_STEPS):
        simulation.tension = simulation.link_stiffness * link_lengths(simulation.joints)
        if alone.quasi_static_step(drives, frame, 1.0) < 1e-3 * rope.length:
            break
    simulation.link_stiffness = link_stiffness
    simulation.friction = friction


def _paying_out(simulation: Simulation, hold: Hold, down: Array) -> Iterator[_LayingStep]:
    """Grow the links of a tightened rope back to their length."""
    rope, friction = simulation.rope, simulation.friction
    tight_lengths = np.maximum(link_lengths(simulation.joints), 1e-3 * rope.link_length)
    # What lands is nudged aside: into an S between pins, and straight away at a loose end.
    nudge = np.zeros_like(simulation.joints)
    nudge[rope.pins[-1] :] = 0.4 * perpendicular(down)
    for span in _spans(rope, hold.pins):
        wave = np.sin(np.linspace(0.0, 2 * np.pi, span.links + 1) + 0.3)
        nudge[span.joints] = 0.1 * wave[:, None] * _side(span.end - span.start, down)
    is_loose = np.arange(rope.segments + 1) > rope.pins[-1]
    if rope.load:
        nudge[-2:], is_loose[-1] = 0.0, False
    simulation.friction = np.where(is_loose, 0.0, friction)
    simulation.tension = np.full(rope.segments, EARTH_GRAVITY * rope.mass)
    bending = rope.bending(_LAYING_STIFFNESS)
    for index in range(_PAY_OUT_STEPS):
        # Sag grows with the root of the slack, so the slack starts slowly.
        fraction = ((index + 1) / _PAY_OUT_STEPS) ** 1.5
        simulation.rest_lengths = tight_lengths + fraction * (simulation.lengths - tight_lengths)
        simulation.bending = bending
        acceleration = hold.field(simulation.joints)
        acceleration = acceleration + norm(acceleration) * nudge * simulation.touching[:, None]
        seconds = _time_to_fall(rope.length / 5, acceleration)
        yield _LayingStep(Drive(hold.pins, acceleration), seconds, index / _PAY_OUT_STEPS)
    simulation.bending = rope.bending()
    simulation.friction = friction
