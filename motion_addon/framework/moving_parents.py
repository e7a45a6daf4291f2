"""The motion of the parents that carry an effect's objects."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from bpy.types import Object, Scene

from ..blender.data.timeline import check_range
from ..blender.evaluation.dependencies import Trace
from ..blender.evaluation.sampling import Sampler
from ..core.animation.compression import KeyBudget
from ..core.animation.moving_frame import MovingFrame
from ..core.jobs import Job, nth_of

# Of all the parents' tracks together. A `MovingFrame` takes about 1 kB for each piece.
_MAX_PIECES = 600_000


def moving_parents(
    sampler: Sampler, scene: Scene, objects: Sequence[Object], frames: tuple[float, float]
) -> Job[list[MovingFrame | None]]:
    """For each object, what carries it, if that can move."""
    listed: Sequence[Any] = objects
    keys = [(o.parent, o.parent_type, o.parent_bone, o.parent_vertices[:]) for o in listed]
    children = {key: obj for key, obj in zip(keys, objects, strict=True) if obj.parent}
    moving = {key: obj for key, obj in children.items() if _has_moving_parent(scene, obj)}
    if moving:
        check_range(*frames)
    budget = KeyBudget(len(moving) * (frames[1] - frames[0]), _MAX_PIECES)
    found = {}
    for index, (key, obj) in enumerate(moving.items()):
        sampler.clear()
        sampling = sampler.matrices([sampler.parent_probe(obj)], *frames)
        world = yield from nth_of(sampling, index, len(moving))
        found[key] = MovingFrame(budget.fitted_track(world))
    return [found.get(key) for key in keys]


def _has_moving_parent(scene: Scene, obj: Object) -> bool:
    trace = Trace(scene)
    trace.parent(obj)
    return trace.animated
