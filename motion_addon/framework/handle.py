"""The handle that scripts hold."""

from __future__ import annotations

from typing import Any, Self

import bpy
from bpy.types import Object, Scene

from ..core.errors import MotionError
from ..core.jobs import Job, finish
from . import lifecycle, record, staleness
from .base import EffectData, Event
from .duplicates import separate_duplicates
from .moves.sequence import retime


class Effect:
    """One effect in the file. It holds only ids, so it survives undo, renaming and reloading."""

    def __init__(self, instance: EffectData[Any]) -> None:
        self._id = instance.id
        self._kind = instance.kind.name
        self._scene_uid = instance.scene.session_uid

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
        effect = self._load()
        return effect.kind.owner(effect)

    @property
    def created(self) -> list[Object]:
        return self._load().created

    @property
    def settings(self) -> Any:
        effect = self._load()
        return effect.kind.public_settings(effect)

    @property
    def is_stale(self) -> bool:
        return staleness.is_stale(self._load())

    @property
    def missing_inputs(self) -> list[str]:
        return staleness.missing_inputs(self._load())

    @property
    def auto_update(self) -> bool:
        return bool(record.of(self._load().host).auto_update)

    @auto_update.setter
    def auto_update(self, enabled: bool) -> None:
        record.of(self._load().host).auto_update = bool(enabled)

    @property
    def muted(self) -> bool:
        """Whether the effect is switched off, for comparison. Changing this needs no bake."""
        effect = self._load()
        return effect.kind.is_muted(effect)

    @muted.setter
    def muted(self, muted: bool) -> None:
        lifecycle.set_muted(self._load(), bool(muted))

    @property
    def report(self) -> dict[str, Any]:
        """What the last bake measured, such as the `seam` of a loop."""
        return self._load().report

    @property
    def notes(self) -> list[str]:
        """The sentences that the panel shows about the report."""
        effect = self._load()
        return effect.kind.notes(effect)

    @property
    def events(self) -> list[Event]:
        """What happened when and where in the last bake, such as the landings of a deal."""
        effect = self._load()
        return effect.kind.events(effect)

    def retime_in_steps(self, speed: float) -> Job[list[Effect]]:
        moves = yield from retime(self._load(), speed)
        return [Effect(move) for move in moves]

    def forget_missing_in_steps(self) -> Job[None]:
        """Drop the inputs that have been deleted, and bake without them."""
        effect = self._load()
        return lifecycle.update(effect, staleness.without_missing(effect))

    def update(self, **settings: Any) -> Self:
        """Change settings, and bake."""
        finish(self.update_in_steps(**settings))
        return self

    def retime(self, speed: float) -> list[Effect]:
        """Speed up this move and all that share objects with it, and return those moves."""
        return finish(self.retime_in_steps(speed))

    def bake(self) -> Self:
        return self.update()

    def to_keyframes(self) -> None:
        """End the effect, and leave its motion as plain keys."""
        finish(self.to_keyframes_in_steps())

    def remove(self) -> None:
        lifecycle.remove(self._load())

    def update_in_steps(self, **settings: Any) -> Job[None]:
        return lifecycle.update(self._load(), settings)

    def to_keyframes_in_steps(self) -> Job[None]:
        return lifecycle.to_keyframes(self._load())

    def _load(self) -> EffectData[Any]:
        scenes = sorted(bpy.data.scenes, key=self._preference)
        separate_duplicates(scenes[0])
        host = next((host for host in record.hosts() if record.of(host).id == self._id), None)
        if host is None:
            raise MotionError(f"This {self._kind.lower()} has been removed. Add a new one.")
        if len(scenes) > 1:
            scenes = [scene for scene in scenes if host in scene.objects[:]] or scenes
        return record.load(host, scenes[0])

    def _preference(self, scene: Scene) -> tuple[bool, bool]:
        return scene.session_uid != self._scene_uid, scene != bpy.context.scene
