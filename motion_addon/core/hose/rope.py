"""A heavy rope, stepped implicitly. Its mass is 1 for each unit of length.

The time step is BDF2 (Hairer and Wanner, "Solving Ordinary Differential Equations II"):

    x_next = (4 x - x_before) / 3 + 2/3 h v_next
    v_next = (4 v - v_before) / 3 + 2/3 h f(x_next) / m

Joints that touched a surface in the last two steps use backward Euler instead, since BDF2 would
bounce. Either way, inertia becomes a spring from each joint to a goal, so a step is one
`StrandProblem`. Friction uses the normal forces of the step before.

For n segments, joints and velocities are (n + 1, 3), and pin positions (pins, 3). Accelerations
broadcast against the joints.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..geometry.polyline import interpolate
from ..geometry.vectors import Array, norm
from ..physics.contacts import Obstacles
from ..physics.strand import Friction, Strand, StrandProblem, StrandSolution
from ..physics.strand_contacts import MAX_PENETRATION, StrandContacts

EARTH_GRAVITY = 9.81

# The tension that would double the rope's length, in multiples of its own weight.
_AXIAL_STIFFNESS = 1e6
# A pin's spring, in multiples of the other stiffnesses on its joint.
_PIN_STIFFNESS = 1e6
# The least `Rope.stiffness` of thin and of thick ropes. With none, a rope would heap up in a point.
_MIN_STIFFNESS_THIN = 0.004
_MIN_STIFFNESS_THICK = 0.01
# A fitting's sleeve spreads the bend over about this many radii.
_SLEEVE_RADII = 4.0
# Bending viscosity makes a pushed rope buckle in wide bends, and changes no shape at rest. These
# are the rate, per second, at which ripples die away, and the size of those ripples in the air and
# on a surface, as fractions of the length.
_RIPPLE_DAMPING = 10.0
_RIPPLE_SIZES = np.array([0.01, 0.045])
# As fractions of the length: friction's elastic range, and the move in a step that counts as none.
_STICK_DISTANCE = 2e-5
_SLEEP_DISTANCE = 1e-7
_ITERATIONS = 12
_QUASI_STATIC_ITERATIONS = 30
_MAX_HALVINGS = 2
# The contact-free steps that a joint needs behind it for BDF2.
_BDF2_HISTORY = 2
# Without a small sideways load, a rope that is pushed along its own line could not buckle.
_PERTURBATION = 1e-6 * EARTH_GRAVITY * np.array([0.6, 0.8, 0.0])
# The columns in which contacts are summed onto joints, each weighted by its normal force.
_FORCE, _NORMAL, _TRAVEL = 0, slice(1, 4), slice(4, 7)
_COLUMNS = 7


@dataclass(frozen=True)
class Rope:
    segments: int
    length: float
    radius: float
    pins: tuple[int, ...]
    """The indices of the pinned joints, in order from joint 0."""
    stiffness: float = 0.0
    """The fraction of its length that it can hold out against its weight: its bending length."""
    damping: float = 0.0
    """Air drag, per second."""
    fittings: tuple[bool, bool] = (False, False)

    @property
    def link_length(self) -> float:
        return self.length / self.segments

    def bending(self, min_stiffness: float = 0.0) -> Array:
        """The stiffness of each inner joint against its second difference."""
        limpest = np.clip(2 * self.radius / self.length, _MIN_STIFFNESS_THIN, _MIN_STIFFNESS_THICK)
        bending_length = max(self.stiffness, min_stiffness, limpest) * self.length
        rigidity = np.full(self.segments - 1, EARTH_GRAVITY * bending_length**3)
        sleeve = min(_SLEEVE_RADII * self.radius, self.length / 20)
        from_start = self.link_length * np.arange(1, self.segments)
        for is_fitted, distance in zip(self.fittings, (from_start, from_start[::-1]), strict=True):
            if is_fitted:
                fade = np.exp(-distance / (2 * sleeve))
                rigidity += EARTH_GRAVITY * self.length / 2 * sleeve**2 * fade
        return np.asarray(rigidity / self.link_length**3)


@dataclass
class _ContactCache:
    """How each joint lay against the obstacles in the last step."""

    normal_force: Array
    normal: Array
    surface_velocity: Array
    anchor_offset: Array
    """From the anchor of the joint's friction spring to the joint."""


