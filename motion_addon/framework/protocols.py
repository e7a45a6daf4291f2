"""What only some kinds of effect can do. A kind opts in by inheriting a protocol beside `Kind`.

The functions at the end ask any effect, and answer for a kind that has not opted in.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, cast

from bpy.types import ID, Depsgraph, Object, Scene

from .base import AnyEffect, AnyKind, EffectData, Event, Kind, S, T


class HasVariants(ABC, Generic[S, T]):
    """Several classes share the kind's name and settings, and the settings choose among them."""

    @abstractmethod
    def variant(self, settings: S) -> Kind[S, T]: ...


class Mutable(ABC, Generic[S, T]):
    """The effect can be switched off and on without a bake."""

    @abstractmethod
    def is_muted(self, effect: EffectData[S, T]) -> bool: ...

    @abstractmethod
    def set_muted(self, effect: EffectData[S, T], muted: bool) -> None: ...


class MutableByConstraints(Mutable[S, T]):
    @abstractmethod
    def constraints(self, effect: EffectData[S, T]) -> list[Any]:
        """The constraints that muting switches off."""

    def is_muted(self, effect: EffectData[S, T]) -> bool:
        constraints = self.constraints(effect)
        return bool(constraints) and not any(constraint.enabled for constraint in constraints)

    def set_muted(self, effect: EffectData[S, T], muted: bool) -> None:
        for constraint in self.constraints(effect):
            constraint.enabled = not muted


class BakesUnmuted(Mutable[S, T]):
    """Its bake knows nothing of muting, so the effect is switched on for the time of a bake."""


class HasTakes(Mutable[S, T]):
    """A muted effect is an alternative take. It is not baked or checked until it is chosen."""


class Duplicable(ABC, Generic[S, T]):
    """Bones or drivers read the host, so a duplicate of their owner needs a host of its own."""

    @abstractmethod
    def duplicate_settings(self, effect: EffectData[S, T], users: set[ID]) -> list[S]:
        """Settings for each duplicate, among the users of the host, that still reads it."""

    @abstractmethod
    def rewire(self, copy: EffectData[S, T], old_host: Object) -> None:
        """Make such a duplicate read its own host."""


class OffersObjects(ABC, Generic[S, T]):
    """Selecting its owner for a new move is the same as selecting some other objects."""

    @abstractmethod
    def offered(self, effect: EffectData[S, T]) -> list[Object]: ...


class HasEvents(ABC, Generic[S, T]):
    @abstractmethod
    def events(self, effect: EffectData[S, T]) -> list[Event]:
        """As of the last bake, in order of time."""


class EmitsEvents(HasEvents[S, T]):
    """Its events can set other effects off."""

    def event_size(self, effect: EffectData[S, T]) -> float | None:
        """How large a reaction should be, if the size of the events' subjects does not tell."""
        return None


class ReadsEvents(ABC, Generic[S, T]):
    @abstractmethod
    def changes_when_source_ends(
        self, effect: EffectData[S, T], ending: AnyEffect
    ) -> dict[str, Any]:
        """The changes of settings that keep its result as `ending` is converted to keyframes."""


class Sequenced(ABC, Generic[S, T]):
    """Effects of this sort apply to an object in the order in which they start."""

    @abstractmethod
    def start_frame(self, effect: EffectData[S, T]) -> float: ...


class SolvedTogether(ABC, Generic[S, T]):
    """Effects of this sort may act on each other. Each traces the others' inputs, not results."""

    @abstractmethod
    def partners(self, effect: EffectData[S, T]) -> list[EffectData[S, T]]:
        """The others that a change of this one makes stale."""


class Previews(ABC, Generic[S, T]):
    @abstractmethod
    def preview(self, effect: EffectData[S, T], graph: Depsgraph) -> None:
        """Follow an input while it is dragged. This runs in a handler, so it may not sample."""


