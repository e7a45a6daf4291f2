"""Generated from settings.py by `python3 scripts/dev.py manual`. Do not edit."""

# fmt: off
# ruff: noqa
from __future__ import annotations

from bpy.types import Object
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, Literal, Never, Self, TYPE_CHECKING, TypeAlias, TypedDict, Unpack
from ...core.jobs import Job
from ...framework.arguments import BoolLike, Default, FloatLike, IntLike, VectorLike
from ...framework.handle import Effect
from ...framework.settings import Settings
from ...framework.specs import Position

DealTiming: TypeAlias = Literal["STAGGER", "TOTAL"]
DealEase: TypeAlias = Literal["LINEAR", "IN", "OUT", "IN_OUT", "SPRING"]
DealOrder: TypeAlias = Literal["LIST", "NAME", "POSITION", "DISTANCE", "RANDOM"]
DealOrderAxis: TypeAlias = Literal["X", "Y", "Z"]
DealLayout: TypeAlias = Literal["ROW", "GRID", "CIRCLE", "FAN", "STACK", "HANDS", "TARGETS"]


class DealOptions(TypedDict, Generic[Default], total=False):
    frame_start: FloatLike | Default
    """The frame at which the first begins."""
    duration: FloatLike | Default
    """The time that each takes."""
    timing: DealTiming | Default
    """What spreads the starts."""
    stagger: FloatLike | Default
    """From one start to the next."""
    total: FloatLike | Default
    """From the first start to the last end."""
    ease: DealEase | Default
    """How each speeds up and slows down."""
    bounce: FloatLike | Default
    """How much the spring overshoots."""
    hand: IntLike | Default
    """Move only the objects that the last deal into hands gave to this one. 0 moves all."""
    order: DealOrder | Default
    """Which goes first."""
    order_axis: DealOrderAxis | Default
    """The axis."""
    reverse_order: BoolLike | Default
    """Reverse the order."""
    seed: IntLike | Default
    """Picks another variation."""
    layout: DealLayout | Default
    """Where the objects land."""
    targets: Iterable[Object | VectorLike] | Object | None
    """One for each object, in the same order."""
    hands: IntLike | Default
    """The number of seats."""
    hand_spacing: FloatLike | Default
    """From one card of a hand to the next, in card widths."""
    spacing: FloatLike | Default
    """From one to the next, in their own sizes. Below 1 they overlap."""
    columns: IntLike | Default
    """0 makes the grid about square."""
    radius: FloatLike | Default
    """To the middle of each object. 0 fits it to the objects."""
    angle: FloatLike | Default
    """From the first to the last. 0 fits it to their number. Given in radians."""
    height: FloatLike | Default
    """1 is a half circle, and 0 slides."""
    side: FloatLike | Default
    """How far the arc leans to the left of the trip. Given in radians."""
    spin: IntLike | Default
    """Whole turns on the way."""
    centre: Object | VectorLike | None
    """An object that places and turns the layout instead of this effect's empty."""
    in_place: BoolLike | Default
    """Lay them out around where they are, facing as they do."""
    align: BoolLike | Default
    """Turn each to suit its place. The same side stays up."""
    untidiness: FloatLike | Default
    """Shift and turn each at random."""


class DealArguments(DealOptions[None], total=False):
    objects: Iterable[Object] | Object | None
    """What moves."""


class DealChanges(DealOptions[Never], total=False):
    objects: Iterable[Object] | Object
    """What moves."""


if TYPE_CHECKING:

    @dataclass(frozen=True)
    class DealValues(Settings):
        objects: tuple[Object, ...]
        """What moves."""
        frame_start: float
        """The frame at which the first begins."""
        duration: float
        """The time that each takes."""
        timing: DealTiming
        """What spreads the starts."""
        stagger: float
        """From one start to the next."""
        total: float
        """From the first start to the last end."""
        ease: DealEase
        """How each speeds up and slows down."""
        bounce: float
        """How much the spring overshoots."""
        hand: int
        """Move only the objects that the last deal into hands gave to this one. 0 moves all."""
        order: DealOrder
        """Which goes first."""
        order_axis: DealOrderAxis
        """The axis."""
        reverse_order: bool
        """Reverse the order."""
        seed: int
        """Picks another variation."""
        layout: DealLayout
        """Where the objects land."""
        targets: tuple[Object | Position, ...]
        """One for each object, in the same order."""
        hands: int
        """The number of seats."""
        hand_spacing: float
        """From one card of a hand to the next, in card widths."""
        spacing: float
        """From one to the next, in their own sizes. Below 1 they overlap."""
        columns: int
        """0 makes the grid about square."""
        radius: float
        """To the middle of each object. 0 fits it to the objects."""
        angle: float
        """From the first to the last. 0 fits it to their number. Given in radians."""
        height: float
        """1 is a half circle, and 0 slides."""
        side: float
        """How far the arc leans to the left of the trip. Given in radians."""
        spin: int
        """Whole turns on the way."""
        centre: Object | Position | None
        """An object that places and turns the layout instead of this effect's empty."""
        in_place: bool
        """Lay them out around where they are, facing as they do."""
        align: bool
        """Turn each to suit its place. The same side stays up."""
        untidiness: float
        """Shift and turn each at random."""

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