class Simulation:
    def __init__(self, rope: Rope, obstacles: Obstacles | None, joints: Array) -> None:
        self.rope = rope
        self.joints = joints
        self.rest_lengths = np.full(rope.segments, rope.link_length)
        self.bending = rope.bending()
        self.link_stiffness = _AXIAL_STIFFNESS * rope.segments * max(EARTH_GRAVITY, rope.length)
        self.friction: Array | float = obstacles.friction if obstacles else 0.0
        self._pins = np.array(rope.pins)
        self.contacts = StrandContacts.among(obstacles, rope.segments, rope.link_length, self._pins)
        self.tension = np.zeros(rope.segments)
        self._strand = Strand(rope.segments, MAX_PENETRATION * rope.radius)
        self._mass = np.full(rope.segments + 1, rope.link_length)
        self._mass[[0, -1]] /= 2
        self._perturbation = np.sin(np.linspace(0.5, 3, len(joints)))[:, None] * _PERTURBATION
        ripples = np.maximum(rope.link_length / 2, rope.length * _RIPPLE_SIZES)
        viscosities = _RIPPLE_DAMPING * ripples**4 / rope.link_length**3
        self._air_viscosity, self._surface_viscosity = viscosities
        self._contact_cache: _ContactCache | None = None
        self.stop()

    @property
    def touching(self) -> Array:
        """Which joints an obstacle pushed in the last step."""
        cache = self._contact_cache
        return cache.normal_force > 0 if cache else np.zeros(len(self.joints), dtype=bool)

    def stop(self) -> None:
        """Zero the velocity and put the rope to sleep: it lies still until something acts on it."""
        self._velocities = [np.zeros_like(self.joints)] * 3
        """The mean velocity in each of the last three steps, the latest first."""
        self._free_steps = np.full(len(self.joints), _BDF2_HISTORY)
        """For each joint, the steps since it was last in contact."""
        self._last_quasi_static_move = np.zeros_like(self.joints)
        self._is_asleep = True
        self._sleep_acceleration: Array | None = None

    def is_jump(self, pins: Array, seconds: float) -> bool:
        """Whether the pins are too far from where they were heading for that to be motion."""
        moves = pins - self.joints[self._pins]
        unexpected = moves - seconds * self._velocities[0][self._pins]
        return bool(min(np.abs(moves).max(), np.abs(unexpected).max()) > self.rope.length / 4)

    def step(
        self, pins: Array, acceleration: Array, frames: tuple[float, float], seconds: float
    ) -> None:
        if self._is_asleep and self._stays_asleep(pins, acceleration, frames):
            return
        speed_before = np.abs(self._velocities[0]).max()
        self._advance(pins, acceleration, frames, seconds, _MAX_HALVINGS)
        min_speed = _SLEEP_DISTANCE * self.rope.length / seconds
        self._is_asleep = speed_before < min_speed and np.abs(self._velocities[0]).max() < min_speed
        if self._is_asleep:
            self.stop()

    def quasi_static_step(
        self, pins: Array, acceleration: Array, frame: float, seconds: float
    ) -> float:
        """A backward Euler step from rest that keeps no velocity. Returns the largest move."""
        old = self.joints
        inertia = self._mass / seconds**2
        goal = old + (acceleration + self._perturbation) * seconds**2
        problem = self._problem(inertia, goal, pins, 0.0, seconds)
        problem.weight = self.rope.link_length * float(norm(acceleration).max())
        guess = old + interpolate(np.arange(len(old)), self._pins, pins - old[self._pins])
        # Friction is linearised at the guess, so a joint that slid is guessed to slide on.
        guess += self._last_quasi_static_move * self.touching[:, None]
        guess[self._pins] = pins
        fall = goal - old
        max_fall = self.rope.length / 50
        predicted = guess + fall * np.minimum(1.0, max_fall / (norm(fall) + 1e-30))
        predicted[self._pins] = pins
        solution = self._solve(problem, guess, predicted, (frame, frame), _QUASI_STATIC_ITERATIONS)
        self._accept(problem, solution, np.inf)
        self._last_quasi_static_move = self.joints - old
        return float(np.abs(self._last_quasi_static_move).max())

    def _stays_asleep(self, pins: Array, acceleration: Array, frames: tuple[float, float]) -> bool:
        """Whether the pins, the acceleration and the surfaces nearby are as they were."""
        if self._sleep_acceleration is None:
            self._sleep_acceleration = acceleration
        joints, length = self.joints, self.rope.length
        if np.abs(pins - joints[self._pins]).max() > 10 * _SLEEP_DISTANCE * length:
            return False
        if np.abs(acceleration - self._sleep_acceleration).max() > 1e-6:
            return False
        planes = self.contacts.speculative_planes(joints, joints, frames) if self.contacts else None
        if planes is None:
            return self._contact_cache is None
        travel = norm(planes.travel)[:, 0]
        near = planes.gaps(joints) < travel + MAX_PENETRATION * self.rope.radius
        is_supported = self._contact_cache is None or near.any()
        return bool(is_supported and not np.any(near & (travel > _SLEEP_DISTANCE * length)))

    def _advance(
        self,
        pins: Array,
        acceleration: Array,
        frames: tuple[float, float],
        seconds: float,
        halvings: int,
    ) -> None:
        """One step. If its solve does not converge, two backward Euler steps of half the time."""
        old = self.joints
        problem, guess = self._dynamic_problem(pins, acceleration, seconds)
        iterations = _ITERATIONS if halvings else 2 * _ITERATIONS
        solution = self._solve(problem, guess, guess, frames, iterations)
        if solution.converged or not halvings:
            self._accept(problem, solution, seconds)
            self._velocities = [(self.joints - old) / seconds, *self._velocities[:2]]
            self._free_steps = np.where(self.touching, 0, self._free_steps + 1)
            return
        start, end = frames
        middle = (start + end) / 2
        middle_pins = (old[self._pins] + pins) / 2
        for half_pins, half_frames in ((middle_pins, (start, middle)), (pins, (middle, end))):
            self._free_steps[:] = 0
            self._advance(half_pins, acceleration, half_frames, seconds / 2, halvings - 1)
        self._free_steps[:] = 0

    def _dynamic_problem(
        self, pins: Array, acceleration: Array, seconds: float
    ) -> tuple[StrandProblem, Array]:
        """The problem of one time step, and a guess at its joints."""
        old = self.joints
        last, earlier, earliest = self._velocities
        # As a factor, this mask drops BDF2's terms for a joint, which leaves backward Euler.
        is_bdf2 = self._free_steps >= _BDF2_HISTORY
        change = is_bdf2[:, None] * (last - earlier)
        earlier_change = is_bdf2[:, None] * (earlier - earliest)
        coasting = old + seconds * (last + (6 * change - earlier_change) / 9)
        inertia = self._mass * np.where(is_bdf2, 9 / 4, 1.0) / seconds**2
        drag = self._mass * self.rope.damping / seconds
        forces = self._mass[:, None] * (acceleration + self._perturbation)
        goal = coasting + (forces + drag[:, None] * (old - coasting)) / (inertia + drag)[:, None]
        in_air = is_bdf2[:-2] & is_bdf2[1:-1] & is_bdf2[2:]
        viscosity = np.where(in_air, self._air_viscosity, self._surface_viscosity) / seconds
        guess = old + seconds * (last + 0.5 * change)
        guess[self._pins] = pins
        return self._problem(inertia + drag, goal, pins, viscosity, seconds), guess

    def _problem(
        self,
        goal_stiffness: Array,
        goal: Array,
        pins: Array,
        viscosity: Array | float,
        seconds: float,
    ) -> StrandProblem:
        """The pins are written into `goal_stiffness` and `goal`."""
        old = self.joints
        inertia = self.rope.link_length / seconds**2
        goal_stiffness[self._pins] = _PIN_STIFFNESS * (self.link_stiffness + inertia)
        goal[self._pins] = pins
        # Viscosity is a spring toward the old bend, merged here with the one toward straightness.
        edges = old[1:] - old[:-1]
        bending = self.bending + viscosity
        problem = StrandProblem(
            goal_stiffness=goal_stiffness,
            goal=goal,
            bending=bending,
            rest_bends=(viscosity / bending)[:, None] * (edges[1:] - edges[:-1]),
            link_stiffness=self.link_stiffness,
            rest_lengths=self.rest_lengths,
            inertia=inertia,
        )
        cache = self._contact_cache
        if cache is not None:
            problem.was_touching = cache.normal_force > 0
            problem.friction = Friction(
                max_force=self.friction * cache.normal_force,
                normal=cache.normal,
                anchor=old + cache.surface_velocity * seconds - cache.anchor_offset,
                stick_distance=_STICK_DISTANCE * self.rope.length,
            )
        return problem

    def _solve(
        self,
        problem: StrandProblem,
        guess: Array,
        predicted: Array,
        frames: tuple[float, float],
        iterations: int,
    ) -> StrandSolution:
        """Newton's method starts at `guess`. Contacts are sought on the way to `predicted`."""

        def solve(tension: Array) -> StrandSolution:
            return self._strand.solve(problem, guess, tension, iterations)

        if self.contacts is None:
            return solve(self.tension)
        return self.contacts.solve(problem, solve, self.tension, self.joints, predicted, frames)

    def _accept(self, problem: StrandProblem, solution: StrandSolution, seconds: float) -> None:
        self.joints = solution.joints
        self.joints[self._pins] = problem.goal[self._pins]
        self.tension = solution.tension
        self._contact_cache = self._cached_contacts(problem, solution.multipliers, seconds)

    def _cached_contacts(
        self, problem: StrandProblem, multipliers: Array, seconds: float
    ) -> _ContactCache | None:
        """Each contact is shared between the two joints of its link."""
        planes = problem.planes
        if planes is None or not multipliers.any():
            return None
        values = np.column_stack([np.ones(len(planes.link)), planes.normal, planes.travel])
        values *= multipliers[:, None]
        on_link_end = planes.fraction[:, None] * values
        shared = np.concatenate([values - on_link_end, on_link_end], axis=1)
        slots = _COLUMNS * planes.link[:, None] + np.arange(2 * _COLUMNS)
        sums = np.bincount(slots.ravel(), shared.ravel(), _COLUMNS * len(self.joints))
        sums = sums.reshape(-1, _COLUMNS)

        anchor_offset = np.zeros_like(self.joints)
        friction = problem.friction
        if friction is not None and problem.was_touching is not None:
            # A joint that slid drags its anchor along, `stick_distance` behind it.
            offset, distance = friction.slip(self.joints)
            scale = friction.stick_distance * problem.was_touching / distance
            anchor_offset = offset * scale[:, None]
        return _ContactCache(
            normal_force=sums[:, _FORCE],
            normal=sums[:, _NORMAL] / (norm(sums[:, _NORMAL]) + 1e-300),
            surface_velocity=sums[:, _TRAVEL] / (seconds * (sums[:, _FORCE, None] + 1e-300)),
            anchor_offset=anchor_offset,
        )
