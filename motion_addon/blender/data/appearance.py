"""The object properties that affect how an object renders, which a stand-in takes over."""

from __future__ import annotations

import functools
from typing import Any, TypeAlias

from bpy.types import Object

from ..transaction import Transaction

Appearance: TypeAlias = dict[str, Any]
"""By property, a value that JSON can store."""

DEFAULTS: Appearance = {
    "color": [1.0, 1.0, 1.0, 1.0],
    "pass_index": 0,
    "is_holdout": False,
    "is_shadow_catcher": False,
    "visible_camera": True,
    "visible_diffuse": True,
    "visible_glossy": True,
    "visible_transmission": True,
    "visible_volume_scatter": True,
    "visible_shadow": True,
}


def of(obj: Any) -> Appearance:
    return {name: getattr(obj, name) for name in DEFAULTS} | {"color": list(obj.color[:])}


def change(tx: Transaction, obj: Object, old: Appearance, new: Appearance) -> None:
    """Go from `old` to `new`, except where the user has set another value than the old one."""
    if old == new:
        return
    for name, value in of(obj).items():
        if value == old[name] != new[name]:
            tx.on_rollback(functools.partial(setattr, obj, name, value))
            setattr(obj, name, new[name])
