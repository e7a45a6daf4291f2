"""Hide an object whatever its keys say, in a way that can be taken back."""

from __future__ import annotations

import functools
from typing import Any, TypeAlias

from bpy.types import Object

from ..transaction import Transaction
from . import drivers
from .keys import all_played_curves

_ALWAYS = "True"

Hiding: TypeAlias = dict[str, dict[str, Any]]
"""For each visibility property, its old value and whether the user drives it."""


def hide(obj: Object) -> Hiding:
    hiding: Hiding = {}
    for path in ("hide_render", "hide_viewport"):
        theirs = drivers.find(obj, path)
        hiding[path] = {"was": getattr(obj, path), "driven": theirs is not None}
        if theirs:
            limit = theirs.modifiers.new("LIMITS")
            limit.use_min_y = limit.use_max_y = True
            limit.max_y = limit.min_y = 1.0
        setattr(obj, path, True)
    return hiding


def showing_keys(obj: Object) -> list[str]:
    """The visibility properties whose keys could show the object again."""
    keyed = {curve.data_path for curve in all_played_curves(obj)}
    return [p for p in ("hide_render", "hide_viewport") if p in keyed and not drivers.find(obj, p)]


def override_keys(tx: Transaction, obj: Object) -> None:
    """A driver wins over keys, which can then stay as they are."""
    for path in showing_keys(obj):
        drivers.drive(obj, path, -1, _ALWAYS)
        tx.on_rollback(functools.partial(drivers.undrive, obj, path))


def reveal(obj: Object, hiding: Hiding) -> None:
    for path, before in hiding.items():
        curve = drivers.find(obj, path)
        if curve and before["driven"]:
            for limit in [m for m in curve.modifiers if m.type == "LIMITS" and m.min_y == 1][-1:]:
                curve.modifiers.remove(limit)
        elif curve and curve.driver.expression == _ALWAYS:
            drivers.undrive(obj, path)
        setattr(obj, path, before["was"])
