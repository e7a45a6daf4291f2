"""Particles in closed form: where each one is follows from its birth and its age alone.

With linear drag k and gravity g, the equation dv/dt = -k v - g up has the solution

    position = origin + velocity * travel - up * fall
    travel = (1 - exp(-k t)) / k
    fall = g (t - travel) / k

Each array of `Particles` has one row for each particle.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np

from ..animation.easing import eased
from ..animation.formula import NUMBERS, Maths
from ..animation.stagger import paced
from ..geometry import quaternions
from ..geometry.vectors import UP, Array, unit

# Below this drag, the closed form cancels badly in float32, so its Taylor series is used.
_SERIES_DRAG = 0.02


@dataclass(frozen=True)
class Emission:
    count: int
    lifetime: float
    lifetime_randomness: float
    stagger: float
    stagger_ease: str
    speed: float
    spread: float
    """The largest angle from the normal."""
    spin: float
    randomness: float
    seed: int
    lies_flat: bool
    """Whether each starts perpendicular to the normal and spins about it. If not, it tumbles."""


@dataclass(frozen=True)
class Particles:
    birth: Array
    life: Array
    """The lifetime. It is in frames, as is the birth."""
    origin: Array
    velocity: Array
    """Per second, like the spin."""
    spin: Array
    """Axis times angular speed."""
    pose: Array
    """At birth, as axis times angle."""
    size: Array

    def __len__(self) -> int:
        return len(self.birth)

    def __getitem__(self, which: Any) -> Particles:
        return Particles(*(getattr(self, field.name)[which] for field in fields(self)))


@dataclass(frozen=True)
class ParticleParams:
    """What all particles have in common."""

    gravity: float
    drag: float
    birth_size: float
    death_size: float
    ease: str
    bounce: float
    points_ahead: bool
    """Whether its Z follows its velocity, as a spark's does."""


class State(NamedTuple):
    """Position is origin + velocity * travel - up * fall. The rates give the velocity likewise."""

    travel: Any
    fall: Any
    travel_rate: Any
    fall_rate: Any
    size: Any


class _RandomValues(NamedTuple):
    """Uniform from 0 to 1, one for each particle. Their order fixes what a seed gives."""

    direction_height: Array
    direction_turn: Array
    speed: Array
    size: Array
    spin: Array
    axis_height: Array
    axis_turn: Array
    pose_height: Array
    pose_turn: Array
    pose_angle: Array
    lifetime: Array


def emit(events: Array, emission: Emission, fps: float) -> Particles:
    """Events are rows of frame, position and normal. Appending one changes no earlier particle."""
    count = emission.count
    rows = np.repeat(events, count, axis=0)
    frames, origins, normals = rows[:, 0], rows[:, 1:4], unit(rows[:, 4:], UP)
    order = np.tile(np.arange(count), len(events))
    generator = np.random.RandomState(emission.seed)
    random = _RandomValues(*generator.random_sample((len(rows), len(_RandomValues._fields))).T)

    cap_height = 1 - math.cos(emission.spread)
    if emission.stagger:
        height = 1 - cap_height * random.direction_height
    else:
        # Stratified sampling, one particle to each ring of equal area, so that few fill the cone.
        height = 1 - cap_height * (order + random.direction_height) / count
    onto_normal = quaternions.between(UP, normals)
    directions = quaternions.rotate(onto_normal, _on_sphere(height, random.direction_turn))

    if emission.lies_flat:
        spin_axes = normals
        pose = quaternions.to_vector(onto_normal)
    else:
        spin_axes = _on_sphere(2 * random.axis_height - 1, random.axis_turn)
        pose_axes = _on_sphere(2 * random.pose_height - 1, random.pose_turn)
        pose = pose_axes * np.pi * np.cbrt(random.pose_angle)[:, None]

    speed = 1 - emission.randomness * random.speed
    spin = 1 - emission.randomness * random.spin
    return Particles(
        birth=frames + paced(order, emission.stagger_ease) * emission.stagger * fps,
        life=emission.lifetime * fps * (1 - emission.lifetime_randomness * random.lifetime),
        origin=origins,
        velocity=emission.speed * speed[:, None] * directions,
        spin=emission.spin * spin[:, None] * spin_axes,
        pose=pose,
        size=1 - emission.randomness * random.size,
    )


def state(params: ParticleParams, age: Any, fraction: Any, maths: Maths = NUMBERS) -> State:
    """At an age in seconds, which is this fraction of the particle's life."""
    drag = params.drag
    decay = maths.call("exp", -drag * age) if drag else 1.0
    if drag < _SERIES_DRAG:
        exponent = drag * age
        unit_fall = age * age * (0.5 - exponent * (1 / 6 - exponent / 24))
        travel = age - drag * unit_fall
    else:
        travel = (1 - decay) / drag
        unit_fall = (age - travel) / drag
    grown = eased(params.ease, fraction, params.bounce, maths)
    size = maths.call(
        "max", params.birth_size + (params.death_size - params.birth_size) * grown, 0.0
    )
    return State(travel, params.gravity * unit_fall, decay, params.gravity * travel, size)


def poses(
    particles: Particles, params: ParticleParams, fractions: Array, fps: float
) -> tuple[Array, Array, Array]:
    """Positions, quaternions and sizes, each of shape (fractions of life, particles, ...)."""
    age = (fractions[:, None] * particles.life / fps)[..., None]
    now = state(params, age, fractions[:, None, None])
    positions = particles.origin + particles.velocity * now.travel - UP * now.fall
    if params.points_ahead:
        heading = particles.velocity * now.travel_rate - UP * now.fall_rate
        turns = _pointing(heading, particles.velocity)
    else:
        start = quaternions.from_vector(particles.pose)
        turns = quaternions.multiply(quaternions.from_vector(particles.spin * age), start)
    return positions, turns, now.size * particles.size[:, None]


def _pointing(heading: Array, launch: Array) -> Array:
    """Turn Z onto the heading. A flight stays in a vertical plane, so one axis serves it all."""
    across = unit(launch * [1.0, 1.0, 0.0], np.array([1.0, 0.0, 0.0]))
    tilt = np.arctan2(np.hypot(heading[..., :1], heading[..., 1:2]), heading[..., 2:])
    return quaternions.from_vector(np.cross(UP, across) * tilt)


def _on_sphere(height: Array, turn: Array) -> Array:
    radius, angle = np.sqrt(np.maximum(1 - height**2, 0.0)), 2 * np.pi * turn
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle), height])