class HasOutputs(ABC, Generic[S, T]):
    """The setting `output` chooses between OBJECTS and one SINGLE object."""

    @abstractmethod
    def separate_objects(self, effect: EffectData[S, T]) -> int:
        """How many objects the output OBJECTS would make if it is SINGLE now, and else 0."""


class ReadsNames(ABC, Generic[S, T]):
    """Some settings are names of things inside an input, such as bones."""

    @abstractmethod
    def with_current_names(self, effect: EffectData[S, T]) -> S:
        """The stored settings, following any renames since they were stored."""

    @abstractmethod
    def missing_names(self, effect: EffectData[S, T]) -> dict[str, list[str]]:
        """By setting, the names of what is gone."""


class DropsInputs(ABC, Generic[S, T]):
    """Going on without a deleted input takes more than leaving it out of its list."""

    @abstractmethod
    def without_missing(self, effect: EffectData[S, T]) -> dict[str, Any]:
        """The changes of settings that leave out what is missing."""


class TranslatesSettings(Generic[S, T]):
    """The API shows or takes some settings in another form than the one that is stored."""

    def public_settings(self, effect: EffectData[S, T]) -> S:
        return effect.settings

    def stored_changes(self, effect: EffectData[S, T], changes: dict[str, Any]) -> dict[str, Any]:
        """What to store, for these changes of the public settings."""
        return changes


class FollowsClips(Generic[S, T]):
    """It reacts to other motion, and so is baked anew for each action that becomes a clip.

    The kind has the settings `frame_start`, `frame_end` and `loop`.
    """

    def changes_for_clip(self, start: int, end: int, *, is_cycle: bool) -> dict[str, Any]:
        return {"frame_start": start, "frame_end": end, "loop": is_cycle}

    def stretched_bones(self, effect: EffectData[S, T]) -> Sequence[str]:
        """The bones of its owner that it may make longer, whether or not this clip does."""
        return ()

    def looped_frames(self, effect: EffectData[S, T]) -> tuple[int, int] | None:
        """The frames of one cycle, of which the last repeats the first. None if it is no loop."""
        settings: Any = effect.settings
        return (settings.frame_start, settings.frame_end) if settings.loop else None


class Leftover(NamedTuple):
    """Something that an effect has left in the file after its owner was deleted."""

    description: str
    """A whole sentence, which no other leftover shares."""
    clean_up: Callable[[], None]


class LeavesTraces(ABC):
    """It changes the user's data, beyond layer constraints, in a way that outlives its owner."""

    @abstractmethod
    def leftovers(self, scene: Scene) -> list[Leftover]:
        """Those traces that no living effect explains. Finding them changes nothing."""


def variant_for(kind: AnyKind, settings: Any) -> AnyKind:
    return kind.variant(settings) if isinstance(kind, HasVariants) else kind


def is_muted(effect: AnyEffect) -> bool:
    return isinstance(effect.kind, Mutable) and effect.kind.is_muted(effect)


def is_unchosen_take(effect: AnyEffect) -> bool:
    return isinstance(effect.kind, HasTakes) and effect.kind.is_muted(effect)


def offered(effect: AnyEffect) -> list[Object]:
    return effect.kind.offered(effect) if isinstance(effect.kind, OffersObjects) else []


def events(effect: AnyEffect) -> list[Event]:
    return effect.kind.events(effect) if isinstance(effect.kind, HasEvents) else []


def separate_objects(effect: AnyEffect) -> int:
    return effect.kind.separate_objects(effect) if isinstance(effect.kind, HasOutputs) else 0


def public_settings(effect: EffectData[S, Any]) -> S:
    if isinstance(effect.kind, TranslatesSettings):
        return cast("S", effect.kind.public_settings(effect))
    return effect.settings


def stored_changes(effect: AnyEffect, changes: dict[str, Any]) -> dict[str, Any]:
    if isinstance(effect.kind, TranslatesSettings):
        return effect.kind.stored_changes(effect, changes)
    return changes
