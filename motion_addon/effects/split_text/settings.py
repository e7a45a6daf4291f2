"""The settings of Split Text."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ...blender.data.objects import require_editable
from ...core.errors import MotionError
from ...framework.declarations.settings import Settings, setting
from ...framework.declarations.specs import Choice, Frame, Input
from ...framework.moves.settings import MAX_OBJECTS

_UNITS = {
    "CHARACTER": ("Character", "An object for each character, with its dots and accents"),
    "WORD": ("Word", "An object for each word"),
    "LINE": ("Line", "An object for each line, as it is shown"),
}
_PIVOTS = {
    "CENTRE": ("Centre", "In the middle of each object"),
    "BOTTOM": ("Bottom", "In the middle of its lower edge"),
    "TOP": ("Top", "In the middle of its upper edge"),
    "LEFT": ("Left", "In the middle of its left edge"),
}


@dataclass(frozen=True)
class SplitTextSettings(Settings):
    positional = ("obj",)

    obj: Any = setting(None, Input("Source", "The text object that is split", fixed=True))
    by: str = setting("CHARACTER", Choice("By", "What becomes an object of its own", _UNITS))
    pivot: str = setting("CENTRE", Choice("Origin", "Where each object has its origin", _PIVOTS))
    freeze_frame: int = setting(
        1, Frame("Shape at Frame", "The frame at which the shape of an animated text is read")
    )

    def check(self) -> None:
        if self.obj.type != "FONT":
            raise MotionError(f'"{self.obj.name}" is not a text. Choose a text object.')
        require_editable(self.obj)
        count = len("".join(self.obj.data.body.split()))
        if not count:
            raise MotionError(f'"{self.obj.name}" is blank. Type something in it.')
        if count > MAX_OBJECTS:
            raise MotionError(
                f'"{self.obj.name}" has {count:,} characters, and the limit is {MAX_OBJECTS:,}. '
                "Divide it among several texts."
            )
