"""Generated from settings.py by `python3 scripts/dev.py manual`. Do not edit."""

# fmt: off
# ruff: noqa
from __future__ import annotations

from bpy.types import Object
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, Literal, Never, Self, TYPE_CHECKING, TypeAlias, TypedDict, Unpack
from ...core.jobs import Job
from ...framework.arguments import BoolLike, Default, FloatLike, IntLike
from ...framework.handle import Effect
from ...framework.settings import Settings

FlipTiming: TypeAlias = Literal["STAGGER", "TOTAL"]
FlipEase: TypeAlias = Literal["LINEAR", "IN", "OUT", "IN_OUT", "SPRING"]
FlipOrder: TypeAlias = Literal["LIST", "NAME", "POSITION", "DISTANCE", "RANDOM"]
FlipOrderAxis: TypeAlias = Literal["X", "Y", "Z"]
FlipStyle: TypeAlias = Literal["SOLID", "SWAP"]
FlipAxis: TypeAlias = Literal["AUTO", "X", "Y", "Z"]


class FlipOptions(TypedDict, Generic[Default], total=False):
    frame_start: FloatLike | Default
    """The frame at which the first begins."""
    duration: FloatLike | Default
    """The time that each takes."""
    timing: FlipTiming | Default
    """What spreads the starts."""
    stagger: FloatLike | Default
    """From one start to the next."""
    total: FloatLike | Default
    """From the first start to the last end."""
    ease: FlipEase | Default
    """How each speeds up and slows down."""
    bounce: FloatLike | Default
    """How much the spring overshoots."""
    hand: IntLike | Default
    """Move only the objects that the last deal into hands gave to this one. 0 moves all."""
    order: FlipOrder | Default
    """Which goes first."""
    order_axis: FlipOrderAxis | Default
    """The axis."""
    reverse_order: BoolLike | Default
    """Reverse the order."""
    seed: IntLike | Default
    """Picks another variation."""
    style: FlipStyle | Default
    """How the other side appears."""
    fronts: Iterable[Object] | Object | None
    """The front for each of the objects, which are then the backs."""
    axis: FlipAxis | Default
    """What each object turns about."""
    reverse: BoolLike | Default
    """Turn the other way, which undoes a flip."""
    together: BoolLike | Default
    """Turn all at once about their middle."""
    lift: FloatLike | Default
    """Height added to what it takes to clear the table."""
    sway: FloatLike | Default
    """How far a card rocks while it lies closed: before a flip, or after a reverse one. Given in radians."""
    sway_period: FloatLike | Default
    """For one sway there and back."""


class FlipArguments(FlipOptions[None], total=False):
    objects: Iterable[Object] | Object | None
    """What moves."""


class FlipChanges(FlipOptions[Never], total=False):
    objects: Iterable[Object] | Object
    """What moves."""


if TYPE_CHECKING:

    @dataclass(frozen=True)
    class FlipValues(Settings):
        objects: tuple[Object, ...]
        """What moves."""
        frame_start: float
        """The frame at which the first begins."""
        duration: float
        """The time that each takes."""
        timing: FlipTiming
        """What spreads the starts."""
        stagger: float
        """From one start to the next."""
        total: float
        """From the first start to the last end."""
        ease: FlipEase
        """How each speeds up and slows down."""
        bounce: float
        """How much the spring overshoots."""
        hand: int
        """Move only the objects that the last deal into hands gave to this one. 0 moves all."""
        order: FlipOrder
        """Which goes first."""
        order_axis: FlipOrderAxis
        """The axis."""
        reverse_order: bool
        """Reverse the order."""
        seed: int
        """Picks another variation."""
        style: FlipStyle
        """How the other side appears."""
        fronts: tuple[Object, ...]
        """The front for each of the objects, which are then the backs."""
        axis: FlipAxis
        """What each object turns about."""
        reverse: bool
        """Turn the other way, which undoes a flip."""
        together: bool
        """Turn all at once about their middle."""
        lift: float
        """Height added to what it takes to clear the table."""
        sway: float
        """How far a card rocks while it lies closed: before a flip, or after a reverse one. Given in radians."""
        sway_period: float
        """For one sway there and back."""

    class FlipEffect(Effect):
        """An `Effect` whose kind is known to be FLIP."""

        @property
        def settings(self) -> FlipValues: ...

        def update(self, **settings: Unpack[FlipChanges]) -> Self:  # type: ignore[override]
            """Change settings, and bake."""

        def update_in_steps(  # type: ignore[override]
            self, **settings: Unpack[FlipChanges]
        ) -> Job[None]: ...

else:
    FlipEffect = Effect
