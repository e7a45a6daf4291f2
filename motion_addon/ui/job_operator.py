"""The base of operators whose work may take long. They show progress, and Esc undoes the work."""

from __future__ import annotations

import math
import time
from typing import Any

import bpy
from bpy.types import Context, Event

from ..api import MotionError
from ..blender.animation import unkeyed
from ..core.jobs import Job
from . import summaries
from .updating.scheduler import scheduler

# The job runs in time slices. If it ends within the first, the operator never becomes modal.
_FIRST_SLICE_SECONDS = 0.3
_SLICE_SECONDS = 0.1


class JobOperator(bpy.types.Operator):
    bl_options = {"REGISTER", "UNDO"}

    _job: Any = None
    _timer: Any = None

    def job(self, context: Context) -> Job[object]:
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Context) -> bool:
        # In other modes, undo does not record new objects.
        if context.mode in {"OBJECT", "POSE"}:
            return True
        cls.poll_message_set("Switch to Object Mode first")
        return False

    def execute(self, context: Any) -> set[Any]:
        self._create_job(context)
        return self._advance(context, math.inf)

    def invoke(self, context: Any, event: Event) -> set[Any]:
        return self.start(context)

    def start(self, context: Any) -> set[Any]:
        self._create_job(context)
        outcome = self._advance(context, _FIRST_SLICE_SECONDS)
        if "RUNNING_MODAL" in outcome:
            self._timer = context.window_manager.event_timer_add(0.01, window=context.window)
            context.window_manager.modal_handler_add(self)
            context.window_manager.progress_begin(0, 100)
        return outcome

    def modal(self, context: Context, event: Event) -> set[Any]:
        if event.type == "ESC":
            self.cancel(context)
            self.report({"INFO"}, "Cancelled. Nothing was changed")
            return {"CANCELLED"}
        if event.type == "TIMER":
            return self._advance(context, _SLICE_SECONDS)
        # All other input is swallowed, since the file is half changed.
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        # Blender also calls this when a dialog is dismissed.
        if self._job is None:
            return
        self._job.close()
        summaries.invalidate()
        unkeyed.keep_through_refresh([context.scene])
        if self._timer:
            context.window_manager.event_timer_remove(self._timer)
            context.window_manager.progress_end()
            self._timer = None
        if context.workspace and not bpy.app.background:
            context.workspace.status_text_set(None)

    def _create_job(self, context: Any) -> None:
        scheduler.stop()
        self._job = self.job(context)

    def _advance(self, context: Any, seconds: float) -> set[Any]:
        """Run the job for about this long, and clean up if it has ended."""
        deadline = time.monotonic() + seconds
        running = False
        unkeyed.expect_no_refresh()
        try:
            for fraction in self._job:
                if time.monotonic() > deadline:
                    context.window_manager.progress_update(100 * fraction)
                    context.workspace.status_text_set(
                        f"{self.bl_label}: {fraction:.0%}. Esc cancels"
                    )
                    unkeyed.keep_through_refresh([context.scene])
                    running = True
                    return {"RUNNING_MODAL"}
        except MotionError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        finally:
            if not running:
                self.cancel(context)
        return {"FINISHED"}
