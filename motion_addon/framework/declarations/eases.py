"""The easing settings that effects share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .specs import Choice, Number, where

_EASES = {
    "LINEAR": ("Linear", "Constant speed"),
    "IN": ("Ease In", "Start slowly"),
    "OUT": ("Ease Out", "End slowly"),
    "IN_OUT": ("Ease In and Out", "Start and end slowly"),
    "SPRING": ("Spring", "Overshoot, and settle"),
    "BACK": ("Back", "Overshoot once, and come back"),
    "BOUNCE": ("Bounce", "Hit the end, and bounce as a ball does"),
    "ELASTIC": ("Elastic", "Snap to the end, and quiver about it"),
    "BACK_IN": ("Back In", "Draw back first, and then go"),
    "BOUNCE_IN": ("Bounce In", "Bounce higher and higher, and then go"),
    "ELASTIC_IN": ("Elastic In", "Quiver more and more, and then snap to the end"),
    "BACK_IN_OUT": ("Back In and Out", "Draw back first, and overshoot at the end"),
}
_STAGGER_EASES = {
    "LINEAR": ("Linear", "The starts follow each other at a steady pace"),
    "IN": ("Ease In", "The first starts are far apart, and the later ones come faster"),
    "OUT": ("Ease Out", "The first starts come fast, and the later ones are farther apart"),
    "IN_OUT": ("Ease In and Out", "The starts come fastest in the middle"),
}


def ease_spec(description: str, **options: Any) -> Choice:
    return Choice("Ease", description, _EASES, **options)


def stagger_ease_spec(label: str = "Stagger Ease", **options: Any) -> Choice:
    description = "How the run of starts speeds up or slows down. Its length stays the same"
    return Choice(label, description, _STAGGER_EASES, **options)


def bounce_spec(only: Callable[[Any], bool] = lambda _: True, **options: Any) -> Number:
    overshoots = where("ease", "SPRING", "BACK", "BACK_IN", "BACK_IN_OUT")
    return Number(
        "Bounce",
        "How much the ease overshoots",
        low=0,
        high=0.95,
        subtype="FACTOR",
        shown=lambda settings: overshoots(settings) and only(settings),
        **options,
    )
