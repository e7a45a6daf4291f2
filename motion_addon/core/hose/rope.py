"""A heavy rope, in implicit steps. Its mass is 1 for each unit of length."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..geometry.polyline import interpolate
from ..geometry.vectors import Array, norm
from ..physics.collision import Obstacles
from ..physics.strand import Friction, Strand, StrandProblem, StrandSolution
from ..physics.strand_contacts import DEPTH, StrandContacts

EARTH_GRAVITY = 9.81

# The pull that would double its length, in multiples of its own weight.
_STRENGTH = 1e6
# As `Rope.stiffness`, for thin and thick ropes. With none at all, they would heap up in a point.
_MIN_STIFFNESS = 0.004, 0.01
# A fitting's sleeve spreads the bend over about this many radii.
_SLEEVE = 4.0
# The rate, per second, at which ripples die away, and their size in the air and on a surface, as a
# share of the length. It makes a pushed rope buckle in wide bends, and changes no shape at rest.
_RIPPLE_DAMPING, _RIPPLES = 10.0, np.array([0.01, 0.045])
_FRICTION_PLAY = 2e-5
_STILL = 1e-7
_ITERATIONS, _MAX_HALVINGS = 12, 2
# Without a speck of unevenness, a rope that is pushed along its own line could not buckle.
_PERTURBATION = 1e-6 * EARTH_GRAVITY * np.array([0.6, 0.8, 0.0])


@dataclass(frozen=True)
class Rope:
    segments: int
    length: float
    radius: float
    pins: tuple[int, ...]
    """The joints that are held, in order from joint 0."""
    stiffness: float = 0.0
    """The share of its length that it can hold out against its weight."""
    damping: float = 0.0
    """Air drag, per second."""
    fittings: tuple[bool, bool] = (False, False)

    @property
    def link(self) -> float:
        return self.length / self.segments

    def bending(self, least_stiffness: float = 0.0) -> Array:
        """Of each inner joint, against its second difference."""
        limpest = np.clip(2 * self.radius / self.length, *_MIN_STIFFNESS)
        reach = max(self.stiffness, least_stiffness, limpest) * self.length
        rigidity = np.full(self.segments - 1, EARTH_GRAVITY * reach**3)
        sleeve = min(_SLEEVE * self.radius, self.length / 20)
        places = self.link * np.arange(1, self.segments)
        for fitted, distance in zip(self.fittings, (places, places[::-1]), strict=True):
            fade = np.exp(-distance / (2 * sleeve))
            rigidity += fitted * EARTH_GRAVITY * self.length / 2 * sleeve**2 * fade
        return np.asarray(rigidity / self.link**3)


@dataclass
class _ContactCache:
    """How each joint lay against the obstacles in the last step."""

    push: Array
    normal: Array
    travel: Array
    """Per second."""
    shear: Array


class Simulation:
    def __init__(self, rope: Rope, obstacles: Obstacles | None, joints: Array) -> None:
        self.rope, self.joints = rope, joints
        self.lengths = np.full(rope.segments, rope.link)
        self.bending = rope.bending()
        self.link_stiffness = _STRENGTH * rope.segments * max(EARTH_GRAVITY, rope.length)
        self.friction: Array | float = obstacles.friction if obstacles else 0.0
        self._pins = np.array(rope.pins)
        self.contacts = StrandContacts.among(obstacles, rope.segments, rope.link, self._pins)
        self.tension = np.zeros(rope.segments)
        self._strand = Strand(rope.segments, DEPTH * rope.radius)
        self._mass = np.full(rope.segments + 1, rope.link)
        self._mass[[0, -1]] /= 2
        self._uneven = np.sin(np.linspace(0.5, 3, len(joints)))[:, None] * _PERTURBATION
        ripples = np.maximum(rope.link / 2, rope.length * _RIPPLES)
        self._viscosities = _RIPPLE_DAMPING * ripples**4 / rope.link**3
        self._footing: _ContactCache | None = None
        self.stop()

    @property
    def touching(self) -> Array:
        footing = self._footing
        return footing.push > 0 if footing else np.zeros(len(self.joints), dtype=bool)

    def stop(self) -> None:
        """Take its speed away. It then lies exactly still until something acts on it."""
        self._velocities = [np.zeros_like(self.joints)] * 3
        self._calm_steps = np.full(len(self.joints), 2)
        self._crept = np.zeros_like(self.joints)
        self._is_asleep = True
        self._last_acceleration: Array | None = None

    def is_jump(self, pins: Array, seconds: float) -> bool:
        """Whether the pins are too far from where they were heading for that to be motion."""
        moves = pins - self.joints[self._pins]
        surprise = moves - seconds * self._velocities[0][self._pins]
        return bool(min(np.abs(moves).max(), np.abs(surprise).max()) > self.rope.length / 4)

    def step(
        self, pins: Array, acceleration: Array, frames: tuple[float, float], seconds: float
    ) -> None:
        if self._is_asleep and self._sleeps_on(pins, acceleration, frames):
            return
        before = self._velocities[0]
        self._advance(pins, acceleration, frames, seconds, _MAX_HALVINGS)
        least = _STILL * self.rope.length / seconds
        self._is_asleep = np.abs(before).max() < least > np.abs(self._velocities[0]).max()
        if self._is_asleep:
            self.stop()

    def quasi_static_step(
        self, pins: Array, acceleration: Array, frame: float, seconds: float
    ) -> float:
        """A step from rest to rest, as through honey. Returns the largest move."""
        old, inertia = self.joints, self._mass / seconds**2
        goal = old + (acceleration + self._uneven) * seconds**2
        load = self._load(inertia, goal, pins, 0.0, seconds)
        guess = old + interpolate(np.arange(len(old)), self._pins, pins - old[self._pins])
        load.weight = self.rope.link * float(norm(acceleration).max())
        # Friction gives way as far as the guess says that it slides.
        guess += self._crept * self.touching[:, None]
        guess[self._pins], fall = pins, goal - old
        ahead = guess + fall * np.minimum(1.0, self.rope.length / 50 / (norm(fall) + 1e-30))
        ahead[self._pins] = pins
        self._accept(load, self._balance(load, guess, ahead, (frame, frame), 30), np.inf)
        self._crept = self.joints - old
        return float(np.abs(self._crept).max())

    def _sleeps_on(self, pins: Array, acceleration: Array, frames: tuple[float, float]) -> bool:
        known = acceleration if self._last_acceleration is None else self._last_acceleration
        self._last_acceleration, old = known, self.joints
        if np.abs(pins - old[self._pins]).max() > 10 * _STILL * self.rope.length:
            return False
        if np.abs(acceleration - known).max() > 1e-6:
            return False
        planes = self.contacts.ahead(old, old, *frames) if self.contacts else None
        if planes is None:
            return self._footing is None
        travel = norm(planes.travel)[:, 0]
        near = planes.gaps(old) < travel + DEPTH * self.rope.radius
        supported = self._footing is None or near.any()
        return bool(supported and not np.any(near & (travel > _STILL * self.rope.length)))

    def _advance(
        self,
        pins: Array,
        acceleration: Array,
        frames: tuple[float, float],
        seconds: float,
        halvings: int,
    ) -> None:
        """Second-order steps (BDF2) would bounce off surfaces, so there they are first-order."""
        old, (last, earlier, earliest) = self.joints, self._velocities
        calm = self._calm_steps >= 2
        trend = calm[:, None] * (last - earlier)
        coasting = old + seconds * (last + (6 * trend - calm[:, None] * (earlier - earliest)) / 9)
        inertia = self._mass * (1 + 1.25 * calm) / seconds**2
        drag = self._mass * self.rope.damping / seconds
        forces = self._mass[:, None] * (acceleration + self._uneven)
        goal = coasting + (forces + drag[:, None] * (old - coasting)) / (inertia + drag)[:, None]
        viscosity = self._viscosities.take(~(calm[:-2] & calm[1:-1] & calm[2:])) / seconds
        load = self._load(inertia + drag, goal, pins, viscosity, seconds)
        guess = old + seconds * (last + 0.5 * trend)
        guess[self._pins] = pins
        balance = self._balance(load, guess, guess, frames, _ITERATIONS * (1 + (not halvings)))
        if balance.converged or not halvings:
            self._accept(load, balance, seconds)
            self._velocities = [(self.joints - old) / seconds, last, earlier]
            self._calm_steps = (self._calm_steps + 1) * ~self.touching
            return
        middle = sum(frames) / 2
        halves = ((old[self._pins] + pins) / 2, (frames[0], middle)), (pins, (middle, frames[1]))
        for place, span in halves:
            self._calm_steps[:] = 0
            self._advance(place, acceleration, span, seconds / 2, halvings - 1)
        self._calm_steps[:] = 0

    def _load(
        self, hold: Array, goal: Array, pins: Array, viscosity: Array | float, seconds: float
    ) -> StrandProblem:
        old, inertia = self.joints, self.rope.link / seconds**2
        hold[self._pins], goal[self._pins] = 1e6 * (self.link_stiffness + inertia), pins
        edges, bending = old[1:] - old[:-1], self.bending + viscosity
        curve = (viscosity / bending)[:, None] * (edges[1:] - edges[:-1])
        load = StrandProblem(hold, goal, bending, curve, self.link_stiffness, self.lengths, inertia)
        if footing := self._footing:
            stuck = old + footing.travel * seconds - footing.shear
            play = _FRICTION_PLAY * self.rope.length
            load.grip = Friction(self.friction * footing.push, footing.normal, stuck, play)
            load.pressed = footing.push > 0
        return load

    def _balance(
        self,
        load: StrandProblem,
        guess: Array,
        ahead: Array,
        frames: tuple[float, float],
        iterations: int,
    ) -> StrandSolution:
        def solve(tension: Array) -> StrandSolution:
            return self._strand.solve(load, guess, tension, iterations)

        if self.contacts is None:
            return solve(self.tension)
        return self.contacts.keep_clear(load, solve, self.tension, self.joints, ahead, frames)

    def _accept(self, load: StrandProblem, balance: StrandSolution, seconds: float) -> None:
        self.joints, self.tension, self._footing = balance.joints, balance.tension, None
        self.joints[self._pins] = load.goal[self._pins]
        planes = load.planes
        if planes is None or not balance.pushes.any():
            return
        values = np.column_stack([np.ones(len(planes.link)), planes.normal, planes.travel])
        values *= balance.pushes[:, None]
        after = planes.share[:, None] * values
        slots = 7 * planes.link[:, None] + np.arange(14)
        spread = np.concatenate([values - after, after], axis=1)
        sums = np.bincount(slots.ravel(), spread.ravel(), 7 * len(self.joints)).reshape(-1, 7)
        shear = np.zeros_like(self.joints)
        if load.grip and load.pressed is not None:
            offset, distance = load.grip.slip(self.joints)
            shear = offset * (load.grip.play * load.pressed / distance)[:, None]
        normal = sums[:, 1:4] / (norm(sums[:, 1:4]) + 1e-300)
        travel = sums[:, 4:] / (seconds * (sums[:, :1] + 1e-300))
        self._footing = _ContactCache(sums[:, 0], normal, travel, shear)
