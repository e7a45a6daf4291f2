"""The buttons that copy and mirror a rig's springs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import EnumProperty
from bpy.types import Object

from ....blender.animation import object_layers
from ....blender.body.skins import rigs_of
from ....blender.transaction import Transaction
from ....core.errors import MotionError
from ....core.jobs import Job, nth_of
from ....framework import lifecycle
from ....framework.results import helper_collections
from ....ui import summaries
from ....ui.job_operator import JobOperator
from ..base import SpringKind
from ..setups import copying
from ..setups.matching import side_of


class _SetupOperator(JobOperator):
    def announce(self, copied: list[copying.CopiedSprings]) -> None:
        effects = [effect for each in copied for effect in each.effects]
        helper_collections.gather(obj for effect in effects for obj in effect.created)
        made = sum(len(each.colliders) for each in copied)
        self.report({"INFO"}, f"Springs copied: {len(effects)}. New colliders: {made}")
        for note in dict.fromkeys(note for each in copied for note in each.notes):
            self.report({"WARNING"}, note)


class MOTION_OT_copy_springs(_SetupOperator):
    """Give the other selected rigs the springs and colliders of the active one, by bone names"""

    bl_idname = "motion.copy_springs"
    bl_label = "Copy to Selected"

    def job(self, context: Any) -> Job[None]:
        scene, source = context.scene, _require_rig(context)
        selected = {rig for obj in context.selected_objects if (rig := _rig_of(obj))}
        targets = sorted(selected - {source}, key=lambda rig: rig.name)
        if not targets:
            raise MotionError(
                f'Select the rigs that get the springs, and then Shift-click "{source.name}".'
            )
        lifecycle.prepare(scene)
        copied = []
        with Transaction() as tx:
            for index, target in enumerate(targets):
                job = copying.copy_springs(tx, scene, source, target, {})
                copied.append((yield from nth_of(job, index, len(targets))))
        self.announce(copied)


class MOTION_OT_mirror_springs(_SetupOperator):
    """Give the other side the springs and colliders of the active bone's side, or of either"""

    bl_idname = "motion.mirror_springs"
    bl_label = "Mirror Springs"

    if TYPE_CHECKING:
        side: str
    else:
        side: EnumProperty(
            name="From",
            description="The side whose springs are copied",
            items=[
                ("EITHER", "Either Side", "Add the springs that the other side lacks"),
                ("LEFT", "Left", "Also change the springs that the right side has"),
                ("RIGHT", "Right", "Also change the springs that the left side has"),
            ],
            options={"SKIP_SAVE"},
        )

    def job(self, context: Any) -> Job[None]:
        scene, rig, bone = context.scene, _require_rig(context), context.active_pose_bone
        if bone and object_layers.layers_on(bone) and not self.properties.is_property_set("side"):
            self.side = side_of(bone.bone) or "EITHER"
        side: Any = None if self.side == "EITHER" else self.side
        lifecycle.prepare(scene)
        with Transaction() as tx:
            copied = yield from copying.mirror_springs(tx, scene, rig, side)
        self.announce([copied])


def draw_buttons(layout: Any, obj: Object) -> None:
    scene: Any = bpy.context.scene
    involved = summaries.involving(scene, obj) if obj.pose else ()
    if any(isinstance(summary.kind, SpringKind) for summary in involved):
        row = layout.row(align=True)
        row.operator(MOTION_OT_mirror_springs.bl_idname, text="Mirror", icon="MOD_MIRROR")
        row.operator(MOTION_OT_copy_springs.bl_idname, text="Copy", icon="COPYDOWN")


def _rig_of(obj: Any) -> Any:
    return next(iter([obj] if obj.pose else rigs_of(obj)), None)


def _require_rig(context: Any) -> Any:
    if rig := context.active_object and _rig_of(context.active_object):
        return rig
    raise MotionError("No character is selected. Select the rig that has the springs first.")


CLASSES = (MOTION_OT_copy_springs, MOTION_OT_mirror_springs)
