"""What a burst remembers between bakes. Files store these keys, so they never change."""

from __future__ import annotations

from typing import TypeAlias, TypedDict

from ...blender.data.appearance import Appearance
from ...framework.base import EffectData
from .settings import BurstSettings


class BurstReport(TypedDict, total=False):
    output: str
    events: int
    particles: int
    peak: int
    """The most particles that are alive at once."""
    objects: int


class BurstState(TypedDict, total=False):
    report: BurstReport
    automatic: bool
    """Whether the output OBJECTS was chosen automatically, and so may change."""
    appearance: Appearance
    """What the particle objects took over from the object that they are copies of."""
    events: list[list[float]]
    """Rows of a frame, a position and a normal."""


BurstData: TypeAlias = EffectData[BurstSettings, BurstState]
