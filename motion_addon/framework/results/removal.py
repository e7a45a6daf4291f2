"""Remove an effect, and spare whatever has become the user's."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import bpy
from bpy.types import ID, Collection, Key, Object, Scene

from ...blender import compat
from ...blender.animation import drivers, object_layers, timing_keys
from ...blender.animation.keys import all_played_curves
from ...blender.data import references, view_layers
from ...blender.data.objects import (
    delete_objects,
    dissolve_collection,
    evaluate,
    require_not_in_edit_mode,
)
from ...blender.transaction import Transaction, is_generated
from ...core.errors import BrokenEffect, MotionError, contained
from .. import staleness
from ..base import INPUT, AnyEffect
from ..notes import listed_names
from ..protocols import LeavesTraces
from ..storage import record
from ..storage.record_schema import ATTRIBUTE, KINDS
from . import helper_collections, marks, muting, sealing

_KEYED = "you keyed"
_AIMED_AT = "something of yours uses"
_TAKEN_OVER = "you converted or unparented"
_PARENT = "keyed objects of yours are parented to"
_NEEDED = "the other kept objects need"
_READ = "another effect reads"

# The custom properties through which an effect's own drivers read its helper.
_OWN_PATH = '["motion_'
_TRANSFORM_PATHS = ("location", "rotation_", "scale", "delta_")
# These point at an object merely because they list or show it.
_CONTAINERS = (Collection, Scene, bpy.types.Screen, bpy.types.WindowManager, bpy.types.WorkSpace)


def remove(effect: AnyEffect) -> list[str]:
    """Returns a note for each reason for which something was kept."""
    record.require_known_format(effect.host)
    for obj in effect.created:
        require_not_in_edit_mode(obj)
    if isinstance(effect.kind, muting.MutableByHiding) and effect.kind.is_muted(effect):
        with suppress(BrokenEffect), contained(effect.host.name):
            effect.kind.set_muted(effect, False)
    evaluate(effect.scene)
    spared = _spared_of(effect)
    notes = notes_on(spared)
    kept = {obj.session_uid for obj in spared}
    try:
        with contained(effect.host.name):
            effect.kind.remove(effect, set(spared))
    except BrokenEffect:
        _remove_without_its_kind(effect, set(spared))
    release([obj for obj in bpy.data.objects if obj.session_uid in kept] if kept else [])
    marks.erase_all(effect.id)
    helper_collections.remove_empty()
    evaluate(effect.scene)
    return notes


def spare(made: Iterable[Object], known: dict[Object, str]) -> dict[Object, str]:
    """The made objects that must stay, each with the reason. Some are `known` already."""
    everything = set(made)
    # A hidden helper is nothing without its effect, whatever was done to it.
    candidates = {obj for obj in everything if not is_hidden_helper(obj)}
    if not candidates:
        return {}
    spared = dict.fromkeys(_used_by_others(candidates, everything), _AIMED_AT)
    spared |= {obj.parent: _PARENT for obj in _keyed_children(candidates, everything) if obj.parent}
    spared |= {obj: _TAKEN_OVER for obj in candidates if marks.is_converted(obj)}
    spared |= {obj: _KEYED for obj in candidates if _has_own_keys(obj)}
    spared |= {obj: reason for obj, reason in known.items() if obj in candidates}
    queue = [obj for obj, reason in spared.items() if reason != _READ]
    for obj in queue:
        needed = candidates.intersection(_needs(obj)) - spared.keys()
        spared |= dict.fromkeys(needed, _NEEDED)
        queue += needed
    return spared


def release(objects: Iterable[Object]) -> None:
    """Turn spared objects into ordinary ones."""
    objects = list(objects)
    muting.show(objects)
    view_layers.open_eyes(objects)
    with Transaction() as tx:
        for obj in objects:
            marks.release(tx, obj)
            if record.has_record(obj):
                record.erase(obj)


def notes_on(spared: dict[Object, str]) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for obj, reason in spared.items():
        by_reason.setdefault(reason, []).append(obj.name)
    return [f"Kept what {why}: {listed_names(sorted(names))}." for why, names in by_reason.items()]


def is_hidden_helper(obj: Object) -> bool:
    return object_layers.is_helper(obj) or (obj.hide_select and obj.hide_render)


def delete_with_layers(objects: set[Object]) -> None:
    """Delete made objects, and the layer constraints that read them."""
    for obj in bpy.data.objects:
        for holder in () if obj.library else {h for h, _ in references.constraints_of(obj)}:
            for layer in object_layers.layers_on(holder):
                if layer.target in objects:
                    remove_constraint(holder, layer)
    delete_objects(objects)


def remove_constraint(holder: Any, constraint: Any) -> None:
    drivers.undrive(holder.id_data, constraint.path_from_id("influence"))
    holder.constraints.remove(constraint)


def _spared_of(effect: AnyEffect) -> dict[Object, str]:
    hosts = record.hosts() if effect.made(INPUT) else []
    others = [record.of(host) for host in hosts if host != effect.host]
    still_read = {entry.object for other in others for entry in other.inputs}
    known = {obj: _READ for obj in effect.made(INPUT) if obj in still_read}
    known |= {obj: _KEYED for obj in effect.made(INPUT) if _is_animated(obj)}
    with suppress(MotionError), contained(effect.host.name):
        # Objects also lose their parent when it is deleted, which is not the user's claim on them.
        if not staleness.missing_inputs(effect):
            known |= dict.fromkeys(filter(marks.is_unparented, effect.created), _TAKEN_OVER)
    seal = sealing.seal_so_far(effect)
    known |= {obj: _KEYED for obj in seal.keyed if marks.has_edited_keys(obj, seal)}
    return spare(effect.created, known)


def _remove_without_its_kind(effect: AnyEffect, keep: set[Object]) -> None:
    """For an effect that is too damaged for its own Remove: as if its owner had been deleted."""
    kind, scene = effect.kind, effect.scene

    def leftovers() -> dict[str, Any]:
        found = kind.leftovers(scene) if isinstance(kind, LeavesTraces) else []
        return {leftover.description: leftover for leftover in found}

    existing = {*bpy.data.objects, *bpy.data.collections}
    made = [data for data in (effect.host, *(p.data for p in effect.parts)) if data in existing]
    earlier = leftovers()
    if effect.host in existing:
        record.erase(effect.host)
    collections = [data for data in made if isinstance(data, Collection)]
    delete_with_layers({data for data in made if isinstance(data, Object)} - keep)
    for collection in collections:
        dissolve_collection(collection)
    for description, leftover in leftovers().items():
        if description not in earlier:
            leftover.clean_up()


def _is_animated(obj: Object) -> bool:
    animation = obj.animation_data
    return bool(animation and (animation.action or animation.drivers or animation.nla_tracks))


def _has_own_keys(obj: Object) -> bool:
    """Whether it has curves besides the baked ones. Keys on sliders and settings do not count."""
    animation, mark = obj.animation_data, marks.of(obj)
    if not (animation and animation.action):
        return False
    kind = record.kind_of(obj) if record.is_host(obj) else KINDS.get(mark.kind if mark else "")
    sliders = {f'["{name}"]' for name in kind.sliders} if kind else set()
    sliders.update(timing_keys.PATHS if timing_keys.is_on(obj) else ())
    paths = [curve.data_path for curve in compat.played_curves(animation)]
    count = sum(path not in sliders and not path.startswith(ATTRIBUTE) for path in paths)
    if mark and mark.curves is not None:
        return count > mark.curves
    return count > 0 and (bool(sliders) or not is_generated(animation.action))


def _keyed_children(parents: set[Object], made: set[Object]) -> Iterator[Object]:
    """Their keys are in their parent's space, so they would jump without it."""
    for obj in bpy.data.objects:
        if obj.parent in parents and obj not in made and obj.animation_data:
            curves = [*all_played_curves(obj), *obj.animation_data.drivers]
            if any(curve.data_path.startswith(_TRANSFORM_PATHS) for curve in curves):
                yield obj


