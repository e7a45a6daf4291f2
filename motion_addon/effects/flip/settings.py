"""A flip's settings."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bpy.types import Object

from ...core.errors import MotionError
from ...framework.declarations.settings import setting
from ...framework.declarations.specs import Choice, Input, Number, Toggle, distance, seconds, where
from ...framework.moves.settings import MAX_OBJECTS, MoveSettings

_AXES = {
    "AUTO": ("Long Edge", "Each object's longest side, as a page turns"),
    **{name: (name, f"The object's own {name} axis") for name in "XYZ"},
}
_STYLES = {
    "SOLID": ("Solid", "Each object makes a true half turn"),
    "SWAP": ("Swap", "A back turns until it is edge on, and a separate front takes its place"),
}


@dataclass(frozen=True)
class FlipSettings(MoveSettings):
    verb = "flip"

    style: str = setting(
        "SOLID", Choice("Style", "How the other side of each object appears", _STYLES)
    )
    fronts: tuple[Object, ...] = setting(
        (),
        Input(
            "Fronts",
            "One front for each of the objects. The objects themselves are then the backs",
            pulls=False,
            max_count=MAX_OBJECTS,
            optional=True,
            shown=where("style", "SWAP"),
        ),
    )
    axis: str = setting("AUTO", Choice("Axis", "The axis that each object turns about", _AXES))
    reverse: bool = setting(False, Toggle("Reverse", "Turn the other way, which undoes a flip"))
    together: bool = setting(
        False,
        Toggle(
            "As One Packet",
            "Turn all the objects at once, about their common middle",
            shown=where("style", "SOLID"),
        ),
    )
    lift: float = setting(
        0.0, distance("Lift", "How much higher each object rises than it needs to clear the table")
    )
    sway: float = setting(
        0.0,
        Number(
            "Sway",
            "How far a card rocks while it lies closed, before a flip or after a reversed one",
            low=0,
            high=math.radians(80),
            soft=(0, math.radians(30)),
            subtype="ANGLE",
            section="Idle",
        ),
    )
    sway_period: float = setting(
        1.6,
        seconds(
            "Period",
            "The time for one sway there and back",
            minimum=0.1,
            soft=(0.3, 5),
            section="Idle",
        ),
    )

    @property
    def is_packet(self) -> bool:
        return self.together and self.style == "SOLID"

    @classmethod
    def clean(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        values = super().clean(given)
        if values.get("fronts"):
            values.setdefault("style", "SWAP")
        return values

    def check(self) -> None:
        super().check()
        if self.style != "SWAP" or not self.fronts:
            return
        if len(self.fronts) != len(self.objects):
            raise MotionError(
                f"There are {len(self.objects)} backs and {len(self.fronts)} fronts. "
                "Give one front for each."
            )
        if len({*self.fronts, *self.objects}) < 2 * len(self.objects):
            raise MotionError("An object is listed twice among the backs and the fronts.")
