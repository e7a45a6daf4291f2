"""What a hose remembers between bakes. Files store these keys, so they never change."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias, TypedDict

from ...framework.base import EffectData
from .settings import HoseSettings


class HoseReport(TypedDict, total=False):
    seam: float
    """For a loop: the gap between its end and its start."""
    open: bool
    """For a loop: whether the ends fail to come back to where they started."""
    taut: list[list[int]]
    """For a rope: the first and last frame of each stretch of time in which it is overstretched."""
    stretch: float
    """For a rope: the greatest stretch, as a fraction of its length."""
    short: list[list[int]]
    """For a chain: the ranges of frames in which it cannot reach the target."""
    blocked: bool
    """Whether it starts through a collider."""
    pinched: list[list[int]]
    """The ranges of frames in which colliders leave it no room."""
    crossed: list[list[int]]
    """For a rope: the ranges of frames in which it could not be kept out of itself or another."""
    reeled_in: list[list[int]]
    """For a rope on a winch: the ranges of frames in which it cannot get as short as its keys."""


class HoseState(TypedDict, total=False):
    report: HoseReport
    bones: list[Any]
    """The number of segments and the length that the armature was built with."""
    stretchy: bool
    """Whether the armature was built so that its bones can stretch."""
    look: list[Any]
    """All that the skin was built from."""
    section: list[Any]
    """The cross-section of a strap or a profile: its points, and whether it is closed."""
    mode: str
    roll: float
    keyed: bool
    """Whether the bones have keys, rather than one still pose."""
    stretched: bool
    """Whether the bones' scale has been posed or keyed."""
    held: Sequence[int]
    """The joints that the ends and clips hold. The plain chain has none."""
    pins: list[list[float]]
    """Where those joints were held for the present pose, in the armature's space."""
    plane: list[list[float]]
    """The plain chain's last bending plane: its chord and its side."""
    pose: int
    """A checksum of the posed channels that no keys hold, as a bake or a drag left them."""
    serial: int
    """Higher for a later hose. Where ropes are laid across each other, the later one is on top."""
    pinched_by: list[int]
    """The indices among its colliders of those that pinch it."""
    clip_offsets: list[list[float]]
    """Its place in the bundle at each clip, in that clip's space."""
    dragged: bool
    """Whether a drag has replaced a baked pose that no keys bring back."""


HoseData: TypeAlias = EffectData[HoseSettings, HoseState]
