"""What a walk remembers between bakes. Files store these keys, so they never change."""

from __future__ import annotations

from typing import Any, TypeAlias, TypedDict

from ...framework.base import EffectData
from .settings import WalkSettings


class Incident(TypedDict):
    frame: float
    position: list[float]


class WalkReport(TypedDict, total=False):
    last_frame: float
    distance: float
    start_shift: float
    """How far the start had to move to get out of a wall."""
    respawns: list[Incident]
    blocked: list[Incident]
    crushed: list[Incident]
    cues: list[Incident | None]
    """Where each cue began, or None if it was not reached."""
    progress: list[list[float]]
    """Rows of a frame and the distance that cues go by."""
    is_waiting: bool
    """On a path: whether it was still waiting for a part of the level when the take ended."""
    arrived: bool
    """On a path: whether it reached the end."""
    is_stuck: bool
    """On a path: whether it was still blocked when the take ended."""


class WalkState(TypedDict, total=False):
    report: WalkReport
    preset: str
    """The preset whose values the settings were last given."""
    measures: bool
    """Until the first bake: whether the eye height is to be measured in the scene."""
    start_constraints: int
    """How many constraints of its own the eye had at the first bake."""
    events: list[list[Any]]
    """Rows of a name, a frame, a position and a normal."""


WalkData: TypeAlias = EffectData[WalkSettings, WalkState]
