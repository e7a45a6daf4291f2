"""Ropes as the body of a hose, or of several hoses that are solved together."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..geometry.polyline import distances, interpolate, link_lengths
from ..geometry.vectors import Array, norm, unit
from ..jobs import Job, finish, subrange
from ..physics.environment import Environment
from ..physics.timesteps import Steps
from . import pin_motion
from .body import Body, Part
from .pin_motion import PinMotion
from .rope import Drive, Rope, Simulation
from .rope_group import RopeGroup
from .rope_settling import Hold, draw_to_pins, relax, settle
from .winch import Winch

_DRAG_STEPS = 8
# A rope that starts being dragged is first dragged this many lengths, or for this long.
_RUN_UP_LENGTHS = 2.0
_MAX_RUN_UP_SECONDS = 4.0


class Member:
    """One rope of a body, with all that is its own."""

    def __init__(
        self, rope: Rope, environment: Environment, steps: Steps, *, has_winch: bool = False
    ) -> None:
        self.rope = rope
        self.winch = Winch(rope) if has_winch else None
        self._environment = environment
        self._steps = steps
        self._places = np.arange(rope.segments + 1.0)
        """Of the simulated joints, along the whole rope."""
        self.pinches: defaultdict[int, set[int]] = defaultdict(set)
        """As `Pinches.frames`, through all cuts."""

    def new_simulation(self, pins: Array, joints: Array | None = None) -> Simulation:
        """`joints` are all the rope's, whether they are out or not."""
        rope, lengths = self.rope, None
        joints = np.zeros((rope.segments + 1, 3)) if joints is None else joints
        if self.winch:
            rope, self._places = self.winch.layout(pins)
            lengths = np.diff(self._places) * rope.link_length
            joints = interpolate(self._places, np.arange(len(joints)), joints)
        simulation = Simulation(rope, self._environment.obstacles, joints, lengths)
        if simulation.contacts:
            simulation.contacts.pinches.frames = self.pinches
        return simulation

    def along(self, line: Array) -> Array:
        """The simulated joints, spread over a drawn line."""
        lengths = distances(line)
        return interpolate(
            np.interp(self._places, self._places[[0, -1]], [0, lengths[-1]]), lengths, line
        )

    def joints(self, simulation: Simulation) -> Array:
        joints = simulation.joints
        return self.winch.whole_joints(joints, self._places) if self.winch else joints

    def hold(
        self, simulation: Simulation, pins: Array, frame: float, motion: PinMotion | None
    ) -> Hold:
        """Seen from pins that are under way, inertia and the air's drag are forces too."""
        count, apparent = len(self.rope.pins), np.zeros(3)
        if motion:
            velocity, acceleration = (simulation.along_pins(v[:count]) for v in motion)
            apparent = -acceleration - simulation.rope.air_drag()[:, None] * velocity
        return Hold(pins[:count], lambda joints: self._acceleration(joints, frame) + apparent)

    def velocity(self, simulation: Simulation, pin_velocity: Array) -> Array:
        velocity = simulation.along_pins(pin_velocity[: len(self.rope.pins)])
        if self.winch and self.rope.pins[-1] < self.rope.segments:
            running = unit(np.gradient(simulation.joints, axis=0))
            running[simulation.pins] = 0.0
            velocity += (pin_velocity[0, 0] - pin_velocity[-1, 0]) * running
        return velocity

    def drive(self, simulation: Simulation, pins: Array, frame: float) -> tuple[Simulation, Drive]:
        """The simulation is a new one if the winch has taken in or let out a joint."""
        if self.winch is None:
            return simulation, Drive(pins, self._acceleration(simulation.joints, frame))
        rope, places = self.winch.layout(pins)
        if rope != simulation.rope:
            earlier, order = simulation, np.arange(len(self._places))
            origins = self.winch.origins((earlier.rope, self._places), (rope, places))
            joints = interpolate(origins, order, earlier.joints)
            simulation = Simulation(rope, self._environment.obstacles, joints, link_lengths(joints))
            simulation.continue_from(earlier, origins)
        self._places = places
        acceleration = self._acceleration(simulation.joints, frame)
        return simulation, Drive(pins[:-1], acceleration, np.diff(places) * rope.link_length)

    def _acceleration(self, joints: Array, frame: float) -> Array:
        environment, frames = self._environment, np.array([frame])
        if not environment.winds:
            return environment.gravity_at(frames)
        return np.asarray(environment.acceleration_at(joints[None], frames, self._steps)[0])


