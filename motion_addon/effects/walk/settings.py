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
from ...framework.declarations.settings import RangedSettings, setting
from ...framework.declarations.specs import (
    LAST_FRAME,
    MAX_DISTANCE,
    Choice,
    Input,
    Number,
    Toggle,
    as_stored,
    fraction,
    seconds,
)
from .cue_list import CueEntry, CueList
from .list_specs import Entries, SlopeCurve

MAX_ENTRIES = 500_000
MAX_SECONDS = 3600
MAX_IGNORED = 10_000

_PRESETS = {
    "GAME": ("Game", "The classic shooter: 5 m/s, and a double jump of a metre"),
    "STROLL": ("Stroll", "A person's pace of 1.4 m/s, for architecture"),
}
_RESPAWNS = {
    "START": ("At the Start", "Go back to where the take began"),
    "SAFE": ("Where It Was Safe", "Go back to level ground a little before the fall"),
    "NONE": ("Never", "Keep falling"),
}
# In metres and seconds.
_VALUES_BY_PRESET = {
    "GAME": {
        "forward_speed": 5.0,
        "back_speed": 3.0,
        "side_speed": 4.0,
        "run_speed": 10.0,
        "jump_height": 1.0,
        "stride": 1.6,
    },
    "STROLL": {
        "forward_speed": 1.4,
        "back_speed": 0.84,
        "side_speed": 1.12,
        "run_speed": 2.8,
        "jump_height": 0.35,
        "stride": 0.75,
    },
}
_IN_METRES = (
    "eye_height",
    "height",
    "radius",
    "step_height",
    "gravity",
    "cushion_height",
    "respawn_depth",
    "wait_distance",
)


def _speed(label: str, description: str, minimum: float = 0.0) -> Number:
    return Number(
        label,
        description,
        low=minimum,
        high=MAX_DISTANCE,
        soft=(0, 15),
        unit="VELOCITY",
        section="Speed",
    )


def _length(label: str, description: str, section: str = "", minimum: float = 0.0) -> Number:
    return Number(
        label,
        description,
        low=minimum,
        high=MAX_DISTANCE,
        soft=(minimum, 3),
        subtype="DISTANCE",
        section=section,
    )


