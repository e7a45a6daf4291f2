"""Keep hidden helpers out of the way, in a collection of their own.

That collection lies inside the one that holds the helpers' objects. Appending or linking a
character's collection thus brings its own helpers along, and those of no other.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable

import bpy
from bpy.types import Collection, Object

from ...blender.transaction import Transaction
from ..base import AnyEffect
from . import marks

_NAME = "Motion Helpers"
# On such a collection, which users may rename.
_HOLDS_HELPERS = "motion_helpers"


def gather(objects: Iterable[Object]) -> None:
    """Move the helpers among these objects into the helpers' collection."""
    with Transaction() as tx:
        _gather(tx, objects)


def gather_like(copy: Object, original: Object) -> None:
    if any(map(_holds_helpers, original.users_collection)):
        gather([copy])


def after_bake(tx: Transaction, effect: AnyEffect) -> None:
    """New helpers join the effect's others, if those are gathered. Call it before marking them."""
    collections = list(filter(_holds_helpers, bpy.data.collections))
    if not collections:
        return
    tx.on_commit(remove_empty)
    made = set(effect.created)
    new = [obj for obj in made if not marks.is_marked(obj)]
    if 0 < len(new) < len(made) and any(not made.isdisjoint(c.objects) for c in collections):
        _gather(tx, new)


def remove_empty() -> None:
    for collection in list(filter(_holds_helpers, bpy.data.collections)):
        if not (collection.objects or collection.children):
            bpy.data.collections.remove(collection)


def _holds_helpers(collection: Collection) -> bool:
    is_local = not (collection.library or collection.override_library)
    return is_local and bool(collection.get(_HOLDS_HELPERS))


def _gather(tx: Transaction, objects: Iterable[Object]) -> None:
    helpers = {obj for obj in objects if obj.hide_select and obj.hide_render}
    if not helpers:
        return
    for home in [*bpy.data.collections, *(scene.collection for scene in bpy.data.scenes)]:
        if _holds_helpers(home) or home.library or home.override_library:
            continue
        if inside := [obj for obj in home.objects if obj in helpers]:
            collection = next(filter(_holds_helpers, home.children), None) or _new(tx, home)
            for helper in inside:
                collection.objects.link(helper)
                tx.on_rollback(functools.partial(collection.objects.unlink, helper))
                home.objects.unlink(helper)
                tx.on_rollback(functools.partial(home.objects.link, helper))


def _new(tx: Transaction, home: Collection) -> Collection:
    collection = tx.new(bpy.data.collections.new(_NAME))
    collection[_HOLDS_HELPERS] = True
    home.children.link(collection)
    return collection
