"""Generated from settings.py by `python3 scripts/dev.py manual`. Do not edit."""

# fmt: off
# ruff: noqa
from __future__ import annotations

from bpy.types import Object
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, Literal, Never, Required, Self, TYPE_CHECKING, TypeAlias, TypedDict, Unpack
from ...core.jobs import Job
from ...framework.declarations.arguments import BoolLike, Default, FloatLike, IntLike, VectorLike
from ...framework.declarations.settings import Settings
from ...framework.declarations.specs import Position
from ...framework.handle import Effect

FollowTiming: TypeAlias = Literal["STAGGER", "TOTAL", "TRIGGER"]
FollowEase: TypeAlias = Literal["LINEAR", "IN", "OUT", "IN_OUT", "SPRING", "BACK", "BOUNCE", "ELASTIC", "BACK_IN", "BOUNCE_IN", "ELASTIC_IN", "BACK_IN_OUT"]
FollowOrder: TypeAlias = Literal["LIST", "NAME", "POSITION", "DISTANCE", "RANDOM", "AXIS", "ORIGIN", "EDGES"]
FollowOrderAxis: TypeAlias = Literal["X", "Y", "Z"]
FollowStaggerEase: TypeAlias = Literal["LINEAR", "IN", "OUT", "IN_OUT"]
FollowRepeat: TypeAlias = Literal["ONCE", "LOOP", "PING_PONG"]
FollowSpread: TypeAlias = Literal["NONE", "DISTANCE", "EVEN"]
FollowForward: TypeAlias = Literal["X", "Y", "Z", "-X", "-Y", "-Z"]
FollowUp: TypeAlias = Literal["X", "Y", "Z", "-X", "-Y", "-Z"]


class FollowOptions(TypedDict, Generic[Default], total=False):
    frame_start: FloatLike | Default
    """The frame at which the first object starts to move."""
    after_previous: BoolLike | Default
    """Start when the previous move of these objects ends, and follow if that one is retimed."""
    gap: FloatLike | Default
    """The pause after the previous move. Below 0, this one starts before that one ends."""
    duration: FloatLike | Default
    """How long each object takes to move."""
    timing: FollowTiming | Default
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
    ease: FollowEase | Default
    """How each object speeds up and slows down."""
    bounce: FloatLike | Default
    """How much the ease overshoots."""
    hand: IntLike | Default
    """Move only the objects that the last deal into hands gave to this seat. 0 moves them all."""
    order: FollowOrder | Default
    """The order in which the objects start."""
    order_axis: FollowOrderAxis | Default
    """The world axis along which the objects are ordered."""
    origin: Object | tuple[Object, str] | VectorLike | None
    """Where the wave begins. If empty, it begins in the middle of the objects."""
    reverse_order: BoolLike | Default
    """Reverse the order, so that the last object starts first."""
    stagger_ease: FollowStaggerEase | Default
    """How the run of starts speeds up or slows down. Its length stays the same."""
    seed: IntLike | Default
    """Each seed gives a different random variation."""
    repeat: FollowRepeat | Default
    """What the objects do at the end of the curve."""
    use_scene_range: BoolLike | Default
    """Keep repeating until the scene's last frame."""
    frame_end: FloatLike | Default
    """The frame at which the repeating stops."""
    spread: FollowSpread | Default
    """How the objects are spaced along the curve."""
    spacing: FloatLike | Default
    """The distance between neighbouring objects along the curve."""
    align: BoolLike | Default
    """Turn the objects to face along the curve."""
    forward: FollowForward | Default
    """The object's axis that points along the curve."""
    up: FollowUp | Default
    """The object's axis that points up where the curve is level."""
    banking: FloatLike | Default
    """How far the objects lean into turns. At 1 they lean as far as a cyclist would."""
    smoothing: FloatLike | Default
    """The fraction of the curve over which an object turns at a corner."""


class FollowArguments(FollowOptions[None], total=False):
    objects: Iterable[Object] | Object | None
    """The objects that move."""
    curve: Required[Object | Effect | None]
    """The curve that the objects follow. Only its first spline is used."""


class FollowChanges(FollowOptions[Never], total=False):
    objects: Iterable[Object] | Object
    """The objects that move."""
    curve: Object | Effect
    """The curve that the objects follow. Only its first spline is used."""


if TYPE_CHECKING:

    @dataclass(frozen=True)
    class FollowValues(Settings):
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
        timing: FollowTiming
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
        ease: FollowEase
        """How each object speeds up and slows down."""
        bounce: float
        """How much the ease overshoots."""
        hand: int
        """Move only the objects that the last deal into hands gave to this seat. 0 moves them all."""
        order: FollowOrder
        """The order in which the objects start."""
        order_axis: FollowOrderAxis
        """The world axis along which the objects are ordered."""
        origin: Object | tuple[Object, str] | Position | None
        """Where the wave begins. If empty, it begins in the middle of the objects."""
        reverse_order: bool
        """Reverse the order, so that the last object starts first."""
        stagger_ease: FollowStaggerEase
        """How the run of starts speeds up or slows down. Its length stays the same."""
        seed: int
        """Each seed gives a different random variation."""
        curve: Object
        """The curve that the objects follow. Only its first spline is used."""
        repeat: FollowRepeat
        """What the objects do at the end of the curve."""
        use_scene_range: bool
        """Keep repeating until the scene's last frame."""
        frame_end: float
        """The frame at which the repeating stops."""
        spread: FollowSpread
        """How the objects are spaced along the curve."""
        spacing: float
        """The distance between neighbouring objects along the curve."""
        align: bool
        """Turn the objects to face along the curve."""
        forward: FollowForward
        """The object's axis that points along the curve."""
        up: FollowUp
        """The object's axis that points up where the curve is level."""
        banking: float
        """How far the objects lean into turns. At 1 they lean as far as a cyclist would."""
        smoothing: float
        """The fraction of the curve over which an object turns at a corner."""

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
