"""Generated from settings.py by `python3 scripts/dev.py manual`. Do not edit."""

# fmt: off
# ruff: noqa
from __future__ import annotations

from bpy.types import Action, Object
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, Literal, Never, Self, TYPE_CHECKING, TypeAlias, TypedDict, Unpack
from ...core.jobs import Job
from ...framework.declarations.arguments import BoolLike, Default, FloatLike, IntLike, VectorLike
from ...framework.declarations.settings import Settings
from ...framework.declarations.specs import Position
from ...framework.handle import Effect

AnimateTiming: TypeAlias = Literal["STAGGER", "TOTAL", "TRIGGER"]
AnimateEase: TypeAlias = Literal["LINEAR", "IN", "OUT", "IN_OUT", "SPRING", "BACK", "BOUNCE", "ELASTIC", "BACK_IN", "BOUNCE_IN", "ELASTIC_IN", "BACK_IN_OUT"]
AnimateOrder: TypeAlias = Literal["LIST", "NAME", "POSITION", "DISTANCE", "RANDOM", "AXIS", "ORIGIN", "EDGES"]
AnimateOrderAxis: TypeAlias = Literal["X", "Y", "Z"]
AnimateStaggerEase: TypeAlias = Literal["LINEAR", "IN", "OUT", "IN_OUT"]
AnimateDirection: TypeAlias = Literal["IN", "OUT"]
AnimateMotion: TypeAlias = Literal["OFFSET", "ACTION"]


class AnimateOptions(TypedDict, Generic[Default], total=False):
    frame_start: FloatLike | Default
    """The frame at which the first object starts to move."""
    after_previous: BoolLike | Default
    """Start when the previous move of these objects ends, and follow if that one is retimed."""
    gap: FloatLike | Default
    """The pause after the previous move. Below 0, this one starts before that one ends."""
    duration: FloatLike | Default
    """How long each object takes to move."""
    timing: AnimateTiming | Default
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
    ease: AnimateEase | Default
    """How each object speeds up and slows down."""
    bounce: FloatLike | Default
    """How much the ease overshoots."""
    hand: IntLike | Default
    """Move only the objects that the last deal into hands gave to this seat. 0 moves them all."""
    order: AnimateOrder | Default
    """The order in which the objects start."""
    order_axis: AnimateOrderAxis | Default
    """The world axis along which the objects are ordered."""
    origin: Object | tuple[Object, str] | VectorLike | None
    """Where the wave begins. If empty, it begins in the middle of the objects."""
    reverse_order: BoolLike | Default
    """Reverse the order, so that the last object starts first."""
    stagger_ease: AnimateStaggerEase | Default
    """How the run of starts speeds up or slows down. Its length stays the same."""
    seed: IntLike | Default
    """Each seed gives a different random variation."""
    direction: AnimateDirection | Default
    """Whether the objects arrive or leave."""
    motion: AnimateMotion | Default
    """What gives the objects' way."""
    offset: VectorLike | Default
    """Where each object comes from or goes to, along the world's axes."""
    rotation: VectorLike | Default
    """How far it is turned there, about the world's axes."""
    scale: VectorLike | FloatLike | Default
    """Its size there as a multiple of its own, along its own axes."""
    randomness: FloatLike | Default
    """How much each object's offset, turn and size differ."""
    action: Action | None
    """Its keys on location, rotation and scale are replayed on each object. Going in, its last pose is where the object stands. Going out, its first is."""
    use_action_length: BoolLike | Default
    """Keep Duration at the action's length."""
    hide: BoolLike | Default
    """Hide each object until it starts to come in, or once it has gone out."""
    about_middle: BoolLike | Default
    """Turn and scale each object about its middle, not its origin."""


class AnimateArguments(AnimateOptions[None], total=False):
    objects: Iterable[Object] | Object | None
    """The objects that move."""


class AnimateChanges(AnimateOptions[Never], total=False):
    objects: Iterable[Object] | Object
    """The objects that move."""


if TYPE_CHECKING:

    @dataclass(frozen=True)
    class AnimateValues(Settings):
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
        timing: AnimateTiming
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
        ease: AnimateEase
        """How each object speeds up and slows down."""
        bounce: float
        """How much the ease overshoots."""
        hand: int
        """Move only the objects that the last deal into hands gave to this seat. 0 moves them all."""
        order: AnimateOrder
        """The order in which the objects start."""
        order_axis: AnimateOrderAxis
        """The world axis along which the objects are ordered."""
        origin: Object | tuple[Object, str] | Position | None
        """Where the wave begins. If empty, it begins in the middle of the objects."""
        reverse_order: bool
        """Reverse the order, so that the last object starts first."""
        stagger_ease: AnimateStaggerEase
        """How the run of starts speeds up or slows down. Its length stays the same."""
        seed: int
        """Each seed gives a different random variation."""
        direction: AnimateDirection
        """Whether the objects arrive or leave."""
        motion: AnimateMotion
        """What gives the objects' way."""
        offset: Position
        """Where each object comes from or goes to, along the world's axes."""
        rotation: Position
        """How far it is turned there, about the world's axes."""
        scale: Position
        """Its size there as a multiple of its own, along its own axes."""
        randomness: float
        """How much each object's offset, turn and size differ."""
        action: Action | None
        """Its keys on location, rotation and scale are replayed on each object. Going in, its last pose is where the object stands. Going out, its first is."""
        use_action_length: bool
        """Keep Duration at the action's length."""
        hide: bool
        """Hide each object until it starts to come in, or once it has gone out."""
        about_middle: bool
        """Turn and scale each object about its middle, not its origin."""

    class AnimateEffect(Effect):
        """An `Effect` whose kind is known to be ANIMATE."""

        @property
        def settings(self) -> AnimateValues: ...

        def update(self, **settings: Unpack[AnimateChanges]) -> Self:  # type: ignore[override]
            """Change settings, and bake."""

        def update_in_steps(  # type: ignore[override]
            self, **settings: Unpack[AnimateChanges]
        ) -> Job[None]: ...

else:
    AnimateEffect = Effect
