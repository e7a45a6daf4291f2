"""The motion of the parents that carry an effect's objects."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from bpy.types import Object, Scene

from ..blender.evaluation.dependencies import Trace
from ..blender.evaluation.sampling import Sampler
from ..core.animation.moving_frame import MovingFrame
from ..core.jobs import Job, nth_of


def moving_parents(
    sampler: Sampler, scene: Scene, objects: Sequence[Object], frames: tuple[float, float]
) -> Job[list[MovingFrame | None]]:
    """For each object, what carries it, if that can move."""
    listed: Sequence[Any] = objects
    keys = [(o.parent, o.parent_type, o.parent_bone, o.parent_vertices[:]) for o in listed]
    children = {key: obj for key, obj in zip(keys, objects, strict=True) if obj.parent}
    found = {}
    for index, (key, obj) in enumerate(children.items()):
        trace = Trace(scene)
        trace.parent(obj)
        if trace.animated:
            sampler.clear()
            sampling = sampler.matrices([sampler.parent_probe(obj)], *frames)
            found[key] = MovingFrame((yield from nth_of(sampling, index, len(children))))
    return [found.get(key) for key in keys]
