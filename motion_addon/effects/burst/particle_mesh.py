"""Bring a particle's mesh up to date, and keep what the user has added to it.

The vertices and faces are the bake's. Paint, UVs, other attributes, vertex groups and shape keys
may be the user's. Each mesh remembers checksums of what the bake put there, to tell which is whose.
"""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from ...blender.animation.transfer import add_shape_keys_like, copy_animation, retarget_drivers
from ...blender.data.bulk import read, write
from ...blender.geometry.holders import holder_of
from ...blender.geometry.meshes import Attribute, attributes
from ...blender.transaction import Transaction, is_generated
from ...core.geometry.vectors import Array
from . import material_slots
from .node_output import POINT_PREFIX, shape_vertex_count

_BASELINE = "motion_baseline"
_OWN_PREFIX = "motion_"


class _Baseline(NamedTuple):
    """The mesh as the bake made it. It is stored as a JSON list, so only ever append."""

    geometry: int
    layers: dict[str, int]
    groups: int
    size: float


class _Additions(NamedTuple):
    layers: list[Attribute]
    """The attributes that the user has added or changed."""
    removed_layers: set[str]
    has_groups: bool
    has_shape_keys: bool


def is_baked(mesh: Any) -> bool:
    """False for a mesh of the user's own, which they have given to a particle."""
    return is_generated(mesh) or _BASELINE in mesh


def set_baseline(mesh: Any, size: float) -> None:
    baseline = _Baseline(
        geometry_checksum(mesh), _layer_checksums(mesh), len(_group_names(mesh)), size
    )
    mesh[_BASELINE] = json.dumps(baseline)


def hand_over(mesh: Any) -> None:
    """Make it an ordinary mesh."""
    for name in [name for name in mesh.keys() if name.startswith(_OWN_PREFIX)]:  # noqa: SIM118
        del mesh[name]


def geometry_checksum(mesh: Any) -> int:
    """Of the vertices and faces, and of the flights that a single object's points carry."""
    flights = sorted(_point_attributes(mesh), key=lambda attribute: attribute.name)
    return _checksum([read(mesh.vertices, "co", 3), *_faces(mesh), *(a.values for a in flights)])


def _point_attributes(mesh: Any) -> list[Attribute]:
    return [a for a in attributes(mesh) if a.name.startswith(POINT_PREFIX)]


def is_reshaped(mesh: Any) -> bool:
    """Whether its vertices or faces have been edited since the bake."""
    baseline = _baseline(mesh)
    return baseline is not None and baseline.geometry != geometry_checksum(mesh)


def has_additions(mesh: Any) -> bool:
    baseline = _baseline(mesh)
    return baseline is not None and any(_additions(mesh, baseline))


def updated(tx: Transaction, old: Any, fresh: Any, *, overrides_materials: bool) -> Any:
    """A mesh like `fresh`, with the user's additions to `old`. It is `old` if nothing differs."""
    wanted = _baseline(fresh)
    assert wanted is not None
    # A mesh from format 1 has no baseline, so whatever differs from the fresh one is the user's.
    baseline = _baseline(old) or wanted
    materials = material_slots.merged(tx, old, fresh, overrides=overrides_materials)
    is_edited = is_reshaped(old)
    is_same = _baseline(old) == wanted and material_slots.has_same_baseline(old, fresh)
    if is_same and not is_edited and materials == old.materials[:]:
        return old
    if is_edited:
        tx.discard(f'your changes to the shape of "{old.name}"')
    additions = _additions(old, baseline)
    mesh = tx.new(fresh.copy())
    material_slots.assign(mesh, materials)
    copy_animation(old, mesh)
    for name, value in old.items():
        if not name.startswith(_OWN_PREFIX):
            mesh[name] = value
    if _has_same_faces(old, fresh):
        _copy_layers(old, mesh, additions)
        _copy_groups(old, mesh)
        if additions.has_shape_keys:
            _copy_shape_keys(tx, old, mesh, wanted.size / baseline.size)
    elif lost := _names(additions):
        tx.discard(f'your {lost} on "{old.name}", which do not fit the new shape')
    retarget_drivers(tx, old, mesh)
    return mesh


def _baseline(mesh: Any) -> _Baseline | None:
    try:
        return _Baseline(*json.loads(mesh[_BASELINE])[: len(_Baseline._fields)])
    except (KeyError, TypeError, ValueError):
        return None