def _used_by_others(candidates: set[Object], made: set[Object]) -> set[Object]:
    users = bpy.data.user_map(subset=list(candidates)) if candidates else {}
    used: set[Object] = set()
    for user in set[ID]().union(*users.values()) - made:
        # Such as the probes of a bake that Auto Update has paused.
        if user.is_runtime_data:
            continue
        if isinstance(user, Object):
            used.update(_aimed_at(user))
        elif not (isinstance(user, _CONTAINERS) or _is_part_of_an_effect(user)):
            own = {obj for obj, path in references.driver_targets(user) if _OWN_PATH in path}
            used.update(obj for obj in candidates - own if user in users[obj])
    return used & candidates


def _is_part_of_an_effect(data: Any) -> bool:
    if isinstance(data, Key):
        # Convert leaves shape keys without a mesh, until the file is saved.
        return not data.user or _is_part_of_an_effect(data.user)
    tree = getattr(data, "node_tree", None)
    is_sprung = any(_OWN_PATH in path for _, path in references.driver_targets(tree))
    return is_generated(data) or is_sprung


def _aimed_at(obj: Object) -> Iterator[Object]:
    for _, constraint in references.constraints_of(obj):
        if not constraint.name.startswith(references.OWN_PREFIX):
            yield from references.targets_of(constraint)
    for modifier in obj.modifiers:
        yield from references.targets_of(modifier)
        if modifier.type == "NODES":
            values = (
                struct.path_resolve(path) for struct, path in compat.node_modifier_inputs(modifier)
            )
            yield from (value for value in values if isinstance(value, Object))
    yield from (target for target, path in references.driver_targets(obj) if _OWN_PATH not in path)


def _needs(obj: Object) -> Iterator[Object | None]:
    """What an object must keep, to go on looking and moving as it does."""
    yield obj.parent
    yield from _aimed_at(obj)
    trees = [getattr(modifier, "node_group", None) for modifier in obj.modifiers]
    for data in (obj.data, getattr(obj.data, "shape_keys", None), *trees):
        yield from (target for target, _ in references.driver_targets(data))
