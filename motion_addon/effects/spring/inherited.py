"""How the springs of a linked character carry over into a shot."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from bpy.types import ID, Object

from ...blender.animation import library_layers, object_layers
from ...blender.transaction import Transaction
from ...core.remarks import remark
from ...framework.libraries.protocol import Inheritable
from ...framework.protocols import is_muted
from .settings import SpringSettings
from .state import SpringData, SpringState


class InheritableSpring(Inheritable[SpringSettings, SpringState]):
    """As it stands, for the springs that play through constraints."""

    def claims(self, settings: SpringSettings) -> frozenset[str]:
        if settings.bones:
            return frozenset(map(_bone_claim, settings.bones))
        return frozenset([f"number {settings.data_path}" if settings.data_path else "object"])

    def without(self, settings: SpringSettings, claims: Collection[str]) -> SpringSettings | None:
        if self.claims(settings) <= set(claims):
            return None
        return replace(
            settings, bones=tuple(n for n in settings.bones if _bone_claim(n) not in claims)
        )

    def in_shot(self, settings: SpringSettings, *, plays_as_linked: bool) -> SpringSettings:
        """A range, a loop and a pluck are made for one animation, such as the rigger's test."""
        if not plays_as_linked:
            return replace(settings, use_scene_range=True, loop=False, pull=())
        return replace(settings, use_scene_range=not settings.loop)

    def changed_data(self, settings: SpringSettings) -> ID:
        data: ID = settings.obj
        return data

    def take_over(self, tx: Transaction, heir: SpringData, source: SpringData) -> None:
        for holder in _holders(heir.settings):
            library_layers.copy_layer(
                tx, holder, source.host, heir.host, enabled=not is_muted(source)
            )

    def is_silent(self, source: SpringData, settings: SpringSettings) -> bool:
        layers = library_layers.reading(_holders(settings), source.host)
        return bool(layers) and not any(layer.enabled for layer in layers)

    def silence(self, source: SpringData, settings: SpringSettings, players: set[Object]) -> bool:
        return library_layers.switch_off(_holders(settings), source.host)

    def let_go(self, tx: Transaction, heir: SpringData, claims: Collection[str]) -> None:
        bones = tuple(name for name in heir.settings.bones if _bone_claim(name) in claims)
        for holder in _holders(replace(heir.settings, bones=bones)):
            object_layers.retire(tx, holder, heir.host)


def remark_on_library_influence(effect: SpringData) -> None:
    holders = _holders(effect.settings) if effect.settings.obj.override_library else []
    if library_layers.has_animated_influence(holders):
        remark(
            "The keys or drivers on the Influence of the library's constraints do nothing here. "
            "Put them on the spring's own Influence."
        )


def _holders(settings: SpringSettings) -> list[Any]:
    """The object, or its sprung pose bones."""
    if not settings.bones:
        return [settings.obj]
    return list(filter(None, map(settings.obj.pose.bones.get, settings.bones)))


def _bone_claim(name: str) -> str:
    return f"bone {name}"
