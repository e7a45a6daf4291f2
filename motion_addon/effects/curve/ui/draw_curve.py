"""Draw Curve: click points on surfaces or in the view, and drag their tangents."""

from __future__ import annotations

import math
from contextlib import ExitStack
from typing import Any

import numpy as np
from bpy.types import Context

from .... import api
from ....core.curve.pen import Pen
from ....core.geometry.vectors import Array
from ....ui.add_operator import select_visible
from ....ui.live.controls import Action, Controls
from ....ui.live.tool import TAKE_BACK, LiveTool, is_in_3d_view
from ....ui.viewport import overlay

_DRAG_PIXELS = 6
# A surface that faces the viewer less than this is seen too nearly edge on to drag along it.
_MIN_FACING_COSINE = 0.1


class MOTION_OT_draw_curve(LiveTool):
    """Click points on surfaces or in the view to draw a curve. Drag to set a point's tangent"""

    bl_idname = "motion.draw_curve"
    bl_label = "Draw Curve"
    cursor = "CROSSHAIR"
    controls = Controls("draw_curve", bl_label, [TAKE_BACK, Action("CLOSE", "Close", ("C",))])

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Needs a 3D view, in Object Mode")
        return is_in_3d_view(context) and context.mode == "OBJECT"

    def begin(self, context: Any, cleanup: ExitStack) -> None:
        self._pen = Pen()
        self._depth = np.array(context.scene.cursor.location)
        cleanup.enter_context(overlay.drawing(self._draw))

    def mouse_down(self, event: Any) -> bool:
        point, self._normal = self._target(event)
        self._pressed_at = self.view.mouse(event)
        self._is_dragging = False
        self._pen.press(point)
        overlay.redraw()
        return True

    def mouse_moved(self, event: Any) -> None:
        pen = self._pen
        if pen.is_down:
            self._is_dragging |= math.dist(self.view.mouse(event), self._pressed_at) > _DRAG_PIXELS
            if self._is_dragging:
                pen.drag(self._handle_point(event))
        else:
            point, _ = self._target(event)
            pen.hover(point)
        overlay.redraw()

    def mouse_up(self) -> None:
        self._pen.release()

    def act(self, action: str) -> None:
        self._pen.cyclic = not self._pen.cyclic
        overlay.redraw()

    def take_back(self) -> None:
        self._pen.take_back()
        overlay.redraw()

    def tick(self, context: Any, seconds: float) -> str:
        return (
            "Click: add a point   Drag: its tangent   Backspace: take back   "
            f"C: {'open' if self._pen.cyclic else 'close'}   Enter: keep   Esc: cancel"
        )

    def commit(self, context: Any) -> bool:
        pen = self._pen
        if len(pen.points) < 2:
            return False
        has_handles = any(handle is not None for handle in pen.handles)
        curve = api.add_curve(
            pen.points,
            scene=context.scene,
            kind="HERMITE" if has_handles else "SMOOTH",
            tangents=pen.tangents(),
            cyclic=pen.is_closed,
        )
        select_visible(context, [curve.owner])
        return True

    def _target(self, event: Any) -> tuple[Array, Array | None]:
        """The point under the mouse, and the normal of the surface that it is on, if any.

        In empty space the point is as far away as the previous point, or else as the 3D cursor.
        """
        depth = self._pen.points[-1] if self._pen.points else self._depth
        return self.view.surface_under(event) or (
            self.view.mouse_point(event, depth.tolist()),
            None,
        )

    def _handle_point(self, event: Any) -> Array:
        """The dragged handle, in the tangent plane of the last point or else the view's plane."""
        point, normal = self._pen.points[-1], self._normal
        origin, direction = map(np.array, self.view.mouse_ray(event))
        if normal is None or direction @ normal > -_MIN_FACING_COSINE:
            return self.view.mouse_point(event, point.tolist())
        return np.asarray(origin + direction * ((point - origin) @ normal / (direction @ normal)))

    def _draw(self) -> None:
        pen = self._pen
        line = pen.preview()
        points = np.reshape(pen.points, (-1, 3))
        handles = np.reshape([np.zeros(3) if h is None else h for h in pen.handles], (-1, 3))
        overlay.lines(line[:-1], line[1:], overlay.ORANGE, 3.0)
        overlay.lines(points - handles, points + handles, overlay.WHITE, 1.0)
        overlay.dots(points, overlay.WHITE)


CLASSES = (MOTION_OT_draw_curve,)
