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
from ..framework import lifecycle
from ..framework.results import helper_collections
from .adding.click import Click, ClickOperator, click_properties
from .settings_layout import draw_settings


class AddOperator(ClickOperator):
    effect: ClassVar[str]
    """The name of the kind to add."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if not hasattr(cls, "effect"):
            return
        # Defaults depend on the selection, so Blender must not reuse the last call's values.
        properties = KINDS[cls.effect].settings_type.properties(options={"SKIP_SAVE"})
        properties = {name: p for name, p in properties.items() if not hasattr(cls, name)}
        own = cls.own_properties()
        # The operator's own properties come first, and replace settings of the same name.
        cls.__annotations__ = own | properties | own | click_properties()

    @classmethod
    def own_properties(cls) -> dict[str, Any]:
        """Properties that the operator has in addition to, or in place of, the settings."""
        return {}

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        """One dictionary of keywords for each effect to add, taken from the selection."""
        raise NotImplementedError

    def choices(self, context: Any, click: Click, given: dict[str, Any]) -> dict[str, Any]:
        """The keywords that a click adds or replaces. What the user has set overrides them."""
        return {}

    def clicked_name(self, given: dict[str, Any]) -> str:
        """The name that a click gives the new effect, if that is not its kind's own."""
        return ""

    def announce(self, effect: api.Effect) -> None:
        """Tell the user of a choice that was made for them, or of what to do next."""

    @property
    def redo_layout(self) -> Any:
        """An operator property named "layout" hides the attribute, but not the data path."""
        return self.path_resolve("layout")

    def draw(self, context: Context) -> None:
        draw_settings(self.redo_layout, KINDS[self.effect], self.properties)

    def job(self, context: Any) -> Job[None]:
        specs = KINDS[self.effect].settings_type.plain_specs()
        given = {
            name: getattr(self, name)
            for name, spec in specs.items()
            if spec.has_widget and self.properties.is_property_set(name)
        }
        click = self.click(context)
        batch = self.inputs(context)
        added: list[api.Effect] = []
        try:
            for index, inputs in enumerate(batch):
                adding = self._add(context, click, inputs, given)
                added.append((yield from nth_of(adding, index, len(batch))))
        finally:
            # After an error or Esc, the effects that were already added go too.
            if len(added) < len(batch):
                for effect in added:
                    effect.remove()
        self._show_resolved_settings(added)
        self.announce(added[0])
        for effect in added:
            for note in effect.notes:
                self.report({"WARNING"}, note)
        if added[0].owner in added[0].created:
            select_visible(bpy.context, [effect.owner for effect in added])

    def _add(
        self, context: Any, click: Click | None, inputs: dict[str, Any], given: dict[str, Any]
    ) -> Job[api.Effect]:
        name = ""
        lifecycle.prepare(context.scene)
        keywords = {key: value for key, value in (inputs | given).items() if value is not None}
        if click:
            keywords |= self.choices(context, click, keywords) | given
            name = self.clicked_name(keywords)
        creating = lifecycle.create(KINDS[self.effect], context.scene, keywords, name)
        effect = yield from creating
        if click:
            helper_collections.gather(effect.created)
        return api.Effect(effect)

    def _show_resolved_settings(self, added: list[api.Effect]) -> None:
        """Fill the redo panel with the values that all the new effects have in common."""
        first, *others = (effect.settings.as_properties() for effect in added)
        for name, value in first.items():
            if name in self.__annotations__ and all(other[name] == value for other in others):
                setattr(self, name, value)


def selected_objects(context: Any) -> list[Object]:
    """In name order, with "Card 2" before "Card 10". Blender keeps no order of selection."""
    return sorted(context.selected_objects, key=lambda obj: natural_key(obj.name))


def require_selection(context: Any, wanted: str) -> list[Object]:
    if objects := selected_objects(context):
        return objects
    raise api.MotionError(f"Nothing is selected. Select {wanted} first.")


def select_visible(context: Any, objects: list[Object]) -> None:
    # Changing the active object would throw the user out of Pose Mode.
    visible = [obj for obj in objects if obj.visible_get()] if context.mode == "OBJECT" else []
    if visible:
        select_only(context, visible)
