"""The base of the operators that add an effect. Their properties are the effect's settings."""

from __future__ import annotations

from typing import Any, ClassVar

import bpy
from bpy.types import Context, Object

from .. import api
from ..blender.data.objects import select_only
from ..core.animation.stagger import natural_key
from ..core.jobs import Job, nth_of
from ..effects.registry import KINDS
from .job_operator import JobOperator
from .settings_layout import draw_settings


class AddOperator(JobOperator):
    effect: ClassVar[str]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if not hasattr(cls, "effect"):
            return
        # Defaults scale to the selection, so values from the last use must not linger.
        properties = KINDS[cls.effect].settings_type.properties(options={"SKIP_SAVE"})
        properties = {name: p for name, p in properties.items() if not hasattr(cls, name)}
        own = cls.own_properties()
        cls.__annotations__ = own | properties | own

    @classmethod
    def own_properties(cls) -> dict[str, Any]:
        return {}

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        """The inputs of each effect to add."""
        raise NotImplementedError

    def announce(self, effect: api.Effect) -> None:
        """Tell the user of a choice that was made for them."""

    def draw(self, context: Context) -> None:
        draw_settings(self.layout, KINDS[self.effect], self.properties)

    def job(self, context: Any) -> Job[None]:
        specs = KINDS[self.effect].settings_type.plain_specs()
        given = {
            name: getattr(self, name)
            for name, spec in specs.items()
            if spec.has_widget and self.properties.is_property_set(name)
        }
        batch = self.inputs(context)
        added: list[api.Effect] = []
        try:
            for index, inputs in enumerate(batch):
                adding = api.add_in_steps(self.effect, scene=context.scene, **(inputs | given))
                added.append((yield from nth_of(adding, index, len(batch))))
        finally:
            if len(added) < len(batch):
                for effect in added:
                    effect.remove()
        # The redo panel then shows the defaults that were worked out.
        first, *others = (effect.settings.as_properties() for effect in added)
        for name, value in first.items():
            if name in self.__annotations__ and all(other[name] == value for other in others):
                setattr(self, name, value)
        self.announce(added[0])
        for note in (note for effect in added for note in effect.notes):
            self.report({"WARNING"}, note)
        if added[0].owner in added[0].created:
            select_visible(bpy.context, [effect.owner for effect in added])


def selected_objects(context: Any) -> list[Object]:
    """In name order, with "Card 2" before "Card 10". Blender keeps no order of selection."""
    return sorted(context.selected_objects, key=lambda obj: natural_key(obj.name))


def some_selected(context: Any, wanted: str) -> list[Object]:
    if objects := selected_objects(context):
        return objects
    raise api.MotionError(f"Nothing is selected. Select {wanted} first.")


def select_visible(context: Any, objects: list[Object]) -> None:
    # Another active object would throw the user out of Pose Mode.
    visible = [obj for obj in objects if obj.visible_get()] if context.mode == "OBJECT" else []
    if visible:
        select_only(context, visible)
