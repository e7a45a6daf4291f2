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

HoseMode: TypeAlias = Literal["CHAIN", "ROPE", "TRAIL"]
HoseLengthFrom: TypeAlias = Literal["LENGTH", "SLACK", "SHAPE"]
HoseStyle: TypeAlias = Literal["TUBE", "BALLS", "LINKS", "STRAP", "PROFILE"]
HoseCaps: TypeAlias = Literal["FLAT", "ROUND", "NONE"]
HoseLinkAxis: TypeAlias = Literal["AUTO", "X", "Y", "Z"]
HoseAnchorAxis: TypeAlias = Literal["NONE", "X", "Y", "Z", "NEG_X", "NEG_Y", "NEG_Z"]
HoseTargetAxis: TypeAlias = Literal["NONE", "X", "Y", "Z", "NEG_X", "NEG_Y", "NEG_Z"]


class HoseOptions(TypedDict, Generic[Default], total=False):
    mode: HoseMode | Default
    """How the hose moves."""
    segments: IntLike | Default
    """The number of bones along the hose."""
    length_from: HoseLengthFrom | Default
    """How the length of the hose is decided."""
    length: FloatLike | Default
    """The length of the whole hose. Key it to pay a rope out and reel it in at the anchor."""
    slack: FloatLike | Default
    """The spare length, as a fraction of the greatest distance between the ends."""
    radius: FloatLike | Default
    """Half the thickness of the hose."""
    roll: FloatLike | Default
    """Turn the arch about the line between the ends. 0 arches up, and 180 degrees sags down. Given in radians."""
    bend_limit: FloatLike | Default
    """How far each joint may bend. Given in radians."""
    stiffness: FloatLike | Default
    """Roughly the fraction of its length that the rope can hold out against its own weight. 0 is limp."""
    damping: FloatLike | Default
    """How quickly the air slows the rope down, per second."""
    slither: FloatLike | Default
    """How far the body winds to each side of the trail."""
    wavelength: FloatLike | Default
    """The length of one wave of the slither, as a fraction of the body's length."""
    loop: BoolLike | Default
    """Make the last frame match the first, and repeat the motion beyond the range."""
    style: HoseStyle | Default
    """What the hose looks like."""
    taper: FloatLike | Default
    """How much thinner the hose gets toward the target, or toward the anchor if negative."""
    caps: HoseCaps | Default
    """How the ends of the tube are closed."""
    strap_width: FloatLike | Default
    """How many times as wide as it is thick the strap is."""
    profile: Object | None
    """The curve whose outline, seen along its own Z axis, is the hose's cross-section."""
    link: Object | None
    """The mesh that is repeated on each segment."""
    link_axis: HoseLinkAxis | Default
    """The axis of the link that runs along the hose."""
    link_scale: FloatLike | Default
    """The length of a link, in segments. Above 1 the links overlap."""
    link_twist: FloatLike | Default
    """How far each link is turned from the one before. A chain has 90 degrees. Given in radians."""
    anchor_axis: HoseAnchorAxis | Default
    """The axis of the anchor along which the hose leaves it. The hose then turns and twists with the anchor."""
    target_axis: HoseTargetAxis | Default
    """The axis of the target along which the hose leaves it. The hose then turns and twists with the target."""
    shape: Object | None
    """A curve that gives the hose its starting shape."""
    coil_radius: FloatLike | Default
    """Start with the spare rope in a coil of this radius beside the anchor, unless there is a shape. At 0 there is no coil."""
    clips: Iterable[Object | tuple[Object, str] | VectorLike] | Object | None
    """Objects, bones or positions that hold the rope between its ends, in order."""
    load: Object | None
    """An object that hangs by its origin from the end of the rope, in place of a target."""
    load_mass: FloatLike | Default
    """The mass of the load."""
    rope_mass: FloatLike | Default
    """The mass of the whole rope, which matters only beside the load's."""
    load_damping: FloatLike | Default
    """How quickly the air slows the load down, per second."""
    gravity: FloatLike | Default
    """How strongly the scene's gravity pulls on the rope. 1 is full strength."""
    wind: FloatLike | Default
    """How strongly the scene's wind force fields push the rope. 1 is full strength."""
    colliders: Iterable[Object | Effect] | Object | None
    """What it collides with: objects, or other hoses. Ropes that name each other both yield."""
    self_collision: BoolLike | Default
    """Keep the rope from passing through itself, so that it piles up and holds knots."""
    use_floor: BoolLike | Default
    """Collide with a level floor."""
    floor_height: FloatLike | Default
    """The height of the floor on the world's Z axis."""
    friction: FloatLike | Default
    """How strongly the rope resists sliding over what it touches. At 0 it slides freely."""
    use_scene_range: BoolLike | Default
    """Bake over the scene's frame range, and follow it when it changes."""
    frame_start: IntLike | Default
    """The first baked frame."""
    frame_end: IntLike | Default
    """The last baked frame."""


