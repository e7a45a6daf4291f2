"""The settings of Follow Path."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from bpy.types import Object, Scene

from ...blender.data.curves import require_curve
from ...blender.data.timeline import scene_range
from ...core.errors import MotionError
from ...framework.declarations.settings import setting
from ...framework.declarations.specs import Choice, Frame, Input, Number, Toggle, distance, where
from ...framework.moves.settings import MoveSettings, Span

_REPEATS = {
    "ONCE": ("Once", "Stop at the end"),
    "LOOP": ("Loop", "Go round a closed curve, or start an open one again"),
    "PING_PONG": ("Ping-Pong", "Go there and back"),
}
_SPREADS = {
    "NONE": ("None", "All start at the curve's start"),
    "DISTANCE": ("By Distance", "A fixed distance apart, like the cars of a train"),
    "EVEN": ("Evenly", "Evenly over a closed curve or a loop, and otherwise over half the curve"),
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

    curve: Object = setting(
        None,
        Input(
            "Curve",
            "The curve that the objects follow. Only its first spline is used",
            effects=True,
        ),
    )
    repeat: str = setting(
        "ONCE", Choice("Repeat", "What the objects do at the end of the curve", _REPEATS)
    )
    use_scene_range: bool = setting(
        True,
        Toggle(
            "Until the Scene Ends", "Keep repeating until the scene's last frame", shown=_repeats
        ),
    )
    frame_end: float = setting(
        250.0,
        Frame(
            "End",
            "The frame at which the repeating stops",
            whole=False,
            shown=lambda settings: _repeats(settings) and not settings.use_scene_range,
        ),
    )
    spread: str = setting(
        "NONE", Choice("Spread", "How the objects are spaced along the curve", _SPREADS)
    )
    spacing: float = setting(
        1.0,
        distance(
            "Spacing",
            "The distance between neighbouring objects along the curve",
            shown=where("spread", "DISTANCE"),
        ),
    )
    align: bool = setting(
        True, Toggle("Align", "Turn the objects to face along the curve", section="Facing")
    )
    forward: str = setting("Y", _facing("Forward", "The object's axis that points along the curve"))
    up: str = setting(
        "Z", _facing("Up", "The object's axis that points up where the curve is level")
    )
    banking: float = setting(
        0.0,
        Number(
            "Banking",
            "How far the objects lean into turns. At 1 they lean as far as a cyclist would",
            low=-4,
            high=4,
            soft=(0, 1),
            subtype="FACTOR",
            section="Facing",
            shown=where("align", True),
        ),
    )
    smoothing: float = setting(
        0.0,
        Number(
            "Smoothing",
            "The fraction of the curve over which an object turns at a corner",
            low=0,
            high=0.5,
            subtype="FACTOR",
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

    def shifted(self, frames: float) -> dict[str, Any]:
        end = {} if self.use_scene_range else {"frame_end": self.frame_end + frames}
        return super().shifted(frames) | end

    def length_settings(self) -> tuple[str, ...]:
        end = () if self.use_scene_range else ("frame_end",)
        return (*super().length_settings(), "repeat", "use_scene_range", *end)

    def span(self, count: float, fps: float) -> Span:
        if not _repeats(self):
            return super().span(count, fps)
        start = self.frame_start
        return Span(start, self.frame_end if self.frame_end > start else start + 1)

    def fitted_to(self, wanted: Span, count: float, fps: float) -> dict[str, Any]:
        changes = super().fitted_to(wanted, count, fps)
        if _repeats(self) and wanted.end != self.frame_end:
            changes |= {"frame_end": wanted.end, "use_scene_range": False}
        return changes

    def check(self) -> None:
        super().check()
        require_curve(self.curve)
        if self.align and self.forward[-1] == self.up[-1]:
            raise MotionError("forward and up are the same axis. Choose another for one of them.")
        if _repeats(self) and not self.use_scene_range and self.frame_end <= self.frame_start:
            raise MotionError("The end frame is not after the start. Move one of them.")
        curve_and_parents = [self.curve]
        while parent := curve_and_parents[-1].parent:
            curve_and_parents.append(parent)
        for obj in set(curve_and_parents).intersection(self.objects):
            raise MotionError(
                f'"{obj.name}" would take the curve along with it. Leave it out, or unparent them.'
            )
