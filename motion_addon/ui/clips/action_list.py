"""The list in which a user ticks actions, for the operators that make clips of them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, IntProperty
from bpy.types import Object, Scene

from ...blender.actions.casting import Cast
from ...core.errors import MotionError
from ...framework.clips import choice

_ROWS = 8


class MOTION_PG_action(bpy.types.PropertyGroup):
    """An entry is named as its action."""


MOTION_PG_action.__annotations__ = {
    "use": BoolProperty(name="Use", description="Make a clip of this action", default=True),
    "loop": BoolProperty(
        name="Loop",
        description="Let springs go on through the seam. Switch it off for an action that plays "
        "once, although it ends as it starts",
        default=True,
    ),
    "is_cycle": BoolProperty(options={"HIDDEN"}),
}


class MOTION_UL_actions(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self,
        _context: Any,
        layout: Any,
        _data: Any,
        item: Any,
        _icon: Any,
        _holder: Any,
        _active: Any,
    ) -> None:
        row = layout.row(align=True)
        row.prop(item, "use", text="")
        row.label(text=item.name, translate=False)
        if item.is_cycle:
            row.prop(item, "loop", text="", icon="FILE_REFRESH")


def declared() -> dict[str, Any]:
    return {
        "actions": CollectionProperty(
            type=MOTION_PG_action,
            name="Actions",
            description="The actions to choose from. If there are none, all that fit are taken",
        ),
        "active_action": IntProperty(options={"HIDDEN", "SKIP_SAVE"}),
    }


def fill(properties: Any, scene: Scene, objects: Iterable[Object]) -> None:
    """List the actions that fit. They keep the ticks that they had the last time."""
    before = {item.name: (item.use, item.loop) for item in properties.actions}
    properties.actions.clear()
    cast = Cast(objects)
    for action in choice.all_actions(scene, cast):
        item = properties.actions.add()
        item.name, item.is_cycle = action.name, choice.is_cycle(cast, action)
        item.use, item.loop = before.get(action.name, (True, True))


def draw(layout: Any, properties: Any) -> None:
    if not properties.actions:
        layout.label(text="No action fits a rig", icon="INFO")
        return
    rows = min(len(properties.actions), _ROWS)
    name = MOTION_UL_actions.__name__
    layout.template_list(name, "", properties, "actions", properties, "active_action", rows=rows)


def chosen(properties: Any) -> dict[str, Any]:
    """As the keywords of the API."""
    if not properties.actions:
        return {"actions": choice.ALL}
    ticked = [item for item in properties.actions if item.use]
    if not ticked:
        raise MotionError("No action is ticked. Tick at least one.")
    once = [item.name for item in ticked if not item.loop]
    return {"actions": [item.name for item in ticked], "play_once": once}


def active_rig(context: Any) -> Any:
    """The active armature, or the one that the active object belongs to."""
    obj = context.active_object
    while obj and not obj.pose:
        obj = obj.find_armature() or obj.parent
    return obj


CLASSES = (MOTION_PG_action, MOTION_UL_actions)
