"""What a bake and a live recording both start from: the level, and the walker in it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from bpy.types import Object, Scene

from ...blender.animation import object_layers
from ...blender.data.timeline import frames_per_second
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.sampling import Sampler
from ...core.geometry.vectors import Array
from ...core.jobs import Job, subrange
from ...core.walk.camera import Gaze
from ...core.walk.capsule import Capsule, Level
from ...core.walk.controller import Walker
from ...core.walk.moving_level import MovingLevel
from ...core.walk.rider import Rider
from ...core.walk.spawn import height_above_floor, starting_place
from ...framework.moves.sampled_boxes import boxes_at
from .directing import trace_cues
from .level import MeshLevel, joined, read_level, require_few_triangles, trace_level
from .level_motion import LevelMotion, frames_for
from .level_objects import level_objects, passable_objects
from .level_parts import SortedLevel, sorted_level
from .settings import WalkSettings

_AIMED_TYPES = {"CAMERA", "LIGHT"}


@dataclass(frozen=True)
class Start:
    level: Level
    motion: LevelMotion | None
    """What has read the moving parts, if there are any."""
    eye: Array
    axes: Array
    gaze: Gaze

    def walker(self, settings: WalkSettings) -> Walker:
        level = self.level
        if isinstance(level, MovingLevel):
            level.seek(0.0)
        capsule = Capsule(level, *settings.capsule_shape)
        x, y, z = self.eye.tolist()
        feet = starting_place(capsule, (x, y, z), settings.eye_height, settings.obj.name)
        if isinstance(level, MovingLevel):
            return Rider(capsule, settings.controller_params, feet, level)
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
    passable = passable_objects(settings)
    trace_level(trace, level_objects(scene, settings, passable))
    # Those that have been traced all the same may be instanced.
    trace.add_which(passable, "geometry")
    trace_cues(trace, scene, settings)
    return trace


def read_start(
    sampler: Sampler, scene: Scene, settings: WalkSettings, seconds: float
) -> Job[Start]:
    """If the level moves, that is read for so many seconds."""
    reading = boxes_at(sampler, [settings.obj], settings.frame_start, with_geometry=False)
    pose = yield from subrange(reading, 0.0, 0.1)
    x, y, z = pose.origins[0].tolist()
    axes = pose.axes[0]
    gaze = Gaze.of(axes, is_camera=settings.obj.type in _AIMED_TYPES)
    passable = passable_objects(settings)
    found = SortedLevel(level_objects(scene, settings, passable))
    if settings.moving_level:
        walkers = list(filter(None, (settings.obj, settings.body)))
        found = sorted_level(scene, found.still, sampler.ignored, walkers, passable)
    first, is_chosen = settings.frame_start, settings.level is not None
    share = 0.3 if found.moving else 1.0
    shaping = read_level(
        sampler, found.still, first, (x, y, z), hidden_too=is_chosen, left_out=passable
    )
    shape = yield from subrange(shaping, 0.1, share)
    motion = LevelMotion(found, passable, first, settings.radius)
    if found.moving or found.still_members:
        members = yield from subrange(motion.read_first(sampler, (x, y, z)), share, share)
        shape = joined([shape, members])
        require_few_triangles(len(shape.triangles))
    still = MeshLevel(shape, (x, y, z), settings.capsule_shape[1])
    if not found.moving:
        return Start(still, None, pose.origins[0], axes, gaze)
    fps = frames_per_second(scene)
    yield from subrange(motion.read_until(sampler, frames_for(seconds, fps)), share, 1.0)
    level = MovingLevel(still, motion.parts, fps, settings.radius)
    return Start(level, motion, pose.origins[0], axes, gaze)


def layers_above(objects: Sequence[Object | None], frame: float) -> list[Any]:
    stack = [layer for obj in objects if obj for layer in object_layers.layers_on(obj)]
    return [layer for layer in stack if object_layers.order_of(layer) > frame]
