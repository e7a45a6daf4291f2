"""The base of modal tools that record a take in real time. Esc restores everything."""

from __future__ import annotations

import time
from contextlib import ExitStack
from typing import Any, ClassVar

import bpy
from bpy.types import Context, Scene

from ...api import MotionError
from ...blender.data.timeline import time_stretch
from ...blender.evaluation import temporary
from ..preferences import bindings_of
from .controls import Action, Controls
from .router import Place, Route, Router
from .views import View

_TICKS_PER_SECOND = 60

MAX_TICK_SECONDS = 0.25
"""A longer stall counts as this long, so that a take continues from where it was."""
REHEARSE = Action("REHEARSE", "Rehearse or Record Anew", ("R",))
TAKE_BACK = Action("TAKE_BACK", "Take Back", ("BACK_SPACE",), repeats=True)

_OUTCOMES = {
    Route.KEEP: "FINISHED",
    Route.CANCEL: "CANCELLED",
    Route.NAVIGATE: "PASS_THROUGH",
    Route.HOVER: "PASS_THROUGH",
}


class LiveTool(bpy.types.Operator):
    """`view` is the 3D view that the mouse is in, or was in last. A drag stays in its first."""

    bl_options = {"UNDO", "BLOCKING"}

    cursor: ClassVar[Any] = "HAND"
    controls: ClassVar[Controls]

    def begin(self, context: Any, cleanup: ExitStack) -> None:
        """Set the tool up, and put whatever restores the scene on `cleanup`.

        Raise a `MotionError` here for anything that would keep the take from being stored, so that
        the user does not perform it in vain.
        """
        raise NotImplementedError

    def mouse_down(self, event: Any) -> bool:
        """React to the left button. True keeps it from the action that it may be bound to."""
        return False

    def mouse_moved(self, event: Any) -> None:
        pass

    def mouse_up(self) -> None:
        pass

    def act(self, action: str) -> None:
        """React to the press of one of an action's keys."""

    def hold(self, actions: set[str]) -> None:
        """React to a change in the actions that have a key down."""

    def take_back(self) -> None:
        """Undo within the tool. Blender's own undo would free the data that the tool holds."""
        raise NotImplementedError

    def tick(self, context: Any, seconds: float) -> str:
        """Advance by this much real time, and return the text for the status bar."""
        raise NotImplementedError

    def commit(self, context: Any) -> bool:
        """Store the take, after the scene has been restored. False if nothing was recorded."""
        raise NotImplementedError

    def let_go(self) -> None:
        """Count every key as released, until it is pressed again."""
        self._router.held.clear()

    def take_status(self, take: Any, hints: str) -> str:
        state = "Recording" if take.recording else "Rehearsing"
        if take.is_full:
            state = "The last frame is reached"
        return (
            f"{state}.   {hints}   {self.bindings.hint(REHEARSE.name)}: rehearse or record anew   "
            "Enter: keep   Esc: cancel"
        )

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        self.view = View.main_of(context.area)
        self.bindings = bindings_of(self.controls)
        self._router = Router(self.bindings)
        self._held_actions: set[str] = set()
        self._is_click_taken = False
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
        if event.type == "TIMER":
            before, self._time = self._time, time.monotonic()
            context.workspace.status_text_set(self.tick(context, self._time - before))
            return {"RUNNING_MODAL"}
        was_dragging = self._router.is_dragging
        route = self._route(context, event)
        if route is Route.PRESS:
            self._press(event)
        elif route in {Route.MOVE, Route.HOVER}:
            self.mouse_moved(event)
        elif route is Route.TAKE_BACK:
            self.take_back()
        if was_dragging and not self._router.is_dragging:
            self.mouse_up()
        self._update_held_actions()
        return {_OUTCOMES.get(route, "RUNNING_MODAL")}

    def _route(self, context: Any, event: Any) -> Route:
        view = None if self.controls.captures_mouse else View.under_mouse(context.screen, event)
        if event.type == "MOUSEMOVE" and not self.controls.captures_mouse:
            # The empty part of a sidebar looks like the view, so show where a click counts.
            is_usable = view is not None or self._router.is_dragging
            context.window.cursor_modal_set(self.cursor if is_usable else "DEFAULT")
        if view is None:
            return self._router.route(event, Place.ELSEWHERE)
        if not self._router.is_dragging:
            self.view = view
        # The keymap's operators are polled where they would run.
        with context.temp_override(area=view.area, region=view.region):
            return self._router.route(event, Place.GIZMO if view.is_on_gizmo(event) else Place.VIEW)

    def _press(self, event: Any) -> None:
        if event.type == "LEFTMOUSE":
            self._is_click_taken = self.mouse_down(event)
        action = self._action_of(event.type)
        if action == TAKE_BACK:
            self.take_back()
        elif action and (action.repeats or not event.is_repeat):
            self.act(action.name)

    def _update_held_actions(self) -> None:
        held = {action.name for action in map(self._action_of, self._router.held) if action}
        if held != self._held_actions:
            self._held_actions = held
            self.hold(held)

    def _action_of(self, key: str) -> Action | None:
        return None if key == "LEFTMOUSE" and self._is_click_taken else self.bindings.action_of(key)


def is_in_3d_view(context: Context) -> bool:
    return context.area is not None and context.area.type == "VIEW_3D"


def frames_to_record(scene: Scene, start: int, end: int) -> tuple[float, int]:
    first = max(scene.frame_current * time_stretch(scene), start)
    if first >= end:
        raise MotionError("No frames are left to record. Go to an earlier frame.")
    return first, end
