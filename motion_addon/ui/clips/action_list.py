"""The list in which a user ticks actions, for the operators that make clips of them."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, IntProperty, StringProperty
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
        row.use_property_split = False
        row.prop(item, "use", text="")
        row.label(text=item.name, translate=False)
        if item.is_cycle:
            row.prop(item, "loop", text="", icon="FILE_REFRESH")


def declared() -> dict[str, Any]:
    """The operator's properties. A script gives names as JSON, as for any other list."""
    hidden: Any = {"HIDDEN", "SKIP_SAVE"}
    return {
        "actions": StringProperty(description='A JSON list of names, or "ALL"', options=hidden),
        "play_once": StringProperty(description="A JSON list of names", options=hidden),
        "ticks": CollectionProperty(type=MOTION_PG_action, options={"HIDDEN"}),
        "active_action": IntProperty(options=hidden),
    }


def fill(properties: Any, scene: Scene, objects: Iterable[Object]) -> None:
    """List the actions that fit. They keep the ticks that they had the last time."""
    before = {item.name: (item.use, item.loop) for item in properties.ticks}
    properties.ticks.clear()
    cast = Cast(objects)
    for action in choice.all_actions(scene, cast):
        item = properties.ticks.add()
        item.name, item.is_cycle = action.name, choice.is_cycle(cast, action)
        item.use, item.loop = before.get(action.name, (True, True))


def draw(layout: Any, properties: Any) -> None:
    if not properties.ticks:
        layout.label(text="No action fits a rig", icon="INFO")
        return
    rows = min(len(properties.ticks), _ROWS)
    name = MOTION_UL_actions.__name__
    layout.template_list(name, "", properties, "ticks", properties, "active_action", rows=rows)


def chosen(properties: Any) -> dict[str, Any]:
    """As the keywords of the API."""
    if properties.actions or not properties.ticks:
        return {
            "actions": _names(properties.actions or choice.ALL),
            "play_once": _names(properties.play_once or "[]"),
        }
    ticked = [item for item in properties.ticks if item.use]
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


def _names(text: str) -> Any:
    """Text that is no JSON list is one name, or "ALL"."""
    try:
        return json.loads(text) if text.startswith("[") else text
    except ValueError:
        return text


CLASSES = (MOTION_PG_action, MOTION_UL_actions)