def _checksum(arrays: Iterable[Array]) -> int:
    checksum = 0
    for values in arrays:
        checksum = zlib.crc32(np.ascontiguousarray(values).data, checksum)
    return checksum


def _faces(mesh: Any) -> list[Array]:
    return [
        read(mesh.loops, "vertex_index", 1, np.int32),
        read(mesh.polygons, "loop_start", 1, np.int32),
    ]


def _has_same_faces(old: Any, fresh: Any) -> bool:
    counts = [(shape_vertex_count(mesh), len(mesh.edges)) for mesh in (old, fresh)]
    return counts[0] == counts[1] and all(map(np.array_equal, _faces(old), _faces(fresh)))


def _layers(mesh: Any) -> list[Attribute]:
    """The attributes of the shape, without the rows of a single object's points."""
    count = shape_vertex_count(mesh)
    return [
        Attribute(
            a.name, a.data_type, a.domain, a.values[:count] if a.domain == "POINT" else a.values
        )
        for a in attributes(mesh)
        if a.name != "position" and not a.name.startswith(POINT_PREFIX)
    ]


def _layer_checksums(mesh: Any) -> dict[str, int]:
    return {layer.name: _checksum([layer.values]) for layer in _layers(mesh)}


def _group_names(mesh: Any) -> list[str]:
    with holder_of(mesh) as holder:
        return list(holder.vertex_groups.keys())


def _additions(mesh: Any, baseline: _Baseline) -> _Additions:
    layers = _layers(mesh)
    changed = [
        layer for layer in layers if baseline.layers.get(layer.name) != _checksum([layer.values])
    ]
    removed = baseline.layers.keys() - {layer.name for layer in layers}
    return _Additions(
        changed, removed, len(_group_names(mesh)) > baseline.groups, bool(mesh.shape_keys)
    )


def _names(additions: _Additions) -> str:
    kinds = {
        "paint or UVs": any(layer.values.any() for layer in additions.layers),
        "vertex groups": additions.has_groups,
        "shape keys": additions.has_shape_keys,
    }
    return " and ".join(name for name, is_there in kinds.items() if is_there)


def _copy_groups(old: Any, mesh: Any) -> None:
    """Those that `mesh` does not have from the particle object already."""
    with holder_of(mesh) as holder:
        groups = {
            index: holder.vertex_groups.new(name=name)
            for index, name in enumerate(_group_names(old))
            if name not in holder.vertex_groups
        }
        for vertex in old.vertices[: shape_vertex_count(old)] if groups else ():
            for member in vertex.groups:
                if member.group in groups:
                    groups[member.group].add([vertex.index], member.weight, "REPLACE")


def _copy_shape_keys(tx: Transaction, old: Any, mesh: Any, growth: float) -> None:
    """Each key keeps its offset from the basis, which grows with the particle."""
    add_shape_keys_like(tx, old, mesh)
    count = shape_vertex_count(mesh)
    basis = read(old.shape_keys.reference_key.data, "co", 3)[:count].astype(float)
    for source, target in zip(old.shape_keys.key_blocks, mesh.shape_keys.key_blocks, strict=True):
        positions = read(mesh.vertices, "co", 3).astype(float)
        positions[:count] += growth * (read(source.data, "co", 3)[:count] - basis)
        write(target.data, "co", positions)


def _copy_layers(old: Any, mesh: Any, additions: _Additions) -> None:
    for name in additions.removed_layers | {layer.name for layer in additions.layers}:
        if name in mesh.attributes:
            mesh.attributes.remove(mesh.attributes[name])
    for layer in additions.layers:
        rows = len(mesh.attributes.new(layer.name, layer.data_type, layer.domain).data)
        # A single object's points repeat the last vertex, and are never shown.
        layer.write(mesh, np.minimum(np.arange(rows), len(layer.values) - 1))
    if not additions.layers:
        return
    for name in ("active_color_name", "default_color_name"):
        if getattr(old.attributes, name) in mesh.color_attributes:
            setattr(mesh.attributes, name, getattr(old.attributes, name))
    for uv in old.uv_layers:
        if uv.name in mesh.uv_layers and uv.active:
            mesh.uv_layers[uv.name].active = True
        if uv.name in mesh.uv_layers and uv.active_render:
            mesh.uv_layers[uv.name].active_render = True