class RopeBody(Body):
    def __init__(self, members: Sequence[Member], touches: Array, steps: Steps) -> None:
        """`touches` is as for `RopeGroup`."""
        self.members = members
        self._touches = touches
        self._steps = steps
        self._parts = []
        joints = pins = 0
        for member in members:
            rope, is_reeled = member.rope, member.winch is not None
            own_joints = slice(joints, joints := joints + rope.segments + 1)
            own_pins = slice(pins, pins := pins + len(rope.pins) + is_reeled)
            self._parts.append(Part(own_joints, own_pins, rope.pins, rope.link_length, is_reeled))
        self.held, self.link = members[0].rope.pins, members[0].rope.link_length
        self.passed_through: set[int] = set()
        """As for `RopeGroup`, through all cuts."""
        self._cuts: dict[float, PinMotion] | None = None

    def parts(self) -> list[Part]:
        return self._parts

    def start(self, pins: Array, frame: float, shape: Array | None) -> Job[None]:
        return self.start_all(pins, frame, [shape] * len(self.members), None)

    def start_all(
        self, pins: Array, frame: float, shapes: Sequence[Array | None], motion: PinMotion | None
    ) -> Job[None]:
        """Each rope has its own drawn line, or none. With a `motion`, they start under way."""
        self._new_group(list(map(Member.new_simulation, self.members, self._each(pins))))
        joints = [
            None if line is None else member.along(line)
            for member, line in zip(self.members, shapes, strict=True)
        ]
        settling = settle(self._group, self._holds(pins, frame, motion), joints, frame)
        yield from subrange(settling, 0.0, 0.8 if motion else 1.0)
        if motion:
            simulations, each = self._group.simulations, self._each(motion.velocity)
            self._group.set_velocities(list(map(Member.velocity, self.members, simulations, each)))
            if all(line is None for line in shapes):
                yield from subrange(self._run_up(pins, frame, motion.velocity), 0.8, 1.0)
        self._read_joints()

    def resume(self, joints: Array, axes: Array) -> None:
        self.resume_at(joints[list(self.held)], joints)

    def resume_at(self, pins: Array, joints: Array) -> None:
        """A winch's pins cannot be told from the joints."""
        each = zip(self.members, self._parts, strict=True)
        self._new_group(
            [m.new_simulation(pins[part.pins], joints[part.joints]) for m, part in each]
        )
        self.joints = joints

    def foresee(self, pins: Array, frames: Array, seconds: float) -> None:
        length = min(member.rope.length for member in self.members)
        self._cuts = pin_motion.cuts(pins, frames, seconds, length)

    def step(self, pins: Array, frames: tuple[float, float], seconds: float) -> None:
        # After a cut to another place, the ropes settle there and are not yanked.
        cuts, frame = self._cuts, frames[1]
        if self._is_jump(pins, seconds) if cuts is None else frame in cuts:
            motion = cuts[frame] if cuts else None
            finish(self.start_all(pins, frame, [None] * len(self.members), motion))
        else:
            self._step(pins, frames, seconds)
            self._read_joints()

    def drag(self, pins: Array, frame: float) -> None:
        if self._is_jump(pins, 0.0) or any(member.winch for member in self.members):
            finish(self.start(pins, frame, None))
            return
        holds = self._holds(pins, frame, None)
        finish(draw_to_pins(self._group, holds, frame))
        finish(relax(self._group, holds, frame, _DRAG_STEPS))
        self._read_joints()

    def carry(self, offset: Array) -> None:
        for simulation in self._group.simulations:
            simulation.joints = simulation.joints + offset
        self._read_joints()

    def is_blocked(self, frame: float) -> bool:
        return any(self.blocked(frame))

    def blocked(self, frame: float) -> list[bool]:
        """For each rope, whether it passes through an obstacle."""
        return [
            s.contacts is not None and len(s.contacts.blocked_links(s.joints, frame)) > 0
            for s in self._group.simulations
        ]

    def pinches(self) -> list[dict[int, set[int]]]:
        return [member.pinches for member in self.members]

    def _step(self, pins: Array, frames: tuple[float, float], seconds: float) -> None:
        group, drives = self._group, []
        for index, (member, part) in enumerate(zip(self.members, self._parts, strict=True)):
            simulation, drive = member.drive(group.simulations[index], pins[part.pins], frames[1])
            if simulation is not group.simulations[index]:
                group.replace(index, simulation)
            drives.append(drive)
        group.step(drives, frames, seconds)

    def _run_up(self, pins: Array, frame: float, velocity: Array) -> Job[None]:
        """Drag ropes that lie on something as on a treadmill, until friction has laid them out.

        The first step is repeated, and its travel taken back each time. That suits level ground and
        whatever travels along. If anything else is in the way, the ropes stay as they settled.
        """
        simulations, steps = self._group.simulations, self._steps
        travel = velocity.mean(axis=0)
        speed = float(norm(travel)[0])
        is_rigid = norm(velocity - travel).max() < 0.2 * speed
        if not (is_rigid and any(simulation.touching.any() for simulation in simulations)):
            return
        settled = [simulation.joints for simulation in simulations]
        was_blocked = self.is_blocked(frame)
        length = max(member.rope.length for member in self.members)
        count = math.ceil(
            min(_RUN_UP_LENGTHS * length / speed, _MAX_RUN_UP_SECONDS) / steps.seconds
        )
        offset = travel * steps.seconds
        for index in range(count):
            self._step(pins + offset, (frame, frame + 1 / steps.per_frame), steps.seconds)
            self.carry(-offset)
            if not was_blocked and self.is_blocked(frame):
                for simulation, joints in zip(simulations, settled, strict=True):
                    simulation.joints = joints
                self._group.set_velocities([travel + 0 * joints for joints in settled])
                break
            yield index / count

    def _new_group(self, simulations: list[Simulation]) -> None:
        self._group = RopeGroup(simulations, self._touches)
        self._group.passed_through = self.passed_through

    def _each(self, pins: Array) -> list[Array]:
        return [pins[part.pins] for part in self._parts]

    def _holds(self, pins: Array, frame: float, motion: PinMotion | None) -> list[Hold]:
        motions = map(PinMotion, *map(self._each, motion)) if motion else itertools.repeat(None)
        each = zip(self.members, self._group.simulations, self._each(pins), motions, strict=False)
        return [
            member.hold(simulation, own, frame, moving) for member, simulation, own, moving in each
        ]

    def _is_jump(self, pins: Array, seconds: float) -> bool:
        each = zip(self._group.simulations, self._each(pins), strict=True)
        return any(s.is_jump(own[: len(s.pins)], seconds) for s, own in each)

    def _read_joints(self) -> None:
        self.joints = np.concatenate(
            list(map(Member.joints, self.members, self._group.simulations))
        )
