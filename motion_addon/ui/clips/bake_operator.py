"""Bake Actions."""

from __future__ import annotations

from typing import Any

from ...core.errors import MotionError
from ...core.jobs import Job
from ...core.remarks import collecting
from ...framework import lifecycle
from ...framework.clips import baking
from ...framework.notes import listed_names
from ..job_operator import JobOperator
from . import action_list


class MOTION_OT_bake_actions(JobOperator):
    """Copy the rig's actions, each with the motion of its springs as keys. The springs stay"""

    bl_idname = "motion.bake_actions"
    bl_label = "Bake Actions"
    bl_options = {"UNDO"}

    def invoke(self, context: Any, event: Any) -> set[Any]:
        rig = action_list.active_rig(context)
        if rig is None:
            return self.start(context)
        action_list.fill(self.properties, context.scene, [rig])
        self._is_interactive = True
        return set(context.window_manager.invoke_props_dialog(self, confirm_text="Bake"))

    def execute(self, context: Any) -> set[Any]:
        is_interactive = getattr(self, "_is_interactive", False)
        return self.start(context) if is_interactive else super().execute(context)

    def draw(self, context: Any) -> None:
        action_list.draw(self.layout, self.properties)

    def job(self, context: Any) -> Job[None]:
        scene, rig = context.scene, action_list.active_rig(context)
        if rig is None:
            raise MotionError("No rig is active. Select an armature that has a spring.")
        lifecycle.prepare(scene)
        given = action_list.chosen(self.properties)
        actions, notes = yield from collecting(baking.bake_actions(scene, rig, given))
        self.report({"INFO"}, f"Made {listed_names([action.name for action in actions])}")
        for note in notes:
            self.report({"WARNING"}, note)


MOTION_OT_bake_actions.__annotations__ = action_list.declared()

CLASSES = (MOTION_OT_bake_actions,)
