"""What an effect is made of, and what each kind of effect must provide."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from bpy.types import ID, Depsgraph, Object, Scene

from ..blender.data.objects import delete_objects
from ..blender.evaluation.dependencies import Aspect, Trace
from ..blender.transaction import Transaction
from ..core.jobs import Job
from .settings import Settings

S = TypeVar("S", bound=Settings)


class Event(NamedTuple):
    """Something that happens at one place and time, such as a card's landing."""

    frame: float
    position: tuple[float, ...]
    normal: tuple[float, ...] = (0.0, 0.0, 1.0)
    subject: Object | None = None
    """The object that it happens to."""
    name: str = ""
    """LANDING or FOOTFALL, if it is one of those."""


@dataclass(frozen=True)
class Part:
    """An object or collection that an effect made."""

    role: str
    data: Any
    """None once the user has deleted it."""
    subject: Object | None = None
    """For a layer's helper, the object that it moves."""


@dataclass
class EffectData(Generic[S]):
    """One effect, read from the file. Changes reach the file through `record.save`."""

    kind: Kind[S]
    id: str
    scene: Scene
    host: Object
    """The local object that carries the record."""
    settings: S
    parts: list[Part] = field(default_factory=list)
    state: dict[str, Any] = field(default_factory=dict)
    """What the kind remembers between bakes. Stored as JSON."""
    fingerprint: str = ""

    def made(self, role: str) -> list[Any]:
        return [part.data for part in self.parts if part.role == role and part.data]

    def set_made(self, role: str, items: Iterable[ID]) -> None:
        others = [part for part in self.parts if part.role != role]
        self.parts = [*others, *(Part(role, item) for item in items)]

    @property
    def report(self) -> dict[str, Any]:
        """What the last bake measured."""
        return dict(self.state.get("report", {}))

    @property
    def created(self) -> list[Object]:
        made = [self.host, *(part.data for part in self.parts)]
        return [item for item in dict.fromkeys(made) if isinstance(item, Object)]


class Kind(ABC, Generic[S]):
    """One kind of effect. It holds no state, and writes only through the transaction."""

    name: ClassVar[str]
    icon: ClassVar[str]
    settings_type: type[S]
    previews: ClassVar[bool] = False
    mutes: ClassVar[bool] = False
    has_strays: ClassVar[bool] = False
    has_events: ClassVar[bool] = False
    has_takes: ClassVar[bool] = False
    """Whether a muted one is an alternative, which waits until it is chosen."""
    sliders: ClassVar[tuple[str, ...]] = ()
    """Plain custom properties of the host, which users key."""

    @property
    def label(self) -> str:
        return self.name.title()

    def variant(self, settings: S) -> Kind[S]:
        """The kind that serves these settings. It has the same name and settings as this one."""
        return self

    def after_load(self, effect: EffectData[S]) -> S:
        """The stored settings, with any names in them brought up to date."""
        return effect.settings

    def missing(self, effect: EffectData[S]) -> dict[str, list[str]]:
        """By setting, the names of what is gone from inside the inputs."""
        return {}

    def without_missing(self, effect: EffectData[S]) -> dict[str, Any]:
        """The changes that leave those out."""
        return {}

    def notes(self, effect: EffectData[S]) -> list[str]:
        """What a user should know of the report."""
        return []

    def events(self, effect: EffectData[S]) -> list[Event]:
        """As of the last bake, in order of time."""
        return []

    def start_frame(self, effect: EffectData[S]) -> float | None:
        """For a move, its place among the others."""
        return None

    def defaults(self, scene: Scene, given: dict[str, Any]) -> dict[str, Any]:
        """The defaults that depend on the scene and on the inputs."""
        return {}

    def begin(self, effect: EffectData[S], given: Container[str]) -> None:
        """Before the first bake. `given` names the settings that are not defaults."""

    def adopts(self, host: Object, helper: Object) -> bool:
        """Whether a duplicate that reads this helper gets an effect of its own."""
        return True

    @abstractmethod
    def new_host(self, tx: Transaction, scene: Scene, settings: S) -> Object: ...

    @abstractmethod
    def trace(self, effect: EffectData[S]) -> Trace:
        """Everything in the scene that a bake reads."""

    @abstractmethod
    def bake(self, tx: Transaction, effect: EffectData[S]) -> Job[None]: ...

    @abstractmethod
    def is_intact(self, effect: EffectData[S]) -> bool:
        """Whether what was baked is still there, and tied to the present inputs."""

    @abstractmethod
    def outputs(self, effect: EffectData[S]) -> set[tuple[ID, Aspect]]:
        """What another effect's trace contains if it depends on this one."""

    def preview(self, effect: EffectData[S], graph: Depsgraph) -> None:
        """Follow an input while it is dragged. Only called if `previews` is set."""

    def owner(self, effect: EffectData[S]) -> Object:
        return effect.host

    def public_settings(self, effect: EffectData[S]) -> S:
        """The settings as the API shows them, where that differs from how they are stored."""
        return effect.settings

    def stored_changes(self, effect: EffectData[S], changes: dict[str, Any]) -> dict[str, Any]:
        """The reverse of `public_settings`."""
        return changes

    def constraints(self, effect: EffectData[S]) -> list[Any]:
        """The constraints that muting switches off."""
        return []

    def is_muted(self, effect: EffectData[S]) -> bool:
        constraints = self.constraints(effect)
        return bool(constraints) and not any(constraint.enabled for constraint in constraints)

    def set_muted(self, effect: EffectData[S], muted: bool) -> None:
        for constraint in self.constraints(effect):
            constraint.enabled = not muted

    def duplicate_settings(self, effect: EffectData[S], users: set[ID]) -> list[S]:
        """Settings for each duplicate, among the users of the host, that still reads it."""
        return []

    def rewire(self, copy: EffectData[S], old_host: Object) -> None:
        """Make such a duplicate read its own host."""

    def remove(self, effect: EffectData[S], keep: set[Object]) -> None:
        """Take the effect out, sparing the objects in `keep`, which other effects read."""
        delete_objects(obj for obj in effect.created if obj not in keep)

    def separate_objects(self, effect: EffectData[S]) -> int:
        """How many objects the output OBJECTS would make, if the output is SINGLE now."""
        return 0

    def changes_when_source_ends(
        self, effect: EffectData[S], ending: EffectData[Any]
    ) -> dict[str, Any]:
        """The changes that keep its result, as another effect is converted to keyframes."""
        return {}

    @abstractmethod
    def to_keyframes(self, tx: Transaction, effect: EffectData[S]) -> Job[None]:
        """It is up to date, and has no SINGLE output."""
