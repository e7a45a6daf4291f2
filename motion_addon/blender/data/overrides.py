"""Library overrides: which linked data they stand for, and which belong to one character."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

import bpy
from bpy.types import ID, Object, Scene

from .data_paths import embedding
from .membership import in_scene


def is_local(data: ID) -> bool:
    return not (data.library or data.override_library)


def holder_of(data: Any) -> Any:
    """The data-block whose override covers this one. Node trees and shape keys have none."""
    return getattr(data, "user", None) or embedding(data)[0]


def reference_of(data: Any) -> Any:
    """The linked counterpart of an override in this file, or of its node tree or shape keys."""
    holder = holder_of(data)
    if holder.library or not holder.override_library:
        return None
    reference = holder.override_library.reference
    if holder == data:
        return reference
    return getattr(reference, "shape_keys" if data.id_type == "KEY" else "node_tree", None)


def as_linked(data: Any) -> Any:
    """The linked data that this overrides, or else the data itself."""
    return data and (reference_of(data) or data)


def make_editable(data: ID) -> None:
    """Blender resets a system override on loading."""
    holder_of(data).override_library.is_system_override = False


def library_name(data: Any) -> str:
    """The name of the file that linked or overridden data comes from."""
    return PurePath(as_linked(data).library.filepath.replace("\\", "/").lstrip("/")).name


class Overrides:
    """The overrides that a scene shows. It holds Blender data, so it must not be kept."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._by_type: dict[str, dict[ID, list[Any]]] = {}
        self._plays_as_linked: dict[ID, bool] = {}

    def of(self, linked: ID) -> list[Any]:
        if linked.id_type not in self._by_type:
            found = self._by_type[linked.id_type] = {}
            for data in _all_of_type(linked):
                if data.override_library and not data.library:
                    found.setdefault(data.override_library.reference, []).append(data)
        return list(filter(self._is_shown, self._by_type[linked.id_type].get(linked, ())))

    def counterpart(self, linked: ID, beside: Any) -> Any:
        """What stands for linked data in the character that `beside` is part of, or None."""
        candidates = self.of(linked)
        for is_related in (_share_a_parent, _share_a_root):
            if related := [data for data in candidates if is_related(data, beside)]:
                return related[0]
        if len(candidates) == 1 and len(self.of(reference_of(beside))) == 1:
            return candidates[0]
        return linked if self._is_shown(linked) else None

    def plays_as_linked(self, override: Any) -> bool:
        """Whether the whole character still plays the animation that it has in its own file."""
        if override not in self._plays_as_linked:
            self._plays_as_linked[override] = _plays_as_linked(override)
        return self._plays_as_linked[override]

    def _is_shown(self, data: ID) -> bool:
        return bool(in_scene(self._scene, [data]) if isinstance(data, Object) else data.users)


def _plays_as_linked(override: Any) -> bool:
    members = [o for o in bpy.data.objects if o.override_library and _share_a_root(o, override)]
    shapes = [getattr(obj.data, "shape_keys", None) for obj in members]
    everything = filter(None, [override, *members, *(obj.data for obj in members), *shapes])
    return all(list(_actions(data)) == list(_actions(as_linked(data))) for data in everything)


def _actions(data: Any) -> Iterator[ID]:
    if animation := getattr(data, "animation_data", None):
        strips = [strip for track in animation.nla_tracks for strip in track.strips]
        yield from filter(None, (player.action for player in (animation, *strips)))


def _all_of_type(data: ID) -> Any:
    properties: Any = bpy.data.bl_rna.properties
    return next(
        getattr(bpy.data, prop.identifier)
        for prop in properties
        if prop.type == "COLLECTION"
        and isinstance(data, getattr(bpy.types, prop.fixed_type.identifier))
    )


def _share_a_root(one: Any, other: Any) -> bool:
    return bool(one.override_library.hierarchy_root == other.override_library.hierarchy_root)


def _share_a_parent(one: Any, other: Any) -> bool:
    return bool(_top_parent(one) == _top_parent(other))


def _top_parent(data: Any) -> Any:
    """By the library's parenting, since a shot may put one character on another."""
    while isinstance(data, Object) and data.parent:
        if as_linked(data.parent) != as_linked(data).parent:
            break
        data = data.parent
    return data
