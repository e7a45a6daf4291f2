"""What a deal remembers between bakes. Files store these keys, so they never change."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from ...framework.base import EffectData
from ...framework.moves.kind import MoveState
from .settings import DealSettings


class DealState(MoveState, total=False):
    origins: list[list[float]]
    """For each layer, where its object lands."""
    placed: tuple[str | None, Sequence[float]]
    """The layout that the owner was last placed for, and where it was put."""


DealData: TypeAlias = EffectData[DealSettings, DealState]
