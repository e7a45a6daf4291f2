"""The gravity, wind and obstacles that act on a simulated effect, from the scene."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any, Protocol

import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ..blender.evaluation.dependencies import Trace
from ..blender.evaluation.sampling import Sampler
from ..blender.physics import colliders, wind
from ..core.errors import MotionError
from ..core.geometry.vectors import Array
from ..core.jobs import Job, nth_of
from ..core.physics.collision import Collider, Floor, Obstacles
from ..core.physics.environment import Environment
from ..core.physics.timesteps import Steps


class EnvironmentSettings(Protocol):
    """The settings that such an effect has."""

    @property
    def gravity(self) -> float: ...
    @property
    def wind(self) -> float: ...
    @property
    def colliders(self) -> tuple[Any, ...]: ...
    @property
    def use_floor(self) -> bool: ...
    @property
    def floor_height(self) -> float: ...
    @property
    def radius(self) -> float: ...
    @property
    def friction(self) -> float: ...


def trace_environment(trace: Trace, scene: Scene, settings: EnvironmentSettings) -> None:
    if settings.gravity:
        trace.add(_gravity(scene, settings))
    for field in _fields(scene, settings):
        wind.trace_wind(trace, field)
    for collider in settings.colliders:
        colliders.trace_collider(trace, collider)


def sample_environment(
    sampler: Sampler,
    scene: Scene,
    settings: EnvironmentSettings,
    steps: Steps,
    subject: Object,
    ignored: Collection[Any] = (),
    carried: Collection[str] = (),
) -> Job[Environment]:
    """`carried` names the subject's bones that the effect moves. Their skin does not collide."""
    fields = _fields(scene, settings)
    count, span = len(fields) + len(settings.colliders), (steps.first, steps.last)
    winds = []
    for index, field in enumerate(fields):
        sampler.clear()
        sampling = wind.sample_wind(sampler, field, *span, settings.wind)
        winds.append((yield from nth_of(sampling, index, count)))
    solids = []
    for index, obj in enumerate(settings.colliders, len(fields)):
        if obj == subject:
            raise MotionError(f'"{obj.name}" cannot collide with itself. Choose another collider.')
        shape = Trace(scene, ignored)
        shape.follow(obj, "geometry")
        skin = carried if _is_skin(obj, subject) else ()
        sampler.clear()
        reading = colliders.sample_collider(
            sampler, obj, *span, deforms=shape.animated, left_out=skin
        )
        solids.append((yield from nth_of(reading, index, count)))
    return Environment(_gravity(scene, settings), winds, _obstacles(settings, solids))


def current_environment(
    scene: Scene, settings: EnvironmentSettings, graph: Depsgraph
) -> Environment:
    """Frozen as they are now, and with no wind. A handler may read this, but may not sample."""
    found = [colliders.current_collider(obj, graph) for obj in settings.colliders if obj]
    solids = [solid for solid in found if solid]
    return Environment(_gravity(scene, settings), (), _obstacles(settings, solids))


def _obstacles(settings: EnvironmentSettings, meshes: Sequence[Collider]) -> Obstacles | None:
    solids = [*([Floor(settings.floor_height)] if settings.use_floor else []), *meshes]
    return Obstacles(solids, settings.radius, settings.friction) if solids else None


def _gravity(scene: Any, settings: EnvironmentSettings) -> Array:
    return np.asarray(settings.gravity * scene.use_gravity * np.array(scene.gravity))


def _fields(scene: Scene, settings: EnvironmentSettings) -> list[Object]:
    return wind.wind_fields(scene) if settings.wind else []


def _is_skin(obj: Any, rig: Object) -> bool:
    return any(m.type == "ARMATURE" and m.object == rig for m in obj.modifiers)
