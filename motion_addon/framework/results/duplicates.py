"""Blender duplicates objects without asking. This gives each duplicate an effect of its own."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, cast

import bpy
from bpy.types import Collection, Object, Scene

from ...blender.animation import object_layers
from ...blender.data.objects import collections_beside, link
from ...core.errors import MotionError, contained
from ..base import AnyEffect, Part
from ..layered import LAYER, LayeredKind
from ..protocols import Duplicable
from ..storage import record
from . import helper_collections, marks, removal

listeners: list[Callable[[], None]] = []
"""Called when merely listing the effects has added or changed some, as it does for duplicates."""


def separate_duplicates(scene: Scene, hosts: list[Object]) -> bool:
    """Give each duplicate its own record and helpers, and say if there was one. No motion changes.

    `hosts` are all those of the file.
    """
    hosts = [host for host in hosts if not record.is_newer(host)]
    originals: dict[str, Object] = {}
    copies = [host for host in hosts if originals.setdefault(record.of(host).id, host) is not host]
    # Convert with Keep Original makes a copy of another type, which can be no such effect.
    converted = [host for host in copies if host.type != originals[record.of(host).id].type]
    removal.release(converted)
    hosts = [host for host in hosts if host not in converted]
    for host in (host for host in copies if host not in converted):
        with _unless_broken(host):
            _separate(record.load(host, scene), record.load(originals[record.of(host).id], scene))
    had_shared_layers = _adopt_shared_layers(hosts, scene)
    had_shared_hosts = _adopt_shared_hosts(hosts, scene)
    if not (copies or had_shared_layers or had_shared_hosts):
        return False
    notify_listeners()
    return True


def notify_listeners() -> None:
    for listener in listeners:
        listener()


@contextmanager
def _unless_broken(host: Object) -> Iterator[None]:
    with suppress(MotionError), contained(host.name):
        yield


def _separate(copy: AnyEffect, original: AnyEffect) -> None:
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
    copy.id, copy.parts = record.new_id(), parts
    _save(copy)


def _save(copy: AnyEffect) -> None:
    record.save(copy)
    marks.follow_names(copy)


def _adopt_shared_layers(hosts: list[Object], scene: Scene) -> bool:
    """A duplicated object still reads the helper of its original's layer."""
    helpers = set(object_layers.readers_and_helpers())
    claims: dict[Any, tuple[Object, Any]] = {
        part.data: (host, part.subject)
        for host in (hosts if helpers else ())
        if len(parts := record.of(host).parts) and parts[0].role == LAYER
        for part in parts
    }
    adoptions = []
    for reader, helper in helpers:
        host, subject = claims.get(helper, (None, reader))
        if host and subject != reader:
            kind = record.kind_of(host)
            if isinstance(kind, LayeredKind) and kind.adopts(host, helper):
                adoptions.append((reader, helper))
    for reader, helper in sorted(adoptions, key=lambda pair: (pair[0].name, pair[1].name)):
        host, subject = claims[helper]
        with _unless_broken(host):
            _adopt(record.load(host, scene), subject, helper, reader)
    return bool(adoptions)


def _adopt_shared_hosts(hosts: list[Object], scene: Scene) -> bool:
    """The same for a duplicate whose bones or drivers read a host that made nothing else."""
    lone = [host for host in hosts if not record.of(host).parts]
    users = bpy.data.user_map(subset=lone) if lone else {}
    adopted = False
    for host in lone:
        inputs = {entry.object or entry.data for entry in record.of(host).inputs}
        if all(isinstance(user, Collection | Scene) for user in users[host] - inputs - {host}):
            continue
        original = record.load(host, scene)
        if not isinstance(kind := original.kind, Duplicable):
            continue
        with _unless_broken(host):
            for settings in kind.duplicate_settings(original, users[host]):
                beside = replace(original, settings=settings).owner
                own = _copy_beside(host, beside, scene)
                copy = replace(original, id=record.new_id(), host=own, settings=settings)
                kind.rewire(copy, host)
                _save(copy)
                adopted = True
    return adopted


def _adopt(original: AnyEffect, subject: Object, helper: Object, duplicate: Object) -> None:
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
    _save(replace(original, id=record.new_id(), host=host, settings=settings, parts=parts))


def _own_helper(subject: Object, helper: Object, scene: Scene) -> Object:
    """The copy shares its keys until either is baked again."""
    own = _copy_beside(helper, subject, scene)
    if constraint := object_layers.layer_from(subject, helper):
        constraint.target = own
    return own


def _copy_beside(obj: Object, neighbour: Object, fallback: Scene) -> Object:
    copy = cast("Object", obj.copy())
    link(copy, collections_beside(next(iter(neighbour.users_scene), fallback), neighbour))
    helper_collections.gather_like(copy, obj)
    return copy
