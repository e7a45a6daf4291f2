"""Read from the scene the gravity, wind and obstacles that act on a simulated effect."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any, Protocol

import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ..blender.evaluation.dependencies import Trace
from ..blender.evaluation.properties import PropertyReader, is_animated
from ..blender.evaluation.sampling import Sampler
from ..blender.geometry.rest_pose import carrying_bone
from ..blender.physics import colliders, wind
from ..blender.physics.capsule_objects import is_capsule
from ..core.animation.fitting import MotionFunction
from ..core.errors import MotionError
from ..core.geometry.vectors import Array
from ..core.jobs import Job, nth_of, subrange
from ..core.physics.collision import Collider, Floor
from ..core.physics.contacts import Obstacles
from ..core.physics.environment import Environment
from ..core.physics.timesteps import Steps
from ..core.remarks import remark


class GravitySettings(Protocol):
    @property
    def gravity(self) -> float: ...


class EnvironmentSettings(GravitySettings, Protocol):
    """The settings that springs and hoses share."""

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


def trace_gravity(trace: Trace, scene: Scene, settings: GravitySettings) -> None:
    if _has_animated_gravity(scene, settings):
        trace.number(scene, "use_gravity")
        trace.number(scene, "gravity")
    elif settings.gravity:
        trace.add(_current_gravity(scene, settings))


def trace_environment(trace: Trace, scene: Scene, settings: EnvironmentSettings) -> None:
    trace_gravity(trace, scene, settings)
    for field in _wind_fields(scene, settings):
        wind.trace_wind(trace, field)
    for collider in settings.colliders:
        colliders.trace_collider(trace, collider)


def sample_environment(
    sampler: Sampler,
    scene: Scene,
    settings: EnvironmentSettings,
    steps: Steps,
    subject: Object,
    moved_bones: Collection[str] = (),
) -> Job[Environment]:
    """`moved_bones` names the subject's bones that the effect moves, if it does not move them all.

    An effect does not collide with what it moves itself: their skin, and the objects on them.
    """
    weighing = sample_gravity(sampler, scene, settings, steps.first, steps.last)
    gravity = yield from subrange(weighing, 0.0, 0.0)
    # As in Blender, a field does not act on its own object.
    fields = [obj for obj in _wind_fields(scene, settings) if obj != subject]
    count = len(fields) + len(settings.colliders)
    winds = []
    for index, field in enumerate(fields):
        sampler.clear()
        wind_job = wind.sample_wind(sampler, scene, field, steps.first, steps.last, settings.wind)
        winds.append((yield from nth_of(wind_job, index, count)))
    if subject in settings.colliders:
        raise MotionError(f'"{subject.name}" cannot collide with itself. Choose another collider.')
    sampler.clear()
    objects = _not_carried(settings.colliders, subject, moved_bones)
    for obj in settings.colliders:
        if obj not in objects and not is_capsule(obj):
            remark(f'"{obj.name}" moves with this effect, so it does not collide with it.')
    rig = subject if moved_bones else None
    job = colliders.sample_colliders(sampler, scene, objects, steps, rig, moved_bones)
    solids, at_rest = yield from subrange(job, len(fields) / max(count, 1), 1.0)
    return Environment(gravity, winds, _obstacles(settings, solids, at_rest if rig else None))


def current_environment(
    scene: Scene, settings: EnvironmentSettings, graph: Depsgraph, subject: Object
) -> Environment:
    """The environment as it is now, without wind, for handlers: they may not sample."""
    objects = _not_carried([obj for obj in settings.colliders if obj], subject, ())
    found = [colliders.current_collider(obj, graph) for obj in objects]
    solids = [solid for solid in found if solid]
    return Environment(_current_gravity(scene, settings), (), _obstacles(settings, solids))


def _not_carried(
    objects: Sequence[Object], subject: Object, moved_bones: Collection[str]
) -> list[Object]:
    bones = {obj: carrying_bone(obj, subject) for obj in objects}
    return [
        o for o, bone in bones.items() if bone is None or (moved_bones and bone not in moved_bones)
    ]


def _obstacles(
    settings: EnvironmentSettings,
    solids: Sequence[Collider],
    at_rest: Sequence[Collider | None] | None = None,
) -> Obstacles | None:
    floors = [Floor(settings.floor_height)] if settings.use_floor else []
    if not (floors or solids):
        return None
    still = () if at_rest is None else [*(None for _ in floors), *at_rest]
    return Obstacles([*floors, *solids], settings.radius, settings.friction, still)


def _has_animated_gravity(scene: Scene, settings: GravitySettings) -> bool:
    """Only then is it traced as a property of the scene, which rules out a scratch scene."""
    return bool(settings.gravity) and is_animated(scene, scene, "use_gravity", "gravity")


def sample_gravity(
    sampler: Sampler, scene: Scene, settings: GravitySettings, first: int, last: int
) -> Job[Array | MotionFunction]:
    if not _has_animated_gravity(scene, settings):
        return _current_gravity(scene, settings)
    sampler.clear()
    paths = ["use_gravity", "gravity[0]", "gravity[1]", "gravity[2]"]
    values = yield from PropertyReader(sampler, scene, scene, paths).over_time(first, last)
    scale = settings.gravity

    def gravity(frames: Array) -> Array:
        is_used, vector = np.hsplit(values(frames), [1])
        return np.asarray(scale * is_used * vector)

    return gravity


def _current_gravity(scene: Any, settings: GravitySettings) -> Array:
    return np.asarray(settings.gravity * scene.use_gravity * np.array(scene.gravity, dtype=float))


def _wind_fields(scene: Scene, settings: EnvironmentSettings) -> list[Object]:
    return wind.wind_fields(scene) if settings.wind else []
