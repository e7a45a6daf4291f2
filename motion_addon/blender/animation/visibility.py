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
CUED = "original.session_uid"
"""The path that the variable "me" of a driver from `cues` reads."""

Hiding: TypeAlias = dict[str, dict[str, Any]]
"""For each visibility property, its old value and whether the user drives it."""


def hide(obj: Object, paths: Sequence[str] = PATHS) -> Hiding:
    hiding: Hiding = {}
    for path in paths:
        user_driver = drivers.find(obj, path)
        was = bool(_holds(user_driver, 1.0)) if is_cued(user_driver) else getattr(obj, path)
        hiding[path] = {"was": was, "driven": user_driver is not None}
        if user_driver:
            _hold_at(user_driver, 1.0)
        setattr(obj, path, True)
    return hiding


def showing_keys(obj: Object, paths: Sequence[str] = PATHS) -> list[str]:
    """The visibility properties whose keys could show the object again."""
    return [path for path in _keyed(obj, paths) if not drivers.find(obj, path)]


def is_cued(curve: Any) -> bool:
    own = curve and curve.driver.variables.get("me")
    return bool(own and own.targets[0].data_path == CUED)


def override_keys(tx: Transaction, obj: Object, paths: Sequence[str] = PATHS) -> None:
    """Keep the object hidden with a driver, which overrides the keys and leaves them intact."""
    for path in showing_keys(obj, paths):
        drivers.drive(obj, path, -1, _ALWAYS)
        tx.on_rollback(functools.partial(drivers.undrive, obj, path))


def reveal(obj: Object, hiding: Hiding) -> None:
    for path, before in hiding.items():
        curve = drivers.find(obj, path)
        # A cue that has come or gone since has moved the hold.
        was_free = is_cued(curve) and (not before["was"] or _keyed(obj, [path]))
        if curve and _holds(curve, 1.0) and (before["driven"] or was_free):
            _let_go(curve, 1.0)
        elif curve and curve.driver.expression == _ALWAYS:
            drivers.undrive(obj, path)
        setattr(obj, path, before["was"])


def let_go_of_all(obj: Object, path: str) -> int:
    """Undo whatever keeps it hidden at all times. `hold` takes the result, to put that back."""
    curve = drivers.find(obj, path)
    if curve is None:
        is_held = bool(getattr(obj, path)) and not _keyed(obj, [path])
        if is_held:
            setattr(obj, path, False)
        return int(is_held)
    count = len(_holds(curve, 1.0))
    if curve.driver.expression == _ALWAYS:
        drivers.remove(obj, curve)
        return count + 1
    for _ in range(count):
        _let_go(curve, 1.0)
    return count


def hold(obj: Object, path: str, count: int) -> None:
    for _ in range(count):
        if curve := drivers.find(obj, path):
            _hold_at(curve, 1.0)
        elif _keyed(obj, [path]):
            drivers.drive(obj, path, -1, _ALWAYS)
        setattr(obj, path, True)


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
    if holding := _holds(driver_curve, value):
        driver_curve.modifiers.remove(holding[-1])


def _holds(driver_curve: Any, value: float) -> list[Any]:
    limits = [m for m in driver_curve.modifiers if m.type == "LIMITS" and m.use_min_y]
    return [m for m in limits if m.use_max_y and m.min_y == m.max_y == value]


def _keyed(obj: Object, paths: Sequence[str]) -> list[str]:
    keyed = {curve.data_path for curve in all_played_curves(obj)}
    return [path for path in paths if path in keyed]
