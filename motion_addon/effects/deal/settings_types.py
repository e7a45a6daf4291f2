"""Generated from settings.py by `python3 scripts/dev.py manual`. Do not edit."""

# fmt: off
# ruff: noqa
from __future__ import annotations

from bpy.types import Object
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, Literal, Never, Self, TYPE_CHECKING, TypeAlias, TypedDict, Unpack
from ...core.jobs import Job
from ...framework.declarations.arguments import BoolLike, Default, FloatLike, IntLike, VectorLike
from ...framework.declarations.settings import Settings
from ...framework.declarations.specs import Position
from ...framework.handle import Effect

DealTiming: TypeAlias = Literal["STAGGER", "TOTAL", "TRIGGER"]
DealEase: TypeAlias = Literal["LINEAR", "IN", "OUT", "IN_OUT", "SPRING", "BACK", "BOUNCE", "ELASTIC", "BACK_IN", "BOUNCE_IN", "ELASTIC_IN", "BACK_IN_OUT"]
DealOrder: TypeAlias = Literal["LIST", "NAME", "POSITION", "DISTANCE", "RANDOM", "AXIS", "ORIGIN", "EDGES"]
DealOrderAxis: TypeAlias = Literal["X", "Y", "Z"]
DealStaggerEase: TypeAlias = Literal["LINEAR", "IN", "OUT", "IN_OUT"]
DealLayout: TypeAlias = Literal["ROW", "GRID", "CIRCLE", "FAN", "STACK", "HANDS", "TARGETS"]


class DealOptions(TypedDict, Generic[Default], total=False):
    frame_start: FloatLike | Default
    """The frame at which the first object starts to move."""
    after_previous: BoolLike | Default
    """Start when the previous move of these objects ends, and follow if that one is retimed."""
    gap: FloatLike | Default
    """The pause after the previous move. Below 0, this one starts before that one ends."""
    duration: FloatLike | Default
    """How long each object takes to move."""
    timing: DealTiming | Default
    """How the start times of the objects are spread out."""
    stagger: FloatLike | Default
    """The delay between the start of one object and the start of the next."""
    total: FloatLike | Default
    """The time from when the first object starts until the last one finishes."""
    trigger: Object | tuple[Object, str] | None
    """It sets the objects off as it comes near. One that it never reaches stays."""
    reach: FloatLike | Default
    """An object starts when the trigger's origin first comes this near to its own."""
    use_timing_keys: BoolLike | Default
    """Show the start and the end as keys on the move's empty. Drag them in the Timeline or the Dope Sheet to retime it."""
    ease: DealEase | Default
    """How each object speeds up and slows down."""
    bounce: FloatLike | Default
    """How much the ease overshoots."""
    hand: IntLike | Default
    """Move only the objects that the last deal into hands gave to this seat. 0 moves them all."""
    order: DealOrder | Default
    """The order in which the objects start."""
    order_axis: DealOrderAxis | Default
    """The world axis along which the objects are ordered."""
    origin: Object | tuple[Object, str] | VectorLike | None
    """Where the wave begins. If empty, it begins in the middle of the objects."""
    reverse_order: BoolLike | Default
    """Reverse the order, so that the last object starts first."""
    stagger_ease: DealStaggerEase | Default
    """How the run of starts speeds up or slows down. Its length stays the same."""
    seed: IntLike | Default
    """Each seed gives a different random variation."""
    layout: DealLayout | Default
    """The arrangement in which the objects land."""
    targets: Iterable[Object | VectorLike] | Object | None
    """Where each object lands, in the same order as the objects."""
    hands: IntLike | Default
    """The number of seats around the table."""
    hand_spacing: FloatLike | Default
    """The distance between neighbouring cards of a hand, in card widths."""
    spacing: FloatLike | Default
    """The distance between neighbouring objects, as a multiple of their size. Below 1 they overlap."""
    columns: IntLike | Default
    """The number of columns. 0 makes the grid roughly square."""
    radius: FloatLike | Default
    """The radius of the layout, measured to the middle of each object. 0 fits it to the objects."""
    angle: FloatLike | Default
    """The angle between the first and the last object. 0 fits it to their number. Given in radians."""
    height: FloatLike | Default
    """The height of each object's arc. 1 is a half circle, and 0 slides along the table."""
    side: FloatLike | Default
    """How far each arc leans to the left of the direction of travel. Given in radians."""
    spin: IntLike | Default
    """The number of whole turns that each object makes on the way."""
    centre: Object | VectorLike | None
    """An object that places and turns the layout, instead of this effect's empty."""
    in_place: BoolLike | Default
    """Lay the objects out around where they already are, facing the way they do now."""
    align: BoolLike | Default
    """Turn each object to suit its place in the layout. The same side stays up."""
    untidiness: FloatLike | Default
    """How much each object is shifted and turned at random where it lands."""


