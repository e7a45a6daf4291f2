"""Build meshes from runs of pieces, so that they shade as their source does."""

from __future__ import annotations

import hashlib
from typing import Any, TypeAlias

import bpy
import numpy as np
from bpy.types import Material
from mathutils import Matrix

from ...blender.animation import drivers
from ...blender.data.bulk import write
from ...blender.transaction import Transaction, mark_generated
from ...core.fracture.fragments import OUTSIDE, RIM
from ...core.geometry.vectors import Array, unit
from .mesh_edits import FOLD_KEY, Built, checksum, landmarks
from .source_mesh import CutMesh

Span: TypeAlias = dict[str, slice]
"""For each attribute domain, the range of elements that belongs to a run of pieces."""

_DOMAINS = "POINT", "EDGE", "CORNER", "FACE"
# Thickness folds away while the object is whole, so that it shows neither through glass nor from
# behind an open surface.
WHOLE_BELOW = 1e-6
_INSIDE_SLOT = -1
_WHILE_WHOLE = f"abs(p)<{WHOLE_BELOW:g}"


class MeshBuilder:
    def __init__(
        self, cut: CutMesh, inner_material: Material | None, *, folds: bool = True
    ) -> None:
        fragments, shading = cut.fragments, cut.shading
        tagged = fragments.tagged
        self._fragments, self._shading, self._polygons = fragments, shading, tagged.polygons
        self._origins = {
            "POINT": tagged.vertex_origins,
            "EDGE": shading.corner_edges[tagged.corner_origins[fragments.edge_corners]],
            "CORNER": tagged.corner_origins,
            "FACE": tagged.face_origins,
        }
        self._folded = fragments.without_thickness() if folds else None
        self.materials, self._slots = [*shading.materials], shading.face_slots[tagged.face_origins]
        self._inside: int | None = None
        if inner_material and tagged.layer.any():
            self.materials = [*(self.materials or [None]), inner_material]
            self._slots[tagged.layer != OUTSIDE] = self._inside = len(self.materials) - 1
        self._names = [material.name if material else "" for material in self.materials] or [""]
        self._smooth = shading.smooth[tagged.face_origins] & (tagged.layer != RIM)
        own = unit(self._polygons.centres_and_areas[1], shortest=1e-24).astype(np.float32)
        turned = np.abs(tagged.normals - np.repeat(own, self._polygons.sizes, axis=0)) > 1e-4
        self._has_own_normals = np.logical_or.reduceat(turned.any(axis=1), self._polygons.starts)
        self._has_own_normals &= own.any(axis=1)

    @property
    def is_flat_shaded(self) -> bool:
        return not self._has_own_normals.any()

    @property
    def is_thick(self) -> bool:
        return self._folded is not None

    def span(self, first: int, end: int) -> Span:
        bounds = self._fragments.bounds
        return {name: slice(int(bounds[name][first]), int(bounds[name][end])) for name in _DOMAINS}

    def digest(self) -> bytes:
        """Equal digests mean that the same meshes would be built."""
        digest, shading = hashlib.blake2b(digest_size=16), self._shading
        arrays = [self._polygons.positions, self._polygons.sizes, self._polygons.corners]
        arrays += [self._fragments.tagged.normals, self._fragments.bounds["FACE"], self._slots]
        for array in [*arrays, shading.texture_space, *(a.values for a in shading.attributes)]:
            digest.update(array.tobytes())
        names = [item.name if item else "" for item in [*shading.attributes, *self.materials]]
        digest.update(repr([names, shading.active_names]).encode())
        return digest.digest()

    def topology(self, span: Span) -> tuple[Array, ...]:
        """Numbered from the span's start: edges, corner vertices, corner edges and face starts."""
        fragments, polygons, vertex = self._fragments, self._polygons, span["POINT"].start
        return (
            fragments.edges[span["EDGE"]] - vertex,
            polygons.corners[span["CORNER"]] - vertex,
            fragments.corner_edges[span["CORNER"]] - span["EDGE"].start,
            polygons.starts[span["FACE"]] - span["CORNER"].start,
        )

    def blank(self, name: str, span: Span) -> Any:
        """A new mesh with the span's topology and empty attributes. The caller must delete it."""
        mesh: Any = mark_generated(bpy.data.meshes.new(name))
        edges, vertices, corner_edges, starts = self.topology(span)
        for domain, elements in zip(
            _DOMAINS, (mesh.vertices, mesh.edges, mesh.loops, mesh.polygons), strict=True
        ):
            elements.add(span[domain].stop - span[domain].start)
        write(mesh.attributes[".edge_verts"].data, "value", edges, np.int32)
        write(mesh.attributes[".corner_vert"].data, "value", vertices, np.int32)
        write(mesh.attributes[".corner_edge"].data, "value", corner_edges, np.int32)
        write(mesh.polygons, "loop_start", starts, np.int32)
        for attribute in self._shading.attributes:
            mesh.attributes.new(attribute.name, attribute.data_type, attribute.domain)
        if "sharp_face" not in mesh.attributes:
            mesh.attributes.new("sharp_face", "BOOLEAN", "FACE")
        names = self._shading.active_names
        if names["uv"] in mesh.uv_layers:
            mesh.uv_layers.active = mesh.uv_layers[names["uv"]]
        if names["render_uv"] in mesh.uv_layers:
            mesh.uv_layers[names["render_uv"]].active_render = True
        mesh.attributes.active_color_name = names["color"]
        mesh.attributes.default_color_name = names["render_color"]
        mesh.use_auto_texspace = False
        return mesh

    def fill(
        self, mesh: Any, span: Span, origin: Array, stretch: Array, *, all_slots: bool
    ) -> None:
        """For an object that stands at `origin`, with `stretch` as its scale."""
        positions = ((self._polygons.positions[span["POINT"]] - origin) / stretch).astype(
            np.float32
        )
        write(mesh.attributes["position"].data, "vector", positions)
        checksums = {}
        for attribute in self._shading.attributes:
            elements = self._origins[attribute.domain][span[attribute.domain]]
            attribute.write(mesh, elements)
            checksums[attribute.name] = checksum(attribute.values[elements])
        # Generated texture coordinates then run on across the pieces.
        location, size = self._shading.texture_space
        mesh.texspace_location, mesh.texspace_size = (location - origin) / stretch, size / stretch
        slots, indices = self._fill_slots(mesh, self._slots[span["FACE"]], all_slots)
        if indices is not None:
            checksums["material_index"] = checksum(indices)
        bent = self._has_own_normals[span["FACE"]]
        is_has_own_normals = bool(bent.any())
        sharp = ~(bent | self._smooth[span["FACE"]] & is_has_own_normals)
        write(mesh.attributes["sharp_face"].data, "value", sharp, bool)
        checksums["sharp_face"] = checksum(sharp)
        Built(
            len(positions),
            checksum(positions),
            landmarks(positions),
            checksums,
            [_INSIDE_SLOT if slot == self._inside else slot for slot in slots],
            [self._names[slot] for slot in slots],
        ).store(mesh)
        # Copies of a mesh share their cached normals until they are told of a change.
        mesh.transform(Matrix())
        if is_has_own_normals:
            normals = self._fragments.tagged.normals[span["CORNER"]]
            mesh.normals_split_custom_set(unit(normals * stretch.astype(np.float32)))

    def add_fold(
        self, obj: Any, span: Span, origin: Array, stretch: Array, progress: drivers.Property
    ) -> None:
        """Add the shape key that hides the thickness at Progress 0, if there is thickness."""
        if self._folded is None:
            return
        if not obj.data.shape_keys:
            obj.shape_key_add(name="Basis")
        key = obj.shape_key_add(name=FOLD_KEY, from_mix=False)
        key.relative_key = obj.data.shape_keys.key_blocks[-2]
        write(key.points, "co", (self._folded[span["POINT"]] - origin) / stretch)
        drivers.drive(key, "value", -1, _WHILE_WHOLE, p=progress)

    def _fill_slots(
        self, mesh: Any, slots: Array, all_slots: bool
    ) -> tuple[list[int], Array | None]:
        """Returns the slots that the mesh has, and its faces' indices if it has several."""
        used = [*range(len(self.materials) or 1)] if all_slots else sorted(set(slots.tolist()))
        materials = [self.materials[index] for index in used] if self.materials else []
        for material in materials if all_slots or any(materials) else ():
            mesh.materials.append(material)
        if len(used) == 1:
            return used, None
        indices = np.searchsorted(used, slots).astype(np.int32)
        write(mesh.attributes.new("material_index", "INT", "FACE").data, "value", indices, np.int32)
        return used, indices


def has_fold(mesh: Any) -> bool:
    """Whether the shape key that hides the thickness is there, and still driven."""
    keys = mesh.shape_keys
    curves = [c for c in drivers.all_on(keys) if c.driver.expression == _WHILE_WHOLE]
    return any(curve.driver.is_valid and curve.is_valid for curve in curves)


def swap_mesh(tx: Transaction, obj: Any, mesh: Any) -> None:
    """A mesh with fewer slots drops the object's own materials, so a rollback puts those back."""
    old = obj.data
    own = [(i, slot.material) for i, slot in enumerate(obj.material_slots) if slot.link == "OBJECT"]

    def undo() -> None:
        obj.data = old
        for index, material in own:
            obj.material_slots[index].link = "OBJECT"
            obj.material_slots[index].material = material

    tx.on_rollback(undo)
    obj.data = mesh
