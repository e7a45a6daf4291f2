"""The settings of Animate In and Animate Out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from bpy.types import Action, Scene

from ...blender.data.timeline import frames_per_second
from ...framework.declarations.eases import bounce_spec, ease_spec
from ...framework.declarations.settings import setting
from ...framework.declarations.specs import (
    MAX_DISTANCE,
    Choice,
    Input,
    Position,
    Toggle,
    Triple,
    as_stored,
    fraction,
    where,
)
from ...framework.moves.settings import MoveSettings, Span
from . import replay

POSE = ("offset", "rotation", "scale")

_DIRECTIONS = {
    "IN": ("In", "The objects come to where they stand"),
    "OUT": ("Out", "The objects leave from where they stand"),
}
_MOTIONS = {
    "OFFSET": ("Offset", "From or to an offset, a turn and a size"),
    "ACTION": ("Action", "Replay one of your actions on each object"),
}
_MORE = "Turn and Size"
_MAX_ANGLE = 200.0
_MAX_SCALE = 1000.0
_by_offset = where("motion", "OFFSET")
_by_action = where("motion", "ACTION")


@dataclass(frozen=True)
class AnimateSettings(MoveSettings):
    verb = "animate"

    direction: str = setting(
        "IN", Choice("Direction", "Whether the objects arrive or leave", _DIRECTIONS)
    )
    motion: str = setting("OFFSET", Choice("Motion", "What gives the objects' way", _MOTIONS))
    offset: Position = setting(
        (0.0, 0.0, 0.0),
        Triple(
            "Offset",
            "Where each object comes from or goes to, along the world's axes",
            -MAX_DISTANCE,
            MAX_DISTANCE,
            "TRANSLATION",
            shown=_by_offset,
        ),
    )
    rotation: Position = setting(
        (0.0, 0.0, 0.0),
        Triple(
            "Rotation",
            "How far it is turned there, about the world's axes",
            -_MAX_ANGLE,
            _MAX_ANGLE,
            "EULER",
            section=_MORE,
            shown=_by_offset,
        ),
    )
    scale: Position = setting(
        (1.0, 1.0, 1.0),
        Triple(
            "Scale",
            "Its size there as a multiple of its own, along its own axes",
            0,
            _MAX_SCALE,
            "XYZ",
            is_uniform=True,
            section=_MORE,
            shown=_by_offset,
        ),
    )
    randomness: float = setting(
        0.0,
        fraction(
            "Randomness",
            "How much each object's offset, turn and size differ",
            section=_MORE,
            shown=_by_offset,
        ),
    )
    action: Action | None = setting(
        None,
        Input(
            "Action",
            "Its keys on location, rotation and scale are replayed on each object. Going in, its "
            "last pose is where the object stands. Going out, its first is",
            among="actions",
            optional=True,
            shown=_by_action,
        ),
    )
    use_action_length: bool = setting(
        True, Toggle("Action's Length", "Keep Duration at the action's length", shown=_by_action)
    )
    hide: bool = setting(
        False,
        Toggle("Hide", "Hide each object until it starts to come in, or once it has gone out"),
    )
    about_middle: bool = setting(
        False,
        Toggle(
            "About the Middle",
            "Turn and scale each object about its middle, not its origin",
            section=_MORE,
        ),
    )
    ease: str = setting(
        "IN_OUT", ease_spec("How each object speeds up and slows down", shown=_by_offset)
    )
    bounce: float = setting(0.5, bounce_spec(only=_by_offset))

    @property
    def ends_at_home(self) -> bool:
        return self.direction == "IN"

    @property
    def replayed(self) -> Action | None:
        return self.action if self.motion == "ACTION" else None

    @classmethod
    def clean(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        values = super().clean(given)
        if values.get("action"):
            values.setdefault("motion", "ACTION")
        elif values.keys() & {"action", *POSE}:
            values.setdefault("motion", "OFFSET")
        if "duration" in values and values.get("motion") != "OFFSET":
            values.setdefault("use_action_length", False)
        return values

    def resolved(self, scene: Scene) -> Self:
        if not (self.replayed and self.use_action_length):
            return self
        first, last = replay.frames_of(self.replayed)
        limits: Any = self.specs()["duration"]
        seconds = min(max((last - first) / frames_per_second(scene), limits.low), limits.high)
        return replace(self, duration=as_stored(seconds))

    def at_speed(self, speed: float, about: float) -> dict[str, Any]:
        follows = self.use_action_length and (speed == 1 or not self.replayed)
        return super().at_speed(speed, about) | {"use_action_length": follows}

    def fitted_to(self, wanted: Span, count: float, fps: float) -> dict[str, Any]:
        changes = super().fitted_to(wanted, count, fps)
        is_stretched = self.replayed and "duration" in changes
        return changes | ({"use_action_length": False} if is_stretched else {})
