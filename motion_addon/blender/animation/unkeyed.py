"""Keep values that the user has changed but not keyed, which a frame change would wipe."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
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

    In a window, a change to any driver makes it do that.
    """
    expect_no_refresh()
    if bpy.app.background:
        return
    _refresh.moments = {(scene.session_uid, scene.frame_float) for scene in scenes}
    _refresh.has_waited = False
    for handlers, handler in _handlers():
        handlers.append(handler)
    bpy.app.timers.register(_expire)


def expect_no_refresh() -> None:
    """Call this before sampling, which must see the keyed values."""
    _remove_handlers()
    if bpy.app.timers.is_registered(_expire):
        bpy.app.timers.unregister(_expire)


def is_refreshing() -> bool:
    """Whether a value that is being set is only being put back."""
    return bool(_refresh.saved)


def _before_frame_change(scene: Scene, *_: object) -> None:
    is_same_frame = (scene.session_uid, scene.frame_float) in _refresh.moments
    # A render changes frames on its own thread.
    if is_same_frame and not bpy.app.is_job_running("RENDER"):
        _refresh.saved = _keyed_values()
    _refresh.moments = {moment for moment in _refresh.moments if moment[0] != scene.session_uid}


def _after_frame_change(*_: object) -> None:
    try:
        for owner, path, value in _refresh.saved:
            _restore(owner, path, value)
    finally:
        _refresh.saved = []


def _handlers() -> list[tuple[list[Any], Callable[..., None]]]:
    handlers: Any = bpy.app.handlers
    return [
        (handlers.frame_change_pre, _before_frame_change),
        (handlers.frame_change_post, _after_frame_change),
    ]


def _remove_handlers() -> None:
    for handlers, handler in _handlers():
        if handler in handlers:
            handlers.remove(handler)


def _expire() -> float | None:
    if not _refresh.has_waited:
        # The timer first fires before the redraw. Returning 0 makes it fire once more.
        _refresh.has_waited = True
        return 0.0
    _remove_handlers()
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
