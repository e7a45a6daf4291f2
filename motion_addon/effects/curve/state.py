"""What a curve remembers between bakes. Files store these keys, so they never change."""

from __future__ import annotations

from typing import TypeAlias, TypedDict

from ...framework.base import EffectData
from .settings import CurveSettings


class BakedPoints(TypedDict):
    """What the spline was made from. It tells the user's edits from a change of the settings."""

    kind: str
    cyclic: bool
    points: list[list[float] | None]
    """None for an object."""
    tangents: list[list[float]]
    metric: list[list[float]]


class CurveState(TypedDict, total=False):
    baked: BakedPoints
    points_are_given: bool
    """Set only from an update that gives the points until its bake, which must not alter them."""


CurveData: TypeAlias = EffectData[CurveSettings, CurveState]
