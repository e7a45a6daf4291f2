"""Generated from settings.py by `python3 scripts/dev.py manual`. Do not edit."""

# fmt: off
# ruff: noqa
from __future__ import annotations

from bpy.types import Collection, Object
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Generic, Literal, Never, Required, Self, TYPE_CHECKING, TypeAlias, TypedDict, Unpack
from ...core.jobs import Job
from ...framework.arguments import BoolLike, Default, FloatLike, IntLike, VectorLike
from ...framework.handle import Effect
from ...framework.settings import Settings

WalkPreset: TypeAlias = Literal["GAME", "STROLL"]
WalkRespawn: TypeAlias = Literal["START", "SAFE", "NONE"]


class WalkOptions(TypedDict, Generic[Default], total=False):
    inputs: Iterable[Mapping[str, FloatLike | BoolLike]] | Mapping[str, FloatLike | BoolLike] | Default
    """What was pressed."""
    path: Object | Effect | None
    """A curve to walk along, instead of inputs."""
    level: Collection | None
    """What it collides with, hidden or not. If empty, all that is visible."""
    body: Object | None
    """An object that walks along, and turns with the view."""
    preset: WalkPreset | Default
    """Sets the speeds, jump and stride."""
    eye_height: FloatLike | Default
    """Above the feet."""
    smoothing: FloatLike | Default
    """The time over which the motion is evened out."""
    duration: FloatLike | Default
    """How long the take is. At 0 it lasts until the end frame."""
    forward_speed: FloatLike | Default
    """Straight ahead, or along a path."""
    back_speed: FloatLike | Default
    """Straight back."""
    side_speed: FloatLike | Default
    """Sideways or diagonally."""
    run_speed: FloatLike | Default
    """Straight ahead with Shift held."""
    drag: FloatLike | Default
    """How quickly it starts and stops on the ground, per second."""
    slope_curve: Iterable[VectorLike] | Default
    """The share of the speed at each angle."""
    slope_limit: FloatLike | Default
    """The steepest ground that it can stand on. Given in radians."""
    step_height: FloatLike | Default
    """The highest stair."""
    jump_height: FloatLike | Default
    """Of one jump."""
    air_jumps: IntLike | Default
    """Jumps allowed in the air."""
    air_control: FloatLike | Default
    """How much the keys steer in the air."""
    gravity: FloatLike | Default
    """Downward, in units a second squared."""
    cushion: FloatLike | Default
    """The share of a fall's speed that is braked away before landing."""
    cushion_height: FloatLike | Default
    """Where that begins."""
    respawn: WalkRespawn | Default
    """Where it comes back after a fall."""
    respawn_depth: FloatLike | Default
    """How far below the level's lowest point that is."""
    height: FloatLike | Default
    """Of the capsule that collides."""
    radius: FloatLike | Default
    """Of that capsule."""
    pitch_limit: FloatLike | Default
    """How far it can look up and down. Given in radians."""
    stride: FloatLike | Default
    """From one footfall to the next."""
    head_bob: FloatLike | Default
    """How far the eye dips at each footfall."""
    use_scene_range: BoolLike | Default
    """Bake over the scene's frames, and follow when they change."""
    frame_start: IntLike | Default
    """The first baked frame."""
    frame_end: IntLike | Default
    """The last baked frame."""


class WalkArguments(WalkOptions[None], total=False):
    obj: Required[Object | None]
    """It starts where it stands and looks."""


class WalkChanges(WalkOptions[Never], total=False):
    pass


if TYPE_CHECKING:

    @dataclass(frozen=True)
    class WalkValues(Settings):
        obj: Object
        """It starts where it stands and looks."""
        inputs: tuple[dict[str, float], ...]
        """What was pressed."""
        path: Object | None
        """A curve to walk along, instead of inputs."""
        level: Collection | None
        """What it collides with, hidden or not. If empty, all that is visible."""
        body: Object | None
        """An object that walks along, and turns with the view."""
        preset: WalkPreset
        """Sets the speeds, jump and stride."""
        eye_height: float
        """Above the feet."""
        smoothing: float
        """The time over which the motion is evened out."""
        duration: float
        """How long the take is. At 0 it lasts until the end frame."""
        forward_speed: float
        """Straight ahead, or along a path."""
        back_speed: float
        """Straight back."""
        side_speed: float
        """Sideways or diagonally."""
        run_speed: float
        """Straight ahead with Shift held."""
        drag: float
        """How quickly it starts and stops on the ground, per second."""
        slope_curve: tuple[tuple[float, float], ...]
        """The share of the speed at each angle."""
        slope_limit: float
        """The steepest ground that it can stand on. Given in radians."""
        step_height: float
        """The highest stair."""
        jump_height: float
        """Of one jump."""
        air_jumps: int
        """Jumps allowed in the air."""
        air_control: float
        """How much the keys steer in the air."""
        gravity: float
        """Downward, in units a second squared."""
        cushion: float
        """The share of a fall's speed that is braked away before landing."""
        cushion_height: float
        """Where that begins."""
        respawn: WalkRespawn
        """Where it comes back after a fall."""
        respawn_depth: float
        """How far below the level's lowest point that is."""
        height: float
        """Of the capsule that collides."""
        radius: float
        """Of that capsule."""
        pitch_limit: float
        """How far it can look up and down. Given in radians."""
        stride: float
        """From one footfall to the next."""
        head_bob: float
        """How far the eye dips at each footfall."""
        use_scene_range: bool
        """Bake over the scene's frames, and follow when they change."""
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
