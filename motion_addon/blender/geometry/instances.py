"""Read an object's Geometry Nodes instances as part of its mesh."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.types import Object

from ..data.nodes import Graph
from ..transaction import Transaction

WEIGHTS = "motion_piece_weight"
"""The attribute in which a realizer holds the weights of a vertex group."""


def may_have_instances(obj: Object) -> bool:
    return any(modifier.type == "NODES" for modifier in obj.modifiers)


def new_realizer(tx: Transaction, obj: Object, vertex_group: str = "") -> Object:
    """An unlinked object that evaluates to the geometry of `obj`, with its instances made real.

    Unlike `Depsgraph.object_instances`, this also works while `obj` is hidden.
    """
    graph = Graph(tx, "Motion Realizer")
    info = graph.add("GeometryNodeObjectInfo", {"transform_space": "ORIGINAL"}, obj)
    geometry = graph.add("GeometryNodeRealizeInstances", {}, graph.output_of(info, "Geometry"))
    if vertex_group:
        weights = graph.attribute(vertex_group, "FLOAT")
        geometry = graph.add(
            "GeometryNodeStoreNamedAttribute", {}, geometry, Name=WEIGHTS, Value=weights
        )
    realizer: Any = tx.new(bpy.data.objects.new(obj.name, tx.new(bpy.data.meshes.new(obj.name))))
    realizer.modifiers.new("Realize", "NODES").node_group = graph.finish(geometry)
    result: Object = realizer
    return result
