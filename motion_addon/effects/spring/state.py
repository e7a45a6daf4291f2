"""What a spring remembers between bakes. Files store these keys, so they never change."""

from __future__ import annotations

from typing import TypeAlias, TypedDict

from ...framework.base import EffectData
from .settings import SpringSettings


class SpringReport(TypedDict, total=False):
    seam: float
    """For a loop: the gap between its end and its start."""


class SpringState(TypedDict, total=False):
    report: SpringReport
    cycle_end: int
    """For a loop: the frame that was found to repeat its first."""
    path: str
    """On a number: the data path at the last bake."""
    muted: bool
    """On a number: whether its drivers have been taken off."""


SpringData: TypeAlias = EffectData[SpringSettings, SpringState]
