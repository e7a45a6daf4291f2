"""What an effect is made of, and what every kind of effect must provide.

What only some kinds can do, such as being muted, is in `protocols.py`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, NamedTuple, TypeAlias, TypedDict, TypeVar, cast

from bpy.types import ID, Object, Scene

from ..blender.data.objects import delete_objects
from ..blender.evaluation.dependencies import Aspect, Trace
from ..blender.evaluation.seal import Seal
from ..blender.transaction import Transaction
from ..core.jobs import Job
from .declarations.settings import Settings

S = TypeVar("S", bound=Settings)
"""A kind's settings."""
T = TypeVar("T", bound=Mapping[str, object])
"""A kind's state: a `TypedDict` of what it remembers between bakes."""

INPUT = "input"
"""The role of an empty that was made for an input that was given as a position."""


class NoState(TypedDict):
    """The state of a kind that remembers nothing between bakes."""


class Event(NamedTuple):
    """Something that happens at one place and time, such as a card's landing."""

    frame: float
    position: tuple[float, ...]
    normal: tuple[float, ...] = (0.0, 0.0, 1.0)
    subject: Object | None = None
    """The object that it happens to."""
    name: str = ""
    """LANDING or FOOTFALL, if it is one of those."""

    @classmethod
    def from_row(cls, row: Sequence[float], subject: Object | None = None, name: str = "") -> Event:
        """From a frame, a position and a normal, as seven numbers."""
        frame, x, y, z, *normal = row
        return cls(frame, (x, y, z), tuple(normal), subject, name)


@dataclass(frozen=True)
class Part:
    """An object or collection that an effect made."""

    role: str
    data: Any
    """None once the user has deleted it."""
    subject: Object | None = None
    """The user's object that the part belongs to, such as the one that a layer's helper moves."""


@dataclass
class EffectData(Generic[S, T]):
    """One effect, read from the file. Changes reach the file through `record.save`."""

    kind: Kind[S, T]
    id: str
    scene: Scene
    host: Object
    """The local object that carries the record."""
    settings: S
    state: T
    """Stored as JSON. Its key "report", if it has one, holds what the last bake measured."""
    parts: list[Part] = field(default_factory=list)
    fingerprint: str = ""
    """A hash of the settings and the inputs at the last bake."""
    remarks: list[str] = field(default_factory=list)
    """Notes that shared code left during the last bake."""
    seal: str = ""
    """A hash of what the last bake wrote."""
    baked_for: str = ""
    """The name of the scene of the last bake."""
    damage: str = ""
    """A message, if some of the record could not be read. Defaults then stand in for that."""

    def made(self, role: str) -> list[Any]:
        return [part.data for part in self.parts if part.role == role and part.data]

    def set_made(self, role: str, items: Iterable[ID]) -> None:
        others = [part for part in self.parts if part.role != role]
        self.parts = [*others, *(Part(role, item) for item in items)]

    @property
    def report(self) -> dict[str, Any]:
        return dict(cast("Mapping[str, Any]", self.state.get("report", {})))

    @property
    def notes(self) -> list[str]:
        """Sentences about the last bake that a user should read."""
        return [*self.kind.notes(self), *self.remarks]

    @property
    def owner(self) -> Object:
        return self.kind.owner(self)

    @property
    def created(self) -> list[Object]:
        made = [self.host, *(part.data for part in self.parts)]
        return [item for item in dict.fromkeys(made) if isinstance(item, Object)]


class Kind(ABC, Generic[S, T]):
    """One kind of effect. It holds no state, and writes only through the transaction."""

    name: ClassVar[str]
    """As stored in files, in capitals."""
    icon: ClassVar[str]
    settings_type: type[S]
    sliders: ClassVar[tuple[str, ...]] = ()
    """Plain custom properties of the host, which users key."""
    is_scenery: ClassVar[bool] = True
    """Whether what it makes or moves is solid scenery, which particles and walkers are not."""

    @property
    def label(self) -> str:
        return self.name.title()

    @abstractmethod
    def new_host(self, tx: Transaction, scene: Scene, settings: S) -> Object:
        """Make the object that will carry the record."""

    @abstractmethod
    def trace(self, effect: EffectData[S, T]) -> Trace:
        """Everything in the scene that a bake reads."""

    @abstractmethod
    def bake(self, tx: Transaction, effect: EffectData[S, T]) -> Job[None]:
        """Write the result, or bring an earlier one up to date."""

    @abstractmethod
    def is_intact(self, effect: EffectData[S, T]) -> bool:
        """Whether what was baked is still there, and tied to the present inputs.

        If no bake can repair it, raise a `MotionError` that says what to do.
        """

    @abstractmethod
    def outputs(self, effect: EffectData[S, T]) -> set[tuple[ID, Aspect]]:
        """What another effect's trace contains if it depends on this one."""

    @abstractmethod
    def to_keyframes(self, tx: Transaction, effect: EffectData[S, T]) -> Job[None]:
        """End the effect, leaving plain keys. It is up to date, and has no SINGLE output."""

    def seal(self, effect: EffectData[S, T], seal: Seal) -> None:
        """Add all that a bake writes and would put back, and nothing that users may change."""

    def defaults(self, scene: Scene, given: dict[str, Any]) -> dict[str, Any]:
        """The defaults that depend on the scene and on the inputs."""
        return {}

    def initial_state(self, settings: S, given: Container[str]) -> T:
        """The state before the first bake. `given` names the settings that are not defaults."""
        return cast("T", {})

    def owner(self, effect: EffectData[S, T]) -> Object:
        """The object that a user selects to edit the effect."""
        return effect.host

    def notes(self, effect: EffectData[S, T]) -> list[str]:
        """Sentences about the report that a user should read."""
        return []

    def remove(self, effect: EffectData[S, T], keep: set[Object]) -> None:
        """Take the effect out, sparing the objects in `keep`. It may be damaged."""
        delete_objects(obj for obj in effect.created if obj not in keep)


AnyEffect: TypeAlias = EffectData[Any, Any]
AnyKind: TypeAlias = Kind[Any, Any]