class HoseArguments(HoseOptions[None], total=False):
    anchor: Object | tuple[Object, str] | VectorLike | None
    """The object, bone or position where the hose starts."""
    target: Object | tuple[Object, str] | VectorLike | None
    """The object, bone or position where the hose ends."""


class HoseChanges(HoseOptions[Never], total=False):
    anchor: Object | tuple[Object, str] | VectorLike | None
    """The object, bone or position where the hose starts."""
    target: Object | tuple[Object, str] | VectorLike | None
    """The object, bone or position where the hose ends."""


if TYPE_CHECKING:

    @dataclass(frozen=True)
    class HoseValues(Settings):
        anchor: Object | tuple[Object, str] | Position | None
        """The object, bone or position where the hose starts."""
        target: Object | tuple[Object, str] | Position | None
        """The object, bone or position where the hose ends."""
        mode: HoseMode
        """How the hose moves."""
        segments: int
        """The number of bones along the hose."""
        length_from: HoseLengthFrom
        """How the length of the hose is decided."""
        length: float
        """The length of the whole hose. Key it to pay a rope out and reel it in at the anchor."""
        slack: float
        """The spare length, as a fraction of the greatest distance between the ends."""
        radius: float
        """Half the thickness of the hose."""
        roll: float
        """Turn the arch about the line between the ends. 0 arches up, and 180 degrees sags down. Given in radians."""
        bend_limit: float
        """How far each joint may bend. Given in radians."""
        stiffness: float
        """Roughly the fraction of its length that the rope can hold out against its own weight. 0 is limp."""
        damping: float
        """How quickly the air slows the rope down, per second."""
        slither: float
        """How far the body winds to each side of the trail."""
        wavelength: float
        """The length of one wave of the slither, as a fraction of the body's length."""
        loop: bool
        """Make the last frame match the first, and repeat the motion beyond the range."""
        style: HoseStyle
        """What the hose looks like."""
        taper: float
        """How much thinner the hose gets toward the target, or toward the anchor if negative."""
        caps: HoseCaps
        """How the ends of the tube are closed."""
        strap_width: float
        """How many times as wide as it is thick the strap is."""
        profile: Object | None
        """The curve whose outline, seen along its own Z axis, is the hose's cross-section."""
        link: Object | None
        """The mesh that is repeated on each segment."""
        link_axis: HoseLinkAxis
        """The axis of the link that runs along the hose."""
        link_scale: float
        """The length of a link, in segments. Above 1 the links overlap."""
        link_twist: float
        """How far each link is turned from the one before. A chain has 90 degrees. Given in radians."""
        anchor_axis: HoseAnchorAxis
        """The axis of the anchor along which the hose leaves it. The hose then turns and twists with the anchor."""
        target_axis: HoseTargetAxis
        """The axis of the target along which the hose leaves it. The hose then turns and twists with the target."""
        shape: Object | None
        """A curve that gives the hose its starting shape."""
        coil_radius: float
        """Start with the spare rope in a coil of this radius beside the anchor, unless there is a shape. At 0 there is no coil."""
        clips: tuple[Object | tuple[Object, str] | Position, ...]
        """Objects, bones or positions that hold the rope between its ends, in order."""
        load: Object | None
        """An object that hangs by its origin from the end of the rope, in place of a target."""
        load_mass: float
        """The mass of the load."""
        rope_mass: float
        """The mass of the whole rope, which matters only beside the load's."""
        load_damping: float
        """How quickly the air slows the load down, per second."""
        gravity: float
        """How strongly the scene's gravity pulls on the rope. 1 is full strength."""
        wind: float
        """How strongly the scene's wind force fields push the rope. 1 is full strength."""
        colliders: tuple[Object, ...]
        """What it collides with: objects, or other hoses. Ropes that name each other both yield."""
        self_collision: bool
        """Keep the rope from passing through itself, so that it piles up and holds knots."""
        use_floor: bool
        """Collide with a level floor."""
        floor_height: float
        """The height of the floor on the world's Z axis."""
        friction: float
        """How strongly the rope resists sliding over what it touches. At 0 it slides freely."""
        use_scene_range: bool
        """Bake over the scene's frame range, and follow it when it changes."""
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
