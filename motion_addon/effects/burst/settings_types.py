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
from ...framework.declarations.arguments import Default, FloatLike, IntLike
from ...framework.declarations.settings import Settings
from ...framework.handle import Effect

BurstLook: TypeAlias = Literal["SPARK", "CONFETTI", "RING", "OBJECT"]
BurstOutput: TypeAlias = Literal["AUTO", "OBJECTS", "SINGLE"]
BurstOnlyNamed: TypeAlias = Literal["ALL", "LANDING", "FOOTFALL"]
BurstStaggerEase: TypeAlias = Literal["LINEAR", "IN", "OUT", "IN_OUT"]
BurstEase: TypeAlias = Literal["LINEAR", "IN", "OUT", "IN_OUT", "SPRING", "BACK", "BOUNCE", "ELASTIC", "BACK_IN", "BOUNCE_IN", "ELASTIC_IN", "BACK_IN_OUT"]


class BurstOptions(TypedDict, Generic[Default], total=False):
    look: BurstLook | Default
    """What the particles look like."""
    particle: Object | None
    """The object that each particle is a copy of."""
    count: IntLike | Default
    """The number of particles in each burst."""
    lifetime: FloatLike | Default
    """How long a particle lives."""
    size: FloatLike | Default
    """The length of a particle's longest side."""
    speed: FloatLike | Default
    """The speed of a particle at birth."""
    spread: FloatLike | Default
    """The largest angle between a particle's direction and the event's normal. Given in radians."""
    output: BurstOutput | Default
    """Whether the particles are separate objects, or instances on one object."""
    source: Object | Effect | None
    """An effect, such as a deal or a walk, whose events set off bursts."""
    only: Iterable[Object] | Object | None
    """Use only the events of that effect that happen to these objects."""
    only_named: BurstOnlyNamed | Default
    """The type of that effect's events that sets off bursts."""
    emitter: Object | tuple[Object, str] | None
    """An object that emits a burst along its Z axis at each timeline marker."""
    markers: str | Default
    """Use only the markers whose names start with this."""
    gravity: FloatLike | Default
    """The downward acceleration of the particles."""
    drag: FloatLike | Default
    """How quickly the air slows a particle down, per second."""
    spin: FloatLike | Default
    """The angle that a particle turns in one second. Given in radians."""
    stagger: FloatLike | Default
    """The delay between one particle's birth and the next, which makes a fountain."""
    stagger_ease: BurstStaggerEase | Default
    """How the run of starts speeds up or slows down. Its length stays the same."""
    randomness: FloatLike | Default
    """How much a particle's speed, size and spin may be reduced at random."""
    lifetime_randomness: FloatLike | Default
    """How much a particle's lifetime may be shortened at random."""
    seed: IntLike | Default
    """Each seed gives a different random variation."""
    birth_size: FloatLike | Default
    """The size of a particle at its birth, as a multiple of Size."""
    death_size: FloatLike | Default
    """The size of a particle at its death, as a multiple of Size."""
    ease: BurstEase | Default
    """How a particle's size changes from birth to death."""
    bounce: FloatLike | Default
    """How much the ease overshoots."""
    material: Material | None
    """A material to use instead of the look's own."""


class BurstArguments(BurstOptions[None], total=False):
    events: Iterable[EventLike] | None
    """The frame, position and direction of each burst."""


class BurstChanges(BurstOptions[Never], total=False):
    events: Iterable[EventLike]
    """The frame, position and direction of each burst."""


if TYPE_CHECKING:

    @dataclass(frozen=True)
    class BurstValues(Settings):
        events: tuple[EventRow, ...]
        """The frame, position and direction of each burst."""
        look: BurstLook
        """What the particles look like."""
        particle: Object | None
        """The object that each particle is a copy of."""
        count: int
        """The number of particles in each burst."""
        lifetime: float
        """How long a particle lives."""
        size: float
        """The length of a particle's longest side."""
        speed: float
        """The speed of a particle at birth."""
        spread: float
        """The largest angle between a particle's direction and the event's normal. Given in radians."""
        output: BurstOutput
        """Whether the particles are separate objects, or instances on one object."""
        source: Object | None
        """An effect, such as a deal or a walk, whose events set off bursts."""
        only: tuple[Object, ...]
        """Use only the events of that effect that happen to these objects."""
        only_named: BurstOnlyNamed
        """The type of that effect's events that sets off bursts."""
        emitter: Object | tuple[Object, str] | None
        """An object that emits a burst along its Z axis at each timeline marker."""
        markers: str
        """Use only the markers whose names start with this."""
        gravity: float
        """The downward acceleration of the particles."""
        drag: float
        """How quickly the air slows a particle down, per second."""
        spin: float
        """The angle that a particle turns in one second. Given in radians."""
        stagger: float
        """The delay between one particle's birth and the next, which makes a fountain."""
        stagger_ease: BurstStaggerEase
        """How the run of starts speeds up or slows down. Its length stays the same."""
        randomness: float
        """How much a particle's speed, size and spin may be reduced at random."""
        lifetime_randomness: float
        """How much a particle's lifetime may be shortened at random."""
        seed: int
        """Each seed gives a different random variation."""
        birth_size: float
        """The size of a particle at its birth, as a multiple of Size."""
        death_size: float
        """The size of a particle at its death, as a multiple of Size."""
        ease: BurstEase
        """How a particle's size changes from birth to death."""
        bounce: float
        """How much the ease overshoots."""
        material: Material | None
        """A material to use instead of the look's own."""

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
