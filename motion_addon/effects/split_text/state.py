"""What Split Text remembers between bakes."""

from __future__ import annotations

from typing import Any, TypeAlias, TypedDict

from ...framework.base import EffectData
from ...framework.pieces.hiding import Hiding
from .settings import SplitTextSettings

LETTER = "letter"
"""The role of the object that holds a character, a word or a line."""


class SplitTextState(TypedDict, total=False):
    texts: list[str]
    names: list[str]
    """For each letter, what it says and the name that the last bake gave it."""
    appearance: dict[str, Any]
    """That of the source, at the last bake."""
    hidings: list[Hiding]


SplitTextData: TypeAlias = EffectData[SplitTextSettings, SplitTextState]
