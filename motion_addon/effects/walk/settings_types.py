"""Generated from settings.py by `python3 scripts/dev.py manual`. Do not edit."""

# fmt: off
# ruff: noqa
from __future__ import annotations

from bpy.types import Collection, Object
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Generic, Literal, Never, Required, Self, TYPE_CHECKING, TypeAlias, TypedDict, Unpack
from ...core.jobs import Job
from ...framework.declarations.arguments import BoolLike, Default, FloatLike, IntLike, VectorLike
from ...framework.declarations.settings import Settings
from ...framework.handle import Effect

WalkPreset: TypeAlias = Literal["GAME", "STROLL"]
WalkRespawn: TypeAlias = Literal["START", "SAFE", "NONE"]


class WalkOptions(TypedDict, Generic[Default], total=False):
    inputs: Iterable[Mapping[str, FloatLike | BoolLike]] | Mapping[str, FloatLike | BoolLike] | Default
    """The keys that were pressed and the direction of the view, over time."""
    path: Object | Effect | None
    """A curve to walk along, instead of inputs."""
    level: Collection | None
    """The collection that the walker collides with, even if it is hidden. If empty, everything visible is used."""
    moving_level: BoolLike | Default
    """Let doors, lifts and vehicles block, push and carry the walker as they move. If off, the level stays as it is on the take's first frame."""
    body: Object | None
    """An object that moves with the walker, and turns with the view."""
    preset: WalkPreset | Default
    """Set the speeds, the jump height and the stride together."""
    eye_height: FloatLike | Default
    """The height of the eye above the feet."""
    smoothing: FloatLike | Default
    """The time over which the eye's motion is smoothed."""
    duration: FloatLike | Default
    """How long the take lasts. At 0 it lasts until the end frame."""
    cues: Iterable[Mapping[str, str | FloatLike | Object | Effect | None]] | Default
    """Where the walker pauses, rides, changes speed or looks at an object."""
    wait_distance: FloatLike | Default
    """On a path in a moving level, how far from a shut door the walker waits for it."""
    ignore_cutters: BoolLike | Default
    """Pass through the hidden cutters of Booleans, and through meshes that only hold fog or smoke. It is on for every new take."""
    ignore: Iterable[Object | Effect] | Object | None
    """Objects that the walker passes through, along with their children."""
    ignore_collections: Iterable[Collection] | None
    """Collections whose objects the walker passes through."""
    forward_speed: FloatLike | Default
    """The speed when walking straight ahead, or along a path."""
    back_speed: FloatLike | Default
    """The speed when walking straight back."""
    side_speed: FloatLike | Default
    """The speed when walking sideways or diagonally."""
    run_speed: FloatLike | Default
    """The speed when running straight ahead, with Shift held."""
    drag: FloatLike | Default
    """How quickly the walker starts and stops on the ground, per second."""
    slope_curve: Iterable[VectorLike] | Default
    """The fraction of its speed that the walker keeps at each angle of slope."""
    slope_limit: FloatLike | Default
    """The steepest ground that the walker can stand on. Given in radians."""
    step_height: FloatLike | Default
    """The highest step that the walker can climb without jumping."""
    jump_height: FloatLike | Default
    """The height of one jump."""
    air_jumps: IntLike | Default
    """The number of extra jumps that are allowed in the air."""
    air_control: FloatLike | Default
    """How much the keys steer the walker while it is in the air."""
    gravity: FloatLike | Default
    """The downward acceleration of the walker."""
    cushion: FloatLike | Default
    """The fraction of its falling speed that the walker loses just before it lands."""
    cushion_height: FloatLike | Default
    """The height above the ground at which a fall starts to be cushioned."""
    respawn: WalkRespawn | Default
    """Where the walker comes back after it falls off the level."""
    respawn_depth: FloatLike | Default
    """How far the walker falls below the level's lowest point before it respawns."""
    height: FloatLike | Default
    """The height of the walker's collision capsule."""
    radius: FloatLike | Default
    """The radius of the walker's collision capsule."""
    pitch_limit: FloatLike | Default
    """How far the walker can look up and down. Given in radians."""
    stride: FloatLike | Default
    """The distance from one footfall to the next."""
    head_bob: FloatLike | Default
    """How far the eye dips at each footfall."""
    use_scene_range: BoolLike | Default
    """Bake over the scene's frame range, and follow it when it changes."""
    frame_start: IntLike | Default
    """The first baked frame."""
    frame_end: IntLike | Default
    """The last baked frame."""


