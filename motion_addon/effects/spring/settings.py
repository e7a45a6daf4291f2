"""A spring's settings."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from ...core.errors import MotionError
from ...core.spring.oscillator import ClassicSpring, DampedSpring
from ...framework.settings import RangedSettings, setting
from ...framework.specs import FARTHEST, Choice, Input, Names, Number, Path, Rows, Toggle, fraction
from .presets import DESCRIPTIONS, PRESETS

MAX_BONES = 10_000

_MODELS = {
    "DAMPED": ("Duration and Bounce", "An exact damped spring"),
    "CLASSIC": ("Classic", "The k, damping and mass of game code, at 60 ticks a second"),
}
_PRESET = Choice(
    "Preset",
    "A built-in set of values to start from. Other keywords override it",
    {name: (name.replace("_", " ").title(), DESCRIPTIONS[name]) for name in PRESETS},
)
_SETTINGS_BY_MODEL = {"DAMPED": {"duration", "bounce"}, "CLASSIC": {"k", "damping", "mass"}}


def _damped(settings: Any) -> bool:
    return bool(settings.model == "DAMPED")


def _classic(settings: Any) -> bool:
    return not _damped(settings)


def _on_bones(settings: Any) -> bool:
    return bool(settings.bones)


def _on_number(settings: Any) -> bool:
    return bool(settings.data_path)


def _in_space(settings: Any) -> bool:
    return not _on_number(settings)


def _on_object(settings: Any) -> bool:
    return not (_on_bones(settings) or _on_number(settings))


def _has_floor(settings: Any) -> bool:
    return bool(_in_space(settings) and settings.use_floor)


_CHAIN: dict[str, Any] = {"section": "Chain", "shown": _on_bones}
_FOLLOW: dict[str, Any] = {"section": "Follow", "shown": _on_object}
_FORCES: dict[str, Any] = {"section": "Forces", "shown": _in_space}
_COLLISIONS: dict[str, Any] = {"section": "Collisions", "shown": _in_space}


@dataclass(frozen=True)
class SpringSettings(RangedSettings):
    positional = ("obj",)
    shortcuts: ClassVar = {"preset": _PRESET}

    obj: Any = setting(None, Input("Object", "What springs", fixed=True, any_data=True))
    bones: tuple[str, ...] = setting((), Names("Bones", "The bones that spring", MAX_BONES))
    data_path: str = setting("", Path("Number", "The path of what springs", shown=_on_number))
    model: str = setting("DAMPED", Choice("Model", "How the spring is described", _MODELS))
    duration: float = setting(
        0.5,
        Number(
            "Duration", "Seconds for one swing", 0.01, 60, (0.1, 3), "TIME_ABSOLUTE", shown=_damped
        ),
    )
    bounce: float = setting(
        0.5,
        Number(
            "Bounce",
            "0 arrives without overshoot, more rings longer, and less than 0 creeps",
            *(-1, 1, (0, 0.95), "FACTOR"),
            shown=_damped,
        ),
    )
    k: float = setting(
        0.2, Number("K", "The pull toward rest in each tick", 1e-6, 1e6, (0.01, 2), shown=_classic)
    )
    damping: float = setting(
        0.92,
        Number(
            "Damping",
            "The share of its speed kept each tick",
            *(0.001, 1, None, "FACTOR"),
            shown=_classic,
        ),
    )
    mass: float = setting(
        1.0, Number("Mass", "A heavier spring is slower", 1e-6, 1e6, (0.1, 20), shown=_classic)
    )
    influence: float = setting(
        1.0, fraction("Influence", "How much of the spring shows. It can be keyed", keyable=True)
    )
    use_location: bool = setting(
        True, Toggle("Location", "Let the location spring", shown=_on_object)
    )
    use_rotation: bool = setting(
        True, Toggle("Rotation", "Let the rotation spring", shown=_on_object)
    )
    use_scale: bool = setting(True, Toggle("Scale", "Let the scale spring", shown=_on_object))
    loop: bool = setting(
        False, Toggle("Loop", "Make the last frame repeat the first, and go on repeating")
    )
    pull: tuple[tuple[float, ...], ...] = setting(
        (), Rows("Pull", "A recorded pluck", ("frame", "x", "y", "z"), 500_000)
    )

    falloff: float = setting(
        0.5, fraction("Falloff", "How much softer a chain gets from its root to its tip", **_CHAIN)
    )
    drag: float = setting(
        0.0, fraction("Drag", "How far a chain trails behind while it moves steadily", **_CHAIN)
    )
    stretch: float = setting(
        0.0, fraction("Stretch", "At 1, bones give lengthwise as easily as sideways", **_CHAIN)
    )
    angle_limit: float = setting(
        3.1415927,
        Number(
            "Angle Limit",
            "How far each bone may bend away from its animation",
            *(0, math.pi, None, "ANGLE"),
            **_CHAIN,
        ),
    )

    follow: Any = setting(
        None, Input("Target", "What to spring after", bones=True, optional=True, **_FOLLOW)
    )
    keep_offset: bool = setting(
        True, Toggle("Keep Offset", "Stay beside the target as at the first frame", **_FOLLOW)
    )

    gravity: float = setting(
        0.0, Number("Gravity", "Times the scene's gravity", -100, 100, (0, 2), **_FORCES)
    )
    wind: float = setting(
        0.0, Number("Wind", "Times the scene's wind fields", 0, 1e4, (0, 20), **_FORCES)
    )

    colliders: tuple[Any, ...] = setting(
        (),
        Input("Colliders", "Meshes to collide with", max_count=100, optional=True, **_COLLISIONS),
    )
    use_floor: bool = setting(False, Toggle("Floor", "Collide with a level floor", **_COLLISIONS))
    floor_height: float = setting(
        0.0,
        Number(
            "Height",
            "The floor's Z",
            *(-FARTHEST, FARTHEST, (-10, 10), "DISTANCE"),
            section="Collisions",
            shown=_has_floor,
        ),
    )
    radius: float = setting(
        0.05,
        Number(
            "Radius",
            "How far the bones, or the object's origin, stay from what they hit",
            *(0, FARTHEST, (0, 1), "DISTANCE"),
            **_COLLISIONS,
        ),
    )
    friction: float = setting(
        0.3, Number("Friction", "0 slides freely", 0, 10, (0, 1), "FACTOR", **_COLLISIONS)
    )

    @classmethod
    def clean(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        own = dict(given)
        preset = own.pop("preset", None)
        from_preset = {} if preset is None else PRESETS[_PRESET.clean("preset", preset)]
        values = super().clean(own)
        implied = [model for model, names in _SETTINGS_BY_MODEL.items() if names & values.keys()]
        if implied and "model" not in values:
            if len(implied) > 1:
                raise MotionError("Give duration and bounce, or k, damping and mass, but not both.")
            values["model"] = implied[0]
        return super().clean(from_preset) | values

    def spring(self) -> DampedSpring | ClassicSpring:
        if self.model == "CLASSIC":
            return ClassicSpring(self.k, self.damping, self.mass)
        return DampedSpring(self.duration, self.bounce)

    @property
    def sampled_end(self) -> float:
        """The extra half frame serves the last frame's motion blur."""
        return self.frame_end + (0.0 if self.loop else 0.5)

    def check(self) -> None:
        super().check()
        self.spring()
        if self.bones and self.data_path:
            raise MotionError("Give bones or a data_path, but not both. Add a spring for each.")
        if (self.follow or self.pull) and not _on_object(self):
            raise MotionError("Only a whole object can follow or be pulled. Leave that out.")
        if (self.colliders or self.use_floor) and self.data_path:
            raise MotionError("A number cannot collide. Leave out the floor and the colliders.")
        if self.loop and self.frame_end - self.frame_start < 2:
            raise MotionError("A loop needs at least two frames. Lengthen the range.")
