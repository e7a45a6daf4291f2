"""Keep values that the user has changed but not keyed, which a frame change would wipe."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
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


@dataclass
class _Refresh:
    moments: set[tuple[int, float]] = field(default_factory=set)
    """Each scene's `session_uid` and frame, for as long as a refresh may come."""
    saved: list[tuple[Any, str, Any]] = field(default_factory=list)
    has_waited: bool = False


_refresh = _Refresh()


@contextmanager
def unkeyed_values_kept() -> Iterator[None]:
    saved = _keyed_values()
    try:
        yield
    finally:
        for owner, path, value in saved:
            _restore(owner, path, value)


def keep_through_refresh(scenes: Iterable[Scene]) -> None:
    """Keep the unkeyed values if Blender evaluates the same frame again before its next redraw.

    In a window, a change to any driver makes it do that. The frame change handlers must call
    `before_frame_change` and `after_refresh`.
    """
    if bpy.app.background:
        return
    _refresh.moments = {(scene.session_uid, scene.frame_float) for scene in scenes}
    _refresh.has_waited = False
    if not bpy.app.timers.is_registered(_expire):
        bpy.app.timers.register(_expire)


def expect_no_refresh() -> None:
    """Call this before sampling, which must see the keyed values."""
    _refresh.moments.clear()
    if bpy.app.timers.is_registered(_expire):
        bpy.app.timers.unregister(_expire)


def before_frame_change(scene: Scene) -> None:
    if (scene.session_uid, scene.frame_float) in _refresh.moments:
        _refresh.saved = _keyed_values()
    _refresh.moments = {moment for moment in _refresh.moments if moment[0] != scene.session_uid}


def is_refreshing() -> bool:
    return bool(_refresh.saved)


def after_refresh() -> None:
    saved, _refresh.saved = _refresh.saved, []
    for owner, path, value in saved:
        _restore(owner, path, value)


def _expire() -> float | None:
    if not _refresh.has_waited:
        # The timer first fires before the redraw. Returning 0 makes it fire once more.
        _refresh.has_waited = True
        return 0.0
    _refresh.moments.clear()
    return None


def _keyed_values() -> list[tuple[Any, str, Any]]:
    return [(owner, path, _get(owner, path)) for owner, path in _keyed_properties()]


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