class WalkArguments(WalkOptions[None], total=False):
    obj: Required[Object | None]
    """The camera or other object that walks. It starts from where it stands and looks."""


class WalkChanges(WalkOptions[Never], total=False):
    pass


if TYPE_CHECKING:

    @dataclass(frozen=True)
    class WalkValues(Settings):
        obj: Object
        """The camera or other object that walks. It starts from where it stands and looks."""
        inputs: tuple[dict[str, float], ...]
        """The keys that were pressed and the direction of the view, over time."""
        path: Object | None
        """A curve to walk along, instead of inputs."""
        level: Collection | None
        """The collection that the walker collides with, even if it is hidden. If empty, everything visible is used."""
        moving_level: bool
        """Let doors, lifts and vehicles block, push and carry the walker as they move. If off, the level stays as it is on the take's first frame."""
        body: Object | None
        """An object that moves with the walker, and turns with the view."""
        preset: WalkPreset
        """Set the speeds, the jump height and the stride together."""
        eye_height: float
        """The height of the eye above the feet."""
        smoothing: float
        """The time over which the eye's motion is smoothed."""
        duration: float
        """How long the take lasts. At 0 it lasts until the end frame."""
        cues: tuple[dict[str, str | float | Object | None], ...]
        """Where the walker pauses, rides, changes speed or looks at an object."""
        wait_distance: float
        """On a path in a moving level, how far from a shut door the walker waits for it."""
        ignore_cutters: bool
        """Pass through the hidden cutters of Booleans, and through meshes that only hold fog or smoke. It is on for every new take."""
        ignore: tuple[Object, ...]
        """Objects that the walker passes through, along with their children."""
        ignore_collections: tuple[Collection, ...]
        """Collections whose objects the walker passes through."""
        forward_speed: float
        """The speed when walking straight ahead, or along a path."""
        back_speed: float
        """The speed when walking straight back."""
        side_speed: float
        """The speed when walking sideways or diagonally."""
        run_speed: float
        """The speed when running straight ahead, with Shift held."""
        drag: float
        """How quickly the walker starts and stops on the ground, per second."""
        slope_curve: tuple[tuple[float, float], ...]
        """The fraction of its speed that the walker keeps at each angle of slope."""
        slope_limit: float
        """The steepest ground that the walker can stand on. Given in radians."""
        step_height: float
        """The highest step that the walker can climb without jumping."""
        jump_height: float
        """The height of one jump."""
        air_jumps: int
        """The number of extra jumps that are allowed in the air."""
        air_control: float
        """How much the keys steer the walker while it is in the air."""
        gravity: float
        """The downward acceleration of the walker."""
        cushion: float
        """The fraction of its falling speed that the walker loses just before it lands."""
        cushion_height: float
        """The height above the ground at which a fall starts to be cushioned."""
        respawn: WalkRespawn
        """Where the walker comes back after it falls off the level."""
        respawn_depth: float
        """How far the walker falls below the level's lowest point before it respawns."""
        height: float
        """The height of the walker's collision capsule."""
        radius: float
        """The radius of the walker's collision capsule."""
        pitch_limit: float
        """How far the walker can look up and down. Given in radians."""
        stride: float
        """The distance from one footfall to the next."""
        head_bob: float
        """How far the eye dips at each footfall."""
        use_scene_range: bool
        """Bake over the scene's frame range, and follow it when it changes."""
        frame_start: int
        """The first baked frame."""
        frame_end: int
        """The last baked frame."""

    class WalkEffect(Effect):
        """An `Effect` whose kind is known to be WALK."""

        @property
        def settings(self) -> WalkValues: ...

        def update(self, **settings: Unpack[WalkChanges]) -> Self:  # type: ignore[override]
            """Change settings, and bake."""

        def update_in_steps(  # type: ignore[override]
            self, **settings: Unpack[WalkChanges]
        ) -> Job[None]: ...

else:
    WalkEffect = Effect
