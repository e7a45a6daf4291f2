"""Generated from deck.py by `python3 scripts/dev.py manual`. Do not edit."""

# fmt: off
# ruff: noqa
from __future__ import annotations

from os import PathLike
from typing import Generic, TypedDict
from ...framework.arguments import BoolLike, Default, FloatLike, VectorLike

class DeckOptions(TypedDict, Generic[Default], total=False):
    folder: str | PathLike[str] | Default
    """A folder with a front for each card, and one image named "back"."""
    width: FloatLike | Default
    """Along X."""
    length: FloatLike | Default
    """Along Y."""
    thickness: FloatLike | Default
    """Of one card."""
    corner_radius: FloatLike | Default
    """0 makes square corners."""
    face_down: BoolLike | Default
    """Lay the cards with their backs up."""
    location: VectorLike | Default
    """Under the deck."""
