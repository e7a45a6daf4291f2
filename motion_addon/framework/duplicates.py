"""Blender duplicates objects without asking. This gives each duplicate an effect of its own."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

import bpy
from bpy.types import Object, Scene

from ..blender.animation import object_layers
from ..blender.data.objects import collections_beside, link
from . import record
from .base import EffectData, Part
from .layered import LAYER, LayeredKind
from .lifecycle import new_id

listeners: list[Callable[[], None]] = []
"""Called when duplicates were separated, which merely asking for the effects can bring about."""


def separate_duplicates(scene: Scene) -> None:
    """No motion changes."""
    hosts = [host for host in record.hosts() if not record.is_newer(host)]
    originals: dict[str, Object] = {}
    copies = [host for host in hosts if originals.setdefault(record.of(host).id, host) != host]
    for host in copies:
        _separate(record.load(host, scene), record.load(originals[record.of(host).id], scene))
    if any([copies, _adopt_stray_layers(hosts, scene), _adopt_stray_users(hosts, scene)]):
        for listener in listeners:
            listener()


def _separate(copy: EffectData[Any], original: EffectData[Any]) -> None:
    """Give a duplicated host a new id, and drop its claim on what was not duplicated with it."""
    shared = {part.data: part for part in original.parts if part.data}
    parts = []
    for part in copy.parts:
        if part.data not in shared:
            parts.append(part)
        elif part.role == LAYER and part.subject and part.subject != shared[part.data].subject:
            parts.append(
                Part(LAYER, _own_helper(part.subject, part.data, copy.scene), part.subject)
            )
    copy.id, copy.parts = new_id(), parts
    record.save(copy)


def _adopt_stray_layers(hosts: list[Object], scene: Scene) -> bool:
    """A duplicated object still reads the helper of its original's layer."""
    layered = [obj for obj in bpy.data.objects if obj.constraints and not obj.library]
    helpers = {(obj, layer.target) for obj in layered for layer in object_layers.layers_on(obj)}
    claims = {
        part.data: (host, part.subject)
        for host in (hosts if helpers else ())
        if len(parts := record.of(host).parts) and parts[0].role == LAYER
        for part in parts
    }
    strays = [(obj, h) for obj, h in helpers if h in claims and claims[h][1] != obj]
    strays = [(obj, h) for obj, h in strays if record.kind_of(claims[h][0]).adopts(claims[h][0], h)]
    for obj, helper in sorted(strays, key=lambda stray: (stray[0].name, stray[1].name)):
        host, subject = claims[helper]
        _adopt(record.load(host, scene), subject, helper, obj)
    return bool(strays)


def _adopt_stray_users(hosts: list[Object], scene: Scene) -> bool:
    """The same for a duplicate whose bones or drivers read a host that made nothing else."""
    lone = [host for host in hosts if record.kind_of(host).has_strays and not record.of(host).parts]
    users = bpy.data.user_map(subset=lone) if lone else {}
    adopted = False
    for host in lone:
        original = record.load(host, scene)
        for settings in original.kind.duplicate_settings(original, users[host]):
            beside = original.kind.owner(replace(original, settings=settings))
            own = _copy_beside(host, beside, scene)
            copy = replace(original, id=new_id(), host=own, settings=settings)
            copy.kind.rewire(copy, host)
            record.save(copy)
            adopted = True
    return adopted


def _adopt(original: EffectData[Any], subject: Object, helper: Object, duplicate: Object) -> None:
    kind = original.kind
    assert isinstance(kind, LayeredKind)
    host = own_helper = _own_helper(duplicate, helper, original.scene)
    if helper != original.host:
        host = _copy_beside(original.host, duplicate, original.scene)
    settings = kind.settings_for(original, subject, duplicate)
    parts, shared = [Part(LAYER, own_helper, duplicate)], kind.helpers(original).values()
    for obj in kind.companions(settings):
        read = next(other for other in shared if object_layers.layer_from(obj, other))
        parts.append(Part(LAYER, _own_helper(obj, read, original.scene), obj))
    record.save(replace(original, id=new_id(), host=host, settings=settings, parts=parts))


def _own_helper(subject: Object, helper: Object, scene: Scene) -> Object:
    """The copy shares its keys until either is baked again."""
    own = _copy_beside(helper, subject, scene)
    if constraint := object_layers.layer_from(subject, helper):
        constraint.target = own
    return own


def _copy_beside(obj: Object, neighbour: Object, fallback: Scene) -> Object:
    copy = cast("Object", obj.copy())
    link(copy, collections_beside(next(iter(neighbour.users_scene), fallback), neighbour))
    return copy
