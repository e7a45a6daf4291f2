"""Generated from settings.py by `python3 scripts/dev.py manual`. Do not edit."""

# fmt: off
# ruff: noqa
from __future__ import annotations

from bpy.types import Material, Object
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, Literal, Never, Self, TYPE_CHECKING, TypeAlias, TypedDict, Unpack
from ...core.jobs import Job
from .event_list import EventLike, EventRow
from ...framework.arguments import Default, FloatLike, IntLike
from ...framework.handle import Effect
from ...framework.settings import Settings

BurstLook: TypeAlias = Literal["SPARK", "CONFETTI", "RING", "OBJECT"]
BurstOutput: TypeAlias = Literal["AUTO", "OBJECTS", "SINGLE"]
BurstOnlyNamed: TypeAlias = Literal["ALL", "LANDING", "FOOTFALL"]
BurstEase: TypeAlias = Literal["LINEAR", "IN", "OUT", "IN_OUT", "SPRING"]


class BurstOptions(TypedDict, Generic[Default], total=False):
    look: BurstLook | Default
    """What a particle is."""
    particle: Object | None
    """The object to copy."""
    count: IntLike | Default
    """Particles for each event."""
    lifetime: FloatLike | Default
    """How long a particle lives."""
    size: FloatLike | Default
    """A particle's longest side."""
    speed: FloatLike | Default
    """At birth, in units a second."""
    spread: FloatLike | Default
    """The largest angle from the normal. Given in radians."""
    output: BurstOutput | Default
    """What is made."""
    source: Object | Effect | None
    """The owner of an effect whose events set bursts off, such as a deal."""
    only: Iterable[Object] | Object | None
    """Take only that effect's events that happen to these objects."""
    only_named: BurstOnlyNamed | Default
    """Which of that effect's events."""
    emitter: Object | tuple[Object, str] | None
    """Burst from this object, along its Z, at each timeline marker."""
    markers: str | Default
    """Use only the markers whose names start with this."""
    gravity: FloatLike | Default
    """Downward, in units a second squared."""
    drag: FloatLike | Default
    """How fast the air slows it, per second."""
    spin: FloatLike | Default
    """The angle that it turns in a second. Given in radians."""
    stagger: FloatLike | Default
    """From one birth to the next, for a fountain."""
    randomness: FloatLike | Default
    """How much speed, size and spin may fall short."""
    lifetime_randomness: FloatLike | Default
    """How much a life may fall short."""
    seed: IntLike | Default
    """Picks another variation."""
    birth_size: FloatLike | Default
    """Its size at its birth, as a multiple of Size."""
    death_size: FloatLike | Default
    """Its size at its death, as a multiple of Size."""
    ease: BurstEase | Default
    """How the size changes."""
    bounce: FloatLike | Default
    """How much the spring overshoots."""
    material: Material | None
    """Instead of the look's own."""


class BurstArguments(BurstOptions[None], total=False):
    events: Iterable[EventLike] | None
    """When and where."""


class BurstChanges(BurstOptions[Never], total=False):
    events: Iterable[EventLike]
    """When and where."""


if TYPE_CHECKING:

    @dataclass(frozen=True)
    class BurstValues(Settings):
        events: tuple[EventRow, ...]
        """When and where."""
        look: BurstLook
        """What a particle is."""
        particle: Object | None
        """The object to copy."""
        count: int
        """Particles for each event."""
        lifetime: float
        """How long a particle lives."""
        size: float
        """A particle's longest side."""
        speed: float
        """At birth, in units a second."""
        spread: float
        """The largest angle from the normal. Given in radians."""
        output: BurstOutput
        """What is made."""
        source: Object | None
        """The owner of an effect whose events set bursts off, such as a deal."""
        only: tuple[Object, ...]
        """Take only that effect's events that happen to these objects."""
        only_named: BurstOnlyNamed
        """Which of that effect's events."""
        emitter: Object | tuple[Object, str] | None
        """Burst from this object, along its Z, at each timeline marker."""
        markers: str
        """Use only the markers whose names start with this."""
        gravity: float
        """Downward, in units a second squared."""
        drag: float
        """How fast the air slows it, per second."""
        spin: float
        """The angle that it turns in a second. Given in radians."""
        stagger: float
        """From one birth to the next, for a fountain."""
        randomness: float
        """How much speed, size and spin may fall short."""
        lifetime_randomness: float
        """How much a life may fall short."""
        seed: int
        """Picks another variation."""
        birth_size: float
        """Its size at its birth, as a multiple of Size."""
        death_size: float
        """Its size at its death, as a multiple of Size."""
        ease: BurstEase
        """How the size changes."""
        bounce: float
        """How much the spring overshoots."""
        material: Material | None
        """Instead of the look's own."""

    class BurstEffect(Effect):
        """An `Effect` whose kind is known to be BURST."""

        @property
        def settings(self) -> BurstValues: ...

        def update(self, **settings: Unpack[BurstChanges]) -> Self:  # type: ignore[override]
            """Change settings, and bake."""

        def update_in_steps(  # type: ignore[override]
            self, **settings: Unpack[BurstChanges]
        ) -> Job[None]: ...

else:
    BurstEffect = Effect
