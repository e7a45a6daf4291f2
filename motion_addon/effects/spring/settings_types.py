"""Generated from settings.py by `python3 scripts/dev.py manual`. Do not edit."""

# fmt: off
# ruff: noqa
from __future__ import annotations

from bpy.types import ID, Object
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, Literal, Never, Required, Self, TYPE_CHECKING, TypeAlias, TypedDict, Unpack
from ...core.jobs import Job
from ...framework.arguments import BoolLike, Default, FloatLike, IntLike, Named, VectorLike
from ...framework.handle import Effect
from ...framework.settings import Settings

SpringModel: TypeAlias = Literal["DAMPED", "CLASSIC"]
SpringPreset: TypeAlias = Literal["TAIL", "HAIR", "ANTENNA", "JELLY", "CAMERA_LAG"]


class SpringOptions(TypedDict, Generic[Default], total=False):
    bones: Iterable[str | Named] | Default
    """The bones that spring."""
    data_path: str | Default
    """The path of what springs."""
    model: SpringModel | Default
    """How the spring is described."""
    duration: FloatLike | Default
    """Seconds for one swing."""
    bounce: FloatLike | Default
    """0 arrives without overshoot, more rings longer, and less than 0 creeps."""
    k: FloatLike | Default
    """The pull toward rest in each tick."""
    damping: FloatLike | Default
    """The share of its speed kept each tick."""
    mass: FloatLike | Default
    """A heavier spring is slower."""
    influence: FloatLike | Default
    """How much of the spring shows. It can be keyed."""
    use_location: BoolLike | Default
    """Let the location spring."""
    use_rotation: BoolLike | Default
    """Let the rotation spring."""
    use_scale: BoolLike | Default
    """Let the scale spring."""
    loop: BoolLike | Default
    """Make the last frame repeat the first, and go on repeating."""
    pull: Iterable[VectorLike] | Default
    """A recorded pluck."""
    falloff: FloatLike | Default
    """How much softer a chain gets from its root to its tip."""
    drag: FloatLike | Default
    """How far a chain trails behind while it moves steadily."""
    stretch: FloatLike | Default
    """At 1, bones give lengthwise as easily as sideways."""
    angle_limit: FloatLike | Default
    """How far each bone may bend away from its animation. Given in radians."""
    follow: Object | tuple[Object, str] | None
    """What to spring after."""
    keep_offset: BoolLike | Default
    """Stay beside the target as at the first frame."""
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
    radius: FloatLike | Default
    """How far the bones, or the object's origin, stay from what they hit."""
    friction: FloatLike | Default
    """0 slides freely."""
    use_scene_range: BoolLike | Default
    """Bake over the scene's frames, and follow when they change."""
    frame_start: IntLike | Default
    """The first baked frame."""
    frame_end: IntLike | Default
    """The last baked frame."""
    preset: SpringPreset | Default
    """A built-in set of values to start from. Other keywords override it."""


class SpringArguments(SpringOptions[None], total=False):
    obj: Required[ID | None]
    """What springs."""


class SpringChanges(SpringOptions[Never], total=False):
    pass


if TYPE_CHECKING:

    @dataclass(frozen=True)
    class SpringValues(Settings):
        obj: ID
        """What springs."""
        bones: tuple[str, ...]
        """The bones that spring."""
        data_path: str
        """The path of what springs."""
        model: SpringModel
        """How the spring is described."""
        duration: float
        """Seconds for one swing."""
        bounce: float
        """0 arrives without overshoot, more rings longer, and less than 0 creeps."""
        k: float
        """The pull toward rest in each tick."""
        damping: float
        """The share of its speed kept each tick."""
        mass: float
        """A heavier spring is slower."""
        influence: float
        """How much of the spring shows. It can be keyed."""
        use_location: bool
        """Let the location spring."""
        use_rotation: bool
        """Let the rotation spring."""
        use_scale: bool
        """Let the scale spring."""
        loop: bool
        """Make the last frame repeat the first, and go on repeating."""
        pull: tuple[tuple[float, ...], ...]
        """A recorded pluck."""
        falloff: float
        """How much softer a chain gets from its root to its tip."""
        drag: float
        """How far a chain trails behind while it moves steadily."""
        stretch: float
        """At 1, bones give lengthwise as easily as sideways."""
        angle_limit: float
        """How far each bone may bend away from its animation. Given in radians."""
        follow: Object | tuple[Object, str] | None
        """What to spring after."""
        keep_offset: bool
        """Stay beside the target as at the first frame."""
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
        radius: float
        """How far the bones, or the object's origin, stay from what they hit."""
        friction: float
        """0 slides freely."""
        use_scene_range: bool
        """Bake over the scene's frames, and follow when they change."""
        frame_start: int
        """The first baked frame."""
        frame_end: int
        """The last baked frame."""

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
