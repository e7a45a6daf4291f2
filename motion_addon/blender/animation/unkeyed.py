"""Keep values that the user has changed but not keyed, which a frame change would wipe."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import bpy
from bpy.types import Scene

from ..data.data_paths import set_value
from .keys import all_played_curves

_ANIMATED_DATA = (
    "objects",
    "armatures",
    "cameras",
    "curves",
    "lattices",
    "lights",
    "materials",
    "meshes",
    "node_groups",
    "scenes",
    "shape_keys",
    "worlds",
)


@contextmanager
def unkeyed_values_kept() -> Iterator[None]:
    saved = [(owner, path, _get(owner, path)) for owner, path in _keyed_properties()]
    try:
        yield
    finally:
        for owner, path, value in saved:
            _restore(owner, path, value)


def restorer(scene: Scene) -> Callable[[], None]:
    """Save the unkeyed values, and return a function that restores them after the next redraw.

    In a window, a change to any driver makes Blender evaluate the frame again before it redraws. A
    value is restored only if the frame and its owner's action are still the same.
    """
    properties = () if bpy.app.background else _keyed_properties()
    saved = {_identity(owner, path): _get(owner, path) for owner, path in properties}
    moment = (scene.session_uid, scene.frame_float)
    has_waited = False

    def restore() -> float | None:
        nonlocal has_waited
        if not has_waited:
            # The timer first fires before the redraw. Returning 0 makes it fire once more.
            has_waited = True
            return 0.0
        if moment in {(other.session_uid, other.frame_float) for other in bpy.data.scenes}:
            for owner, path in _keyed_properties():
                _restore(owner, path, saved.get(_identity(owner, path)))
        return None

    return lambda: bpy.app.timers.register(restore) if saved else None


def _identity(owner: Any, path: str) -> tuple[int, int, str]:
    """A key made of session UIDs and not of references, since an undo could free the data."""
    action = owner.animation_data.action
    return owner.session_uid, action.session_uid if action else 0, path


def _restore(owner: Any, path: str, value: Any) -> None:
    if value is not None and _get(owner, path) != value:
        set_value(owner, path, value)


def _keyed_properties() -> Iterator[tuple[Any, str]]:
    for name in _ANIMATED_DATA:
        for data in getattr(bpy.data, name):
            for owner in (data, getattr(data, "node_tree", None)):
                paths = {curve.data_path for curve in all_played_curves(owner)}
                yield from ((owner, path) for path in paths)


def _get(owner: Any, path: str) -> Any:
    with suppress(ValueError):
        value = owner.path_resolve(path)
        return value if isinstance(value, str | int | float | set) else tuple(value)
    return None
