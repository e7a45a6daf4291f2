"""The base of modal tools that record a take in real time. Esc restores everything."""

from __future__ import annotations

import time
from collections.abc import Collection
from contextlib import ExitStack
from typing import Any, ClassVar

import bpy
import numpy as np
from bpy.types import Context, Object, Scene
from bpy_extras.view3d_utils import (
    region_2d_to_location_3d,
    region_2d_to_origin_3d,
    region_2d_to_vector_3d,
)

from ..api import MotionError
from ..blender.data.picking import first_surface
from ..blender.data.timeline import time_stretch
from ..blender.evaluation import temporary
from ..core.geometry.vectors import Array

_NAVIGATION = {"MIDDLEMOUSE", "WHEELUPMOUSE", "WHEELDOWNMOUSE", "TRACKPADPAN", "TRACKPADZOOM"}
_TICKS_PER_SECOND = 60

MAX_TICK_SECONDS = 0.25
"""A longer stall counts as this long, so that a take continues from where it was."""
MOVEMENT_KEYS = {
    "W": "FORWARD",
    "UP_ARROW": "FORWARD",
    "S": "BACK",
    "DOWN_ARROW": "BACK",
    "A": "LEFT",
    "LEFT_ARROW": "LEFT",
    "D": "RIGHT",
    "RIGHT_ARROW": "RIGHT",
}


class LiveTool(bpy.types.Operator):
    bl_options = {"UNDO", "BLOCKING"}

    cursor: ClassVar[Any] = "HAND"
    allows_navigation: ClassVar[bool] = True

    def begin(self, context: Any, cleanup: ExitStack) -> None:
        """Set the tool up, and put whatever restores the scene on `cleanup`.

        Raise a `MotionError` here for anything that would keep the take from being stored, so that
        the user does not perform it in vain.
        """
        raise NotImplementedError

    def handle_event(self, event: Any, pressed: str) -> set[Any] | None:
        """React to input. `pressed` is the event's type if it is a press, and otherwise empty.

        Returns None to keep running, or the operator's result to end.
        """
        raise NotImplementedError

    def tick(self, context: Any, seconds: float) -> str:
        """Advance by this much real time, and return the text for the status bar."""
        raise NotImplementedError

    def commit(self, context: Any) -> bool:
        """Store the take, after the scene has been restored. False if nothing was recorded."""
        raise NotImplementedError

    def mouse_point(self, event: Any, depth: Any) -> Array:
        """The point under the mouse that is as far from the viewer as the point `depth`."""
        view = self.view
        return np.array(region_2d_to_location_3d(view, view.data, self.mouse(event), depth))

    def mouse(self, event: Any) -> tuple[int, int]:
        return event.mouse_x - self.view.x, event.mouse_y - self.view.y

    def mouse_ray(self, event: Any) -> tuple[Any, Any]:
        """The origin and the direction of the ray through the mouse pointer."""
        view, mouse = self.view, self.mouse(event)
        origin = region_2d_to_origin_3d(view, view.data, mouse)
        return origin, region_2d_to_vector_3d(view, view.data, mouse)

    def surface_under(
        self, event: Any, skipped: Collection[Object] = ()
    ) -> tuple[Array, Array] | None:
        """The point under the mouse, and the normal there on the viewer's side."""
        origin, direction = self.mouse_ray(event)
        return first_surface(bpy.context, origin, direction, skipped)

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        self.view = next(region for region in context.area.regions if region.type == "WINDOW")
        manager = context.window_manager
        try:
            with ExitStack() as cleanup:
                cleanup.enter_context(temporary.frame_kept(context.scene))
                self.begin(context, cleanup)
                cleanup.callback(context.workspace.status_text_set, None)
                cleanup.callback(context.window.cursor_modal_restore)
                timer = manager.event_timer_add(1 / _TICKS_PER_SECOND, window=context.window)
                cleanup.callback(manager.event_timer_remove, timer)
                self._cleanup = cleanup.pop_all()
                self._time = time.monotonic()
        except MotionError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        context.window.cursor_modal_set(self.cursor)
        manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[Any]:
        outcome = {"CANCELLED"}
        try:
            outcome = self._outcome_of(context, event)
        finally:
            if outcome & {"CANCELLED", "FINISHED"}:
                self.cancel(context)
        if "FINISHED" not in outcome:
            return outcome
        try:
            if self.commit(context):
                return outcome
            self.report({"INFO"}, "Nothing was recorded")
        except MotionError as error:
            self.report({"ERROR"}, str(error))
        return {"CANCELLED"}

    def cancel(self, context: Context) -> None:
        self._cleanup.close()

    def _outcome_of(self, context: Any, event: Any) -> set[Any]:
        pressed = event.type if event.value == "PRESS" else ""
        if pressed == "ESC":
            return {"CANCELLED"}
        if pressed in {"RET", "NUMPAD_ENTER"}:
            return {"FINISHED"}
        if event.type in _NAVIGATION and self.allows_navigation:
            return {"PASS_THROUGH"}
        if event.type != "TIMER":
            return self.handle_event(event, pressed) or {"RUNNING_MODAL"}
        before, self._time = self._time, time.monotonic()
        context.workspace.status_text_set(self.tick(context, self._time - before))
        return {"RUNNING_MODAL"}


def is_in_3d_view(context: Context) -> bool:
    return context.area is not None and context.area.type == "VIEW_3D"


def frames_to_record(scene: Scene, start: int, end: int) -> tuple[float, int]:
    first = max(scene.frame_current * time_stretch(scene), start)
    if first >= end:
        raise MotionError("No frames are left to record. Go to an earlier frame.")
    return first, end


def take_status(take: Any, hints: str) -> str:
    state = "Recording" if take.recording else "Rehearsing"
    if take.is_full:
        state = "The last frame is reached"
    return f"{state}.   {hints}   R: rehearse or record anew   Enter: keep   Esc: cancel"
