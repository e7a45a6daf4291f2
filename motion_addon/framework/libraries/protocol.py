"""What a kind of effect must provide for shots to inherit it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import Generic

from bpy.types import ID, Object

from ...blender.transaction import Transaction
from ..base import EffectData, S, T


class Inheritable(ABC, Generic[S, T]):
    """Stored in a linked asset, the effect is baked anew in each shot that overrides the asset.

    It has a frame range, it is on its one fixed input, and its host is all that it makes.
    """

    @abstractmethod
    def claims(self, settings: S) -> frozenset[str]:
        """Names for the parts of that input that no second effect of this kind can be on."""

    @abstractmethod
    def without(self, settings: S, claims: Collection[str]) -> S | None:
        """The settings with these claims given up, or None if nothing is left."""

    @abstractmethod
    def in_shot(self, settings: S, *, plays_as_linked: bool) -> S:
        """A library's settings as a shot takes them, which may have replaced the animation."""

    @abstractmethod
    def changed_data(self, settings: S) -> ID:
        """The data-block that gets the constraints or the drivers."""

    @abstractmethod
    def take_over(self, tx: Transaction, heir: EffectData[S, T], source: EffectData[S, T]) -> None:
        """Connect the override to the heir's host, which is a copy of the source's."""

    @abstractmethod
    def is_silent(self, source: EffectData[S, T], settings: S) -> bool:
        """Whether all of the library's bake is switched off on the override."""

    @abstractmethod
    def silence(self, source: EffectData[S, T], settings: S, players: set[Object]) -> bool:
        """Keep the library's bake off the override, and say if that changed anything.

        `players` are the hosts of the local effects that have taken its place.
        """

    @abstractmethod
    def let_go(self, tx: Transaction, heir: EffectData[S, T], claims: Collection[str]) -> None:
        """Disconnect these parts from the heir's host."""

    def driver_paths(self, source: EffectData[S, T], settings: S) -> tuple[str, ...]:
        """From the override to the library's drivers that `silence` may mute."""
        return ()
