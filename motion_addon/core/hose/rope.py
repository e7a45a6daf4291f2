"""A heavy rope, stepped implicitly. Its mass is 1 for each unit of length.

The time step is BDF2 (Hairer and Wanner, "Solving Ordinary Differential Equations II"):

    x_next = (4 x - x_before) / 3 + 2/3 h v_next
    v_next = (4 v - v_before) / 3 + 2/3 h f(x_next) / m

Joints that touched a surface in the last two steps use backward Euler instead, since BDF2 would
bounce. Either way, inertia becomes a spring from each joint to a goal, so a step is one
`StrandProblem`, which a `RopeGroup` solves. Friction uses the normal forces of the step before.

For n segments, joints and velocities are (n + 1, 3), and pin positions (pins, 3). Accelerations
broadcast against the joints.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..geometry.polyline import interpolate
from ..geometry.vectors import UP, Array, norm, unit
from ..physics.contacts import Obstacles
from ..physics.strands.obstacles import MAX_PENETRATION, StrandContacts
from ..physics.strands.planes import NORMAL, TRAVEL, WEIGHT
from ..physics.strands.strand import Friction, Strand, StrandProblem, StrandSolution
from ..physics.strands.system import StrandStep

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
# The force with which a pinch presses the rope on its support, in multiples of the rope's weight.
_GRIP = 15.0
# A load that stands on something is held upright by this many times the force that carries it.
_RIGHTING = 4.0
# The contact-free steps that a joint needs behind it for BDF2.
_BDF2_HISTORY = 2
# Without a small sideways load, a rope that is pushed along its own line could not buckle.
_PERTURBATION = 1e-6 * EARTH_GRAVITY * np.array([0.6, 0.8, 0.0])
# A rope that is lowered straight down would fold in one plane, and stack up as a wall. A load that
# winds round it makes it coil. It is this fraction of gravity, over so many bending lengths a turn.
_CURL = 0.05
_CURL_WAVELENGTH = 8.0
_ONES = np.ones(3)


class Load(NamedTuple):
    """A point mass at the loose end."""

    mass: float
    """As the length of rope that weighs as much."""
    damping: float = 0.0
    radius: float = 0.0
    """Of the sphere with which it meets obstacles."""


class Drive(NamedTuple):
    """What acts on a rope in one step."""

    pins: Array
    acceleration: Array
    rest_lengths: Array | None = None
    """At the end of the step, if a winch changes them."""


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
    friction: float = 0.0
    """Against itself and other ropes."""
    load: Load | None = None
    piles: bool = False
    """Whether it may come to lie on itself."""
    reeled: int = 0
    """The links that are on a winch. They count toward `length`, but not toward `segments`."""

    @property
    def link_length(self) -> float:
        return self.length / (self.segments + self.reeled)

    @property
    def mass(self) -> float:
        return self.length + (self.load.mass if self.load else 0.0)

    def air_drag(self) -> Array:
        """For each joint, per second."""
        drag = np.full(self.segments + 1, self.damping)
        if self.load:
            share = self.load.mass / (self.load.mass + self.link_length / 2)
            drag[-1] += share * (self.load.damping - self.damping)
        return drag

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


class _ContactCache(NamedTuple):
    """How each joint lay against the obstacles in the last step."""

    normal_force: Array
    normal: Array
    surface_velocity: Array
    anchor_offset: Array
    """From the anchor of the joint's friction spring to the joint."""


