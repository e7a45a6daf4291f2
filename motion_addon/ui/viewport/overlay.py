"""Lines and dots over the 3D view, for guides and live tools."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ...core.geometry.vectors import Array, norm

ORANGE = (1.0, 0.6, 0.1, 1.0)
WHITE = (1.0, 1.0, 1.0, 1.0)


@contextmanager
def drawing(draw: Callable[[], None]) -> Iterator[None]:
    """Draw in every 3D view of the current scene."""
    scene = bpy.context.scene

    def draw_in_scene() -> None:
        if bpy.context.scene == scene:
            draw()

    space: Any = bpy.types.SpaceView3D
    handle = space.draw_handler_add(draw_in_scene, (), "WINDOW", "POST_VIEW")
    try:
        yield
    finally:
        space.draw_handler_remove(handle, "WINDOW")
        redraw()


def redraw() -> None:
    manager: Any = bpy.context.window_manager
    for window in manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                for region in area.regions:
                    if region.type == "WINDOW":
                        region.tag_redraw()


def lines(starts: Array, ends: Array, colour: tuple[float, ...], width: float = 2.0) -> None:
    segments = np.stack([starts, ends], axis=1).astype(np.float32)
    points: Any = segments[np.isfinite(segments).all(axis=(1, 2))].reshape(-1, 3)
    if not len(points):
        return
    context: Any = bpy.context
    shader: Any = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    shader.bind()
    shader.uniform_float("viewportSize", (context.region.width, context.region.height))
    shader.uniform_float("lineWidth", width * context.preferences.system.ui_scale)
    shader.uniform_float("color", colour)
    gpu.state.blend_set("ALPHA")
    batch_for_shader(shader, "LINES", {"pos": points}).draw(shader)
    gpu.state.blend_set("NONE")


def dots(points: Array, colour: tuple[float, ...], pixels: float = 8.0) -> None:
    """Draw each dot as a short, thick line, since point shaders differ between versions."""
    context: Any = bpy.context
    view = np.array(context.region_data.perspective_matrix)
    depths = points @ view[3, :3] + view[3, 3]
    right = view[0, :3] / norm(view[0, :3]) ** 2
    half_width = (
        depths[:, None]
        * right
        * pixels
        * context.preferences.system.ui_scale
        / context.region.width
    )
    lines(points - half_width, points + half_width, colour, pixels)
