"""Generated from settings.py by `python3 scripts/dev.py manual`. Do not edit."""

# fmt: off
# ruff: noqa
from __future__ import annotations

from bpy.types import ID, Object
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, Literal, Never, Required, Self, TYPE_CHECKING, TypeAlias, TypedDict, Unpack
from ...core.jobs import Job
from ...framework.declarations.arguments import BoolLike, Default, FloatLike, IntLike, Named, VectorLike
from ...framework.declarations.settings import Settings
from ...framework.handle import Effect

SpringModel: TypeAlias = Literal["DAMPED", "CLASSIC"]
SpringHinge: TypeAlias = Literal["NONE", "X", "Y", "Z"]
SpringHingeSide: TypeAlias = Literal["BOTH", "POSITIVE", "NEGATIVE"]
SpringHem: TypeAlias = Literal["AUTO", "CLOSED", "OPEN"]
SpringPreset: TypeAlias = Literal["TAIL", "HAIR", "ANTENNA", "JELLY", "CAMERA_LAG", "SKIRT", "FLESH"]


class SpringOptions(TypedDict, Generic[Default], total=False):
    bones: Iterable[str | Named] | Default
    """The bones that spring."""
    data_path: str | Default
    """The data path of the keyed property that springs."""
    model: SpringModel | Default
    """Which set of values describes the spring."""
    duration: FloatLike | Default
    """The time for one swing there and back."""
    bounce: FloatLike | Default
    """At 0 the spring arrives without overshoot. Higher values swing for longer, and negative ones arrive slowly."""
    k: FloatLike | Default
    """The stiffness, which is how hard the spring pulls toward rest in each tick."""
    damping: FloatLike | Default
    """The fraction of its speed that the spring keeps in each tick."""
    mass: FloatLike | Default
    """The mass on the spring. A heavier one swings more slowly."""
    influence: FloatLike | Default
    """How much of the spring's motion shows. It can be keyed."""
    use_location: BoolLike | Default
    """Let the location spring."""
    use_rotation: BoolLike | Default
    """Let the rotation spring."""
    use_scale: BoolLike | Default
    """Let the scale spring."""
    loop: BoolLike | Default
    """Make the last frame match the first, and repeat the motion beyond the range."""
    pull: Iterable[VectorLike] | Default
    """The offsets of the rest position that Pluck recorded, as rows of frame, x, y and z."""
    follow: Object | tuple[Object, str] | None
    """An object or a bone that this object springs after."""
    keep_offset: BoolLike | Default
    """Keep the offset from the target that the object has at the first frame."""
    gravity: FloatLike | Default
    """How strongly the scene's gravity acts on the spring. 1 is full strength."""
    wind: FloatLike | Default
    """How strongly the scene's wind force fields act on the spring. 1 is full strength."""
    colliders: Iterable[Object] | Object | None
    """The objects to collide with."""
    use_floor: BoolLike | Default
    """Collide with a level floor."""
    floor_height: FloatLike | Default
    """The height of the floor on the world's Z axis."""
    radius: FloatLike | Default
    """How far the bones, or the object's origin, stay from what they hit."""
    friction: FloatLike | Default
    """How strongly contacts resist sliding. At 0 they slide freely."""
    use_scene_range: BoolLike | Default
    """Bake over the scene's frame range, and follow it when it changes."""
    frame_start: IntLike | Default
    """The first baked frame."""
    frame_end: IntLike | Default
    """The last baked frame."""
    falloff: FloatLike | Default
    """How much softer a chain gets from its root to its tip."""
    drag: FloatLike | Default
    """How far a chain trails behind while it moves steadily."""
    stretch: FloatLike | Default
    """How easily the bones stretch. At 1 they stretch as easily as they bend."""
    angle_limit: FloatLike | Default
    """How far each bone may bend away from its animation. Given in radians."""
    hinge: SpringHinge | Default
    """The only axis about which bones bend."""
    hinge_side: SpringHingeSide | Default
    """Which way the hinge opens."""
    middle_stiffness: FloatLike | Default
    """The stiffness at a chain's middle, as a multiple of that at its root."""
    tip_stiffness: FloatLike | Default
    """The stiffness at a chain's tip, as a multiple of that at its root."""
    middle_radius: FloatLike | Default
    """The radius at a chain's middle, as a multiple of that at its root."""
    tip_radius: FloatLike | Default
    """The radius at a chain's tip, as a multiple of that at its root."""
    middle_limit: FloatLike | Default
    """The limit at a chain's middle, as a multiple of that at its root."""
    tip_limit: FloatLike | Default
    """The limit at a chain's tip, as a multiple of that at its root."""
    self_collision: BoolLike | Default
    """Keep this spring's bones out of each other."""
    use_links: BoolLike | Default
    """Join neighbouring chains by cloth, which holds them together and collides."""
    hem: SpringHem | Default
    """Whether the last chain is linked to the first."""
    link_stretch: FloatLike | Default
    """How much wider than at rest the cloth between two chains may get."""
    use_flesh: BoolLike | Default
    """Let the bones lag in location too, as a belly or a cheek does."""
    max_offset: FloatLike | Default
    """How far a bone's head may be from its animation."""
    squash: FloatLike | Default
    """How much the flesh lengthens along its lag and thins across it. Its volume is kept."""
    world_motion: FloatLike | Default
    """How much of the whole character's travel and turning the bones feel."""
    max_speed: FloatLike | Default
    """The most of the character's speed that the bones feel, as a distance a second. 0 sets no limit."""
    max_turn_speed: FloatLike | Default
    """The most of the character's turning that the bones feel, as an angle a second. 0 sets no limit. Given in radians."""
    teleport_distance: FloatLike | Default
    """After a sudden jump of more than this distance, the bones start afresh. At 0 it is the distance through the rig from its root bone to the farthest tip."""
    preset: SpringPreset | Default
    """A built-in set of values to start from. Other keywords override it."""


