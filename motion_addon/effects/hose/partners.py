"""Hoses as each other's colliders.

Ropes that name each other, directly or round a ring, are a *group*, and are solved together. Any
other hose that is named is an obstacle like any mesh: its baked skin pushes, and is not pushed.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object

from ...blender.geometry.rest_pose import deforming_rigs
from ...core.errors import MotionError
from ...core.geometry.vectors import Array
from ...framework import staleness
from ...framework.storage import record
from .settings import HoseSettings
from .skins.skin import SKIN
from .state import HoseData


def host_of(obj: Any) -> Object | None:
    """Of the hose whose armature or skin this is."""
    for host in (obj, obj.parent) if obj is not None else ():
        is_hose = host is not None and record.is_host(host) and record.of(host).kind == "HOSE"
        if is_hose and (host == obj or _skin_of(host) == obj):
            found: Object = host
            return found
    return None


def group_of(effect: HoseData) -> list[HoseData]:
    """The effect itself and its partners, in an order that is the same for all of them."""
    reached = {effect.host: effect}
    names: dict[Object, set[Object]] = {}
    queue = [effect]
    for member in queue:
        names[member.host] = _named_hosts(member)
        for host in names[member.host] - reached.keys():
            reached[host] = record.load(host, effect.scene)
            if _can_be_solved(other := reached[host]):
                other.settings = other.settings.resolved(effect.scene)
                queue.append(other)
    # Of those that it reaches, these lead back to it.
    hosts = [effect.host]
    for host in hosts:
        hosts += [other for other, named in names.items() if host in named and other not in hosts]
    return sorted((reached[host] for host in hosts), key=lambda e: (e.state.get("serial", 0), e.id))


def touches(group: list[HoseData]) -> Array:
    """For each two ropes, whether either names the other, and for one, its self-collision."""
    names = np.array([[other.host in _named_hosts(member) for other in group] for member in group])
    return np.asarray(names | names.T | np.diag([m.settings.self_collision for m in group]))


def solid_indices(effect: HoseData, group: list[HoseData]) -> list[int]:
    """Of those among its colliders that are not its partners."""
    others = {member.host for member in group} - {effect.host}
    colliders = effect.settings.in_use().colliders
    return [i for i, obj in enumerate(colliders) if not (others and host_of(obj) in others)]


def among_solids(effect: HoseData, group: list[HoseData]) -> HoseSettings:
    """The settings in use, without its partners, and with the skin for any other hose."""
    settings, solids = effect.settings.in_use(), []
    for index in solid_indices(effect, group):
        obj = settings.colliders[index]
        if obj is not None and obj != effect.host and host_of(obj) == obj:
            if (skin := _skin_of(obj)) is None:
                raise MotionError(f'"{obj.name}" has no skin to collide with. Bake it first.')
            obj = skin
        elif obj is not None and obj != effect.host:
            # A hose that was converted to keyframes is an ordinary armature with its skin.
            skins = obj.children if obj.type == "ARMATURE" else ()
            skins = [child for child in skins if obj in deforming_rigs(child)]
            obj = skins[0] if len(skins) == 1 else obj
        solids.append(obj)
    return replace(settings, colliders=tuple(solids))


def _named_hosts(effect: HoseData) -> set[Object]:
    if effect.settings.mode != "ROPE":
        return set()
    return {host for host in map(host_of, effect.settings.colliders) if host} - {effect.host}


def _can_be_solved(effect: HoseData) -> bool:
    is_broken = effect.damage or record.is_newer(effect.host) or staleness.missing_inputs(effect)
    return not is_broken and effect.settings.anchor is not None


def _skin_of(host: Object) -> Object | None:
    return next((part.data for part in record.of(host).parts if part.role == SKIN), None)
