"""Changes that last only while something is sampled or shown."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Object, Scene

from .unkeyed import unkeyed_values_kept


@contextmanager
def frame_kept(scene: Scene) -> Iterator[None]:
    frame, subframe = scene.frame_current, scene.frame_subframe
    with unkeyed_values_kept():
        try:
            yield
        finally:
            scene.frame_set(frame, subframe=subframe)


@contextmanager
def shifted(obj: Object) -> Iterator[Object]:
    """An empty whose location is added to the object's, in world space."""
    handle = bpy.data.objects.new("Motion Preview", None)
    constraint: Any = obj.constraints.new("COPY_LOCATION")
    constraint.target, constraint.use_offset = handle, True
    try:
        yield handle
    finally:
        obj.constraints.remove(constraint)
        bpy.data.objects.remove(handle)
