"""The easing settings that effects share."""

from __future__ import annotations

from typing import Any

from .specs import Choice, Number, where

_EASES = {
    "LINEAR": ("Linear", "Constant speed"),
    "IN": ("Ease In", "Start slowly"),
    "OUT": ("Ease Out", "End slowly"),
    "IN_OUT": ("Ease In and Out", "Start and end slowly"),
    "SPRING": ("Spring", "Overshoot, and settle"),
}


def ease_spec(description: str, **options: Any) -> Choice:
    return Choice("Ease", description, _EASES, **options)


def bounce_spec(**options: Any) -> Number:
    return Number(
        "Bounce",
        "How much the spring overshoots",
        low=0,
        high=0.95,
        subtype="FACTOR",
        shown=where("ease", "SPRING"),
        **options,
    )
