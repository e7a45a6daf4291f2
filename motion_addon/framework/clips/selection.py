"""The objects that an export takes in."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from bpy.types import Object, Scene

from ...blender.data.objects import children_by_parent, evaluate, require_not_in_edit_mode
from ...blender.export import roles
from ...blender.export.check import UNEXPORTED
from ...core.errors import MotionError
from .. import lifecycle
from ..base import AnyEffect

_EXPORTED_TYPES = {*roles.SURFACES, "EMPTY", "ARMATURE", "CAMERA", "LIGHT"}


class Selection(NamedTuple):
    objects: dict[Object, None]
    """An ordered set."""
    effects: list[AnyEffect]
    """Those that make or move the objects."""
    notes: list[str]


def selection(scene: Scene, listed: Iterable[Object] | None) -> Selection:
    """The listed objects with their children and their effects' results, or the whole scene.

    Only those that render are kept. The armatures that deform them are added.
    """
    effects = lifecycle.in_scene(scene)
    shown = _rendered_objects(scene)
    members = set(scene.objects)
    found = list(scene.objects if listed is None else listed)
    for obj in set(found) - members:
        raise MotionError(f'"{obj.name}" is not in the scene "{scene.name}". Leave it out.')
    dependents = children_by_parent()
    for effect in effects:
        hidden = [part.subject for part in effect.parts if part.subject and not part.data]
        for obj in (effect.host, *hidden):
            dependents.setdefault(obj, []).extend(_result_objects(effect))
    # The list grows during the loop, which makes this a breadth-first search.
    for obj in found:
        found.extend(dependents.pop(obj, ()))
    # The empty that a user selects to edit an effect is of no use in an engine.
    editing_empties = {e.host for e in effects if e.host.type == "EMPTY" and not e.kind.sliders}
    chosen = dict.fromkeys(obj for obj in found if obj in shown and obj not in editing_empties)
    notes = [
        f'"{obj.name}" is left out, since a clip cannot hold its {UNEXPORTED[obj.type]}.'
        for obj in chosen
        if obj.type in UNEXPORTED
    ]
    chosen = {obj: None for obj in chosen if obj.type in _EXPORTED_TYPES}
    for obj in list(chosen):
        require_not_in_edit_mode(obj)
        if roles.has_surface(obj) and (rig := roles.skinning_rig(obj)):
            chosen[rig] = None
    if not chosen:
        raise MotionError("There is nothing to export. Choose objects that show in renders.")
    effects = [e for e in effects if not chosen.keys().isdisjoint(_result_objects(e))]
    return Selection(chosen, effects, notes)


def _result_objects(effect: AnyEffect) -> list[Object]:
    moved = (part.subject for part in effect.parts if part.subject and part.data)
    return [effect.owner, *effect.created, *moved]


def _rendered_objects(scene: Scene) -> set[Object]:
    shown: set[Object] = set()
    layers = [evaluate(scene).layer_collection]
    for entry in layers:
        if not entry.collection.hide_render:
            shown.update(() if entry.exclude else entry.collection.objects)
            layers.extend(entry.children)
    return {obj for obj in shown if not obj.hide_render or roles.has_keyed_visibility(obj)}
