"""The tools in a burst's panel, which edit its list of events."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.types import Object

from ....core.jobs import Job
from ....framework.storage import record
from ....ui.edit_operators import EffectOperator, chosen_effect
from ..kind import scale_for
from ..settings import defaults_for_look
from .add import event_at_cursor


class BurstOperator(EffectOperator):
    def effect(self, context: Any) -> Any:
        return chosen_effect(context, self.effect_id, "BURST")


class MOTION_OT_add_event(BurstOperator):
    """Add an event at the 3D cursor and the current frame"""

    bl_idname = "motion.add_event"
    bl_label = "Add Event"

    def job(self, context: Any) -> Job[None]:
        effect = self.effect(context)
        events = effect.settings.events
        yield from effect.update_in_steps(events=[*events, event_at_cursor(context.scene)])
        record.settings_group(effect.owner).active_events = len(events)


class MOTION_OT_remove_event(BurstOperator):
    """Remove the highlighted event"""

    bl_idname = "motion.remove_event"
    bl_label = "Remove Event"

    def job(self, context: Any) -> Job[None]:
        effect = self.effect(context)
        index = record.settings_group(effect.owner).active_events
        kept = [event for i, event in enumerate(effect.settings.events) if i != index]
        yield from effect.update_in_steps(events=kept)
        record.settings_group(effect.owner).active_events = max(min(index, len(kept) - 1), 0)


class MOTION_OT_list_events(BurstOperator):
    bl_idname = "motion.list_events"
    bl_label = "Copy Live Events into the List"
    bl_description = (
        "Copy the events that come from markers or from another effect into the list, where you "
        "can edit them. The burst then stops following those sources"
    )

    def job(self, context: Any) -> Job[None]:
        effect = self.effect(context)
        if effect.is_stale:
            effect.bake()
        yield from effect.update_in_steps(events=effect.events, source=None, emitter=None, only=())


class MOTION_OT_suit_look(BurstOperator):
    """Reset the count, lifetime, motion and sizes to values that suit the chosen look"""

    bl_idname = "motion.suit_look"
    bl_label = "Suit Motion to Look"

    def job(self, context: Any) -> Job[None]:
        effect = self.effect(context)
        scale = scale_for(effect.settings, context.scene)
        yield from effect.update_in_steps(**defaults_for_look(effect.settings.look, scale))


class MOTION_UL_events(bpy.types.UIList):
    def draw_item(
        self,
        context: Any,
        layout: Any,
        data: Any,
        item: Any,
        icon: Any,
        active_data: Any,
        active_property: Any,
        index: Any,
        flt_flag: Any,
    ) -> None:
        row = layout.row()
        row.prop(item, "frame", text="", emboss=False)
        row.label(text=", ".join(f"{value:.2f}" for value in item.position))


def draw_tools(layout: Any, host: Object) -> None:
    stored = record.of(host)
    values = record.settings_group(host)
    row = layout.row()

    def button(parent: Any, operator: Any, **options: Any) -> None:
        parent.operator(operator.bl_idname, **options).effect_id = stored.id

    row.template_list(
        "MOTION_UL_events", stored.id, values, "events", values, "active_events", rows=3
    )
    side = row.column(align=True)
    button(side, MOTION_OT_add_event, text="", icon="ADD")
    button(side, MOTION_OT_remove_event, text="", icon="REMOVE")
    side.operator("motion.record_bursts", text="", icon="REC").effect_id = stored.id
    if 0 <= values.active_events < len(values.events):
        for name in ("position", "normal"):
            layout.row(align=True).prop(values.events[values.active_events], name)
    column = layout.column(align=True)
    if any(entry.object for entry in stored.inputs if entry.setting in {"source", "emitter"}):
        button(column, MOTION_OT_list_events)
    button(column, MOTION_OT_suit_look)


CLASSES = (
    MOTION_OT_add_event,
    MOTION_OT_remove_event,
    MOTION_OT_list_events,
    MOTION_OT_suit_look,
    MOTION_UL_events,
)
