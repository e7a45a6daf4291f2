"""The timing that a button gives a new move, so that it is brisk and ends within the scene."""

from __future__ import annotations

from typing import Any

from bpy.types import Scene

from ...blender.data.timeline import frames_per_second, scene_range
from ...framework.base import AnyKind
from ...framework.moves.kind import next_free_frame
from .click import Click

# Three such moves fit in Blender's default scene, one after another.
_MAX_SECONDS = 3.0
# A faster move cannot be followed by eye. It runs past the scene's end, and its panel says so.
_MIN_SECONDS = 0.25
_TIMES = {"duration", "timing", "stagger", "total", "trigger"}
_ROUNDING = 1e-4


def fitted_timing(
    kind: AnyKind, scene: Scene, click: Click, given: dict[str, Any]
) -> dict[str, Any]:
    """`given` has the objects, and the frame from which they are free."""
    objects = given["objects"]
    # A trigger keeps its own time, whichever frame the user is looking at.
    earliest = scene_range(scene)[0] if "trigger" in given else click.start_frame(scene)
    start = next_free_frame(objects, earliest)
    if given.get("hand"):
        start = max(start, given["frame_start"])
    timing: dict[str, Any] = {"frame_start": start}
    if _TIMES & given.keys():
        return timing
    values = kind.settings_type.clean(given | timing)
    settings = kind.settings_type(**kind.defaults(scene, values) | values)
    duration, delay = settings.duration_and_delay(len(objects))
    # A kind that gives each object longer than the limit means the move to be slow.
    limit = _MAX_SECONDS if duration < _MAX_SECONDS / 2 else float("inf")
    left = (scene_range(scene)[1] - start) / frames_per_second(scene)
    total = min(limit, left) if left >= _MIN_SECONDS else limit
    if duration + delay * (len(objects) - 1) <= total + _ROUNDING:
        return timing
    return timing | {
        "timing": "TOTAL",
        "total": total,
        "duration": min(duration, total / 2) if delay and len(objects) > 1 else total,
    }