class DealArguments(DealOptions[None], total=False):
    objects: Iterable[Object] | Object | None
    """The objects that move."""


class DealChanges(DealOptions[Never], total=False):
    objects: Iterable[Object] | Object
    """The objects that move."""


if TYPE_CHECKING:

    @dataclass(frozen=True)
    class DealValues(Settings):
        objects: tuple[Object, ...]
        """The objects that move."""
        frame_start: float
        """The frame at which the first object starts to move."""
        after_previous: bool
        """Start when the previous move of these objects ends, and follow if that one is retimed."""
        gap: float
        """The pause after the previous move. Below 0, this one starts before that one ends."""
        duration: float
        """How long each object takes to move."""
        timing: DealTiming
        """How the start times of the objects are spread out."""
        stagger: float
        """The delay between the start of one object and the start of the next."""
        total: float
        """The time from when the first object starts until the last one finishes."""
        trigger: Object | tuple[Object, str] | None
        """It sets the objects off as it comes near. One that it never reaches stays."""
        reach: float
        """An object starts when the trigger's origin first comes this near to its own."""
        use_timing_keys: bool
        """Show the start and the end as keys on the move's empty. Drag them in the Timeline or the Dope Sheet to retime it."""
        ease: DealEase
        """How each object speeds up and slows down."""
        bounce: float
        """How much the ease overshoots."""
        hand: int
        """Move only the objects that the last deal into hands gave to this seat. 0 moves them all."""
        order: DealOrder
        """The order in which the objects start."""
        order_axis: DealOrderAxis
        """The world axis along which the objects are ordered."""
        origin: Object | tuple[Object, str] | Position | None
        """Where the wave begins. If empty, it begins in the middle of the objects."""
        reverse_order: bool
        """Reverse the order, so that the last object starts first."""
        stagger_ease: DealStaggerEase
        """How the run of starts speeds up or slows down. Its length stays the same."""
        seed: int
        """Each seed gives a different random variation."""
        layout: DealLayout
        """The arrangement in which the objects land."""
        targets: tuple[Object | Position, ...]
        """Where each object lands, in the same order as the objects."""
        hands: int
        """The number of seats around the table."""
        hand_spacing: float
        """The distance between neighbouring cards of a hand, in card widths."""
        spacing: float
        """The distance between neighbouring objects, as a multiple of their size. Below 1 they overlap."""
        columns: int
        """The number of columns. 0 makes the grid roughly square."""
        radius: float
        """The radius of the layout, measured to the middle of each object. 0 fits it to the objects."""
        angle: float
        """The angle between the first and the last object. 0 fits it to their number. Given in radians."""
        height: float
        """The height of each object's arc. 1 is a half circle, and 0 slides along the table."""
        side: float
        """How far each arc leans to the left of the direction of travel. Given in radians."""
        spin: int
        """The number of whole turns that each object makes on the way."""
        centre: Object | Position | None
        """An object that places and turns the layout, instead of this effect's empty."""
        in_place: bool
        """Lay the objects out around where they already are, facing the way they do now."""
        align: bool
        """Turn each object to suit its place in the layout. The same side stays up."""
        untidiness: float
        """How much each object is shifted and turned at random where it lands."""

    class DealEffect(Effect):
        """An `Effect` whose kind is known to be DEAL."""

        @property
        def settings(self) -> DealValues: ...

        def update(self, **settings: Unpack[DealChanges]) -> Self:  # type: ignore[override]
            """Change settings, and bake."""

        def update_in_steps(  # type: ignore[override]
            self, **settings: Unpack[DealChanges]
        ) -> Job[None]: ...

else:
    DealEffect = Effect
