"""Resolve RNA data paths to the data-block and the property that they refer to."""

from __future__ import annotations

import re
from typing import Any

import bpy
from bpy.types import ID

_CUSTOM = re.compile(r'(.*?)\["((?:\\.|[^"\\])*)"\]$')
_INDEX = re.compile(r"(.*)\[(\d+)\]$")


def within_its_id(data: ID, path: str) -> tuple[ID, str]:
    """The innermost data-block that a path enters, and the rest of the path from there.

    A path such as `data.lens` leads from an object into its camera, which holds the keys.
    """
    for separator in reversed(list(re.finditer(r"(?<=.)[.\[]", path))):
        try:
            inner = data.path_resolve(path[: separator.start()])
        except ValueError:
            continue
        if isinstance(inner, ID):
            return inner, path[separator.start() :].removeprefix(".")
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
    """The data-block that embeds this node tree and the path to it, or `(data, "")`.

    An embedded tree, such as a material's, can only be referred to through its owner.
    """
    if data.is_embedded_data:
        for name in ("materials", "worlds", "lights", "scenes", "textures", "linestyles"):
            for owner in getattr(bpy.data, name):
                if getattr(owner, "node_tree", None) == data:
                    return owner, "node_tree"
    return data, ""