class Simulation:
    """The state of one rope, and the problems of its steps."""

    def __init__(
        self, rope: Rope, obstacles: Obstacles | None, joints: Array, lengths: Array | None = None
    ) -> None:
        """The links may have uneven `lengths`."""
        self.rope = rope
        self.joints = joints
        self.bending = rope.bending()
        own_stiffness = _AXIAL_STIFFNESS * (rope.segments + rope.reeled)
        self.link_stiffness = own_stiffness * max(EARTH_GRAVITY, rope.length)
        self.link_stiffness *= max(rope.mass / rope.length / 10, 1.0)
        self.friction: Array | float = obstacles.friction if obstacles else 0.0
        self.pins = np.array(rope.pins)
        self.contacts = StrandContacts.among(
            obstacles,
            rope.segments,
            rope.link_length,
            self.pins,
            rope.load.radius if rope.load else 0.0,
        )
        self.tension = np.zeros(rope.segments)
        self.touching = np.zeros(len(joints), dtype=bool)
        """Which joints an obstacle pushed in the last step."""
        self._is_uneven = lengths is not None
        self._air_drag = rope.air_drag()
        self._set_lengths(np.full(rope.segments, rope.link_length) if lengths is None else lengths)
        self._strand = Strand(rope.segments, MAX_PENETRATION * rope.radius)
        self._perturbation = np.sin(np.linspace(0.5, 3, len(joints)))[:, None] * _PERTURBATION
        if rope.piles:
            places = rope.link_length * (rope.reeled + np.arange(len(joints)))
            turns = places / (
                _CURL_WAVELENGTH * max(rope.stiffness * rope.length, rope.link_length)
            )
            curl = np.exp(2j * np.pi * turns) * _CURL * EARTH_GRAVITY
            self._perturbation[:, :2] += np.column_stack([curl.real, curl.imag])
        ripples = np.maximum(rope.link_length / 2, rope.length * _RIPPLE_SIZES)
        viscosities = _RIPPLE_DAMPING * ripples**4 / rope.link_length**3
        self._air_viscosity, self._surface_viscosity = viscosities.tolist()
        self._pin_weights = interpolate(np.arange(len(joints)), self.pins, np.eye(len(self.pins)))
        self._contact_cache: _ContactCache | None = None
        self.set_velocity(np.zeros_like(joints))

    def set_velocity(self, velocity: Array) -> None:
        """Forget the past: the joints have been moving steadily like this."""
        self._velocities = [velocity] * 3
        """The mean velocity in each of the last three steps, the latest first."""
        self._free_steps = np.full(len(self.joints), _BDF2_HISTORY)
        """For each joint, the steps since it was last in contact."""
        self._last_quasi_static_move = np.zeros_like(self.joints)
        self._sleep_acceleration: Array | None = None

    def continue_from(self, earlier: Simulation, places: Array) -> None:
        """Take over the motion of a rope with other joints. `places` are these among those."""
        old_places = np.arange(len(earlier.joints))
        nearest = np.rint(places).astype(int)
        middles = (places[1:] + places[:-1]) / 2
        self._velocities = [interpolate(places, old_places, v) for v in earlier._velocities]
        self._free_steps = earlier._free_steps[nearest]
        self.tension = np.interp(middles, old_places[1:] - 0.5, earlier.tension)
        self.touching = earlier.touching[nearest]
        if cache := earlier._contact_cache:
            self._contact_cache = _ContactCache(*(values[nearest] for values in cache))
        if self.contacts and earlier.contacts:
            self.contacts.continue_from(earlier.contacts, places)

    def along_pins(self, vectors: Array) -> Array:
        """A vector for each joint, interpolated between one for each pin."""
        return np.asarray(self._pin_weights @ vectors)

    def is_jump(self, pins: Array, seconds: float) -> bool:
        """Whether the pins are too far from where they were heading for that to be motion."""
        moves = pins - self.joints[self.pins]
        unexpected = moves - seconds * self._velocities[0][self.pins]
        return bool(min(np.abs(moves).max(), np.abs(unexpected).max()) > self.rope.length / 4)

    def is_at_rest(self, seconds: float) -> bool:
        """Whether it has hardly moved in the last two steps."""
        min_speed = _SLEEP_DISTANCE * self.rope.length / seconds
        return all(abs(velocity).max() < min_speed for velocity in self._velocities[:2])

    def is_undisturbed(
        self, drive: Drive, frames: tuple[float, float], rests: Array | None
    ) -> bool:
        """For a rope at rest: whether its drive and the surfaces nearby are as they were."""
        if self._sleep_acceleration is None:
            self._sleep_acceleration = drive.acceleration
        joints, length = self.joints, self.rope.length
        change = np.abs(drive.pins - joints[self.pins]).max()
        if drive.rest_lengths is not None:
            change = max(change, np.abs(drive.rest_lengths - self.rest_lengths).max())
        if change > 10 * _SLEEP_DISTANCE * length:
            return False
        if np.abs(drive.acceleration - self._sleep_acceleration).max() > 1e-6:
            return False
        contacts = self.contacts
        planes = contacts.speculative_planes(joints, joints, frames, rests) if contacts else None
        if planes is None:
            return self._contact_cache is None
        travel = norm(planes.travel)[:, 0]
        near = planes.gaps(joints) < travel + MAX_PENETRATION * self.rope.radius
        is_supported = self._contact_cache is None or near.any()
        return bool(is_supported and not np.any(near & (travel > _SLEEP_DISTANCE * length)))

    def halfway(self, drive: Drive) -> Drive:
        """The drive for the first half of a step."""
        lengths = drive.rest_lengths
        return Drive(
            (self.joints[self.pins] + drive.pins) / 2,
            drive.acceleration,
            None if lengths is None else (self.rest_lengths + lengths) / 2,
        )

    def use_backward_euler(self) -> None:
        """For the next steps, since BDF2 needs steps of one length."""
        self._free_steps[:] = 0

    def dynamic_step(self, drive: Drive, seconds: float) -> StrandStep:
        old = self.joints
        last, earlier, earliest = self._velocities
        # As a factor, this mask drops BDF2's terms for a joint, which leaves backward Euler.
        is_bdf2 = self._free_steps >= _BDF2_HISTORY
        change = is_bdf2[:, None] * (last - earlier)
        guess = old + seconds * (last + 0.5 * change)
        coasting = seconds * (last + 2 / 3 * change - (is_bdf2 / 9)[:, None] * (earlier - earliest))
        drag = self._air_drag / seconds
        per_mass = is_bdf2 * (1.25 / seconds**2) + (drag + 1 / seconds**2)
        forces = drive.acceleration + self._perturbation - drag[:, None] * coasting
        goal = old + coasting + forces / per_mass[:, None]
        in_air = is_bdf2[:-2] & is_bdf2[1:-1] & is_bdf2[2:]
        viscosity = np.where(
            in_air, self._air_viscosity / seconds, self._surface_viscosity / seconds
        )
        surprise = drive.pins - guess.take(self.pins, axis=0)
        if np.abs(surprise).max() > self.rope.link_length / 2:
            # A pin that overtakes its neighbour would fold the guess.
            guess += self.along_pins(surprise)
        guess[self.pins] = drive.pins
        problem = self._problem(self._mass * per_mass, goal, drive, viscosity, seconds)
        return StrandStep(self._strand, problem, self.contacts, old, guess, guess, self.tension)

    def quasi_static_step(self, drive: Drive, seconds: float) -> StrandStep:
        """A backward Euler step from rest that keeps no velocity."""
        old, pins = self.joints, drive.pins
        goal = old + (drive.acceleration + self._perturbation) * seconds**2
        problem = self._problem(self._mass / seconds**2, goal, drive, 0.0, seconds)
        problem.weight = self.rope.link_length * float(norm(drive.acceleration).max())
        guess = old + self.along_pins(pins - old[self.pins])
        # Friction is linearised at the guess, so a joint that slid is guessed to slide on.
        guess += self._last_quasi_static_move * self.touching[:, None]
        guess[self.pins] = pins
        fall = goal - old
        max_fall = self.rope.length / 50
        predicted = guess + fall * np.minimum(1.0, max_fall / (norm(fall) + 1e-30))
        predicted[self.pins] = pins
        return StrandStep(self._strand, problem, self.contacts, old, predicted, guess, self.tension)

    def accept(
        self, step: StrandStep, solution: StrandSolution, seconds: float, on_links: Array | None
    ) -> None:
        """`on_links` marks the joints that other links pushed."""
        self._take(step.problem, solution, seconds)
        self._velocities = [(self.joints - step.old) / seconds, *self._velocities[:2]]
        is_touching = self.touching if on_links is None else self.touching | on_links
        self._free_steps = (self._free_steps + 1) * ~is_touching

    def accept_quasi_static(self, step: StrandStep, solution: StrandSolution) -> float:
        """Returns the largest move."""
        self._take(step.problem, solution, np.inf)
        self._last_quasi_static_move = self.joints - step.old
        return float(np.abs(self._last_quasi_static_move).max())

    def _set_lengths(self, lengths: Array) -> None:
        self.lengths = self.rest_lengths = lengths
        """While a rope is laid out, its rest lengths fall short of these."""
        self._mass = np.convolve(lengths, [0.5, 0.5])
        if self.rope.load:
            self._mass[-1] += self.rope.load.mass

    def _problem(
        self,
        goal_stiffness: Array,
        goal: Array,
        drive: Drive,
        viscosity: Array | float,
        seconds: float,
    ) -> StrandProblem:
        """The pins are written into `goal_stiffness` and `goal`."""
        old, link, load = self.joints, self.rope.link_length, self.rope.load
        inertia = link / seconds**2
        cache = self._contact_cache
        if load and cache:
            righting = self._righting(load, cache, drive.acceleration)
            goal[-2] += righting / goal_stiffness[-2]
            goal[-1] -= righting / goal_stiffness[-1]
        goal_stiffness[self.pins] = _PIN_STIFFNESS * (self.link_stiffness + inertia)
        goal[self.pins] = drive.pins
        # Viscosity is a spring toward the old bend, merged here with the one toward straightness.
        edges = old[1:] - old[:-1]
        bending = self.bending + viscosity
        rest_lengths = self.rest_lengths if drive.rest_lengths is None else drive.rest_lengths
        rest_bends = (viscosity / bending)[:, None] * (edges[1:] - edges[:-1])
        if self._is_uneven:
            # Links of different lengths have a second difference even where they are straight.
            tangents = unit(edges)
            excess = np.diff(tangents * (rest_lengths - link)[:, None], axis=0)
            rest_bends = excess + (viscosity / bending * link)[:, None] * np.diff(tangents, axis=0)
        problem = StrandProblem(
            goal_stiffness=goal_stiffness,
            goal=goal,
            bending=bending,
            rest_bends=rest_bends,
            link_stiffness=self.link_stiffness,
            rest_lengths=rest_lengths,
            inertia=inertia,
            tip_mass=load.mass / link if load else 1.0,
        )
        if cache is not None:
            problem.was_touching = self.touching
            problem.friction = Friction(
                max_force=self.friction * cache.normal_force,
                normal=cache.normal,
                anchor=old + cache.surface_velocity * seconds - cache.anchor_offset,
                stick_distance=_STICK_DISTANCE * self.rope.length,
            )
        return problem

    def _righting(self, load: Load, cache: _ContactCache, acceleration: Array) -> Array:
        """The couple on the last link that keeps a load from toppling when its rope goes slack."""
        gravity = np.atleast_2d(acceleration)[-1]
        up = unit(-gravity, UP)
        carried = cache.normal_force[-1] * max(float(cache.normal[-1] @ up), 0.0)
        return np.asarray(_RIGHTING * min(carried, load.mass * float(norm(gravity)[0])) * up)

    def _take(self, problem: StrandProblem, solution: StrandSolution, seconds: float) -> None:
        self.joints = solution.joints
        self.joints[self.pins] = problem.goal.take(self.pins, axis=0)
        self.tension = solution.tension
        if problem.rest_lengths is not self.rest_lengths:
            self._set_lengths(problem.rest_lengths)
        cache = self._contact_cache = self._cached_contacts(problem, solution.multipliers, seconds)
        self.touching = cache.normal_force > 0 if cache else np.zeros_like(self.touching)

    def _cached_contacts(
        self, problem: StrandProblem, multipliers: Array, seconds: float
    ) -> _ContactCache | None:
        planes = problem.planes
        if planes is None or not multipliers.any():
            return None
        sums = planes.on_joints(multipliers, len(self.joints))
        if grips := self.contacts and self.contacts.grips:
            # This replaces the planes' own forces, which grow with the pull and would lock it.
            force = np.full(
                len(grips.link), _GRIP * EARTH_GRAVITY * self.rope.mass / len(grips.link)
            )
            gripping = grips._replace(normal=-grips.normal).on_joints(force, len(self.joints))
            sums = np.where(gripping[:, WEIGHT, None] > 0, gripping, sums)

        friction = problem.friction
        if friction is None:
            anchor_offset = np.zeros_like(self.joints)
        else:
            # A joint that slid drags its anchor along, `stick_distance` behind it.
            offset, distance = friction.slip(self.joints)
            anchor_offset = offset * (friction.stick_distance * self.touching / distance)[:, None]
        normals = sums[:, NORMAL]
        return _ContactCache(
            normal_force=sums[:, WEIGHT],
            normal=normals / np.sqrt((normals * normals) @ _ONES + 1e-300)[:, None],
            surface_velocity=sums[:, TRAVEL] / (seconds * (sums[:, WEIGHT, None] + 1e-300)),
            anchor_offset=anchor_offset,
        )