class SpringArguments(SpringOptions[None], total=False):
    obj: Required[ID | None]
    """The object or other data that the spring is on."""


class SpringChanges(SpringOptions[Never], total=False):
    pass


if TYPE_CHECKING:

    @dataclass(frozen=True)
    class SpringValues(Settings):
        obj: ID
        """The object or other data that the spring is on."""
        bones: tuple[str, ...]
        """The bones that spring."""
        data_path: str
        """The data path of the keyed property that springs."""
        model: SpringModel
        """Which set of values describes the spring."""
        duration: float
        """The time for one swing there and back."""
        bounce: float
        """At 0 the spring arrives without overshoot. Higher values swing for longer, and negative ones arrive slowly."""
        k: float
        """The stiffness, which is how hard the spring pulls toward rest in each tick."""
        damping: float
        """The fraction of its speed that the spring keeps in each tick."""
        mass: float
        """The mass on the spring. A heavier one swings more slowly."""
        influence: float
        """How much of the spring's motion shows. It can be keyed."""
        use_location: bool
        """Let the location spring."""
        use_rotation: bool
        """Let the rotation spring."""
        use_scale: bool
        """Let the scale spring."""
        loop: bool
        """Make the last frame match the first, and repeat the motion beyond the range."""
        pull: tuple[tuple[float, ...], ...]
        """The offsets of the rest position that Pluck recorded, as rows of frame, x, y and z."""
        follow: Object | tuple[Object, str] | None
        """An object or a bone that this object springs after."""
        keep_offset: bool
        """Keep the offset from the target that the object has at the first frame."""
        gravity: float
        """How strongly the scene's gravity acts on the spring. 1 is full strength."""
        wind: float
        """How strongly the scene's wind force fields act on the spring. 1 is full strength."""
        colliders: tuple[Object, ...]
        """The objects to collide with."""
        use_floor: bool
        """Collide with a level floor."""
        floor_height: float
        """The height of the floor on the world's Z axis."""
        radius: float
        """How far the bones, or the object's origin, stay from what they hit."""
        friction: float
        """How strongly contacts resist sliding. At 0 they slide freely."""
        use_scene_range: bool
        """Bake over the scene's frame range, and follow it when it changes."""
        frame_start: int
        """The first baked frame."""
        frame_end: int
        """The last baked frame."""
        falloff: float
        """How much softer a chain gets from its root to its tip."""
        drag: float
        """How far a chain trails behind while it moves steadily."""
        stretch: float
        """How easily the bones stretch. At 1 they stretch as easily as they bend."""
        angle_limit: float
        """How far each bone may bend away from its animation. Given in radians."""
        hinge: SpringHinge
        """The only axis about which bones bend."""
        hinge_side: SpringHingeSide
        """Which way the hinge opens."""
        middle_stiffness: float
        """The stiffness at a chain's middle, as a multiple of that at its root."""
        tip_stiffness: float
        """The stiffness at a chain's tip, as a multiple of that at its root."""
        middle_radius: float
        """The radius at a chain's middle, as a multiple of that at its root."""
        tip_radius: float
        """The radius at a chain's tip, as a multiple of that at its root."""
        middle_limit: float
        """The limit at a chain's middle, as a multiple of that at its root."""
        tip_limit: float
        """The limit at a chain's tip, as a multiple of that at its root."""
        self_collision: bool
        """Keep this spring's bones out of each other."""
        use_links: bool
        """Join neighbouring chains by cloth, which holds them together and collides."""
        hem: SpringHem
        """Whether the last chain is linked to the first."""
        link_stretch: float
        """How much wider than at rest the cloth between two chains may get."""
        use_flesh: bool
        """Let the bones lag in location too, as a belly or a cheek does."""
        max_offset: float
        """How far a bone's head may be from its animation."""
        squash: float
        """How much the flesh lengthens along its lag and thins across it. Its volume is kept."""
        world_motion: float
        """How much of the whole character's travel and turning the bones feel."""
        max_speed: float
        """The most of the character's speed that the bones feel, as a distance a second. 0 sets no limit."""
        max_turn_speed: float
        """The most of the character's turning that the bones feel, as an angle a second. 0 sets no limit. Given in radians."""
        teleport_distance: float
        """After a sudden jump of more than this distance, the bones start afresh. At 0 it is the distance through the rig from its root bone to the farthest tip."""

    class SpringEffect(Effect):
        """An `Effect` whose kind is known to be SPRING."""

        @property
        def settings(self) -> SpringValues: ...

        def update(self, **settings: Unpack[SpringChanges]) -> Self:  # type: ignore[override]
            """Change settings, and bake."""

        def update_in_steps(  # type: ignore[override]
            self, **settings: Unpack[SpringChanges]
        ) -> Job[None]: ...

else:
    SpringEffect = Effect
