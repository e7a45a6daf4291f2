"""What a bake and a live recording both start from: the level, and the walker in it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from bpy.types import Object, Scene

from ...blender.animation import object_layers
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.sampling import Sampler
from ...core.geometry.vectors import Array
from ...core.jobs import Job, subrange
from ...core.walk.camera import Gaze
from ...core.walk.capsule import Capsule
from ...core.walk.controller import Walker
from ...core.walk.spawn import height_above_floor, starting_place
from ...framework.moves.sampled_boxes import boxes_at
from .level import MeshLevel, read_level, trace_level
from .level_objects import level_objects
from .settings import WalkSettings

_AIMED_TYPES = {"CAMERA", "LIGHT"}


@dataclass(frozen=True)
class Start:
    level: MeshLevel
    eye: Array
    axes: Array
    gaze: Gaze

    def walker(self, settings: WalkSettings) -> Walker:
        capsule = Capsule(self.level, *settings.capsule_shape)
        x, y, z = self.eye.tolist()
        feet = starting_place(capsule, (x, y, z), settings.eye_height, settings.obj.name)
        return Walker(capsule, settings.controller_params, feet)

    def fitting_eye_height(self, settings: WalkSettings) -> float:
        """The eye's height above the floor if that suits the walker's size, or else the setting."""
        x, y, z = self.eye.tolist()
        height = height_above_floor(self.level, (x, y, z)) or 0.0
        fits = settings.height / 2 <= height <= settings.height - settings.radius / 6
        return round(height, 5) if fits else settings.eye_height


def trace_walk(scene: Scene, settings: WalkSettings, ignored: Collection[Any]) -> Trace:
    trace = Trace(scene, ignored)
    for obj in filter(None, (settings.obj, settings.body, settings.path)):
        trace.place(obj)
    for obj in filter(None, (settings.body, settings.path)):
        trace.follow(obj, "geometry")
    trace_level(trace, level_objects(scene, settings))
    return trace


def read_start(sampler: Sampler, scene: Scene, settings: WalkSettings) -> Job[Start]:
    reading = boxes_at(sampler, [settings.obj], settings.frame_start, with_geometry=False)
    pose = yield from subrange(reading, 0.0, 0.1)
    x, y, z = pose.origins[0].tolist()
    axes = pose.axes[0]
    objects = level_objects(scene, settings)
    is_chosen = settings.level is not None
    shaping = read_level(sampler, objects, settings.frame_start, (x, y, z), hidden_too=is_chosen)
    shape = yield from subrange(shaping, 0.1, 1.0)
    level = MeshLevel(shape, (x, y, z), settings.capsule_shape[1])
    gaze = Gaze.of(axes, is_camera=settings.obj.type in _AIMED_TYPES)
    return Start(level, pose.origins[0], axes, gaze)


def layers_above(objects: Sequence[Object | None], frame: float) -> list[Any]:
    stack = [layer for obj in objects if obj for layer in object_layers.layers_on(obj)]
    return [layer for layer in stack if object_layers.order_of(layer) > frame]
