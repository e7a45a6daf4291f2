"""A walk's settings, and its presets."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields, replace
from typing import Any

from bpy.types import Collection, Object, Scene

from ...blender.animation import object_layers
from ...blender.data.curves import require_curve
from ...blender.data.timeline import check_range, frames_per_second
from ...core.errors import MotionError
from ...core.walk.camera import CameraParams
from ...core.walk.controller import ControllerParams
from ...core.walk.inputs import Entry
from ...framework.settings import RangedSettings, setting
from ...framework.specs import (
    FARTHEST,
    LAST_FRAME,
    Choice,
    Input,
    Number,
    as_stored,
    fraction,
    seconds,
)
from .list_specs import Entries, SlopeCurve

MAX_ENTRIES = 500_000
MAX_SECONDS = 3600

_PRESETS = {
    "GAME": ("Game", "The classic shooter: 5 m/s, and a double jump of a metre"),
    "STROLL": ("Stroll", "A person's pace of 1.4 m/s, for architecture"),
}
_RESPAWNS = {
    "START": ("At the Start", "Go back to where the take began"),
    "SAFE": ("Where It Was Safe", "Go back to level ground a little before the fall"),
    "NONE": ("Never", "Fall on"),
}
_PACED = ("forward_speed", "back_speed", "side_speed", "run_speed", "jump_height", "stride")
_PACES = {"GAME": (5.0, 3.0, 4.0, 10.0, 1.0, 1.6), "STROLL": (1.4, 0.84, 1.12, 2.8, 0.35, 0.75)}
_IN_METRES = (
    *("eye_height", "height", "radius", "step_height"),
    *("gravity", "cushion_height", "respawn_depth"),
)


def _speed(label: str, description: str, minimum: float = 0.0) -> Number:
    return Number(label, description, minimum, FARTHEST, (0, 15), unit="VELOCITY", section="Speed")


def _length(label: str, description: str, section: str, minimum: float = 0.0) -> Number:
    return Number(label, description, minimum, FARTHEST, (minimum, 3), "DISTANCE", section=section)


@dataclass(frozen=True)
class WalkSettings(RangedSettings):
    positional = ("obj",)

    obj: Object = setting(None, Input("Eye", "It starts where it stands and looks", fixed=True))
    inputs: tuple[Entry, ...] = setting((), Entries("Inputs", "What was pressed", MAX_ENTRIES))
    path: Object | None = setting(
        None, Input("Path", "A curve to walk along, instead of inputs", optional=True, effects=True)
    )
    level: Collection | None = setting(
        None,
        Input(
            *("Level", "What it collides with, hidden or not. If empty, all that is visible"),
            among="collections",
            optional=True,
        ),
    )
    body: Object | None = setting(
        None, Input("Body", "An object that walks along, and turns with the view", optional=True)
    )
    preset: str = setting("GAME", Choice("Preset", "Sets the speeds, jump and stride", _PRESETS))
    eye_height: float = setting(1.65, _length("Eye Height", "Above the feet", "", 1e-6))
    smoothing: float = setting(
        0.0, seconds("Smoothing", "The time over which the motion is evened out", 0, (0, 3))
    )
    duration: float = setting(
        0.0,
        Number(
            "Duration",
            "How long the take is. At 0 it lasts until the end frame",
            *(0, MAX_SECONDS, (0, 120), "TIME_ABSOLUTE"),
        ),
    )

    forward_speed: float = setting(5.0, _speed("Forward", "Straight ahead, or along a path", 1e-6))
    back_speed: float = setting(3.0, _speed("Back", "Straight back"))
    side_speed: float = setting(4.0, _speed("Sideways", "Sideways or diagonally"))
    run_speed: float = setting(10.0, _speed("Run", "Straight ahead with Shift held"))
    drag: float = setting(
        5.0,
        Number(
            "Drag",
            "How quickly it starts and stops on the ground, per second",
            *(0.1, 50, (1, 20)),
            section="Speed",
        ),
    )

    slope_curve: tuple[tuple[float, float], ...] = setting(
        ((0.0, 1.0), (as_stored(math.pi / 2), 0.0)),
        SlopeCurve("Slope Curve", "The share of the speed at each angle", section="Slopes"),
    )
    slope_limit: float = setting(
        as_stored(math.pi / 4),
        Number(
            "Slope Limit",
            "The steepest ground that it can stand on",
            *(0, math.radians(80), None, "ANGLE"),
            section="Slopes",
        ),
    )
    step_height: float = setting(0.3, _length("Step Height", "The highest stair", "Slopes"))

    jump_height: float = setting(1.0, _length("Jump Height", "Of one jump", "Air"))
    air_jumps: int = setting(
        1,
        Number("Air Jumps", "Jumps allowed in the air", 0, 100, (0, 3), whole=True, section="Air"),
    )
    air_control: float = setting(
        0.0, fraction("Air Control", "How much the keys steer in the air", section="Air")
    )
    gravity: float = setting(
        9.81,
        Number(
            *("Gravity", "Downward, in units a second squared", 1e-6, FARTHEST, (1, 30)),
            unit="ACCELERATION",
            section="Air",
        ),
    )
    cushion: float = setting(
        0.5,
        Number(
            "Cushion",
            "The share of a fall's speed that is braked away before landing",
            *(0, 0.9, None, "FACTOR"),
            section="Air",
        ),
    )
    cushion_height: float = setting(1.0, _length("Cushion Height", "Where that begins", "Air"))
    respawn: str = setting(
        "START", Choice("Respawn", "Where it comes back after a fall", _RESPAWNS, section="Air")
    )
    respawn_depth: float = setting(
        3.0, _length("Respawn Depth", "How far below the level's lowest point that is", "Air")
    )

    height: float = setting(1.8, _length("Height", "Of the capsule that collides", "Walker", 1e-6))
    radius: float = setting(0.3, _length("Radius", "Of that capsule", "Walker", 1e-6))
    pitch_limit: float = setting(
        as_stored(math.radians(50)),
        Number(
            *("Pitch Limit", "How far it can look up and down", 0, math.pi / 2, None, "ANGLE"),
            section="Walker",
        ),
    )
    stride: float = setting(1.6, _length("Stride", "From one footfall to the next", "Walker", 1e-6))
    head_bob: float = setting(
        0.0,
        Number(
            *("Head Bob", "How far the eye dips at each footfall", 0, FARTHEST, (0, 0.1)),
            subtype="DISTANCE",
            section="Walker",
        ),
    )

    @property
    def gait(self) -> ControllerParams:
        values = {field.name: self[field.name] for field in fields(ControllerParams)}
        return replace(ControllerParams(**values), slope_curve=tuple(sorted(self.slope_curve)))

    @property
    def manner(self) -> CameraParams:
        looks = self.eye_height, self.pitch_limit, self.smoothing, self.head_bob
        return CameraParams(*looks, self.forward_speed)

    @property
    def capsule_shape(self) -> tuple[float, float, float, float]:
        """The capsule grows to hold an eye that would be above it."""
        height = max(self.height, self.eye_height + self.radius / 6)
        return self.radius, height, self.step_height, self.slope_limit

    def last_frame(self, scene: Scene) -> float:
        frames = self.duration * frames_per_second(scene)
        return self.frame_start + frames if frames else self.frame_end

    def check(self) -> None:
        for obj in filter(None, (self.obj, self.body)):
            object_layers.require_layerable(obj)
        if self.path and self.inputs:
            raise MotionError("A walk has either inputs or a path. Give only one, or add a take.")
        if self.path:
            require_curve(self.path)
        if self.body and (self.body in _lineage(self.obj) or self.obj in _lineage(self.body)):
            raise MotionError(
                "The body is the eye, or one is parented to the other. The walk moves both, so "
                "clear that parent, or leave the body out."
            )
        self._check_sizes()

    def check_time(self, scene: Scene) -> None:
        end = self.last_frame(scene)
        check_range(self.frame_start, end)
        if end > LAST_FRAME or end - self.frame_start > MAX_SECONDS * frames_per_second(scene):
            raise MotionError(
                f"A take may last {MAX_SECONDS:,} seconds, and must end by frame {LAST_FRAME:,}. "
                "Shorten it."
            )

    def _check_sizes(self) -> None:
        units = "Lengths are in the scene's own units."
        if not 2 * self.radius <= self.height <= 100 * self.radius:
            raise MotionError(f"height must be from 2 to 100 times the radius. {units}")
        if not self.height / 20 <= self.eye_height <= 100 * self.radius:
            raise MotionError(
                f"An eye_height of {self.eye_height:g} does not suit a walker that is "
                f"{self.height:g} high. {units}"
            )
        if max(self.step_height, self.cushion_height / 10) > self.height:
            raise MotionError(f"step_height or cushion_height is too much for its height. {units}")
        speeds = self.forward_speed, self.back_speed, self.side_speed, self.run_speed
        if max(*speeds, self.gravity / 10, self.jump_height) > 1000 * self.radius:
            raise MotionError(
                f"A speed, the jump or gravity is too much for a radius of {self.radius:g}. {units}"
            )


def preset_values(preset: str, scene: Scene) -> dict[str, Any]:
    metre = 1 / scene.unit_settings.scale_length
    return {name: v * metre for name, v in zip(_PACED, _PACES[preset], strict=True)}


def unit_defaults(scene: Scene) -> dict[str, Any]:
    metre = 1 / scene.unit_settings.scale_length
    return {name: getattr(WalkSettings, name) * metre for name in _IN_METRES}


def _lineage(obj: Object) -> list[Object]:
    found = [obj]
    while parent := found[-1].parent:
        found.append(parent)
    return found
