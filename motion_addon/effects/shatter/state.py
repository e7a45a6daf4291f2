"""What a shatter remembers between bakes. Files store these keys, so they never change."""

from __future__ import annotations

from typing import Any, TypeAlias, TypedDict

from ...framework.base import EffectData
from ...framework.pieces.hiding import Hiding
from .settings import ShatterSettings


class ShatterReport(TypedDict, total=False):
    pieces: int
    standing: int
    """How many of them never let go."""
    break_frame: int | None
    """None if the impact never touches the source."""
    rest_frame: float | None
    """None if they do not come to rest."""
    floor_height: float | None


class ShatterState(TypedDict, total=False):
    report: ShatterReport
    hidings: list[Hiding]
    shows_sources: bool
    selected: list[bool]
    """Whether the source was selected at first, so that Remove can select it again."""
    digest: str
    """Of all that the pieces' meshes were built from."""
    cut: str
    """Of the cells alone."""
    centres: list[list[float]]
    """For each piece, in the source's space."""
    appearance: dict[str, Any]
    events: list[list[float]]
    """Rows of a frame, a position, a normal and a piece's number, which is -1 for the break."""
    piece_size: float
    paths: list[list[list[float]]]
    """Of some pieces, for the guides."""


ShatterData: TypeAlias = EffectData[ShatterSettings, ShatterState]
