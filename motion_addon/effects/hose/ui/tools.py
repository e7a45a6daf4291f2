"""The tools in a hose's panel."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from bpy.types import Object

from .... import api
from ....blender.data.objects import evaluate
from ....blender.transaction import Transaction
from ....core.jobs import Job, nth_of
from ....framework import lifecycle
from ....framework.notes import listed_names
from ....framework.storage import record
from ....ui.add_operator import selected_objects
from ....ui.job_operator import JobOperator
from .. import partners
from ..state import HoseData


class MOTION_OT_collide_ropes(JobOperator):
    bl_idname = "motion.collide_ropes"
    bl_label = "Collide Selected Ropes"
    bl_description = (
        "Let all the selected ropes push each other, so that they lie across each other and "
        "form a bundle where they share a clip"
    )

    def job(self, context: Any) -> Job[None]:
        lifecycle.prepare(context.scene)
        hosts = dict.fromkeys(filter(None, map(partners.host_of, selected_objects(context))))
        ropes: list[HoseData] = [record.load(host, context.scene) for host in hosts]
        ropes = [rope for rope in ropes if rope.settings.mode == "ROPE"]
        if len(ropes) < 2:
            raise api.MotionError("Select two or more ropes first.")
        with Transaction() as tx:
            # All are named before any is baked, so that the group is solved only once.
            for rope in ropes:
                _name_others(tx, rope, [other.host for other in ropes if other is not rope])
            for index, rope in enumerate(ropes):
                baking = lifecycle.rebake(tx, lifecycle.reloaded(rope), {})
                yield from nth_of(baking, index, len(ropes))
        evaluate(context.scene)
        self.report({"INFO"}, f"{listed_names([rope.host.name for rope in ropes])} now collide")


def _name_others(tx: Transaction, rope: HoseData, hosts: list[Object]) -> None:
    record.require_known_format(rope.host)
    colliders = rope.settings.colliders
    named = set(map(partners.host_of, colliders))
    added = [host for host in hosts if host not in named]
    changes = rope.settings.clean({"colliders": [*filter(None, colliders), *added]})
    tx.on_rollback(lambda: record.save(rope))
    record.save(replace(rope, settings=replace(rope.settings, **changes)))


def draw_tools(layout: Any, host: Object) -> None:
    layout.operator("motion.puppet", icon="VIEW_PAN").effect_id = record.of(host).id
    if record.settings_group(host).mode == "ROPE":
        layout.operator("motion.collide_ropes", icon="MOD_PHYSICS")


CLASSES = (MOTION_OT_collide_ropes,)
