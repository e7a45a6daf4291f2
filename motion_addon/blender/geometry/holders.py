"""Some of a mesh's or a curve's contents, such as shape keys, can be changed only by an object."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy


@contextmanager
def holder_of(data: Any) -> Iterator[Any]:
    """A temporary object for this data, in no scene."""
    holder = bpy.data.objects.new(data.name, data)
    try:
        yield holder
    finally:
        bpy.data.objects.remove(holder)
