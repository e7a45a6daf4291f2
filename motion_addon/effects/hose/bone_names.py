"""Keep data paths, drivers and other effects' inputs valid as bones and data are replaced."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import bpy
from bpy.types import ID, Object, Scene

from ...blender import compat
from ...blender.animation import drivers
from ...blender.animation.actions import copy_for_bake
from ...blender.data.bones import bone_signature
from ...blender.transaction import Transaction, is_generated
from ...framework.storage import record

_BONE_IN_PATH = re.compile(r'^((?:pose\.|data\.)?bones\[")((?:[^"\\]|\\.)*)("\])')


def bone_in_path(path: str) -> str | None:
    found = _BONE_IN_PATH.match(path)
    return bpy.utils.unescape_identifier(found[2]) if found else None


def renamed_path(path: str, renames: dict[str, str]) -> str:
    name = renames.get(bone_in_path(path) or "")
    if name is None:
        return path
    escaped = bpy.utils.escape_identifier(name)
    return _BONE_IN_PATH.sub(lambda found: found[1] + escaped + found[3], path)


def users_of(*data: ID) -> list[Any]:
    """This data and all the editable data that points at it, with any embedded node trees."""
    users = set(data).union(*bpy.data.user_map(subset=data).values())
    users |= {tree for user in users if (tree := getattr(user, "node_tree", None))}
    return [user for user in users if not user.library]


def driver_targets(data: ID) -> Iterator[Any]:
    for curve in drivers.all_on(data):
        for variable in curve.driver.variables:
            yield from variable.targets


def replace_data(tx: Transaction, obj: Any, data: Any) -> None:
    """Give the object new data. What read the old data or its shape keys reads the new."""
    old = obj.data
    successors = {old: data}
    if getattr(old, "shape_keys", None) and data.shape_keys:
        successors[old.shape_keys] = data.shape_keys
    users = users_of(*successors)
    is_shared = any(isinstance(u, Object) and u != obj and u.data == old for u in users)
    tx.replace_data(obj, data)
    for user in {obj, *successors.values()}.union(() if is_shared else users) - successors.keys():
        for target in driver_targets(user):
            if target.id in successors:
                tx.set(target, "id", successors[target.id])
    for host, index, entry in () if is_shared else _inputs():
        if entry.data in successors:
            _set_input(tx, host, index, data=successors[entry.data])


class OtherEffects:
    """The bones of a rig that other effects name. Make this while the old bones are still there."""

    def __init__(self, rig: Object, scene: Scene) -> None:
        self._rig = rig
        entries = [(host, i, entry) for host, i, entry in _inputs() if entry.object == rig]
        self._inputs = [(host, i, record.bone_of(e)) for host, i, e in entries if e.bone]
        hosts = dict.fromkeys(host for host, _, entry in entries if not entry.bone)
        self._effects = [record.load(host, scene) for host in hosts]

    def follow(self, tx: Transaction, places: dict[str, str], renames: dict[str, str]) -> None:
        """Inputs that are bones go by `places`, and settings that list bones by `renames`."""
        for host, index, old_bone in self._inputs:
            bone = places.get(old_bone, old_bone)
            _set_input(tx, host, index, bone=bone, bone_mark=bone_signature(self._rig, bone))
        for effect in self._effects:
            settings, group = effect.settings, record.settings_group(effect.host)
            for name, spec in settings.plain_specs().items():
                if not (spec.holds_names and isinstance(settings[name], tuple)):
                    continue
                # Repeats stay in the list, since the effect knows each bone by its position.
                bones = tuple(renames.get(bone, bone) for bone in settings[name])
                if bones != settings[name]:
                    tx.set(group, name, replace(settings, **{name: bones}).as_properties()[name])


def rename_in_animation(
    tx: Transaction, owner: Any, renames: dict[str, str], is_baked: Callable[[str], bool]
) -> bool:
    """Make the keys and drivers of a rig, or of its data, follow the renamed bones.

    Of several curves that end up on one property, the one whose bone is first in `renames` stays.
    Returns whether any were dropped for that reason.
    """
    animation = owner.animation_data
    if not animation:
        return False

    def own_curves(user: Any) -> list[Any]:
        curves = compat.played_curves(user)
        holds_a_bake = user == animation or is_generated(user.action)
        return [curve for curve in curves if not (holds_a_bake and is_baked(curve.data_path))]

    def is_affected(curves: list[Any]) -> bool:
        return any(renamed_path(curve.data_path, renames) != curve.data_path for curve in curves)

    has_dropped = False
    if is_affected(own_curves(animation)):
        copy_for_bake(tx, owner)
        storage = compat.editable_channels(animation)
        curves = own_curves(animation)
        surplus = _surplus(curves, renames)
        for curve in curves:
            if curve in surplus:
                storage.fcurves.remove(curve)
                continue
            name = renames.get(bone_in_path(curve.data_path) or "")
            curve.data_path = renamed_path(curve.data_path, renames)
            if name and curve.group:
                curve.group = storage.groups.get(name) or storage.groups.new(name)
        has_dropped = bool(surplus)
    strips = [strip for track in animation.nla_tracks for strip in track.strips]
    for strip in strips:
        strips += strip.strips
    # Several strips may play the same curves, which must be renamed only once.
    played = {
        (strip.action, compat.slot_of(strip)): strip
        for strip in strips
        if strip.action and not strip.action.library
    }
    for curves in [*map(own_curves, played.values()), drivers.all_on(owner)]:
        surplus = _surplus(curves, renames)
        for curve in curves:
            if curve in surplus:
                _retire(tx, animation, curve)
            elif (path := renamed_path(curve.data_path, renames)) != curve.data_path:
                tx.set(curve, "data_path", path)
        has_dropped |= bool(surplus)
    return has_dropped


def _surplus(curves: list[Any], renames: dict[str, str]) -> set[Any]:
    ranks = {name: rank for rank, name in enumerate(renames)}
    ranked = sorted(curves, key=lambda curve: ranks.get(bone_in_path(curve.data_path) or "", -1))
    winners: dict[tuple[str, int], Any] = {}
    for curve in ranked:
        winners.setdefault((renamed_path(curve.data_path, renames), curve.array_index), curve)
    return set(curves) - set(winners.values())


def _retire(tx: Transaction, animation: Any, curve: Any) -> None:
    """A strip's curve stays in its action, muted. A driver is deleted once the bake succeeds."""
    tx.set(curve, "mute", True)
    if curve.driver:
        tx.on_commit(functools.partial(animation.drivers.remove, curve))


def _inputs() -> Iterator[tuple[Object, int, Any]]:
    for host in record.hosts():
        if not record.is_newer(host):
            yield from ((host, i, entry) for i, entry in enumerate(record.of(host).inputs))


def _set_input(tx: Transaction, host: Object, index: int, **values: Any) -> None:
    # The entry is looked up each time, since a later bake may move the list in memory.
    def fill(new: dict[str, Any]) -> None:
        entry = record.of(host).inputs[index]
        for name, value in new.items():
            if getattr(entry, name) != value:
                setattr(entry, name, value)

    old = {name: getattr(record.of(host).inputs[index], name) for name in values}
    tx.on_rollback(lambda: fill(old))
    fill(values)
