"""Generated from deck.py by `python3 scripts/dev.py manual`. Do not edit."""

# fmt: off
# ruff: noqa
from __future__ import annotations

from os import PathLike
from typing import Generic, TypedDict
from ...framework.declarations.arguments import BoolLike, Default, FloatLike, VectorLike

class DeckOptions(TypedDict, Generic[Default], total=False):
    folder: str | PathLike[str] | Default
    """A folder with an image for the front of each card, and one image named "back"."""
    back: str | PathLike[str] | Default
    """The image for the back of the cards, or NONE for a plain back. If this is empty, the back is found in the folder by its name."""
    width: FloatLike | Default
    """The size of a card along X."""
    length: FloatLike | Default
    """The size of a card along Y."""
    thickness: FloatLike | Default
    """The thickness of one card."""
    corner_radius: FloatLike | Default
    """The radius of a card's corners. 0 makes them square."""
    face_down: BoolLike | Default
    """Lay the cards with their backs up."""
    location: VectorLike | Default
    """The position of the bottom of the deck."""
