"""The panel's list of cues, and the buttons that add to that list and to the ignored objects."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from .... import api
from ....blender.data.timeline import frames_per_second, time_stretch
from ....core.jobs import Job
from ....ui.add_operator import selected_objects
from ....ui.edit_operators import EffectOperator, chosen_effect, effect_id_property
from ....ui.settings_layout import use_form_layout
from .. import takes
from ..cue_list import ACTIONS, FIELDS_BY_ACTION, MAX_CUES

_HOLD_SECONDS = 2


class MOTION_OT_add_walk_cue(EffectOperator):
    """Add a cue where the walker is on the current frame"""

    bl_idname = "motion.add_walk_cue"
    bl_label = "Add Cue"

    def job(self, context: Any) -> Job[None]:
        properties: Any = self.properties
        scene, effect = context.scene, chosen_effect(context, self.effect_id, takes.KIND)
        settings, frame = effect.settings, scene.frame_current * time_stretch(scene)
        if "progress" not in effect.report:
            yield from effect.update_in_steps()
        frames, distances = np.transpose(effect.report["progress"])
        values = {
            "target": next(iter(_selected_scenery(context, settings)), None),
            "frame": round(frame + _HOLD_SECONDS * frames_per_second(scene)),
            "speed": settings.forward_speed / 2,
        }
        cue = {key: values[key] for key in FIELDS_BY_ACTION[properties.action] if key in values}
        cue |= {"action": properties.action, "distance": np.interp(frame, frames, distances)}
        cues = sorted([*settings.cues, cue], key=lambda cue: cue["distance"])
        yield from effect.update_in_steps(cues=cues)


MOTION_OT_add_walk_cue.__annotations__ = {
    "effect_id": effect_id_property(),
    "action": bpy.props.EnumProperty(
        name="Action",
        description="What the walker does",
        items=[(name, *texts) for name, texts in ACTIONS.items()],
    ),
}


class MOTION_OT_remove_walk_cue(EffectOperator):
    """Remove this cue"""

    bl_idname = "motion.remove_walk_cue"
    bl_label = "Remove Cue"

    def job(self, context: Any) -> Job[None]:
        properties: Any = self.properties
        effect = chosen_effect(context, self.effect_id, takes.KIND)
        cues = list(effect.settings.cues)
        if properties.index >= len(cues):
            raise api.MotionError(f"The walk has no cue {properties.index + 1}.")
        del cues[properties.index]
        yield from effect.update_in_steps(cues=cues)


MOTION_OT_remove_walk_cue.__annotations__ = {
    "effect_id": effect_id_property(),
    "index": bpy.props.IntProperty(
        name="Index", description="Which cue, from 0", min=0, options={"HIDDEN", "SKIP_SAVE"}
    ),
}


class MOTION_OT_walk_ignore(EffectOperator):
    """Let the walker pass through the other selected objects"""

    bl_idname = "motion.walk_ignore"
    bl_label = "Ignore Selected"

    def job(self, context: Any) -> Job[None]:
        effect = chosen_effect(context, self.effect_id, takes.KIND)
        chosen = _selected_scenery(context, effect.settings)
        if not chosen:
            raise api.MotionError("Select what the walker should pass through, and then the eye.")
        yield from effect.update_in_steps(ignore=dict.fromkeys([*effect.settings.ignore, *chosen]))


def _selected_scenery(context: Any, settings: Any) -> list[Any]:
    own = settings.obj, settings.body, settings.path
    return [obj for obj in selected_objects(context) if obj not in own]


def draw_ignore_tools(layout: Any, stored: Any) -> None:
    layout.prop(stored.walk, "ignore_cutters")
    layout.operator(MOTION_OT_walk_ignore.bl_idname, icon="GHOST_ENABLED").effect_id = stored.id


def draw_cues(layout: Any, stored: Any) -> None:
    cues = stored.walk.cues
    for index, cue in enumerate(cues):
        column = layout.box().column(align=True)
        row = column.row(align=True)
        row.label(text=f"Cue {index + 1}")
        row.prop(cue, "action", text="")
        remove = row.operator(MOTION_OT_remove_walk_cue.bl_idname, text="", icon="X")
        remove.effect_id, remove.index = stored.id, index
        form = column.column(align=True)
        use_form_layout(form)
        for key in ("distance", *FIELDS_BY_ACTION.get(cue.action, ())):
            form.prop(cue, key)
    if len(cues) < MAX_CUES:
        add = layout.operator_menu_enum(MOTION_OT_add_walk_cue.bl_idname, "action", icon="ADD")
        add.effect_id = stored.id


CLASSES = (MOTION_OT_add_walk_cue, MOTION_OT_remove_walk_cue, MOTION_OT_walk_ignore)
