"""A deal's settings."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...core.errors import MotionError
from ...core.moves.deal import Arc
from ...core.moves.layouts import Layout
from ...framework.declarations.settings import setting
from ...framework.declarations.specs import (
    Choice,
    Input,
    Link,
    Number,
    Toggle,
    distance,
    fraction,
    where,
)
from ...framework.moves.settings import MAX_HANDS, MAX_OBJECTS, MoveSettings

_LAYOUTS = {
    "ROW": ("Row", "Side by side, each taking its own width"),
    "GRID": ("Grid", "In rows and columns"),
    "CIRCLE": ("Circle", "In a ring, facing its middle"),
    "FAN": ("Fan", "Spread about a point below them"),
    "STACK": ("Stack", "On top of each other, which gathers them"),
    "HANDS": ("Hands", "Dealt in turn to each seat around a table"),
    "TARGETS": ("Targets", "Each object goes to its own target"),
}


def _is_laid_out(settings: Any) -> bool:
    return bool(settings.layout != "TARGETS")


@dataclass(frozen=True)
class DealSettings(MoveSettings):
    verb = "deal"

    layout: str = setting(
        "ROW", Choice("Layout", "The arrangement in which the objects land", _LAYOUTS)
    )
    targets: tuple[Link, ...] = setting(
        (),
        Input(
            "Targets",
            "Where each object lands, in the same order as the objects",
            max_count=MAX_OBJECTS,
            positions=True,
            optional=True,
            shown=where("layout", "TARGETS"),
        ),
    )
    hands: int = setting(
        4,
        Number(
            "Hands",
            "The number of seats around the table",
            low=1,
            high=MAX_HANDS,
            soft=(1, 12),
            whole=True,
            shown=where("layout", "HANDS"),
        ),
    )
    hand_spacing: float = setting(
        0.25,
        Number(
            "Spread",
            "The distance between neighbouring cards of a hand, in card widths",
            low=0,
            high=100,
            soft=(0, 1.5),
            shown=where("layout", "HANDS"),
        ),
    )
    spacing: float = setting(
        1.1,
        Number(
            "Spacing",
            "The distance between neighbouring objects, as a multiple of their size. Below 1 they "
            "overlap",
            low=0,
            high=1000,
            soft=(0.1, 3),
            shown=where("layout", "ROW", "GRID", "CIRCLE"),
        ),
    )
    columns: int = setting(
        0,
        Number(
            "Columns",
            "The number of columns. 0 makes the grid roughly square",
            low=0,
            high=MAX_OBJECTS,
            soft=(0, 20),
            whole=True,
            shown=where("layout", "GRID"),
        ),
    )
    radius: float = setting(
        0.0,
        distance(
            "Radius",
            "The radius of the layout, measured to the middle of each object. 0 fits it to the "
            "objects",
            shown=where("layout", "CIRCLE", "FAN", "HANDS"),
        ),
    )
    angle: float = setting(
        0.0,
        Number(
            "Angle",
            "The angle between the first and the last object. 0 fits it to their number",
            low=-2 * math.pi,
            high=2 * math.pi,
            soft=(0, math.pi),
            subtype="ANGLE",
            shown=where("layout", "FAN"),
        ),
    )
    height: float = setting(
        1.0,
        Number(
            "Height",
            "The height of each object's arc. 1 is a half circle, and 0 slides along the table",
            low=0,
            high=100,
            soft=(0, 2),
            section="Arc",
        ),
    )
    side: float = setting(
        0.0,
        Number(
            "Side",
            "How far each arc leans to the left of the direction of travel",
            low=-math.pi,
            high=math.pi,
            soft=(-math.pi / 2, math.pi / 2),
            subtype="ANGLE",
            section="Arc",
        ),
    )
    spin: int = setting(
        0,
        Number(
            "Spin",
            "The number of whole turns that each object makes on the way",
            low=-50,
            high=50,
            soft=(-3, 3),
            whole=True,
            section="Arc",
        ),
    )
    centre: Link | None = setting(
        None,
        Input(
            "Table",
            "An object that places and turns the layout, instead of this effect's empty",
            positions=True,
            optional=True,
            section="Placing",
            shown=_is_laid_out,
        ),
    )
    in_place: bool = setting(
        False,
        Toggle(
            "Where They Lie",
            "Lay the objects out around where they already are, facing the way they do now",
            section="Placing",
            shown=_is_laid_out,
        ),
    )
    align: bool = setting(
        True,
        Toggle(
            "Align",
            "Turn each object to suit its place in the layout. The same side stays up",
            section="Placing",
        ),
    )
    untidiness: float = setting(
        0.0,
        fraction(
            "Untidiness",
            "How much each object is shifted and turned at random where it lands",
            section="Placing",
            shown=_is_laid_out,
        ),
    )

    @property
    def arc(self) -> Arc:
        return Arc(self.height, self.side, self.spin, self.ease, self.bounce)

    @property
    def arrangement(self) -> Layout:
        return Layout(
            self.layout,
            self.spacing,
            self.columns,
            self.radius,
            self.angle,
            self.hands,
            self.hand_spacing,
            self.untidiness,
            self.seed,
        )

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
