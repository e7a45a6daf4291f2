"""Hide an object whatever its keys say, in a way that can be taken back."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, TypeAlias

from bpy.types import Object

from ..transaction import Transaction
from . import drivers
from .keys import all_played_curves

_ALWAYS = "True"
PATHS = ("hide_render", "hide_viewport")

Hiding: TypeAlias = dict[str, dict[str, Any]]
"""For each visibility property, its old value and whether the user drives it."""


def hide(obj: Object, paths: Sequence[str] = PATHS) -> Hiding:
    hiding: Hiding = {}
    for path in paths:
        user_driver = drivers.find(obj, path)
        hiding[path] = {"was": getattr(obj, path), "driven": user_driver is not None}
        if user_driver:
            _hold_at(user_driver, 1.0)
        setattr(obj, path, True)
    return hiding


def showing_keys(obj: Object, paths: Sequence[str] = PATHS) -> list[str]:
    """The visibility properties whose keys could show the object again."""
    keyed = {curve.data_path for curve in all_played_curves(obj)}
    return [path for path in paths if path in keyed and not drivers.find(obj, path)]


def override_keys(tx: Transaction, obj: Object, paths: Sequence[str] = PATHS) -> None:
    """Keep the object hidden with a driver, which overrides the keys and leaves them intact."""
    for path in showing_keys(obj, paths):
        drivers.drive(obj, path, -1, _ALWAYS)
        tx.on_rollback(functools.partial(drivers.undrive, obj, path))


def reveal(obj: Object, hiding: Hiding) -> None:
    for path, before in hiding.items():
        curve = drivers.find(obj, path)
        if curve and before["driven"]:
            _let_go(curve, 1.0)
        elif curve and curve.driver.expression == _ALWAYS:
            drivers.undrive(obj, path)
        setattr(obj, path, before["was"])


def enable_in_viewports(obj: Object) -> None:
    """Show a hidden object for a while. It still does not render."""
    if curve := drivers.find(obj, "hide_viewport"):
        _let_go(curve, 0.0)
        _hold_at(curve, 0.0)
    obj.hide_viewport = False


def disable_again(obj: Object) -> None:
    if curve := drivers.find(obj, "hide_viewport"):
        _let_go(curve, 0.0)
    obj.hide_viewport = True


def _hold_at(driver_curve: Any, value: float) -> None:
    limit = driver_curve.modifiers.new("LIMITS")
    limit.use_min_y = limit.use_max_y = True
    limit.max_y = limit.min_y = value


def _let_go(driver_curve: Any, value: float) -> None:
    limits = [m for m in driver_curve.modifiers if m.type == "LIMITS" and m.use_min_y]
    if holding := [m for m in limits if m.use_max_y and m.min_y == m.max_y == value]:
        driver_curve.modifiers.remove(holding[-1])
