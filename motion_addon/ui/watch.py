"""A quick check of whether a file has effects, so that other files are not slowed down."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ..framework.storage import record
from . import summaries


@dataclass
class _Cache:
    has_no_effects: bool = False
    """True only after a search of all objects has found none."""


_cache = _Cache()


def invalidate() -> None:
    _cache.has_no_effects = False


def has_no_effects() -> bool:
    """As far as is known without a search."""
    return _cache.has_no_effects


def may_have_effects(graph: Any) -> bool:
    """A new effect always links an object into a collection, so only that starts a search."""
    if _cache.has_no_effects and not graph.id_type_updated("COLLECTION"):
        return False
    _cache.has_no_effects = not record.exists_in_file()
    if _cache.has_no_effects:
        summaries.invalidate()
    return not _cache.has_no_effects
