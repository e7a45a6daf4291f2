"""Data paths: the data that they lead into, and the property that they end at."""

from __future__ import annotations

import re
from typing import Any

import bpy
from bpy.types import ID

_CUSTOM = re.compile(r'(.*?)\["((?:\\.|[^"\\])*)"\]$')
_INDEX = re.compile(r"(.*)\[(\d+)\]$")


def within_its_id(data: ID, path: str) -> tuple[ID, str]:
    """A path may lead into other data, as `data.lens` does, and the keys are there."""
    for joint in reversed(list(re.finditer(r"(?<=.)[.\[]", path))):
        try:
            inner = data.path_resolve(path[: joint.start()])
        except ValueError:
            continue
        if isinstance(inner, ID):
            return inner, path[joint.start() :].removeprefix(".")
    return data, path


def without_index(path: str) -> tuple[str, int | None]:
    found = _INDEX.match(path)
    return (found[1], int(found[2])) if found else (path, None)


def joined(head: str, path: str) -> str:
    return head + ("." if head and not path.startswith("[") else "") + path


def is_custom(path: str) -> bool:
    return path.endswith('"]')


def owner_and_name(data: Any, path: str) -> tuple[Any, str]:
    """The struct that has the property, and the property's plain name."""
    if custom := _CUSTOM.match(path):
        head, name = custom[1], bpy.utils.unescape_identifier(custom[2])
    else:
        head, _, name = path.rpartition(".")
    return data.path_resolve(head) if head else data, name


def set_value(data: Any, path: str, value: Any) -> None:
    struct, name = owner_and_name(data, path)
    if is_custom(path):
        struct[name] = value
        data.update_tag()
    else:
        setattr(struct, name, value)


def embedding(data: ID) -> tuple[ID, str]:
    """A material's node tree is stored inside it, so only a path from there can point at it."""
    if data.is_embedded_data:
        for name in ("materials", "worlds", "lights", "scenes", "textures", "linestyles"):
            for owner in getattr(bpy.data, name):
                if getattr(owner, "node_tree", None) == data:
                    return owner, "node_tree"
    return data, ""
