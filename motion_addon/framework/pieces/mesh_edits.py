"""Tell the user's changes to a piece's mesh from what a bake built, and carry them to a new mesh.

Each built mesh holds checksums of its contents. Whatever differs from those is the user's.
"""

from __future__ import annotations

import json
import zlib
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from mathutils import Matrix, Vector
from mathutils.kdtree import KDTree

from ...blender.animation import drivers
from ...blender.animation.copying import copy_animation
from ...blender.data.bulk import read, write
from ...blender.geometry.meshes import Attribute, attributes
from ...blender.geometry.vertex_data import GroupWeights, read_groups, write_groups
from ...core.geometry.vectors import Array
from .source_mesh import OWN_PREFIX

BUILT = "motion_built"
FOLD_KEY, REST_KEY = "Whole", "Rest"
"""The shape keys that a bake adds after the basis."""

# Blender adds and changes these as it stores custom normals.
_NOT_PAINT = {"position", "sharp_edge", "custom_normal"}
# A corner is matched by a point this far towards its face's centre, which tells apart the corners
# that meet at one vertex.
_CORNER_INSET = 0.1
_SAME_LENGTH = 1e-3


class Built(NamedTuple):
    """What a bake put into a mesh. It is stored on the mesh as a JSON list."""

    vertex_count: int
    positions: int
    """A checksum, as are the values of `attributes`."""
    landmarks: list[list[float]]
    """The positions of three vertices, by which a move of the whole mesh is measured."""
    attributes: dict[str, int]
    source_slots: list[int]
    """For each material slot, its index on the source. It is -1 for the inside material."""
    materials: list[str]

    @classmethod
    def on(cls, mesh: Any) -> Built | None:
        try:
            return cls(*json.loads(mesh[BUILT]))
        except (KeyError, TypeError, ValueError):
            return None

    def store(self, mesh: Any) -> None:
        mesh[BUILT] = json.dumps(self)

    def with_positions(self, positions: Array) -> Built:
        marked = landmarks(positions)
        return self._replace(positions=checksum(positions), landmarks=marked)


def checksum(values: Array) -> int:
    # Adding zero removes the sign of a zero, which does not survive every round trip.
    return zlib.crc32((values + values.dtype.type(0)).tobytes())


def landmarks(positions: Array) -> list[list[float]]:
    return [positions[index].tolist() for index in _landmark_indices(len(positions))]


def positions_of(mesh: Any) -> Array:
    # The attribute is many times faster to read, but is not there in Edit Mode.
    attribute = None if mesh.is_editmode else mesh.attributes.get("position")
    return read(attribute.data, "vector", 3) if attribute else read(mesh.vertices, "co", 3)


def displacement(mesh: Any, *, shrinks: bool) -> Matrix | None:
    """How Apply Transforms or Set Origin has moved the whole mesh, if it has.

    The drivers put the object back afterwards, so the piece is then out of place. A change of size
    alone is the user's, unless the drivers set the scale too.
    """
    built, vertices = Built.on(mesh), mesh.vertices
    if not built or len(vertices) != built.vertex_count:
        return None
    if list(vertices[0].co) == built.landmarks[0]:
        return None
    now = [vertices[index].co for index in _landmark_indices(built.vertex_count)]
    before = [Vector(point) for point in built.landmarks]
    if any(point == old for point, old in zip(now, before, strict=True)):
        return None
    moved = _frame(now) @ _frame(before).inverted_safe()
    tolerance = _SAME_LENGTH * max((now[1] - now[0]).length, (now[2] - now[0]).length)
    if any((moved @ old - new).length > tolerance for old, new in zip(before, now, strict=True)):
        return None
    size = moved.median_scale
    is_resized = all(
        (old * size - new).length < tolerance for old, new in zip(before, now, strict=True)
    )
    return None if is_resized and not shrinks else moved


