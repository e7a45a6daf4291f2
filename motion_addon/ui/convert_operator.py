"""The operator that converts all of an object's effects at once."""

from __future__ import annotations

from typing import Any

from ..core.errors import MotionError
from ..core.jobs import Job
from ..framework import conversion, lifecycle
from .job_operator import JobOperator


class MOTION_OT_all_to_keyframes(JobOperator):
    """Replace all the effects of the active object with ordinary keyframes, in one action"""

    bl_idname = "motion.all_to_keyframes"
    bl_label = "Convert All to Keyframes"
    bl_options = {"UNDO"}

    def job(self, context: Any) -> Job[None]:
        scene, obj = context.scene, context.active_object
        if obj is None:
            raise MotionError("There is no active object. Select one that has effects.")
        lifecycle.prepare(scene)
        for note in (yield from conversion.all_to_keyframes(scene, obj)):
            self.report({"WARNING"}, note)


CLASSES = (MOTION_OT_all_to_keyframes,)
