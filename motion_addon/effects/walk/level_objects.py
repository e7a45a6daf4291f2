"""Which objects make up a walk's level."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import bpy
from bpy.types import Object, Scene

from ...blender.data.objects import children_by_parent
from ...framework.storage import record
from .level import can_be_walked_on, visible_objects
from .non_solids import non_solids
from .settings import WalkSettings
from .takes import KIND

_FOLLOWING_CONSTRAINTS = {"ARMATURE", "CHILD_OF", "COPY_LOCATION", "COPY_TRANSFORMS"}
_SET_OFF_BY = {"trigger", "impact"}


def passable_objects(settings: WalkSettings) -> set[Object]:
    """What the settings take out of the level, wherever it is shown or instanced."""
    found = list(filter(None, settings.ignore))
    children = children_by_parent() if found else {}
    for obj in found:
        found.extend(children.pop(obj, ()))
    for collection in filter(None, settings.ignore_collections):
        found.extend(collection.all_objects)
    return {*found, *(non_solids() if settings.ignore_cutters else ())}


def level_objects(scene: Scene, settings: WalkSettings, passable: set[Object]) -> list[Object]:
    members = settings.level.all_objects[:] if settings.level else visible_objects(scene)
    left_out = _moving_with_walkers(filter(None, (settings.obj, settings.body)), settings.body)
    left_out |= {settings.path, *passable} if settings.path else passable
    return [obj for obj in members if obj not in left_out and can_be_walked_on(obj)]


def _moving_with_walkers(walkers: Iterable[Object], body: Object | None) -> set[Object]:
    """What is no scenery: every walker, what it carries or pulls through effects, and particles."""
    found = list(walkers)
    followers = _followers_by_leader()
    for host in record.hosts():
        stored = record.of(host)
        links = [(entry.setting, entry.object) for entry in stored.inputs if entry.object]
        items = [host, *(item for part in stored.parts for item in (part.data, part.subject))]
        results = [item for item in items if isinstance(item, Object)]
        if stored.kind == KIND:
            found += [obj for name, obj in links if name in {"obj", "body"}]
            # A duplicate of the body follows the same helper.
            found += results
        elif not record.kind_of(host).is_scenery:
            found += results
        else:
            results += [obj for name, obj in links if name == "obj"]
            specs = record.kind_of(host).settings_type.input_specs()
            for name, obj in links:
                reacts = name in _SET_OFF_BY or (name == "colliders" and obj == body)
                if name not in specs or specs[name].pulls or reacts:
                    followers.setdefault(obj, []).append(host)
            followers.setdefault(host, []).extend(results)
    for obj in found:
        found.extend(followers.pop(obj, ()))
    return set(found)


def _followers_by_leader() -> dict[Object, list[Object]]:
    followers: dict[Object, list[Object]] = {}
    for obj in bpy.data.objects:
        for leader in filter(None, _leaders(obj)):
            followers.setdefault(leader, []).append(obj)
    return followers


def _leaders(obj: Any) -> Iterator[Object | None]:
    """The objects that take this one along when they move."""
    yield obj.parent
    yield from (m.object for m in obj.modifiers if m.type in {"ARMATURE", "HOOK"})
    for constraint in obj.constraints:
        if constraint.type in _FOLLOWING_CONSTRAINTS:
            yield from (link.target for link in getattr(constraint, "targets", [constraint]))
