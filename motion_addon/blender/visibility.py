"""Hide an object whatever its keys say, in a way that can be taken back."""

from __future__ import annotations

from typing import Any, TypeAlias

from bpy.types import Object

from . import drivers
from .keys import all_played_curves

Hiding: TypeAlias = dict[str, dict[str, Any]]
"""For each visibility property, its old value and what overrides its animation."""

PATHS = ("hide_render", "hide_viewport")


def hide(obj: Object) -> Hiding:
    keyed = {curve.data_path for curve in all_played_curves(obj)}
    hiding: Hiding = {}
    for path in PATHS:
        hiding[path] = {"was": getattr(obj, path), "override": None}
        if theirs := drivers.find(obj, path):
            limit = theirs.modifiers.new("LIMITS")
            limit.use_min_y = limit.use_max_y = True
            limit.max_y = limit.min_y = 1.0
            hiding[path]["override"] = "limit"
        elif path in keyed:
            # A driver wins over keys, which stay as they are.
            drivers.drive(obj, path, -1, "1")
            hiding[path]["override"] = "driver"
        setattr(obj, path, True)
    return hiding


def reveal(obj: Object, hiding: Hiding) -> None:
    for path, record in hiding.items():
        if record["override"] == "driver":
            drivers.undrive(obj, path)
        elif record["override"] == "limit" and (theirs := drivers.find(obj, path)):
            for limit in [m for m in theirs.modifiers if m.type == "LIMITS" and m.min_y == 1][-1:]:
                theirs.modifiers.remove(limit)
        setattr(obj, path, record["was"])
    if any(record["override"] for record in hiding.values()):
        obj.update_tag(refresh={"OBJECT", "TIME"})


def is_outdated(obj: Object, hiding: Hiding) -> bool:
    """Whether visibility has been keyed since, so that the object would show again."""
    keyed = {curve.data_path for curve in all_played_curves(obj)}
    return any(path in keyed and not drivers.find(obj, path) for path in hiding)
