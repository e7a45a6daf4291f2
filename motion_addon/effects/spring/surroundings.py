"""A spring's gravity, wind and obstacles, from the scene."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np
from bpy.types import Object

from ...blender import colliders, wind
from ...blender.sampling import Sampler
from ...blender.tracing import Trace
from ...core.arrays import Array
from ...core.contacts import Collider, Floor, Obstacles
from ...core.errors import MotionError
from ...core.jobs import Job, step
from ...core.steps import Steps
from ...core.surroundings import Surroundings
from ..base import Instance
from .settings import SpringSettings


def trace_surroundings(trace: Trace, effect: Instance[SpringSettings]) -> None:
    if effect.settings.gravity:
        trace.add(_gravity(effect))
    for field in _fields(effect):
        wind.trace_wind(trace, field)
    for collider in effect.settings.colliders:
        colliders.trace_collider(trace, collider)


def sample_surroundings(
    sampler: Sampler,
    effect: Instance[SpringSettings],
    steps: Steps,
    unread: Collection[Any],
    carried: Collection[str] = (),
) -> Job[Surroundings]:
    """`carried` names the bones that move with the spring. Their own skin does not collide."""
    settings, fields = effect.settings, _fields(effect)
    count, span = len(fields) + len(settings.colliders), (steps.first, steps.last)
    winds = []
    for index, field in enumerate(fields):
        sampler.clear()
        sampling = wind.sample_wind(sampler, field, *span, settings.wind)
        winds.append((yield from step(sampling, index, count)))
    solids: list[Collider] = [Floor(settings.floor_height)] if settings.use_floor else []
    for index, obj in enumerate(settings.colliders, len(fields)):
        if obj == settings.obj:
            raise MotionError(f'"{obj.name}" cannot collide with itself. Choose another collider.')
        shape = Trace(effect.scene, unread)
        shape.follow(obj, "geometry")
        skin = carried if _is_skin(obj, settings.obj) else ()
        sampler.clear()
        reading = colliders.sample_collider(
            sampler, obj, *span, deforms=shape.animated, left_out=skin
        )
        solids.append((yield from step(reading, index, count)))
    obstacles = Obstacles(solids, settings.radius, settings.friction) if solids else None
    return Surroundings(_gravity(effect), winds, obstacles)


def _gravity(effect: Instance[SpringSettings]) -> Array:
    scene: Any = effect.scene
    return np.asarray(effect.settings.gravity * scene.use_gravity * np.array(scene.gravity))


def _fields(effect: Instance[SpringSettings]) -> list[Object]:
    return wind.wind_fields(effect.scene) if effect.settings.wind else []


def _is_skin(obj: Any, rig: Object) -> bool:
    return any(m.type == "ARMATURE" and m.object == rig for m in obj.modifiers)
