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

HoseMode: TypeAlias = Literal["CHAIN", "ROPE", "TRAIL"]
HoseLengthFrom: TypeAlias = Literal["LENGTH", "SLACK", "SHAPE"]
HoseStyle: TypeAlias = Literal["TUBE", "BALLS", "LINKS"]
HoseCaps: TypeAlias = Literal["FLAT", "ROUND", "NONE"]
HoseLinkAxis: TypeAlias = Literal["AUTO", "X", "Y", "Z"]
HoseAnchorAxis: TypeAlias = Literal["NONE", "X", "Y", "Z", "NEG_X", "NEG_Y", "NEG_Z"]
HoseTargetAxis: TypeAlias = Literal["NONE", "X", "Y", "Z", "NEG_X", "NEG_Y", "NEG_Z"]


class HoseOptions(TypedDict, Generic[Default], total=False):
    mode: HoseMode | Default
    """How it moves."""
    segments: IntLike | Default
    """The number of bones."""
    length_from: HoseLengthFrom | Default
    """What sets the length."""
    length: FloatLike | Default
    """The whole length."""
    slack: FloatLike | Default
    """The length to spare, as a share of the widest span."""
    radius: FloatLike | Default
    """Half the thickness."""
    roll: FloatLike | Default
    """Turns the slack about the line between the ends: 0 arches up, 180 degrees sags. Given in radians."""
    bend_limit: FloatLike | Default
    """How far each joint may bend. Given in radians."""
    stiffness: FloatLike | Default
    """About the share of its length that it can hold out against its weight. 0 is limp."""
    damping: FloatLike | Default
    """How fast the air slows it down, per second."""
    slither: FloatLike | Default
    """How far the body winds to each side of the trail."""
    wavelength: FloatLike | Default
    """The length of one wave of the slither, as a share of the body's."""
    loop: BoolLike | Default
    """Make the last frame repeat the first, and go on repeating."""
    style: HoseStyle | Default
    """How it looks."""
    taper: FloatLike | Default
    """How much thinner it gets toward the target, or toward the anchor if negative."""
    caps: HoseCaps | Default
    """How the tube ends."""
    link: Object | None
    """The mesh to repeat."""
    link_axis: HoseLinkAxis | Default
    """The side of the link that runs along the hose."""
    link_scale: FloatLike | Default
    """A link's length in segments. Above 1, links overlap."""
    link_twist: FloatLike | Default
    """How far each link is turned from the one before. A chain has 90 degrees. Given in radians."""
    anchor_axis: HoseAnchorAxis | Default
    """The axis of the anchor that the hose leaves along. It then turns and twists with it."""
    target_axis: HoseTargetAxis | Default
    """The axis of the target that the hose leaves along. It then turns and twists with it."""
    shape: Object | None
    """A curve that it starts along."""
    clips: Iterable[Object | tuple[Object, str] | VectorLike] | Object | None
    """What holds it between its ends, in order."""
    gravity: FloatLike | Default
    """Times the scene's gravity."""
    wind: FloatLike | Default
    """Times the scene's wind fields."""
    colliders: Iterable[Object] | Object | None
    """Meshes to collide with."""
    use_floor: BoolLike | Default
    """Collide with a level floor."""
    floor_height: FloatLike | Default
    """The floor's Z."""
    friction: FloatLike | Default
    """0 slides freely."""
    use_scene_range: BoolLike | Default
    """Bake over the scene's frames, and follow when they change."""
    frame_start: IntLike | Default
    """The first baked frame."""
    frame_end: IntLike | Default
    """The last baked frame."""


class HoseArguments(HoseOptions[None], total=False):
    anchor: Object | tuple[Object, str] | VectorLike | None
    """Where it starts."""
    target: Object | tuple[Object, str] | VectorLike | None
    """Where it ends."""


class HoseChanges(HoseOptions[Never], total=False):
    anchor: Object | tuple[Object, str] | VectorLike | None
    """Where it starts."""
    target: Object | tuple[Object, str] | VectorLike | None
    """Where it ends."""


if TYPE_CHECKING:

    @dataclass(frozen=True)
    class HoseValues(Settings):
        anchor: Object | tuple[Object, str] | Position | None
        """Where it starts."""
        target: Object | tuple[Object, str] | Position | None
        """Where it ends."""
        mode: HoseMode
        """How it moves."""
        segments: int
        """The number of bones."""
        length_from: HoseLengthFrom
        """What sets the length."""
        length: float
        """The whole length."""
        slack: float
        """The length to spare, as a share of the widest span."""
        radius: float
        """Half the thickness."""
        roll: float
        """Turns the slack about the line between the ends: 0 arches up, 180 degrees sags. Given in radians."""
        bend_limit: float
        """How far each joint may bend. Given in radians."""
        stiffness: float
        """About the share of its length that it can hold out against its weight. 0 is limp."""
        damping: float
        """How fast the air slows it down, per second."""
        slither: float
        """How far the body winds to each side of the trail."""
        wavelength: float
        """The length of one wave of the slither, as a share of the body's."""
        loop: bool
        """Make the last frame repeat the first, and go on repeating."""
        style: HoseStyle
        """How it looks."""
        taper: float
        """How much thinner it gets toward the target, or toward the anchor if negative."""
        caps: HoseCaps
        """How the tube ends."""
        link: Object | None
        """The mesh to repeat."""
        link_axis: HoseLinkAxis
        """The side of the link that runs along the hose."""
        link_scale: float
        """A link's length in segments. Above 1, links overlap."""
        link_twist: float
        """How far each link is turned from the one before. A chain has 90 degrees. Given in radians."""
        anchor_axis: HoseAnchorAxis
        """The axis of the anchor that the hose leaves along. It then turns and twists with it."""
        target_axis: HoseTargetAxis
        """The axis of the target that the hose leaves along. It then turns and twists with it."""
        shape: Object | None
        """A curve that it starts along."""
        clips: tuple[Object | tuple[Object, str] | Position, ...]
        """What holds it between its ends, in order."""
        gravity: float
        """Times the scene's gravity."""
        wind: float
        """Times the scene's wind fields."""
        colliders: tuple[Object, ...]
        """Meshes to collide with."""
        use_floor: bool
        """Collide with a level floor."""
        floor_height: float
        """The floor's Z."""
        friction: float
        """0 slides freely."""
        use_scene_range: bool
        """Bake over the scene's frames, and follow when they change."""
        frame_start: int
        """The first baked frame."""
        frame_end: int
        """The last baked frame."""

    class HoseEffect(Effect):
        """An `Effect` whose kind is known to be HOSE."""

        @property
        def settings(self) -> HoseValues: ...

        def update(self, **settings: Unpack[HoseChanges]) -> Self:  # type: ignore[override]
            """Change settings, and bake."""

        def update_in_steps(  # type: ignore[override]
            self, **settings: Unpack[HoseChanges]
        ) -> Job[None]: ...

else:
    HoseEffect = Effect
