"""A rope as the body of a hose."""

from __future__ import annotations

import numpy as np

from ..geometry.polyline import resample
from ..geometry.vectors import Array
from ..jobs import Job, finish
from ..physics.environment import Environment
from ..physics.timesteps import Steps
from .body import Body
from .rope import Rope, Simulation
from .rope_settling import AccelerationField, draw_to_pins, relax, settled

_DRAG_STEPS = 8


class RopeBody(Body):
    def __init__(self, rope: Rope, environment: Environment, steps: Steps) -> None:
        self._rope = rope
        self._environment = environment
        self._steps = steps
        self.held = rope.pins
        self.link = rope.link_length

    def start(self, pins: Array, frame: float, shape: Array | None) -> Job[None]:
        rope, obstacles = self._rope, self._environment.obstacles
        joints = None if shape is None else resample(shape, rope.segments)
        self._simulation: Simulation = yield from settled(
            rope, obstacles, pins, self._acceleration_field(frame), frame, joints
        )
        self.joints = self._simulation.joints

    def resume(self, joints: Array, axes: Array) -> None:
        self._simulation = Simulation(self._rope, self._environment.obstacles, joints)
        self.joints = joints

    def step(self, pins: Array, frames: tuple[float, float], seconds: float) -> None:
        # Pins that jump mean a cut to another place, so the rope settles there and is not yanked.
        if self._simulation.is_jump(pins, seconds):
            finish(self.start(pins, frames[1], None))
        else:
            acceleration = self._acceleration_field(frames[1])(self.joints)
            self._simulation.step(pins, acceleration, frames, seconds)
            self.joints = self._simulation.joints

    def drag(self, pins: Array, frame: float) -> None:
        simulation = self._simulation
        field = self._acceleration_field(frame)
        if simulation.is_jump(pins, 0.0):
            finish(self.start(pins, frame, None))
            return
        finish(draw_to_pins(simulation, pins, field, frame))
        finish(relax(simulation, pins, field, frame, _DRAG_STEPS))
        self.joints = simulation.joints

    def carry(self, offset: Array) -> None:
        super().carry(offset)
        self._simulation.joints = self.joints

    def is_blocked(self, frame: float) -> bool:
        contacts = self._simulation.contacts
        return contacts is not None and len(contacts.blocked_links(self.joints, frame)) > 0

    def _acceleration_field(self, frame: float) -> AccelerationField:
        environment = self._environment
        frames = np.array([frame])
        if not environment.winds:
            gravity = environment.gravity_at(frames)
            return lambda _: gravity
        return lambda joints: environment.acceleration_at(joints[None], frames, self._steps)[0]
