"""Inputs that are given as positions become empties, so that they can be moved."""

from __future__ import annotations

from typing import Any

from ..blender.data.objects import collections_beside, new_empty
from ..blender.transaction import Transaction
from .base import EffectData
from .specs import object_of


def as_place(
    tx: Transaction, effect: EffectData[Any], link: Any, label: str, shape: str, size: float
) -> Any:
    """Any other link stays as it is."""
    if link is None or object_of(link):
        return link
    collections = collections_beside(effect.scene, effect.host)
    empty = new_empty(tx, f"{effect.host.name} {label}", collections, shape, size)
    empty.location = link
    effect.set_made("input", [*effect.made("input"), empty])
    return empty
