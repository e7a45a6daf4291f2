"""Hide an object whatever its keys say, in a way that can be taken back."""

from __future__ import annotations

import functools
from typing import Any, TypeAlias

from bpy.types import Object

from ..transaction import Transaction
from . import drivers
from .keys import all_played_curves

_ALWAYS = "True"
_VISIBILITY_PATHS = ("hide_render", "hide_viewport")

Hiding: TypeAlias = dict[str, dict[str, Any]]
"""For each visibility property, its old value and whether the user drives it."""


def hide(obj: Object) -> Hiding:
    hiding: Hiding = {}
    for path in _VISIBILITY_PATHS:
        user_driver = drivers.find(obj, path)
        hiding[path] = {"was": getattr(obj, path), "driven": user_driver is not None}
        if user_driver:
            limit = user_driver.modifiers.new("LIMITS")
            limit.use_min_y = limit.use_max_y = True
            limit.max_y = limit.min_y = 1.0
        setattr(obj, path, True)
    return hiding


def showing_keys(obj: Object) -> list[str]:
    """The visibility properties whose keys could show the object again."""
    keyed = {curve.data_path for curve in all_played_curves(obj)}
    return [path for path in _VISIBILITY_PATHS if path in keyed and not drivers.find(obj, path)]


def override_keys(tx: Transaction, obj: Object) -> None:
    """Keep the object hidden with a driver, which overrides the keys and leaves them intact."""
    for path in showing_keys(obj):
        drivers.drive(obj, path, -1, _ALWAYS)
        tx.on_rollback(functools.partial(drivers.undrive, obj, path))


def reveal(obj: Object, hiding: Hiding) -> None:
    for path, before in hiding.items():
        curve = drivers.find(obj, path)
        if curve and before["driven"]:
            limits = [m for m in curve.modifiers if m.type == "LIMITS" and m.min_y == 1]
            if limits:
                curve.modifiers.remove(limits[-1])
        elif curve and curve.driver.expression == _ALWAYS:
            drivers.undrive(obj, path)
        setattr(obj, path, before["was"])
