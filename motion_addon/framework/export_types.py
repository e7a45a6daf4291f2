"""Generated from export.py by `python3 scripts/dev.py manual`. Do not edit."""

# fmt: off
# ruff: noqa
from __future__ import annotations

from bpy.types import Action, Object
from collections.abc import Iterable
from typing import Generic, TypedDict
from .declarations.arguments import BoolLike, Default, IntLike
from .handle import Effect

class ExportOptions(TypedDict, Generic[Default], total=False):
    objects: Iterable[Object | Effect] | Object | Default
    """The objects to export, with their children and the results of their effects."""
    clip: str | Default
    """The name of the animation. If empty, the file's name is used."""
    frame_start: IntLike | Default
    """The clip's first frame."""
    frame_end: IntLike | Default
    """The clip's last frame."""
    samples: IntLike | Default
    """The number of keys for each frame. Fast motion needs more."""
    from_zero: BoolLike | Default
    """Put the first frame at time 0 instead of at its time in the scene."""
    actions: Iterable[Action | str] | Action | str | Default
    """The actions that each become a clip, or "ALL" that fit the rig. If left out, the scene is the only clip."""
    play_once: Iterable[Action | str] | Action | str | Default
    """The actions that are no cycles, although they end as they start."""
    deform_only: BoolLike | Default
    """Export a game skeleton: the deforming bones and their root, without the controls."""
