"""A spring's settings."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from ...core.errors import MotionError
from ...core.spring.bone_params import BoneSpringParams
from ...core.spring.oscillator import ClassicSpring, DampedSpring
from ...framework.declarations.settings import setting
from ...framework.declarations.specs import (
    MAX_DISTANCE,
    Choice,
    Input,
    Names,
    Number,
    Path,
    Rows,
    Toggle,
    fraction,
)
from .chain_settings import ChainSettings, on_bones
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


def _on_number(settings: Any) -> bool:
    return bool(settings.data_path)


def _in_space(settings: Any) -> bool:
    return not _on_number(settings)


def _on_object(settings: Any) -> bool:
    return not (on_bones(settings) or _on_number(settings))


def _has_floor(settings: Any) -> bool:
    return bool(_in_space(settings) and settings.use_floor)


@dataclass(frozen=True)
class SpringSettings(ChainSettings):
    positional = ("obj",)
    shortcuts: ClassVar = {"preset": _PRESET}

    obj: Any = setting(
        None,
        Input(
            "Object", "The object or other data that the spring is on", fixed=True, any_data=True
        ),
    )
    bones: tuple[str, ...] = setting(
        (), Names("Bones", "The bones that spring", max_count=MAX_BONES)
    )
    data_path: str = setting(
        "", Path("Number", "The data path of the keyed property that springs", shown=_on_number)
    )
    model: str = setting(
        "DAMPED", Choice("Model", "Which set of values describes the spring", _MODELS)
    )
    duration: float = setting(
        0.5,
        Number(
            "Duration",
            "The time for one swing there and back",
            low=0.01,
            high=60,
            soft=(0.1, 3),
            subtype="TIME_ABSOLUTE",
            shown=_damped,
        ),
    )
    bounce: float = setting(
        0.5,
        Number(
            "Bounce",
            "At 0 the spring arrives without overshoot. Higher values swing for longer, and "
            "negative ones arrive slowly",
            low=-1,
            high=1,
            soft=(0, 0.95),
            subtype="FACTOR",
            shown=_damped,
        ),
    )
    k: float = setting(
        0.2,
        Number(
            "K",
            "The stiffness, which is how hard the spring pulls toward rest in each tick",
            low=1e-6,
            high=1e6,
            soft=(0.01, 2),
            shown=_classic,
        ),
    )
    damping: float = setting(
        0.92,
        Number(
            "Damping",
            "The fraction of its speed that the spring keeps in each tick",
            low=0.001,
            high=1,
            subtype="FACTOR",
            shown=_classic,
        ),
    )
    mass: float = setting(
        1.0,
        Number(
            "Mass",
            "The mass on the spring. A heavier one swings more slowly",
            low=1e-6,
            high=1e6,
            soft=(0.1, 20),
            shown=_classic,
        ),
    )
    influence: float = setting(
        1.0,
        fraction(
            "Influence", "How much of the spring's motion shows. It can be keyed", keyable=True
        ),
    )
    use_location: bool = setting(
        True, Toggle("Location", "Let the location spring", shown=_on_object)
    )
    use_rotation: bool = setting(
        True, Toggle("Rotation", "Let the rotation spring", shown=_on_object)
    )
    use_scale: bool = setting(True, Toggle("Scale", "Let the scale spring", shown=_on_object))
    loop: bool = setting(
        False,
        Toggle(
            "Loop", "Make the last frame match the first, and repeat the motion beyond the range"
        ),
    )
    pull: tuple[tuple[float, ...], ...] = setting(
        (),
        Rows(
            "Pull",
            "The offsets of the rest position that Pluck recorded, as rows of frame, x, y and z",
            columns=("frame", "x", "y", "z"),
            max_count=500_000,
        ),
    )

    follow: Any = setting(
        None,
        Input(
            "Target",
            "An object or a bone that this object springs after",
            bones=True,
            optional=True,
            section="Follow",
            shown=_on_object,
        ),
    )
    keep_offset: bool = setting(
        True,
        Toggle(
            "Keep Offset",
            "Keep the offset from the target that the object has at the first frame",
            section="Follow",
            shown=_on_object,
        ),
    )

    gravity: float = setting(
        0.0,
        Number(
            "Gravity",
            "How strongly the scene's gravity acts on the spring. 1 is full strength",
            low=-100,
            high=100,
            soft=(0, 2),
            section="Forces",
            shown=_in_space,
        ),
    )
    wind: float = setting(
        0.0,
        Number(
            "Wind",
            "How strongly the scene's wind force fields act on the spring. 1 is full strength",
            low=0,
            high=1e4,
            soft=(0, 20),
            section="Forces",
            shown=_in_space,
        ),
    )

    colliders: tuple[Any, ...] = setting(
        (),
        Input(
            "Colliders",
            "The objects to collide with",
            pulls=False,
            max_count=500,
            optional=True,
            section="Collisions",
            shown=_in_space,
        ),
    )
    use_floor: bool = setting(
        False, Toggle("Floor", "Collide with a level floor", section="Collisions", shown=_in_space)
    )
    floor_height: float = setting(
        0.0,
        Number(
            "Height",
            "The height of the floor on the world's Z axis",
            low=-MAX_DISTANCE,
            high=MAX_DISTANCE,
            soft=(-10, 10),
            subtype="DISTANCE",
            section="Collisions",
            shown=_has_floor,
        ),
    )
    radius: float = setting(
        0.05,
        Number(
            "Radius",
            "How far the bones, or the object's origin, stay from what they hit",
            low=0,
            high=MAX_DISTANCE,
            soft=(0, 1),
            subtype="DISTANCE",
            section="Collisions",
            shown=_in_space,
        ),
    )
    friction: float = setting(
        0.3,
        Number(
            "Friction",
            "How strongly contacts resist sliding. At 0 they slide freely",
            low=0,
            high=10,
            soft=(0, 1),
            subtype="FACTOR",
            section="Collisions",
            shown=_in_space,
        ),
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
        if "max_offset" in values:
            values.setdefault("use_flesh", True)
        return super().clean(from_preset) | values

    def bone_params(self) -> BoneSpringParams:
        return self.chain_params(self.spring().as_damped(), self.radius, self.friction)

    def spring(self) -> DampedSpring | ClassicSpring:
        if self.model == "CLASSIC":
            return ClassicSpring(self.k, self.damping, self.mass)
        return DampedSpring(self.duration, self.bounce)

    @property
    def sampled_end(self) -> float:
        """The last frame to sample. Motion blur on the end frame needs an extra half frame."""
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
        if self.self_collision and not self.bones:
            raise MotionError("Only bones can collide with each other. Leave out self_collision.")
        if self.loop and self.frame_end - self.frame_start < 2:
            raise MotionError("A loop needs at least two frames. Lengthen the range.")
