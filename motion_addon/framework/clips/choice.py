"""The actions that a user has asked for, each with its range and whether it loops."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import Action, Scene

from ...blender.actions import baked, cycles
from ...blender.actions.casting import Cast, Part
from ...blender.data.timeline import check_range
from ...blender.transaction import exists
from ...core.errors import MotionError
from .. import lifecycle
from ..declarations.specs import Spec, listed

ALL = "ALL"
# Importers leave key times this far from the whole frames that they mean.
_ROUNDING = 2e-3


@dataclass(frozen=True)
class Actions(Spec):
    """A list of actions or their names, or "ALL"."""

    max_count: int = 1000

    def accepted_type(self) -> str:
        return "Iterable[Action | str] | Action | str"

    def stored_type(self) -> str:
        return "tuple[Action | str, ...] | str"

    def clean(self, name: str, value: Any) -> Any:
        if isinstance(value, str) and value == ALL:
            return ALL
        items = listed(name, [value] if isinstance(value, str | Action) else value, self.max_count)
        for item in items:
            if isinstance(item, Action) and not exists(item):
                raise MotionError(f"{name} holds an action that has been deleted. Leave it out.")
            if not isinstance(item, str | Action):
                raise MotionError(f"{name} must be actions or their names, but it holds {item!r}.")
        return tuple(items)


PLAY_ONCE = Actions("Play Once", "The actions that are no cycles, although they end as they start")


@dataclass(frozen=True)
class ActionClip:
    name: str
    action: Action
    parts: Sequence[Part]
    start: float
    end: float
    is_cycle: bool

    @property
    def whole_frames(self) -> tuple[int, int]:
        """The range of a bake. A cycle that ends between frames has to be retimed to it."""
        if self.is_cycle:
            return round(self.start), round(self.start) + round(self.end - self.start)
        return math.floor(self.start), math.ceil(self.end)


def all_actions(scene: Scene, cast: Cast) -> list[Action]:
    """Those that fit, but no result of Bake Actions while its effects are still there."""
    effect_ids = {effect.id for effect in lifecycle.in_scene(scene)}
    return [action for action in cast.fitting() if not baked.effects_in(action) & effect_ids]


def choose(scene: Scene, cast: Cast, actions: Any, play_once: Any) -> list[ActionClip]:
    """Both lists are as `Actions.clean` gives them."""
    chosen = _resolved(scene, cast, actions)
    if not chosen:
        raise MotionError(
            "No action fits the rig. Choose an armature that has actions."
            if actions == ALL
            else "No action is chosen. Choose at least one."
        )
    once = _resolved(scene, cast, play_once)
    clips: dict[str, ActionClip] = {}
    for action in chosen:
        clip = clip_of(cast, action, may_loop=action not in once)
        if clip.name in clips:
            raise MotionError(f'Two clips would be named "{clip.name}". Rename one of the actions.')
        clips[clip.name] = clip
    return list(clips.values())


def clip_of(cast: Cast, action: Action, *, may_loop: bool = True) -> ActionClip:
    parts = cast.parts(action)
    if not parts:
        raise MotionError(
            f'The action "{action.name}" fits none of these objects. '
            "Leave it out, or include its rig."
        )
    start, end = _range_of(action)
    check_range(start, end)
    loops = may_loop and is_cycle(cast, action)
    return ActionClip(cast.name_of(action), action, parts, start, end, loops)


def is_cycle(cast: Cast, action: Action) -> bool:
    return cycles.is_cycle(cast.parts(action), *_range_of(action))


def _range_of(action: Action) -> tuple[float, float]:
    """A single pose lasts one frame, since engines refuse a clip without a length."""
    start, end = (round(f) if abs(f - round(f)) < _ROUNDING else f for f in action.frame_range[:])
    return start, max(end, start + 1)


def _resolved(scene: Scene, cast: Cast, items: Any) -> list[Action]:
    if items == ALL:
        return all_actions(scene, cast)
    found = (item if isinstance(item, Action) else _named(cast, item) for item in items)
    return list(dict.fromkeys(found))


def _named(cast: Cast, name: str) -> Any:
    same = [action for action in bpy.data.actions if action.name == name]
    found = [action for action in same if cast.parts(action)]
    found = found or [action for action in cast.fitting() if cast.name_of(action) == name] or same
    if not found:
        raise MotionError(f'There is no action "{name}". Check its name.')
    return found[0]
