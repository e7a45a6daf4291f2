"""What stays behind when an effect's owner is deleted with Blender's Delete, and cleaning it up."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

import bpy
from bpy.types import Object, Scene

from ...blender.animation import object_layers
from ...blender.data import references
from ...blender.data.membership import in_scene, still_in_scenes
from ...blender.data.objects import dissolve_collection, evaluate, require_not_in_edit_mode
from ...blender.transaction import is_generated
from ..notes import listed_names
from ..protocols import LeavesTraces, Leftover
from ..storage import record
from ..storage.record_schema import KINDS
from . import helper_collections, marks, removal


def find(scene: Scene) -> list[Leftover]:
    """This changes nothing."""
    local = [obj for obj in scene.objects if not (obj.library or obj.override_library)]
    found = list(_ownerless_effects(scene))
    # A kind goes first, since it may hand back what is attached to the objects that it made.
    for kind in KINDS.values():
        if isinstance(kind, LeavesTraces):
            found += kind.leftovers(scene)
    return [*found, *_unclaimed_objects(local), *_dead_layers(scene)]


def clean_up(scene: Scene) -> list[str]:
    """Returns what was cleaned up."""
    for obj in filter(marks.is_marked, scene.objects):
        require_not_in_edit_mode(obj)
    evaluate(scene)
    done: list[str] = []
    # Each clean-up may delete what the next one refers to, so the rest are found anew.
    while leftover := next((item for item in find(scene) if item.description not in done), None):
        leftover.clean_up()
        done.append(leftover.description)
    helper_collections.remove_empty()
    evaluate(scene)
    return done


def _ownerless_effects(scene: Scene) -> Iterator[Leftover]:
    """Those whose record has outlived the owner: on a hidden helper, or on an unlinked host."""
    hosts = [host for host in record.hosts() if not record.is_newer(host)]
    linked = still_in_scenes(hosts)
    for host in hosts:
        stored, kind = record.of(host), record.kind_of(host)
        if host not in linked:
            # Blender's Delete only unlinks an object that another effect reads.
            made = [part.data for part in stored.parts if isinstance(part.data, Object)]
            is_lost = not host.users_collection and bool(in_scene(scene, made))
        elif removal.is_hidden_helper(host) and in_scene(scene, [host]):
            fixed = {name for name, spec in kind.settings_type.input_specs().items() if spec.fixed}
            owners = [e.object for e in stored.inputs if e.setting in fixed and not e.data]
            is_lost = bool(owners) and not still_in_scenes(owners)
        else:
            is_lost = False
        if is_lost:
            yield Leftover(
                f'The {kind.label} "{host.name}" has lost its owner.',
                functools.partial(_remove_effect, host, scene),
            )


def _remove_effect(host: Object, scene: Scene) -> None:
    removal.remove(record.load(host, scene))


def _unclaimed_objects(objects: list[Object]) -> Iterator[Leftover]:
    made = [obj for obj in objects if marks.is_marked(obj) or object_layers.is_helper(obj)]
    if not made:
        return
    hosts = list(filter(record.has_record, bpy.data.objects))
    claimed = {*hosts, *(part.data for host in hosts for part in record.of(host).parts)}
    living = {record.of(host).id for host in hosts}
    by_kind: dict[str, list[Object]] = {}
    for obj in (obj for obj in made if obj not in claimed):
        mark = marks.of(obj)
        if object_layers.is_helper(obj):
            by_kind.setdefault(object_layers.kind_of_helper(obj), []).append(obj)
        # Under another name it is a duplicate, or has been renamed. Either way it is the user's.
        elif mark and mark.effect not in living and mark.name == obj.name:
            by_kind.setdefault(mark.kind, []).append(obj)
    for name, group in sorted(by_kind.items()):
        label = KINDS[name].label if name in KINDS else name.title()
        names = listed_names(sorted(obj.name for obj in group))
        yield Leftover(f"A deleted {label} has left {names}.", functools.partial(_delete, group))


def _delete(objects: list[Object]) -> None:
    spared = removal.spare(objects, {})
    holders = [c for c in bpy.data.collections if is_generated(c) and {*c.objects} & {*objects}]
    removal.delete_with_layers(set(objects) - spared.keys())
    removal.release(spared)
    for collection in holders:
        dissolve_collection(collection)


def _dead_layers(scene: Scene) -> Iterator[Leftover]:
    """The constraints of layers whose hidden helper has been deleted."""
    objects = [obj for obj in scene.objects if (obj.constraints or obj.pose) and not obj.library]
    dead = [
        (holder, constraint)
        for obj in objects
        for holder, constraint in references.constraints_of(obj)
        if object_layers.has_lost_its_helper(constraint)
    ]
    if dead:
        names = listed_names(sorted({holder.id_data.name for holder, _ in dead}))
        yield Leftover(
            f"A deleted helper has left constraints on {names}.",
            functools.partial(_remove_constraints, dead),
        )


def _remove_constraints(dead: list[tuple[Any, Any]]) -> None:
    for holder, constraint in dead:
        removal.remove_constraint(holder, constraint)
