"""A mark on each object that an effect has made, which says how the object was made.

It shows what the user has done to the object since. It is a plain custom property, so it also
explains the object after the effect's owner, and with it the record, has been deleted.
"""

from __future__ import annotations

import functools
import json
from typing import Any, NamedTuple

import bpy
from bpy.types import Collection, Object

from ...blender.evaluation.seal import Seal
from ...blender.transaction import Transaction, mark_generated, unmark_generated
from ..base import AnyEffect
from ..storage import record

_PROPERTY = "motion_part"


class Mark(NamedTuple):
    """Stored as a JSON list, so only ever append, and with a default."""

    effect: str
    """The effect's id."""
    kind: str
    name: str
    """The object's name at the last bake. A duplicate has the same mark, but another name."""
    type: str
    had_parent: bool
    had_modifiers: bool
    curves: int | None
    """How many curves the last bake keyed on it. None if the effect seals no keys there."""
    keys: str
    """The digest of those curves."""


def is_marked(obj: Object) -> bool:
    return obj.get(_PROPERTY) is not None


def of(obj: Object) -> Mark | None:
    try:
        return Mark(*json.loads(obj[_PROPERTY])[: len(Mark._fields)])
    except (KeyError, TypeError, ValueError):
        return None


def stamp(tx: Transaction, effect: AnyEffect, seal: Seal) -> None:
    """After a bake. How an object was first made is kept through later bakes."""
    for obj in effect.created:
        old = of(obj)
        has_parent = bool(obj.parent) and obj != effect.host
        curves, keys = seal.keyed.get(obj, (None, ""))
        new = Mark(
            effect.id,
            effect.kind.name,
            obj.name,
            old.type if old else obj.type,
            old.had_parent if old else has_parent,
            old.had_modifiers if old else bool(obj.modifiers),
            curves,
            keys,
        )
        if new != old:
            tx.set_custom(obj, _PROPERTY, json.dumps(new))
    for part in effect.parts:
        if isinstance(part.data, Collection):
            mark_generated(part.data)


def follow_names(effect: AnyEffect) -> None:
    """Make the marks name this effect and their own objects, as those of duplicates do not."""
    for obj in effect.created:
        mark = of(obj)
        if mark and (mark.effect, mark.name) != (effect.id, obj.name):
            obj[_PROPERTY] = json.dumps(mark._replace(effect=effect.id, name=obj.name))


def rides_on_its_parent(obj: Object) -> bool:
    """Whether it is an effect's host, or was made by an effect that did not make its parent.

    It is then no part of that parent's shape, as the pieces of an exploded card are not.
    """
    if record.is_host(obj):
        return True
    mark = of(obj)
    parents = of(obj.parent) if mark and obj.parent else None
    return bool(mark and not (parents and parents.effect == mark.effect))


def is_converted(obj: Object) -> bool:
    """Whether it has become another type of object, or has had its modifiers applied."""
    mark = of(obj)
    return bool(mark and (obj.type != mark.type or (mark.had_modifiers and not obj.modifiers)))


def is_unparented(obj: Object) -> bool:
    """Deleting the parent does this too."""
    mark = of(obj)
    return bool(mark and mark.had_parent and not obj.parent)


def is_taken_over(obj: Object) -> bool:
    return is_converted(obj) or is_unparented(obj)


def has_edited_keys(obj: Object, seal: Seal) -> bool:
    """Whether its baked keys differ from the last bake's. Clearing them all is no edit."""
    mark, now = of(obj), seal.keyed.get(obj)
    return bool(mark and mark.keys and now and now.curves and now.digest != mark.keys)


def release(tx: Transaction, obj: Object) -> None:
    """Hand the object, its data and its keys over to the user, so that no effect deletes them."""
    tx.set_custom(obj, _PROPERTY, None)
    action = obj.animation_data and obj.animation_data.action
    owned: list[Any] = [obj.data, action]
    for data in filter(None, owned):
        tx.on_commit(functools.partial(unmark_generated, data))


def erase_all(effect_id: str) -> None:
    """Take the marks of an effect that has ended off whatever outlives it."""
    for obj in bpy.data.objects[:]:
        if effect_id in str(obj.get(_PROPERTY)) and not obj.library:
            del obj[_PROPERTY]
