"""Generated from settings.py by `python3 scripts/dev.py manual`. Do not edit."""

# fmt: off
# ruff: noqa
from __future__ import annotations

from bpy.types import Object
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, Literal, Never, Required, Self, TYPE_CHECKING, TypeAlias, TypedDict, Unpack
from ...core.jobs import Job
from ...framework.arguments import BoolLike, Default, FloatLike, IntLike
from ...framework.handle import Effect
from ...framework.settings import Settings

FollowTiming: TypeAlias = Literal["STAGGER", "TOTAL"]
FollowEase: TypeAlias = Literal["LINEAR", "IN", "OUT", "IN_OUT", "SPRING"]
FollowOrder: TypeAlias = Literal["LIST", "NAME", "POSITION", "DISTANCE", "RANDOM"]
FollowOrderAxis: TypeAlias = Literal["X", "Y", "Z"]
FollowRepeat: TypeAlias = Literal["ONCE", "LOOP", "PING_PONG"]
FollowSpread: TypeAlias = Literal["NONE", "DISTANCE", "EVEN"]
FollowForward: TypeAlias = Literal["X", "Y", "Z", "-X", "-Y", "-Z"]
FollowUp: TypeAlias = Literal["X", "Y", "Z", "-X", "-Y", "-Z"]


class FollowOptions(TypedDict, Generic[Default], total=False):
    frame_start: FloatLike | Default
    """The frame at which the first begins."""
    duration: FloatLike | Default
    """The time that each takes."""
    timing: FollowTiming | Default
    """What spreads the starts."""
    stagger: FloatLike | Default
    """From one start to the next."""
    total: FloatLike | Default
    """From the first start to the last end."""
    ease: FollowEase | Default
    """How each speeds up and slows down."""
    bounce: FloatLike | Default
    """How much the spring overshoots."""
    hand: IntLike | Default
    """Move only the objects that the last deal into hands gave to this one. 0 moves all."""
    order: FollowOrder | Default
    """Which goes first."""
    order_axis: FollowOrderAxis | Default
    """The axis."""
    reverse_order: BoolLike | Default
    """Reverse the order."""
    seed: IntLike | Default
    """Picks another variation."""
    repeat: FollowRepeat | Default
    """What happens at the end."""
    use_scene_range: BoolLike | Default
    """Repeat to the scene's last frame."""
    frame_end: FloatLike | Default
    """The frame at which the repeating stops."""
    spread: FollowSpread | Default
    """How they are spaced along the curve."""
    spacing: FloatLike | Default
    """From one to the next."""
    align: BoolLike | Default
    """Face along the curve."""
    forward: FollowForward | Default
    """What points along the curve."""
    up: FollowUp | Default
    """What points up where the curve is level."""
    banking: FloatLike | Default
    """Lean into turns. At 1, as far as a cyclist would."""
    smoothing: FloatLike | Default
    """The share of the curve over which it turns at a corner."""


class FollowArguments(FollowOptions[None], total=False):
    objects: Iterable[Object] | Object | None
    """What moves."""
    curve: Required[Object | Effect | None]
    """Its first spline is followed."""


class FollowChanges(FollowOptions[Never], total=False):
    objects: Iterable[Object] | Object
    """What moves."""
    curve: Object | Effect
    """Its first spline is followed."""


if TYPE_CHECKING:

    @dataclass(frozen=True)
    class FollowValues(Settings):
        objects: tuple[Object, ...]
        """What moves."""
        frame_start: float
        """The frame at which the first begins."""
        duration: float
        """The time that each takes."""
        timing: FollowTiming
        """What spreads the starts."""
        stagger: float
        """From one start to the next."""
        total: float
        """From the first start to the last end."""
        ease: FollowEase
        """How each speeds up and slows down."""
        bounce: float
        """How much the spring overshoots."""
        hand: int
        """Move only the objects that the last deal into hands gave to this one. 0 moves all."""
        order: FollowOrder
        """Which goes first."""
        order_axis: FollowOrderAxis
        """The axis."""
        reverse_order: bool
        """Reverse the order."""
        seed: int
        """Picks another variation."""
        curve: Object
        """Its first spline is followed."""
        repeat: FollowRepeat
        """What happens at the end."""
        use_scene_range: bool
        """Repeat to the scene's last frame."""
        frame_end: float
        """The frame at which the repeating stops."""
        spread: FollowSpread
        """How they are spaced along the curve."""
        spacing: float
        """From one to the next."""
        align: bool
        """Face along the curve."""
        forward: FollowForward
        """What points along the curve."""
        up: FollowUp
        """What points up where the curve is level."""
        banking: float
        """Lean into turns. At 1, as far as a cyclist would."""
        smoothing: float
        """The share of the curve over which it turns at a corner."""

    class FollowEffect(Effect):
        """An `Effect` whose kind is known to be FOLLOW."""

        @property
        def settings(self) -> FollowValues: ...

        def update(self, **settings: Unpack[FollowChanges]) -> Self:  # type: ignore[override]
            """Change settings, and bake."""

        def update_in_steps(  # type: ignore[override]
            self, **settings: Unpack[FollowChanges]
        ) -> Job[None]: ...

else:
    FollowEffect = Effect
