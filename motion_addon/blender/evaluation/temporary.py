"""Changes that last only while something is sampled or shown."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Object, Scene

from ...core.jobs import unpausable
from ..animation.unkeyed import unkeyed_values_kept


@contextmanager
def frame_kept(scene: Scene) -> Iterator[None]:
    frame, subframe = scene.frame_current, scene.frame_subframe
    with unpausable(), unkeyed_values_kept():
        try:
            yield
        finally:
            scene.frame_set(frame, subframe=subframe)


@contextmanager
def shifted(obj: Object) -> Iterator[Object]:
    """Yield an empty whose location is added to the object's, in world space."""
    with _constrained_to_empty(obj, "COPY_LOCATION") as (empty, constraint):
        constraint.use_offset = True
        yield empty


@contextmanager
def posed(obj: Object) -> Iterator[Object]:
    """Yield an empty whose world transform the object copies."""
    with _constrained_to_empty(obj, "COPY_TRANSFORMS") as (empty, _):
        yield empty


@contextmanager
def looked_through(space: Any, view: Any, camera: Object) -> Iterator[None]:
    """Look through a camera in one 3D view, without changing the scene's camera."""
    used_local_camera = space.use_local_camera
    old_camera = space.camera
    old_perspective = view.view_perspective
    old_rotation = view.view_rotation.copy()
    space.use_local_camera = True
    space.camera = camera
    view.view_perspective = "CAMERA"
    try:
        yield
    finally:
        space.camera = old_camera
        view.view_perspective = old_perspective
        space.use_local_camera = used_local_camera
        view.view_rotation = old_rotation


@contextmanager
def _constrained_to_empty(obj: Object, kind: Any) -> Iterator[tuple[Object, Any]]:
    empty = bpy.data.objects.new("Motion Preview", None)
    constraint: Any = obj.constraints.new(kind)
    constraint.target = empty
    try:
        yield empty, constraint
    finally:
        obj.constraints.remove(constraint)
        bpy.data.objects.remove(empty)
