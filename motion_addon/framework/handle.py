"""The handle that scripts hold."""

from __future__ import annotations

from typing import Any, Self

from bpy.types import Object, Scene

from ..core.jobs import Job, finish
from . import conversion, health, lifecycle, protocols, staleness
from .base import AnyEffect, Event
from .libraries import inheriting, notices
from .moves.sequence import retime
from .results import removal
from .storage import record
from .storage.locator import Locator


class Effect:
    """One effect in the file. It holds only ids, so it survives undo, renaming and reloading.

    Reading its properties changes nothing.
    """

    def __init__(self, instance: AnyEffect, scene: Scene | None = None) -> None:
        self._id = instance.id
        self._kind = instance.kind.name
        self._locator = Locator(instance, scene or instance.scene)

    def __repr__(self) -> str:
        return f"<Effect {self._kind} {self._id}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Effect) and other._id == self._id

    def __hash__(self) -> int:
        return hash(self._id)

    @property
    def id(self) -> str:
        return self._id

    @property
    def kind(self) -> str:
        return self._kind

    @property
    def owner(self) -> Object:
        """The object that a user selects to edit the effect."""
        return self._load().owner

    @property
    def created(self) -> list[Object]:
        return self._load().created

    @property
    def objects(self) -> list[Object]:
        """The objects of a move, or the letters of a split text in reading order."""
        return health.ask(protocols.offered, self._load(), [])

    @property
    def settings(self) -> Any:
        effect = self._load()
        return health.ask(protocols.public_settings, effect, effect.settings)

    @property
    def is_stale(self) -> bool:
        return health.status(self._load()).is_stale

    @property
    def missing_inputs(self) -> list[str]:
        return health.ask(staleness.missing_inputs, self._load(), [])

    @property
    def problem(self) -> str:
        """Why it cannot be baked, if it is broken in another way than by a missing input."""
        return health.status(self._load()).problem

    @property
    def auto_update(self) -> bool:
        return bool(record.of(self._load().host).auto_update)

    @auto_update.setter
    def auto_update(self, enabled: bool) -> None:
        record.of(self._load().host).auto_update = bool(enabled)

    @property
    def muted(self) -> bool:
        """Whether the effect is switched off, for comparison. Changing this needs no bake."""
        return health.ask(protocols.is_muted, self._load(), False)

    @muted.setter
    def muted(self, muted: bool) -> None:
        lifecycle.set_muted(self._load_to_change(), bool(muted))

    @property
    def report(self) -> dict[str, Any]:
        """What the last bake measured, such as the `seam` of a loop."""
        return health.ask(lambda effect: effect.report, self._load(), {})

    @property
    def notes(self) -> list[str]:
        """The sentences that the panel shows about the report."""
        return health.notes(self._load())

    @property
    def events(self) -> list[Event]:
        """What happened when and where in the last bake, such as the landings of a deal."""
        return health.ask(protocols.events, self._load(), [])

    @property
    def library(self) -> str:
        """The name of the file that a linked character brings the effect from, or else ""."""
        return health.ask(notices.library_of, self._load(), "")

    @property
    def local_settings(self) -> list[str]:
        """The names of the settings that were changed here, and no longer follow the library."""
        return health.ask(inheriting.changed_in_shot, self._load(), [])

    def reset_to_library(self) -> Self:
        """Let every setting follow the library again. The effect is then stale."""
        inheriting.drop_changes(self._load_to_change())
        self._load_to_change()
        return self

    def retime_in_steps(self, speed: float, *, shift: float = 0.0) -> Job[list[Effect]]:
        moves = yield from retime(self._load_to_change(), speed, shift)
        return [Effect(move) for move in moves]

    def forget_missing_in_steps(self) -> Job[None]:
        """Drop the inputs that have been deleted, and bake without them."""
        effect = self._load_to_change()
        return lifecycle.update(effect, staleness.without_missing(effect))

    def update(self, **settings: Any) -> Self:
        """Change settings, and bake."""
        finish(self.update_in_steps(**settings))
        return self

    def retime(self, speed: float) -> list[Effect]:
        """Speed up this move and all that share objects with it, and return those moves."""
        return finish(self.retime_in_steps(speed))

    def shift(self, frames: float) -> list[Effect]:
        """Play this move and all that share objects with it later, and return those moves."""
        return finish(self.retime_in_steps(1.0, shift=frames))

    def bake(self) -> Self:
        return self.update()

    def to_keyframes(self) -> list[str]:
        """End the effect, and leave its motion as plain keys. Returns any notes about them."""
        return finish(self.to_keyframes_in_steps())

    def remove(self) -> list[str]:
        """Take the effect out. Returns notes on what was kept because it has become the user's."""
        return removal.remove(self._load_to_change())

    def update_in_steps(self, **settings: Any) -> Job[None]:
        return lifecycle.update(self._load_to_change(), settings)

    def to_keyframes_in_steps(self) -> Job[list[str]]:
        return conversion.to_keyframes(self._load_to_change())

    def _load(self) -> AnyEffect:
        return self._locator.load()

    def _load_to_change(self) -> AnyEffect:
        """A duplicate may still share the effect's data, and must not change with it."""
        lifecycle.prepare(self._load().scene)
        return self._locator.load_to_bake()
