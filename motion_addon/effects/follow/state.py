"""What a Follow Path remembers between bakes. Files store these keys, so they never change."""

from __future__ import annotations

from typing import TypeAlias, TypedDict

from ...framework.base import EffectData
from ...framework.moves.kind import MoveState
from .settings import FollowSettings


class FollowReport(TypedDict):
    length: float
    """Of the curve, when the first object starts."""


class FollowState(MoveState, total=False):
    report: FollowReport


FollowData: TypeAlias = EffectData[FollowSettings, FollowState]
