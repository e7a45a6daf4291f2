"""Create simple materials, and find the texture coordinates that materials read."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bpy

from .. import compat

# With nothing plugged in, these textures use UVs or the view instead of Generated coordinates.
_NOT_GENERATED = {"TEX_IMAGE", "TEX_ENVIRONMENT", "TEX_SKY", "TEX_IES", "TEX_WHITE_NOISE"}


def new_material(name: str, colour: Iterable[float], roughness: float = 0.4) -> Any:
    material: Any = bpy.data.materials.new(name)
    material.diffuse_color = (*colour, 1.0)
    shader = shader_of(material)
    shader.inputs["Base Color"].default_value = material.diffuse_color
    shader.inputs["Roughness"].default_value = roughness
    return material


def shader_of(material: Any) -> Any:
    """The Principled BSDF node. It is found by type, since node names may be translated."""
    return next(n for n in compat.shader_nodes(material).nodes if n.type == "BSDF_PRINCIPLED")


def coordinates_used(materials: Iterable[Any]) -> set[str]:
    """Which of "Generated", "Object" and "Position" coordinates the materials read.

    "Object" means the shaded object's own space. Another object's space counts as "Position".
    """
    trees = [m.node_tree for m in dict.fromkeys(materials) if m and m.node_tree]
    used = set()
    for tree in trees:
        for link in tree.links:
            node, name = link.from_node, link.from_socket.name
            if node.type == "GROUP" and node.node_tree and node.node_tree not in trees:
                trees.append(node.node_tree)
            elif node.type == "TEX_COORD":
                used.add("Position" if name == "Object" and node.object else name)
            elif node.type == "NEW_GEOMETRY" and name == "Position":
                used.add(name)
            elif node.type.startswith("TEX_") and node.type not in _NOT_GENERATED:
                vector = node.inputs.get("Vector")
                if vector and not vector.is_linked:
                    used.add("Generated")
    return used & {"Generated", "Object", "Position"}