@dataclass
class Edits:
    """The user's changes to one object's mesh."""

    mesh: Any
    is_reshaped: bool
    source_slots: list[int | None]
    """As in `Built`, with None for a slot that the user has added."""
    materials: list[Any]
    changed_slots: list[int]
    attributes: list[Attribute]
    groups: dict[str, GroupWeights]
    keys: list[Any]

    @classmethod
    def on(cls, obj: Any) -> Edits:
        mesh, built = obj.data, Built.on(obj.data)
        materials = [slot.material for slot in obj.material_slots]
        blocks = mesh.shape_keys.key_blocks[1:] if mesh.shape_keys else []
        keys = [block for block in blocks if block.name not in {FOLD_KEY, REST_KEY}]
        painted = [
            a
            for a in attributes(mesh)
            if a.name not in _NOT_PAINT and not a.name.startswith(OWN_PREFIX)
        ]
        groups = read_groups(obj) if obj.vertex_groups else {}
        if built is None:
            return cls(
                mesh,
                False,
                [None] * len(materials),
                materials,
                [],
                painted,
                groups,
                keys,
            )
        names = [material.name if material else "" for material in materials]
        return cls(
            mesh,
            checksum(positions_of(mesh)) != built.positions,
            [*built.source_slots, *[None] * len(names)][: len(names)],
            materials,
            [i for i, name in enumerate(names) if [name] != built.materials[i : i + 1]],
            [a for a in painted if checksum(a.values) != built.attributes.get(a.name)],
            groups,
            keys,
        )

    @property
    def has_paint(self) -> bool:
        """Whether any of the changes belong to vertices or faces."""
        return bool(self.attributes or self.groups or self.keys)

    def guess_materials(self, new: Any, of_source: Collection[Any]) -> None:
        """For a mesh from format 1, take any material that the source lacks for the user's."""
        built = Built.on(new)
        self.source_slots = [*(built.source_slots if built else ()), *self.source_slots][
            : len(self.source_slots)
        ]
        self.changed_slots = [i for i, m in enumerate(self.materials) if m and m not in of_source]

    def carry_materials(self, mesh: Any, *, every_slot: bool = False) -> Array:
        """Returns the new index of each old slot."""
        built = Built.on(mesh)
        new_slots = built.source_slots if built else []
        indices = np.zeros(max(len(self.source_slots), 1), dtype=np.int32)
        for index, (slot, material) in enumerate(
            zip(self.source_slots, self.materials, strict=True)
        ):
            is_changed = index in self.changed_slots
            if slot is not None and slot in new_slots:
                indices[index] = new_slots.index(slot)
            elif is_changed or every_slot:
                indices[index] = max(len(mesh.materials), len(new_slots))
            if is_changed or (every_slot and slot not in new_slots):
                while len(mesh.materials) <= indices[index]:
                    mesh.materials.append(None)
                mesh.materials[int(indices[index])] = material
        return indices

    def carry_all(self, obj: Any, shift: Array) -> None:
        """To the object's new mesh. `shift` takes the old positions to the new mesh's space."""
        mesh = obj.data
        if not Built.on(self.mesh):
            # Format 1 has no checksums, so only what a bake does not make is known to be paint.
            self.attributes = [a for a in self.attributes if a.name not in mesh.attributes]
        assigns_slots = any(a.name == "material_index" for a in self.attributes)
        slots = self.carry_materials(mesh, every_slot=assigns_slots)
        if not (self.has_paint and self.mesh.polygons):
            return
        origins = _nearest_elements(self.mesh, mesh, shift)
        for attribute in self.attributes:
            _carry_attribute(attribute, mesh, origins[attribute.domain], slots)
        self._carry_active_layers(mesh)
        self._carry_groups(obj, origins["POINT"])
        if self.keys:
            self._carry_keys(obj, origins["POINT"])

    def _carry_active_layers(self, mesh: Any) -> None:
        names = {attribute.name for attribute in self.attributes}
        for role in ("active_color_name", "default_color_name"):
            if (name := getattr(self.mesh.attributes, role)) in names:
                setattr(mesh.attributes, role, name)
        for layer in self.mesh.uv_layers:
            if layer.name in names and layer.active_render:
                mesh.uv_layers[layer.name].active_render = True

    def _carry_groups(self, obj: Any, origins: Array) -> None:
        count = len(self.mesh.vertices)
        dense = {name: group.dense(count)[origins] for name, group in self.groups.items()}
        write_groups(obj, {name: GroupWeights.from_dense(row) for name, row in dense.items()})

    def _carry_keys(self, obj: Any, origins: Array) -> None:
        if not obj.data.shape_keys:
            obj.shape_key_add(name="Basis")
        old_keys, new_keys = self.mesh.shape_keys, obj.data.shape_keys
        basis = positions_of(obj.data)
        for old in self.keys:
            offsets = read(old.points, "co", 3) - read(old.relative_key.points, "co", 3)
            new = obj.shape_key_add(name=old.name, from_mix=False)
            write(new.points, "co", basis + offsets[origins])
            # The lower limit comes twice, since each limit is clamped by the other.
            for name in ("slider_min", "slider_max", "slider_min", "value", "mute", "vertex_group"):
                setattr(new, name, getattr(old, name))
        own = len(drivers.all_on(new_keys))
        copy_animation(old_keys, new_keys)
        paths = tuple(key.path_from_id() for key in self.keys)
        for curve in drivers.all_on(new_keys)[own:]:
            if not curve.data_path.startswith(paths):
                drivers.remove(new_keys, curve)


