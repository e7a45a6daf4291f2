"""The collection that holds an effect's pieces."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import bpy
from bpy.types import Object

from ...blender.data.objects import collections_beside
from ...blender.transaction import Transaction
from ..base import AnyEffect

COLLECTION = "collection"
# On the collection. Blender's Delete only unlinks an object that a property points at, so the
# effect goes on playing.
_KEEPS_OWNER = "motion_owner"


def link(tx: Transaction, effect: AnyEffect, pieces: Sequence[Object]) -> None:
    if pieces and not effect.made(COLLECTION):
        collection = tx.new(bpy.data.collections.new(f"{effect.settings.obj.name} Pieces"))
        for parent in collections_beside(effect.scene, effect.host):
            parent.children.link(collection)
        effect.set_made(COLLECTION, [collection])
    for collection in effect.made(COLLECTION):
        tx.set_custom(collection, _KEEPS_OWNER, effect.host)
        members = collection.objects
        for piece in pieces:
            members.link(piece)


def relink(tx: Transaction, effect: AnyEffect) -> None:
    """Deleting the collection may only unlink it, since the record points at it."""
    for collection in effect.made(COLLECTION):
        if not any(collection in s.collection.children_recursive for s in bpy.data.scenes):
            for parent in collections_beside(effect.scene, effect.host):
                parent.children.link(collection)
                tx.on_rollback(functools.partial(parent.children.unlink, collection))


def release(tx: Transaction, effect: AnyEffect) -> None:
    """For an effect that ends while its pieces stay."""
    for collection in effect.made(COLLECTION):
        tx.set_custom(collection, _KEEPS_OWNER, None)
