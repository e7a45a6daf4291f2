"""The walk over data other than objects: meshes, shape keys, collections, images and nodes."""

from __future__ import annotations

import zlib
from abc import ABC
from typing import Any

import bpy
import numpy as np

from ... import compat
from ...data.bulk import read
from . import contents, node_graph
from .node_graph import NodeGraph
from .walk import Walk

# Nothing within these changes a shape or a transform, so it only matters which one is used.
_OPAQUE = bpy.types.Material | bpy.types.Scene | bpy.types.Text | bpy.types.World


class DataWalk(Walk, ABC):
    simulated = False
    """Whether frames must be stepped in order."""

    def _walk_data(self, data: Any) -> None:
        if isinstance(data, _OPAQUE):
            self.add(data.name)
        elif isinstance(data, bpy.types.Mesh):
            self._mesh(data)
        elif isinstance(data, bpy.types.Key):
            self._shape_keys(data)
        elif isinstance(data, bpy.types.NodeTree):
            self._node_tree(data)
        elif isinstance(data, bpy.types.Image):
            self._image(data)
        else:
            self._struct(data, with_geometry=True)
        if isinstance(data, bpy.types.Collection):
            self.add([self._path(obj, "hide_viewport") for obj in data.objects])

    def _mesh(self, mesh: Any) -> None:
        self._struct(mesh, with_geometry=True)
        self.add(*contents.topology(mesh), mesh.has_custom_normals)
        self.add([layer.name for layer in mesh.uv_layers if layer.active_render])
        if not mesh.use_auto_texspace:
            self.add(self._path(mesh, "texspace_location"), self._path(mesh, "texspace_size"))
        if mesh.has_custom_normals:
            # Versions decode them with different rounding errors.
            normals = np.round(read(mesh.corner_normals, "vector", 3), 3) + 0.0
            self._digest.add_optional("Mesh normals", compat.VERSION, zlib.crc32(normals.data))

    def _walk_weights(self, obj: Any) -> None:
        # Renaming a bone renames its group, so such a group goes by the bone's index.
        rigs = [m.object.data for m in obj.modifiers if m.type == "ARMATURE" and m.object]
        if obj.parent and obj.parent.pose and obj.parent_type == "ARMATURE":
            rigs.append(obj.parent.data)
        bones = [{name: index for index, name in enumerate(rig.bones.keys())} for rig in rigs]
        for name in obj.vertex_groups.keys():  # noqa: SIM118
            self.add([indices.get(name, name) for indices in bones] or name)
        if obj.type == "MESH" and obj.vertex_groups:
            self.add(contents.weights(obj.data))

    def _shape_keys(self, key: Any) -> None:
        self._struct(key, skip="key_blocks")
        blocks = key.key_blocks
        has_keyed_points = any(
            not isinstance(struct, bpy.types.Key | bpy.types.ShapeKey)
            for struct in self._animated_in(key)
        )
        is_bulk = isinstance(key.user, bpy.types.Mesh) and not has_keyed_points
        for block in blocks:
            self._struct(block, skip="relative_key points" + " data" * is_bulk)
            self.add(blocks.find(block.relative_key.name))
            if is_bulk:
                self.add(read(block.points, "co", 3))

    def _image(self, image: Any) -> None:
        if image.source in {"SEQUENCE", "MOVIE"}:
            self.animated = True
            self._struct(image, skip="pixels")
        else:
            self._struct(image, "alpha_mode colorspace_settings")
            self.add(image.size[:], contents.pixel_checksum(image))

    def _node_tree(self, tree: Any) -> None:
        self._struct(tree, skip="nodes links interface")
        for item in tree.interface.items_tree:
            if item.item_type == "SOCKET":
                # A default is copied to each new user of the group, and not read after that.
                self._struct(item, skip="default_value default_attribute_name")
        graph = NodeGraph(tree)
        for node in graph.numbers:
            self._node(node, graph)

    def _node(self, node: Any, graph: NodeGraph) -> None:
        kind = self._struct(node, skip="inputs outputs paired_output", with_geometry=True)
        linked = []
        for socket in node_graph.inputs(node):
            value: object = graph.sources(socket)
            if value:
                linked.append(value)
            else:
                value = self._path(socket, "default_value", with_geometry=True)
            # Some versions have a socket for each data type, as "A" and "A_INT", and some only one.
            name = socket.identifier.partition("_")[0]
            self._digest.add_optional(kind, name, (graph.numbers[node], value))
        self.add(kind, linked)
        if not node.inputs and kind != "NodeGroupInput":
            # A Value or Color node keeps its value in its output.
            self.add(self._path(node, "outputs[0].default_value"))
        self._scene_inputs(kind)

    def _scene_inputs(self, node_type: str) -> None:
        if node_type == "GeometryNodeSimulationOutput":
            self.needs_scene = self.simulated = True
        if node_type in {"GeometryNodeSimulationOutput", "GeometryNodeInputSceneTime"}:
            self._struct(self._scene.render, "fps fps_base")
        elif node_type == "GeometryNodeInputActiveCamera":
            self.needs_scene = True
            self._struct(self._scene, "camera", with_geometry=True)
