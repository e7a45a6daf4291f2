"""The settings of Follow Path."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from bpy.types import Object, Scene

from ...blender.data.curves import require_curve
from ...blender.data.timeline import scene_range
from ...core.errors import MotionError
from ...framework.moves.settings import MoveSettings
from ...framework.settings import setting
from ...framework.specs import Choice, Frame, Input, Number, Toggle, distance, where

_REPEATS = {
    "ONCE": ("Once", "Stop at the end"),
    "LOOP": ("Loop", "Go round, or start again"),
    "PING_PONG": ("Ping-Pong", "Go there and back"),
}
_SPREADS = {
    "NONE": ("None", "All start at the curve's start"),
    "DISTANCE": ("By Distance", "As a train, a fixed distance apart"),
    "EVEN": ("Evenly", "Over the whole of a closed curve or a loop, and else over half"),
}
_AXES = {
    sign + name: (sign + name, f"The object's own {sign}{name} axis")
    for sign in ("", "-")
    for name in "XYZ"
}


def _repeats(settings: Any) -> bool:
    return bool(settings.repeat != "ONCE")


def _facing(label: str, description: str) -> Choice:
    return Choice(label, description, _AXES, section="Facing", shown=where("align", True))


@dataclass(frozen=True)
class FollowSettings(MoveSettings):
    positional = ("objects", "curve")
    verb = "send along the curve"

    curve: Object = setting(None, Input("Curve", "Its first spline is followed", effects=True))
    repeat: str = setting("ONCE", Choice("Repeat", "What happens at the end", _REPEATS))
    use_scene_range: bool = setting(
        True, Toggle("Until the Scene Ends", "Repeat to the scene's last frame", shown=_repeats)
    )
    frame_end: float = setting(
        250.0,
        Frame(
            *("End", "The frame at which the repeating stops"),
            whole=False,
            shown=lambda settings: _repeats(settings) and not settings.use_scene_range,
        ),
    )
    spread: str = setting("NONE", Choice("Spread", "How they are spaced along the curve", _SPREADS))
    spacing: float = setting(
        1.0, distance("Spacing", "From one to the next", shown=where("spread", "DISTANCE"))
    )
    align: bool = setting(True, Toggle("Align", "Face along the curve", section="Facing"))
    forward: str = setting("Y", _facing("Forward", "What points along the curve"))
    up: str = setting("Z", _facing("Up", "What points up where the curve is level"))
    banking: float = setting(
        0.0,
        Number(
            *(
                "Banking",
                "Lean into turns. At 1, as far as a cyclist would",
                -4,
                4,
                (0, 1),
                "FACTOR",
            ),
            section="Facing",
            shown=where("align", True),
        ),
    )
    smoothing: float = setting(
        0.0,
        Number(
            "Smoothing",
            "The share of the curve over which it turns at a corner",
            *(0, 0.5, None, "FACTOR"),
            section="Facing",
            shown=where("align", True),
        ),
    )

    @classmethod
    def clean(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        values = super().clean(given)
        if "frame_end" in values:
            values.setdefault("use_scene_range", False)
        if "spacing" in values:
            values.setdefault("spread", "DISTANCE")
        return values

    def resolved(self, scene: Scene) -> Self:
        follows_scene = self.use_scene_range and _repeats(self)
        return replace(self, frame_end=float(scene_range(scene)[1])) if follows_scene else self

    def at_speed(self, speed: float, about: float) -> dict[str, Any]:
        end = {"frame_end": about + (self.frame_end - about) / speed}
        return super().at_speed(speed, about) | ({} if self.use_scene_range else end)

    def check(self) -> None:
        super().check()
        require_curve(self.curve)
        if self.align and self.forward[-1] == self.up[-1]:
            raise MotionError("forward and up are the same axis. Choose another for one of them.")
        if _repeats(self) and not self.use_scene_range and self.frame_end <= self.frame_start:
            raise MotionError("The end frame is not after the start. Move one of them.")
        carriers = [self.curve]
        while parent := carriers[-1].parent:
            carriers.append(parent)
        for obj in set(carriers).intersection(self.objects):
            raise MotionError(
                f'"{obj.name}" would take the curve along with it. Leave it out, or unparent them.'
            )
