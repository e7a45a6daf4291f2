"""Keep the temporary data of a paused bake out of the user's file.

Blender has no handler for an autosave or for a new undo step. So during a pause that data is marked
as runtime data, which no save writes. Undo steps do hold it, and it is deleted when one is read.
A bake pauses only before its first write, so all that it has made until then is temporary.
"""

from __future__ import annotations

import functools
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray


@dataclass
class _Bake:
    newest: int
    """The highest `session_uid` when the bake last began or went on. Blender counts them up."""
    made: set[int] = field(default_factory=set)


_bakes: list[_Bake] = []
_ever_hidden: set[int] = set()


@contextmanager
def tracked() -> Iterator[None]:
    """Note the data that is made inside."""
    _bakes.append(_Bake(_newest()))
    try:
        yield
    finally:
        _bakes.pop()


def hide() -> None:
    """Call this when a bake pauses."""
    for bake in _bakes:
        for _, uids in _session_uids():
            bake.made.update(uids[uids > bake.newest].tolist())
        for data in _find(bake.made):
            data.is_runtime_data = True
        _ever_hidden.update(bake.made)


def reveal() -> None:
    """Call this before it goes on, since it may yet make some of the data part of its result."""
    for bake in _bakes:
        for data in _find(bake.made):
            data.is_runtime_data = False
        bake.newest = _newest()


def delete_revived() -> None:
    """Call this after an undo or a redo."""
    if revived := [data for data in _find(_ever_hidden) if data.is_runtime_data]:
        bpy.data.batch_remove(revived)


def forget() -> None:
    """Call this when the undo history is gone."""
    _ever_hidden.clear()


def _newest() -> int:
    return max(int(uids.max()) for _, uids in _session_uids())


def _find(wanted: Collection[int]) -> list[Any]:
    holders = (
        [blocks for blocks, uids in _session_uids() if any(map(wanted.__contains__, uids.tolist()))]
        if wanted
        else []
    )
    return [data for blocks in holders for data in blocks if data.session_uid in wanted]


def _session_uids() -> Iterator[tuple[Any, NDArray[np.int32]]]:
    for name in _data_collections():
        blocks = getattr(bpy.data, name)
        if count := len(blocks):
            uids = np.empty(count, np.int32)
            blocks.foreach_get("session_uid", uids)
            yield blocks, uids


@functools.cache
def _data_collections() -> list[str]:
    properties: Any = bpy.types.BlendData.bl_rna.properties
    return [
        p.identifier for p in properties if p.type == "COLLECTION" and p.identifier != "all_ids"
    ]
