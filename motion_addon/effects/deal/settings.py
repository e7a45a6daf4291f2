"""A deal's settings."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...core.errors import MotionError
from ...core.moves.deal import Arc
from ...core.moves.layouts import Layout
from ...framework.moves.settings import MAX_HANDS, MAX_OBJECTS, MoveSettings
from ...framework.settings import setting
from ...framework.specs import Choice, Input, Link, Number, Toggle, distance, fraction, where

_LAYOUTS = {
    "ROW": ("Row", "Side by side, each taking its own width"),
    "GRID": ("Grid", "In rows and columns"),
    "CIRCLE": ("Circle", "In a ring, facing its middle"),
    "FAN": ("Fan", "Spread about a point below them"),
    "STACK": ("Stack", "On top of each other, which gathers them"),
    "HANDS": ("Hands", "In turn to each seat round a table"),
    "TARGETS": ("Targets", "Each to a target of its own"),
}


def _is_laid_out(settings: Any) -> bool:
    return bool(settings.layout != "TARGETS")


@dataclass(frozen=True)
class DealSettings(MoveSettings):
    verb = "deal"

    layout: str = setting("ROW", Choice("Layout", "Where the objects land", _LAYOUTS))
    targets: tuple[Link, ...] = setting(
        (),
        Input(
            *("Targets", "One for each object, in the same order"),
            max_count=MAX_OBJECTS,
            positions=True,
            optional=True,
            shown=where("layout", "TARGETS"),
        ),
    )
    hands: int = setting(
        4,
        Number(
            *("Hands", "The number of seats", 1, MAX_HANDS, (1, 12)),
            whole=True,
            shown=where("layout", "HANDS"),
        ),
    )
    hand_spacing: float = setting(
        0.25,
        Number(
            *("Spread", "From one card of a hand to the next, in card widths", 0, 100, (0, 1.5)),
            shown=where("layout", "HANDS"),
        ),
    )
    spacing: float = setting(
        1.1,
        Number(
            "Spacing",
            "From one to the next, in their own sizes. Below 1 they overlap",
            *(0, 1000, (0.1, 3)),
            shown=where("layout", "ROW", "GRID", "CIRCLE"),
        ),
    )
    columns: int = setting(
        0,
        Number(
            *("Columns", "0 makes the grid about square", 0, MAX_OBJECTS, (0, 20)),
            whole=True,
            shown=where("layout", "GRID"),
        ),
    )
    radius: float = setting(
        0.0,
        distance(
            *("Radius", "To the middle of each object. 0 fits it to the objects"),
            shown=where("layout", "CIRCLE", "FAN", "HANDS"),
        ),
    )
    angle: float = setting(
        0.0,
        Number(
            "Angle",
            "From the first to the last. 0 fits it to their number",
            *(-2 * math.pi, 2 * math.pi, (0, math.pi), "ANGLE"),
            shown=where("layout", "FAN"),
        ),
    )
    height: float = setting(
        1.0, Number("Height", "1 is a half circle, and 0 slides", 0, 100, (0, 2), section="Arc")
    )
    side: float = setting(
        0.0,
        Number(
            "Side",
            "How far the arc leans to the left of the trip",
            *(-math.pi, math.pi, (-math.pi / 2, math.pi / 2), "ANGLE"),
            section="Arc",
        ),
    )
    spin: int = setting(
        0, Number("Spin", "Whole turns on the way", -50, 50, (-3, 3), whole=True, section="Arc")
    )
    centre: Link | None = setting(
        None,
        Input(
            *("Table", "An object that places and turns the layout instead of this effect's empty"),
            positions=True,
            optional=True,
            section="Placing",
            shown=_is_laid_out,
        ),
    )
    in_place: bool = setting(
        False,
        Toggle(
            *("Where They Lie", "Lay them out around where they are, facing as they do"),
            section="Placing",
            shown=_is_laid_out,
        ),
    )
    align: bool = setting(
        True,
        Toggle("Align", "Turn each to suit its place. The same side stays up", section="Placing"),
    )
    untidiness: float = setting(
        0.0,
        fraction(
            "Untidiness", "Shift and turn each at random", section="Placing", shown=_is_laid_out
        ),
    )

    @property
    def arc(self) -> Arc:
        return Arc(self.height, self.side, self.spin, self.ease, self.bounce)

    @property
    def arrangement(self) -> Layout:
        shape = self.layout, self.spacing, self.columns, self.radius, self.angle
        return Layout(*shape, self.hands, self.hand_spacing, self.untidiness, self.seed)

    @classmethod
    def clean(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        values = super().clean(given)
        if values.get("targets"):
            values.setdefault("layout", "TARGETS")
        return values

    def check(self) -> None:
        super().check()
        if self.layout != "TARGETS":
            if self.centre in self.objects:
                raise MotionError("An object that is dealt cannot be the table. Choose another.")
        elif len(self.targets) < len(self.objects):
            raise MotionError(
                f"There are {len(self.objects)} objects, but only {len(self.targets)} targets. "
                "Give one target for each, or choose another layout."
            )
