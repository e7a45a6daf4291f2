"""Pluck: pull an object on its spring with the mouse, and keep the performance."""

from __future__ import annotations

import time
from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Object
from bpy_extras.view3d_utils import region_2d_to_location_3d

from .. import api
from ..blender import layers, preview
from ..blender.sampling import frames_per_second, time_stretch
from ..core.arrays import Array
from ..core.pluck import Pluck
from ..core.pull import recorded_over
from ..effects.spring.settings import SpringSettings

_NAVIGATION = {"MIDDLEMOUSE", "WHEELUPMOUSE", "WHEELDOWNMOUSE", "TRACKPADPAN", "TRACKPADZOOM"}


class MOTION_OT_pluck(bpy.types.Operator):
    """Pull the active object on its spring with the mouse, and record that from this frame on"""

    bl_idname = "motion.pluck"
    bl_label = "Pluck"
    bl_options = {"UNDO", "BLOCKING"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        in_view = context.area is not None and context.area.type == "VIEW_3D"
        cls.poll_message_set("Select an object in the 3D view, in Object Mode")
        return in_view and context.mode == "OBJECT" and context.active_object is not None

    def invoke(self, context: Any, event: Any) -> set[Any]:
        self._obj, scene = context.active_object, context.scene
        try:
            self._pluck = _new_pluck(scene, self._obj)
        except api.MotionError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        if context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        self._view = next(region for region in context.area.regions if region.type == "WINDOW")
        self._depth, self._time = self._obj.matrix_world.translation.copy(), time.monotonic()
        manager, cleanup = context.window_manager, ExitStack()
        cleanup.enter_context(preview.frame_kept(scene))
        self._handle: Any = cleanup.enter_context(preview.shifted(self._obj))
        cleanup.callback(context.workspace.status_text_set, None)
        cleanup.callback(context.window.cursor_modal_restore)
        cleanup.callback(
            manager.event_timer_remove, manager.event_timer_add(1 / 60, window=context.window)
        )
        self._cleanup = cleanup
        context.window.cursor_modal_set("HAND")
        manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[Any]:
        outcome = {"CANCELLED"}
        try:
            outcome = self._handle_event(context, event)
        finally:
            if outcome & {"CANCELLED", "FINISHED"}:
                self.cancel(context)
        return self._keep(context) if "FINISHED" in outcome else outcome

    def cancel(self, context: Context) -> None:
        self._cleanup.close()

    def _handle_event(self, context: Any, event: Any) -> set[Any]:
        pluck, pressed = self._pluck, event.type if event.value == "PRESS" else ""
        if pressed in {"ESC", "RIGHTMOUSE"}:
            return {"CANCELLED"}
        if pressed in {"RET", "NUMPAD_ENTER"}:
            pluck.release()
            return {"FINISHED"}
        if event.type in _NAVIGATION:
            return {"PASS_THROUGH"}
        if pressed == "LEFTMOUSE":
            pluck.press(self._point(event))
        elif event.type in {"LEFTMOUSE", "WINDOW_DEACTIVATE"}:
            pluck.release()
        elif event.type == "MOUSEMOVE":
            pluck.drag(self._point(event))
        elif pressed == "R":
            pluck.toggle_recording()
        elif event.type == "TIMER":
            self._tick(context)
        return {"RUNNING_MODAL"}

    def _point(self, event: Any) -> Array:
        view = self._view
        mouse = event.mouse_x - view.x, event.mouse_y - view.y
        return np.array(region_2d_to_location_3d(view, view.data, mouse, self._depth))

    def _tick(self, context: Any) -> None:
        pluck, scene, now = self._pluck, context.scene, time.monotonic()
        pluck.advance(now - self._time)
        self._time, self._handle.location = now, pluck.offset
        if (frame := int(pluck.frame / time_stretch(scene))) != scene.frame_current:
            scene.frame_set(frame)
        state = "Recording" if pluck.recording else "Rehearsing"
        context.workspace.status_text_set(
            f"{'The last frame is reached' if pluck.is_full else state}.   Drag: pull   "
            "R: rehearse or record anew   Enter: keep   Esc: cancel"
        )

    def _keep(self, context: Any) -> set[Any]:
        rows = self._pluck.performance
        if not len(rows):
            self.report({"INFO"}, "Nothing was recorded")
            return {"CANCELLED"}
        try:
            if spring := _spring_on(context.scene, self._obj):
                spring.update(pull=recorded_over(np.array(spring.settings.pull), rows))
            else:
                api.add_spring(self._obj, scene=context.scene, pull=rows)
        except api.MotionError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


def _spring_on(scene: Any, obj: Object) -> api.Effect | None:
    # Listing the effects first gives a duplicate its own helper.
    springs = [effect for effect in api.effects(scene=scene) if effect.kind == "SPRING"]
    helpers = {layer.target for layer in layers.layers_on(obj)}
    return next((effect for effect in springs if helpers & set(effect.created)), None)


def _new_pluck(scene: Any, obj: Object) -> Pluck:
    """Checks all that could refuse the performance, before it is given."""
    layers.require_layerable(obj)
    spring = _spring_on(scene, obj)
    if spring and spring.missing_inputs:
        raise api.MotionError("The spring is missing an input. Choose another, or go on without.")
    settings = (spring.settings if spring else SpringSettings()).resolved(scene)
    first = max(scene.frame_current * time_stretch(scene), settings.frame_start)
    if first >= settings.frame_end:
        raise api.MotionError("No frames are left to record. Go to an earlier frame.")
    return Pluck(settings.spring().as_damped(), first, settings.frame_end, frames_per_second(scene))


CLASSES = (MOTION_OT_pluck,)
