"""Inputs that are given as positions become empties, so that they can be moved."""

from __future__ import annotations

from typing import Any

from ..blender.data.objects import collections_beside, new_empty
from ..blender.transaction import Transaction
from .base import INPUT, AnyEffect
from .declarations.specs import object_of


def empty_at(
    tx: Transaction, effect: AnyEffect, link: Any, label: str, shape: str, size: float
) -> Any:
    """An empty at a position. Any other link is returned as it is."""
    if link is None or object_of(link):
        return link
    collections = collections_beside(effect.scene, effect.host)
    empty = new_empty(tx, f"{effect.host.name} {label}", collections, shape, size)
    empty.location = link
    effect.set_made(INPUT, [*effect.made(INPUT), empty])
    return empty