@dataclass(frozen=True)
class WalkSettings(RangedSettings):
    positional = ("obj",)

    obj: Object = setting(
        None,
        Input(
            "Eye",
            "The camera or other object that walks. It starts from where it stands and looks",
            fixed=True,
        ),
    )
    inputs: tuple[Entry, ...] = setting(
        (),
        Entries(
            "Inputs",
            "The keys that were pressed and the direction of the view, over time",
            max_count=MAX_ENTRIES,
        ),
    )
    path: Object | None = setting(
        None,
        Input(
            "Path",
            "A curve to walk along, instead of inputs",
            pulls=False,
            optional=True,
            effects=True,
        ),
    )
    level: Collection | None = setting(
        None,
        Input(
            "Level",
            "The collection that the walker collides with, even if it is hidden. If empty, "
            "everything visible is used",
            among="collections",
            optional=True,
        ),
    )
    moving_level: bool = setting(
        False,
        Toggle(
            "Moving Level",
            "Let doors, lifts and vehicles block, push and carry the walker as they move. If off, "
            "the level stays as it is on the take's first frame",
        ),
    )
    body: Object | None = setting(
        None,
        Input(
            "Body", "An object that moves with the walker, and turns with the view", optional=True
        ),
    )
    preset: str = setting(
        "GAME",
        Choice("Preset", "Set the speeds, the jump height and the stride together", _PRESETS),
    )
    eye_height: float = setting(
        1.65, _length("Eye Height", "The height of the eye above the feet", minimum=1e-6)
    )
    smoothing: float = setting(
        0.0,
        seconds(
            "Smoothing", "The time over which the eye's motion is smoothed", minimum=0, soft=(0, 3)
        ),
    )
    duration: float = setting(
        0.0,
        Number(
            "Duration",
            "How long the take lasts. At 0 it lasts until the end frame",
            low=0,
            high=MAX_SECONDS,
            soft=(0, 120),
            subtype="TIME_ABSOLUTE",
        ),
    )

    cues: tuple[CueEntry, ...] = setting(
        (),
        CueList(
            "Cues",
            "Where the walker pauses, rides, changes speed or looks at an object",
            section="Directing",
        ),
    )
    wait_distance: float = setting(
        1.0,
        _length(
            "Wait Distance",
            "On a path in a moving level, how far from a shut door the walker waits for it",
            section="Directing",
        ),
    )

    ignore_cutters: bool = setting(
        False,
        Toggle(
            "Cutters and Volumes",
            "Pass through the hidden cutters of Booleans, and through meshes that only hold fog "
            "or smoke. It is on for every new take",
            section="Ignore",
        ),
    )
    ignore: tuple[Object, ...] = setting(
        (),
        Input(
            "Objects",
            "Objects that the walker passes through, along with their children",
            max_count=MAX_IGNORED,
            optional=True,
            pulls=False,
            effects=True,
            section="Ignore",
        ),
    )
    ignore_collections: tuple[Collection, ...] = setting(
        (),
        Input(
            "Collections",
            "Collections whose objects the walker passes through",
            max_count=MAX_IGNORED,
            optional=True,
            objects=False,
            among="collections",
            section="Ignore",
        ),
    )

    forward_speed: float = setting(
        5.0,
        _speed("Forward", "The speed when walking straight ahead, or along a path", minimum=1e-6),
    )
    back_speed: float = setting(3.0, _speed("Back", "The speed when walking straight back"))
    side_speed: float = setting(
        4.0, _speed("Sideways", "The speed when walking sideways or diagonally")
    )
    run_speed: float = setting(
        10.0, _speed("Run", "The speed when running straight ahead, with Shift held")
    )
    drag: float = setting(
        5.0,
        Number(
            "Drag",
            "How quickly the walker starts and stops on the ground, per second",
            low=0.1,
            high=50,
            soft=(1, 20),
            section="Speed",
        ),
    )

    slope_curve: tuple[tuple[float, float], ...] = setting(
        ((0.0, 1.0), (as_stored(math.pi / 2), 0.0)),
        SlopeCurve(
            "Slope Curve",
            "The fraction of its speed that the walker keeps at each angle of slope",
            section="Slopes",
        ),
    )
    slope_limit: float = setting(
        as_stored(math.pi / 4),
        Number(
            "Slope Limit",
            "The steepest ground that the walker can stand on",
            low=0,
            high=math.radians(80),
            subtype="ANGLE",
            section="Slopes",
        ),
    )
    step_height: float = setting(
        0.3,
        _length(
            "Step Height",
            "The highest step that the walker can climb without jumping",
            section="Slopes",
        ),
    )

    jump_height: float = setting(
        1.0, _length("Jump Height", "The height of one jump", section="Air")
    )
    air_jumps: int = setting(
        1,
        Number(
            "Air Jumps",
            "The number of extra jumps that are allowed in the air",
            low=0,
            high=100,
            soft=(0, 3),
            whole=True,
            section="Air",
        ),
    )
    air_control: float = setting(
        0.0,
        fraction(
            "Air Control",
            "How much the keys steer the walker while it is in the air",
            section="Air",
        ),
    )
    gravity: float = setting(
        9.81,
        Number(
            "Gravity",
            "The downward acceleration of the walker",
            low=1e-6,
            high=MAX_DISTANCE,
            soft=(1, 30),
            unit="ACCELERATION",
            section="Air",
        ),
    )
    cushion: float = setting(
        0.5,
        Number(
            "Cushion",
            "The fraction of its falling speed that the walker loses just before it lands",
            low=0,
            high=0.9,
            subtype="FACTOR",
            section="Air",
        ),
    )
    cushion_height: float = setting(
        1.0,
        _length(
            "Cushion Height",
            "The height above the ground at which a fall starts to be cushioned",
            section="Air",
        ),
    )
    respawn: str = setting(
        "START",
        Choice(
            "Respawn",
            "Where the walker comes back after it falls off the level",
            _RESPAWNS,
            section="Air",
        ),
    )
    respawn_depth: float = setting(
        3.0,
        _length(
            "Respawn Depth",
            "How far the walker falls below the level's lowest point before it respawns",
            section="Air",
        ),
    )

    height: float = setting(
        1.8,
        _length(
            "Height", "The height of the walker's collision capsule", section="Walker", minimum=1e-6
        ),
    )
    radius: float = setting(
        0.3,
        _length(
            "Radius", "The radius of the walker's collision capsule", section="Walker", minimum=1e-6
        ),
    )
    pitch_limit: float = setting(
        as_stored(math.radians(50)),
        Number(
            "Pitch Limit",
            "How far the walker can look up and down",
            low=0,
            high=math.pi / 2,
            subtype="ANGLE",
            section="Walker",
        ),
    )
    stride: float = setting(
        1.6,
        _length(
            "Stride", "The distance from one footfall to the next", section="Walker", minimum=1e-6
        ),
    )
    head_bob: float = setting(
        0.0,
        Number(
            "Head Bob",
            "How far the eye dips at each footfall",
            low=0,
            high=MAX_DISTANCE,
            soft=(0, 0.1),
            subtype="DISTANCE",
            section="Walker",
        ),
    )

    @property
    def controller_params(self) -> ControllerParams:
        values = {field.name: self[field.name] for field in fields(ControllerParams)}
        return replace(ControllerParams(**values), slope_curve=tuple(sorted(self.slope_curve)))

    @property
    def camera_params(self) -> CameraParams:
        return CameraParams(
            self.eye_height, self.pitch_limit, self.smoothing, self.head_bob, self.forward_speed
        )

    @property
    def capsule_shape(self) -> tuple[float, float, float, float]:
        """The radius, height, step height and slope limit. The height grows to contain the eye."""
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
        if self.body and self.body == self.obj:
            raise MotionError("The body is the eye. Choose another body, or leave it out.")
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
        if self.moving_level and self.path and self.wait_distance > 1000 * self.radius:
            raise MotionError(f"wait_distance may be at most 1,000 times the radius. {units}")
        if max(self.step_height, self.cushion_height / 10) > self.height:
            raise MotionError(f"step_height or cushion_height is too much for its height. {units}")
        speeds = [self.forward_speed, self.back_speed, self.side_speed, self.run_speed]
        speeds += [cue.get("speed", 0.0) for cue in self.cues]
        if max(*speeds, self.gravity / 10, self.jump_height) > 1000 * self.radius:
            raise MotionError(
                f"A speed, the jump or gravity is too much for a radius of {self.radius:g}. {units}"
            )


def preset_values(preset: str, scene: Scene) -> dict[str, Any]:
    metre = 1 / scene.unit_settings.scale_length
    return {name: value * metre for name, value in _VALUES_BY_PRESET[preset].items()}


def unit_defaults(scene: Scene) -> dict[str, Any]:
    metre = 1 / scene.unit_settings.scale_length
    return {name: getattr(WalkSettings, name) * metre for name in _IN_METRES}