def nearest(points: Array, queries: Array) -> Array:
    """For each query, the index of the nearest point."""
    tree = KDTree(len(points))
    for index, point in enumerate(points.tolist()):
        tree.insert(point, index)
    tree.balance()
    return np.array([tree.find(query)[1] for query in queries.tolist()], dtype=int)


def _carry_attribute(attribute: Attribute, mesh: Any, origins: Array, slots: Array) -> None:
    name, kind, domain = attribute.name, attribute.data_type, attribute.domain
    present = mesh.attributes.get(name)
    if present and (present.data_type, present.domain) != (kind, domain):
        mesh.attributes.remove(present)
    if name not in mesh.attributes:
        mesh.attributes.new(name, kind, domain)
    if name == "material_index":
        attribute = Attribute(name, kind, domain, slots.take(attribute.values, mode="clip"))
    attribute.write(mesh, origins)


def _nearest_elements(old: Any, new: Any, shift: Array) -> dict[str, Array]:
    """By attribute domain, the element of the old mesh that each one of the new mesh stands for."""
    before, after = _Corners.of(old), _Corners.of(new)
    if np.array_equal(before.vertices, after.vertices) and np.array_equal(
        before.faces, after.faces
    ):
        corners, faces = np.arange(len(after.vertices)), np.arange(len(after.centres))
    else:
        corners = nearest(before.points + shift, after.points)
        faces = nearest(before.centres + shift, after.centres)
    vertices, edges = np.zeros(len(new.vertices), int), np.zeros(len(new.edges), int)
    vertices[after.vertices] = before.vertices[corners]
    edges[after.edges] = before.edges[corners]
    return {"POINT": vertices, "EDGE": edges, "CORNER": corners, "FACE": faces}


class _Corners(NamedTuple):
    """For each face corner its vertex, edge, face and a point near it. Then each face's centre."""

    vertices: Array
    edges: Array
    faces: Array
    points: Array
    centres: Array

    @classmethod
    def of(cls, mesh: Any) -> _Corners:
        vertices = read(mesh.loops, "vertex_index", 1, np.int32)
        sizes = read(mesh.polygons, "loop_total", 1, np.int32)
        faces = np.repeat(np.arange(len(sizes)), sizes)
        centres, positions = read(mesh.polygons, "center", 3), positions_of(mesh)[vertices]
        points = positions + _CORNER_INSET * (centres[faces] - positions)
        return cls(vertices, read(mesh.loops, "edge_index", 1, np.int32), faces, points, centres)


def _landmark_indices(count: int) -> tuple[int, int, int]:
    return 0, count // 3, 2 * count // 3


def _frame(points: list[Any]) -> Matrix:
    """A frame at the first point, turned and evenly scaled as the three points are."""
    origin, along, across = points[0], points[1] - points[0], points[2] - points[0]
    normal = along.cross(across)
    if not normal.length:
        return Matrix.Translation(origin)
    normal.length = along.length
    axes = Matrix([along, normal.normalized().cross(along), normal]).transposed()
    return Matrix.Translation(origin) @ axes.to_4x4()
