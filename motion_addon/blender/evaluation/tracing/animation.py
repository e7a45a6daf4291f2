"""Which curves animate which properties, and what a curve holds."""

from __future__ import annotations

import functools
import re
from collections.abc import Collection, Iterable
from typing import Any, TypeAlias

import bpy
import numpy as np

from ... import compat
from ...data.bulk import read
from ...data.data_paths import is_custom, owner_and_name
from . import relevance

Players: TypeAlias = list[tuple[int, Any]]
"""Curves, each after the number of the action or strip that plays it. A driver has -1."""

ARRAY_INDEX = re.compile(r"(\[\d+\]|\.[xyzwrgba])+$")
"""The end of a data path that picks one element of a property."""

_INTERPOLATIONS: Any = bpy.types.Keyframe.bl_rna.properties["interpolation"]
_BEZIER = _INTERPOLATIONS.enum_items["BEZIER"].value


def animated_properties(owner: Any, ignored: Collection[Any]) -> dict[Any, dict[str, Players]]:
    """For each struct of a data-block, the curves and drivers of its properties, by `key_of`."""
    animation = getattr(owner, "animation_data", None)
    if animation is None:
        return {}
    users = [animation, *(strip for strip, _ in playing_strips(animation))]
    curves = [(i, curve) for i, user in enumerate(users) for curve in compat.played_curves(user)]
    mutes_groups = len(users) > 1 or compat.MUTES_GROUPS_OUTSIDE_NLA
    by_path: dict[str, Players] = {}
    for player, curve in [*curves, *((-1, driver) for driver in animation.drivers)]:
        is_muted = mutes_groups and in_muted_group(curve)
        if is_active(curve) and not is_muted and curve not in ignored:
            by_path.setdefault(curve.data_path.removesuffix("."), []).append((player, curve))
    found: dict[Any, dict[str, Players]] = {}
    for path, players in by_path.items():
        try:
            struct, name = key_of(owner, path)
        except ValueError:
            continue
        if isinstance(struct, bpy.types.bpy_struct):
            struct_type: Any = type(struct)
            for alias in _aliases(struct_type).get(name) or (name,):
                found.setdefault(struct, {}).setdefault(alias, []).extend(players)
    return found


def key_of(data: Any, path: str) -> tuple[Any, str]:
    """The struct that a path ends in, and the property's name, in brackets if it is custom."""
    struct, name = owner_and_name(data, path)
    return struct, f"[{name}]" if is_custom(path) else name


def playing_strips(animation: Any) -> list[tuple[Any, int]]:
    """The NLA strips that Blender evaluates, each with the number of its track or meta strip."""
    tracks = animation.nla_tracks
    if not (tracks and animation.use_nla):
        return []
    holders = [t for t in tracks if t.is_solo] or [t for t in tracks if not t.mute]
    strips = []
    for number, holder in enumerate(holders):
        playing = [strip for strip in holder.strips if not strip.mute]
        strips += [(strip, number) for strip in playing]
        holders += [strip for strip in playing if strip.strips]
    return strips


def curves_by_owner(curves: Iterable[Any]) -> dict[str, list[tuple[str, Any]]]:
    """The active curves and their properties' names, by the path of the struct that has them."""
    found: dict[str, list[tuple[str, Any]]] = {}
    for curve in filter(is_active, curves):
        head, _, name = curve.data_path.rpartition(".")
        found.setdefault(head, []).append((name, curve))
    return found


def is_active(curve: Any) -> bool:
    return bool(curve.is_valid and not curve.mute and (curve.driver or not curve.is_empty))


def in_muted_group(curve: Any) -> bool:
    return bool((group := curve.group) and group.mute)


def curve_contents(curve: Any) -> list[object]:
    points = curve.keyframe_points
    count = len(points)
    if not count:
        return [curve.extrapolation, read(curve.sampled_points, "co", 2)]
    places, modes = np.empty((3, 2 * count), np.float32), read(points, "interpolation", 1, np.int32)
    for index, name in enumerate(("co", "handle_left", "handle_right")):
        points.foreach_get(name, places[index])
    contents = [curve.extrapolation, places, modes]
    # The modes after Bezier are the easing equations.
    if max(modes.tolist()) > _BEZIER:
        contents += [read(points, name) for name in ("back", "amplitude", "period")]
        contents.append(read(points, "easing", 1, np.int32))
    return contents


@functools.cache
def _aliases(struct_type: Any) -> dict[str, list[str]]:
    return relevance.aliases(struct_type.bl_rna)
