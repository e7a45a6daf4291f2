"""Meshes that nobody would bump into: the cutters of Booleans, and the containers of volumes."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

import bpy
from bpy.types import Collection, Object

from ...blender import compat
from ...blender.animation import visibility
from .level import has_keyed_visibility

# Nodes that use a mesh up, so that it is not in their result.
_CONSUMING_NODES = {"GeometryNodeMeshBoolean", "GeometryNodeMeshToVolume"}
_OPERANDS = {"BOOLEAN", "MESH_TO_VOLUME"}


def non_solids() -> set[Object]:
    """Of the whole file, since a collection instance may show any object.

    An operand that is shown as a solid is one. An object that merely does not render is a
    collision proxy.
    """
    is_volume, consumes = functools.cache(_is_volume), functools.cache(_consumes_meshes)
    has_volumes = any(map(is_volume, bpy.data.materials))
    operands: set[Any] = set()
    found = set()
    objects: Any = bpy.data.objects
    for obj in objects:
        for modifier in obj.modifiers:
            if modifier.type in _OPERANDS:
                is_group = getattr(modifier, "operand_type", "") == "COLLECTION"
                operands.add(modifier.collection if is_group else modifier.object)
            elif modifier.type == "NODES" and modifier.node_group and consumes(modifier.node_group):
                operands.update(_node_inputs(modifier))
            elif modifier.type == "FLUID" and modifier.fluid_type == "DOMAIN":
                found |= {obj} if modifier.domain_settings.domain_type == "GAS" else set()
        slots = obj.material_slots if has_volumes else ()
        if slots and all(is_volume(slot.material) for slot in slots):
            found.add(obj)
    for operand in filter(None, operands):
        members = operand.all_objects if isinstance(operand, Collection) else [operand]
        found.update(filter(_is_out_of_sight, members))
    return found


def _is_out_of_sight(obj: Any) -> bool:
    is_outline = obj.display_type in {"WIRE", "BOUNDS"}
    is_hidden = obj.hide_render or obj.hide_viewport or not obj.visible_camera
    # The answer must not depend on the current frame.
    is_hidden = is_hidden or has_keyed_visibility(obj, visibility.PATHS)
    return bool(is_outline or is_hidden or all(c.hide_render for c in obj.users_collection))


def _is_volume(material: Any) -> bool:
    """Whether it has a volume, and no surface or a wholly transparent one."""
    nodes = material.node_tree.nodes if material and material.node_tree else ()
    outputs = [n for n in nodes if n.type == "OUTPUT_MATERIAL" and n.is_active_output]
    return any(
        output.inputs["Volume"].is_linked
        and all(
            link.is_muted or link.from_node.type == "BSDF_TRANSPARENT"
            for link in output.inputs["Surface"].links
        )
        for output in outputs
    )


def _nodes_in(tree: Any) -> Iterator[Any]:
    """With those of the groups within it."""
    trees = [tree]
    for inner in trees:
        for node in inner.nodes:
            yield node
            if (group := getattr(node, "node_tree", None)) and group not in trees:
                trees.append(group)


def _consumes_meshes(tree: Any) -> bool:
    return any(node.bl_idname in _CONSUMING_NODES for node in _nodes_in(tree))


def _node_inputs(modifier: Any) -> list[Object | Collection]:
    values = [struct.path_resolve(path) for struct, path in compat.node_modifier_inputs(modifier)]
    for node in _nodes_in(modifier.node_group):
        values += [s.default_value for s in node.inputs if s.type in {"OBJECT", "COLLECTION"}]
    return [value for value in values if isinstance(value, Object | Collection)]
