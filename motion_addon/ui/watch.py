"""Knows cheaply whether a file has any effects, so that one without them pays nothing."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import bpy

from ..framework import record
from . import summaries


@dataclass
class _Memory:
    has_none: bool = False
    """As far as is known. Only a search can set it."""


_memory = _Memory()


def forget() -> None:
    _memory.has_none = False


def may_have_effects(graph: Any) -> bool:
    """An effect can only come with an object, which a collection then takes in."""
    if _memory.has_none and not graph.id_type_updated("COLLECTION"):
        return False
    _memory.has_none = not any(map(record.has_record, bpy.data.objects))
    if _memory.has_none:
        summaries.invalidate()
    return not _memory.has_none
