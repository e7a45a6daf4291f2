"""A scene's frame rate and range, in frames of animation."""

from __future__ import annotations

import math

from bpy.types import Scene

from ...core.errors import MotionError

MAX_FRAMES = 100_000


def frames_per_second(scene: Scene) -> float:
    return scene.render.fps / scene.render.fps_base


def time_stretch(scene: Scene) -> float:
    """The frames of animation that pass in one scene frame, under Time Stretching."""
    return scene.render.frame_map_old / scene.render.frame_map_new


def scene_range(scene: Scene) -> tuple[int, int]:
    stretch = time_stretch(scene)
    return math.floor(scene.frame_start * stretch), math.ceil(scene.frame_end * stretch)


def check_range(start: float, end: float) -> None:
    if end < start:
        raise MotionError(f"The end frame ({end:g}) is before the start ({start:g}). Swap them.")
    if end - start > MAX_FRAMES:
        raise MotionError(
            f"The range is {end - start:,.0f} frames long. Shorten it to {MAX_FRAMES:,} or fewer."
        )
