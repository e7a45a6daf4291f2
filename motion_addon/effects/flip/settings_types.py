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

FlipTiming: TypeAlias = Literal["STAGGER", "TOTAL", "TRIGGER"]
FlipEase: TypeAlias = Literal["LINEAR", "IN", "OUT", "IN_OUT", "SPRING", "BACK", "BOUNCE", "ELASTIC", "BACK_IN", "BOUNCE_IN", "ELASTIC_IN", "BACK_IN_OUT"]
FlipOrder: TypeAlias = Literal["LIST", "NAME", "POSITION", "DISTANCE", "RANDOM", "AXIS", "ORIGIN", "EDGES"]
FlipOrderAxis: TypeAlias = Literal["X", "Y", "Z"]
FlipStaggerEase: TypeAlias = Literal["LINEAR", "IN", "OUT", "IN_OUT"]
FlipStyle: TypeAlias = Literal["SOLID", "SWAP"]
FlipAxis: TypeAlias = Literal["AUTO", "X", "Y", "Z"]


class FlipOptions(TypedDict, Generic[Default], total=False):
    frame_start: FloatLike | Default
    """The frame at which the first object starts to move."""
    after_previous: BoolLike | Default
    """Start when the previous move of these objects ends, and follow if that one is retimed."""
    gap: FloatLike | Default
    """The pause after the previous move. Below 0, this one starts before that one ends."""
    duration: FloatLike | Default
    """How long each object takes to move."""
    timing: FlipTiming | Default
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
    ease: FlipEase | Default
    """How each object speeds up and slows down."""
    bounce: FloatLike | Default
    """How much the ease overshoots."""
    hand: IntLike | Default
    """Move only the objects that the last deal into hands gave to this seat. 0 moves them all."""
    order: FlipOrder | Default
    """The order in which the objects start."""
    order_axis: FlipOrderAxis | Default
    """The world axis along which the objects are ordered."""
    origin: Object | tuple[Object, str] | VectorLike | None
    """Where the wave begins. If empty, it begins in the middle of the objects."""
    reverse_order: BoolLike | Default
    """Reverse the order, so that the last object starts first."""
    stagger_ease: FlipStaggerEase | Default
    """How the run of starts speeds up or slows down. Its length stays the same."""
    seed: IntLike | Default
    """Each seed gives a different random variation."""
    style: FlipStyle | Default
    """How the other side of each object appears."""
    fronts: Iterable[Object] | Object | None
    """One front for each of the objects. The objects themselves are then the backs."""
    axis: FlipAxis | Default
    """The axis that each object turns about."""
    reverse: BoolLike | Default
    """Turn the other way, which undoes a flip."""
    together: BoolLike | Default
    """Turn all the objects at once, about their common middle."""
    lift: FloatLike | Default
    """How much higher each object rises than it needs to clear the table."""
    sway: FloatLike | Default
    """How far a card rocks while it lies closed, before a flip or after a reversed one. Given in radians."""
    sway_period: FloatLike | Default
    """The time for one sway there and back."""


class FlipArguments(FlipOptions[None], total=False):
    objects: Iterable[Object] | Object | None
    """The objects that move."""


class FlipChanges(FlipOptions[Never], total=False):
    objects: Iterable[Object] | Object
    """The objects that move."""


if TYPE_CHECKING:

    @dataclass(frozen=True)
    class FlipValues(Settings):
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
        timing: FlipTiming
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
        ease: FlipEase
        """How each object speeds up and slows down."""
        bounce: float
        """How much the ease overshoots."""
        hand: int
        """Move only the objects that the last deal into hands gave to this seat. 0 moves them all."""
        order: FlipOrder
        """The order in which the objects start."""
        order_axis: FlipOrderAxis
        """The world axis along which the objects are ordered."""
        origin: Object | tuple[Object, str] | Position | None
        """Where the wave begins. If empty, it begins in the middle of the objects."""
        reverse_order: bool
        """Reverse the order, so that the last object starts first."""
        stagger_ease: FlipStaggerEase
        """How the run of starts speeds up or slows down. Its length stays the same."""
        seed: int
        """Each seed gives a different random variation."""
        style: FlipStyle
        """How the other side of each object appears."""
        fronts: tuple[Object, ...]
        """One front for each of the objects. The objects themselves are then the backs."""
        axis: FlipAxis
        """The axis that each object turns about."""
        reverse: bool
        """Turn the other way, which undoes a flip."""
        together: bool
        """Turn all the objects at once, about their common middle."""
        lift: float
        """How much higher each object rises than it needs to clear the table."""
        sway: float
        """How far a card rocks while it lies closed, before a flip or after a reversed one. Given in radians."""
        sway_period: float
        """The time for one sway there and back."""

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
