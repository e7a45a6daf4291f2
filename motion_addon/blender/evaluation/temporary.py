"""Changes that last only while something is sampled or shown."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Object, Scene

from ..animation.unkeyed import unkeyed_values_kept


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
    with _steered_by(obj, "COPY_LOCATION") as (handle, constraint):
        constraint.use_offset = True
        yield handle


@contextmanager
def posed(obj: Object) -> Iterator[Object]:
    """An empty whose place the object takes."""
    with _steered_by(obj, "COPY_TRANSFORMS") as (handle, _):
        yield handle


@contextmanager
def looked_through(space: Any, view: Any, camera: Object) -> Iterator[None]:
    """In one 3D view. The scene's camera stays as it is."""
    before = space.use_local_camera, space.camera, view.view_perspective
    rotation = view.view_rotation.copy()
    space.use_local_camera, space.camera, view.view_perspective = True, camera, "CAMERA"
    try:
        yield
    finally:
        space.camera, view.view_perspective = before[1:]
        space.use_local_camera, view.view_rotation = before[0], rotation


@contextmanager
def _steered_by(obj: Object, kind: Any) -> Iterator[tuple[Object, Any]]:
    handle = bpy.data.objects.new("Motion Preview", None)
    constraint: Any = obj.constraints.new(kind)
    constraint.target = handle
    try:
        yield handle, constraint
    finally:
        obj.constraints.remove(constraint)
        bpy.data.objects.remove(handle)
