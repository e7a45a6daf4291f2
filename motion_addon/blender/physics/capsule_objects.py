"""The objects that stand for spheres and tapered capsules.

Such an object is an empty mesh with a Geometry Nodes modifier, whose inputs are the capsule's
sizes. The capsule lies along the object's Z axis, with the origin in its middle. The modifier only
draws it: a solver reads the sizes and the object's matrix.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Collection, Object

from ...core.geometry.vectors import Array, norm
from .. import compat
from ..data.nodes import Graph
from ..data.objects import new_object
from ..transaction import Transaction, mark_generated

# On the node group: the identifiers of its inputs, in the order of `Sizes`.
_MARK = "motion_capsule"
_NAME = "Collider"
_INPUTS = {
    "Start Radius": "The radius of the collider at one end",
    "End Radius": "The radius of the collider at the other end",
    "Length": "The distance between the centres of the two ends. At 0 the collider is a sphere",
}
_SEGMENTS, _RINGS = 12, 9
_RAYS = ("camera", "diffuse", "glossy", "transmission", "volume_scatter", "shadow")


class Sizes(NamedTuple):
    start_radius: float
    end_radius: float
    length: float


def is_capsule(obj: Any) -> bool:
    """With another modifier after its own, or with its own applied, it is a mesh like any other."""
    last = obj.modifiers[-1] if obj.modifiers else None
    return bool(last and last.type == "NODES" and last.node_group and _MARK in last.node_group)


def size_fields(obj: Any) -> dict[str, tuple[Any, str]]:
    """By label, each size as a struct and the path to it from there."""
    modifier = obj.modifiers[-1]
    fields = [compat.node_modifier_input(modifier, key) for key in _identifiers(obj)]
    return dict(zip(_INPUTS, fields, strict=True))


def size_paths(obj: Any) -> list[str]:
    return [compat.node_input_path(obj.modifiers[-1], key) for key in _identifiers(obj)]


def sizes_of(obj: Object) -> Sizes:
    return Sizes(*(struct.path_resolve(path) for struct, path in size_fields(obj).values()))


def set_sizes(tx: Transaction, obj: Any, sizes: Sizes) -> None:
    def write(values: Sizes) -> None:
        for key, value in zip(_identifiers(obj), values, strict=True):
            compat.set_node_input(obj.modifiers[-1], key, float(value))
        obj.update_tag()

    old = sizes_of(obj)
    tx.on_rollback(lambda: write(old))
    write(sizes)


def world_capsules(matrices: Array, sizes: Array) -> Array:
    """(..., 2, 4): each end's centre and radius, from (..., 3, 4) matrices and (..., 3) sizes.

    A capsule stays round, so the larger of the X and Y scales counts for the radii.
    """
    half = matrices[..., 2] * sizes[..., 2:] / 2
    centres = np.stack([matrices[..., 3] - half, matrices[..., 3] + half], axis=-2)
    scale = np.maximum(norm(matrices[..., 0]), norm(matrices[..., 1]))
    return np.concatenate([centres, np.abs(scale * sizes[..., :2])[..., None]], axis=-1)


def new_capsule(tx: Transaction, name: str, collections: Sequence[Collection]) -> Any:
    obj: Any = new_object(tx, name, mark_generated(tx.new(bpy.data.meshes.new(name))), collections)
    groups = (group for group in bpy.data.node_groups if group.get(_MARK) and not group.library)
    obj.modifiers.new(_NAME, "NODES").node_group = next(groups, None) or _new_group(tx)
    obj.display_type, obj.hide_render = "WIRE", True
    # Cycles would otherwise show it in a rendered viewport.
    for ray in _RAYS:
        setattr(obj, f"visible_{ray}", False)
    return obj


def _identifiers(obj: Any) -> list[str]:
    return str(obj.modifiers[-1].node_group[_MARK]).split()


def _new_group(tx: Transaction) -> Any:
    """Each point of a unit sphere moves to where the capsule has that normal."""
    graph = Graph(tx, "Motion Collider")
    start, end, length = (
        graph.input(name, "Float", description=text, subtype="DISTANCE", min_value=0.0)
        for name, text in _INPUTS.items()
    )
    own = graph.add("GeometryNodeObjectInfo", {}, graph.add("GeometryNodeSelfObject", {}))
    scale = graph.add(
        "ShaderNodeVectorMath", {"operation": "ABSOLUTE"}, graph.output_of(own, "Scale")
    )
    x = graph.add("ShaderNodeSeparateXYZ", {}, scale)
    width = graph.call("max", x, graph.output_of(x, "Y"))
    start, end, length = start * width, end * width, length * graph.output_of(x, "Z")
    normal = graph.add("GeometryNodeInputPosition", {})
    height = graph.output_of(graph.add("ShaderNodeSeparateXYZ", {}, normal), "Z")
    is_end = graph.call("GREATER_THAN", height * length, start - end)
    centre = graph.add("ShaderNodeCombineXYZ", {}, Z=(is_end - 0.5) * length)
    point = centre + normal * (start + is_end * (end - start))
    sphere = graph.add("GeometryNodeMeshUVSphere", {}, _SEGMENTS, _RINGS, 1.0)
    # Undoing the object's scale keeps the drawing round, as the solver has it.
    group = graph.finish(graph.add("GeometryNodeSetPosition", {}, sphere, Position=point / scale))
    group[_MARK] = " ".join(graph.identifiers[name] for name in _INPUTS)
    return group
