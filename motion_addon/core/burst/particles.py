"""Particles in closed form: where each is follows from its birth and its age alone."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np

from ..animation.easing import eased
from ..animation.formula import NUMBERS, Maths
from ..geometry import quaternions
from ..geometry.vectors import UP, Array, unit

# Below this, the drag's formula loses its digits in float32, and a series takes over.
_SLIGHT_DRAG = 0.02


@dataclass(frozen=True)
class Emission:
    count: int
    lifetime: float
    lifetime_randomness: float
    stagger: float
    speed: float
    spread: float
    """The largest angle from the normal."""
    spin: float
    randomness: float
    seed: int
    lies_flat: bool
    """Whether each starts square to the normal and spins about it, or tumbles."""


@dataclass(frozen=True)
class Particles:
    birth: Array
    life: Array
    """Both in frames."""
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
    """What all particles share."""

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


def emit(events: Array, emission: Emission, fps: float) -> Particles:
    """Events are rows of frame, position and normal. One added at the end changes no other."""
    count = emission.count
    rows = np.repeat(events, count, axis=0)
    order = np.tile(np.arange(count), len(events))
    random_values = np.random.RandomState(emission.seed).random_sample((len(rows), 11)).T
    normals = unit(rows[:, 4:], UP)
    onto_normal = quaternions.between(UP, normals)
    # One particle in each of as many rings of equal area, so that few still fill the cone.
    height = 1 - (1 - math.cos(emission.spread)) * (order + random_values[0]) / count
    if emission.stagger:
        height = 1 - (1 - math.cos(emission.spread)) * random_values[0]
    directions = quaternions.rotate(onto_normal, _on_sphere(height, random_values[1]))
    speed, size, spin = 1 - emission.randomness * random_values[2:5]
    axes, pose = normals, quaternions.to_vector(onto_normal)
    if not emission.lies_flat:
        axes = _on_sphere(2 * random_values[5] - 1, random_values[6])
        pose = (
            _on_sphere(2 * random_values[7] - 1, random_values[8])
            * np.pi
            * np.cbrt(random_values[9])[:, None]
        )
    return Particles(
        rows[:, 0] + order * emission.stagger * fps,
        emission.lifetime * fps * (1 - emission.lifetime_randomness * random_values[10]),
        rows[:, 1:4],
        emission.speed * speed[:, None] * directions,
        emission.spin * spin[:, None] * axes,
        pose,
        size,
    )


def state(air: ParticleParams, age: Any, share: Any, maths: Maths = NUMBERS) -> State:
    """At an age in seconds, which is this share of the particle's life."""
    drag = air.drag
    kept = maths.call("exp", -drag * age) if drag else 1.0
    if drag < _SLIGHT_DRAG:
        slowed = drag * age
        sunk = age * age * (0.5 - slowed * (1 / 6 - slowed / 24))
        travel = age - drag * sunk
    else:
        travel = (1 - kept) / drag
        sunk = (age - travel) / drag
    grown = eased(air.ease, share, air.bounce, maths)
    size = maths.call("max", air.birth_size + (air.death_size - air.birth_size) * grown, 0.0)
    return State(travel, air.gravity * sunk, kept, air.gravity * travel, size)


def poses(
    particles: Particles, air: ParticleParams, shares: Array, fps: float
) -> tuple[Array, Array, Array]:
    """By share of life, and by particle: position, quaternion and size."""
    age = (shares[:, None] * particles.life / fps)[..., None]
    now = state(air, age, shares[:, None, None])
    positions = particles.origin + particles.velocity * now.travel - UP * now.fall
    if air.points_ahead:
        heading = particles.velocity * now.travel_rate - UP * now.fall_rate
        turns = _pointing(heading, particles.velocity)
    else:
        start = quaternions.from_vector(particles.pose)
        turns = quaternions.multiply(quaternions.from_vector(particles.spin * age), start)
    return positions, turns, now.size * particles.size[:, None]


def _pointing(heading: Array, launch: Array) -> Array:
    """A flight stays in one upright plane, so its heading turns about one level axis."""
    across = unit(launch * [1.0, 1.0, 0.0], np.array([1.0, 0.0, 0.0]))
    tip = np.arctan2(np.hypot(heading[..., :1], heading[..., 1:2]), heading[..., 2:])
    return quaternions.from_vector(np.cross(UP, across) * tip)


def _on_sphere(height: Array, turn: Array) -> Array:
    radius, angle = np.sqrt(np.maximum(1 - height**2, 0.0)), 2 * np.pi * turn
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle), height])
