"""The mark on an action whose keys already hold the motion of some effects."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from bpy.types import Action

_HOLDS = "motion_holds"


def mark(action: Action, effect_ids: Iterable[str]) -> None:
    action[_HOLDS] = json.dumps(sorted(effect_ids))


def effects_in(action: Action | None) -> set[str]:
    """The ids of the effects that are baked into the action."""
    try:
        return set(json.loads(action.get(_HOLDS, "[]"))) if action else set()
    except (TypeError, ValueError):
        return set()


def plays_baked(owner: Any, effect_id: str) -> bool:
    """Whether the owner's active action holds this effect, which must then add nothing to it."""
    animation = getattr(owner, "animation_data", None)
    return effect_id in effects_in(animation and animation.action)
