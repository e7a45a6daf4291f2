"""Carry the user's work on a hose's skin over to a mesh of another size or topology.

Sculpting and shape keys travel as offsets from the built positions. Where the topology changes,
links and balls copy their counterparts, and a tube is resampled by position along and round it.
"""

from __future__ import annotations

import functools
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np

from ....blender.animation.copying import copy_animation, copy_values
from ....blender.data.bone_settings import custom_properties, set_custom_properties
from ....blender.data.bulk import read, write
from ....blender.geometry import meshes
from ....blender.geometry.resampling import ByIndex, ByPosition, Resampling
from ....blender.geometry.vertex_data import GroupWeights, move_points, point_lists, read_groups
from ....blender.transaction import Transaction
from ....core.animation.transforms import transform_points
from ....core.geometry import quaternions
from ....core.geometry.vectors import Array
from ....core.hose import tube
from ....core.hose.segment_map import SegmentMap
from ....framework.notes import listed_names
from ..settings import SWEPT_STYLES
from . import baseline
from .baseline import NORMALS, Baseline
from .look import Look

_DOMAINS = ("POINT", "FACE", "CORNER")
_MESH_SETTINGS = ("use_auto_texspace", "use_mirror_x", "use_mirror_y", "use_mirror_z")
_SHAPE_KEY_SETTINGS = (
    *("slider_max", "slider_min", "value"),
    *("mute", "lock_shape", "interpolation", "vertex_group"),
)
_SLIDER_LIMIT = 10.0
_WEIGHT_TOLERANCE = 1e-4


@dataclass
class OldSkin:
    obj: Any
    look: Look
    baseline: Baseline
    to_built: Array
    """Takes a transform that the user applied back off the vertices."""
    scale: float
    """The scale of that transform, which the hose's settings have taken over."""

    def __post_init__(self) -> None:
        self.mesh = self.obj.data
        self.is_remodelled = baseline.topology_checksum(self.mesh) != self.baseline.topology
        self.is_joined = np.asarray(~self.baseline.positions.any(axis=1) & self.is_remodelled)
        present = transform_points(self.to_built, read(self.mesh.vertices, "co", 3))
        self.built = np.where(self.is_joined[:, None], present, self.baseline.positions)

    def offsets(self, points: Array) -> Array:
        """How far the user has moved the vertices, or a shape key's points."""
        return np.asarray(self.scale * (transform_points(self.to_built, points) - self.built))


def resize(tx: Transaction, old: OldSkin, look: Look, built: Array | None = None) -> None:
    """Move the vertices of the mesh that is there. Without `built`, the user's topology is kept."""
    if built is None:
        built = old.look.resized(old.built, look, np.where(old.is_joined, old.scale, np.nan))
    move_points(tx, old.obj.data, lambda points: built + old.offsets(points))
    positions = np.where(old.is_joined[:, None], 0.0, built)
    replace(old.baseline, positions=positions).store(tx, old.obj.data)


class Transfer:
    """From the old skin to a newly built mesh."""

    def __init__(self, tx: Transaction, old: OldSkin, look: Look, built: Any) -> None:
        self._tx, self._old, self._look, self._built = tx, old, look, built
        self._baseline = Baseline.of_new(built)
        self._is_same_topology = (
            not old.is_remodelled
            and self._baseline.topology == old.baseline.topology
            and (look.segments, look.style) == (old.look.segments, old.look.style)
        )
        self._has_same_parts = self._is_same_topology or _repeats_same_parts(old, look, built)

    def mesh(self) -> Any:
        """The built mesh with the user's data, other than vertex groups and materials."""
        old = self._old
        self._report_losses()
        mesh = self._built
        self._carry_settings(old.mesh, mesh, _MESH_SETTINGS)
        if not mesh.use_auto_texspace:
            copy_values(old.mesh, mesh, ("texspace_location", "texspace_size"))
        if old.mesh.shape_keys:
            self._add_shape_keys()
        # An extruded vertex shares its built position, so its offset would tear the new skin.
        dropped = old.offsets(read(old.mesh.vertices, "co", 3)) if old.is_remodelled else 0.0
        for source, points in zip(point_lists(old.mesh), point_lists(mesh), strict=True):
            offsets = old.offsets(read(source, "co", 3)) - dropped
            moved = self._turned(self._resampling["POINT"].mix(offsets)) if offsets.any() else 0.0
            write(points, "co", self._baseline.positions + moved)
        self._carry_attributes(mesh)
        self._baseline.store(self._tx, mesh)
        mesh.update()
        return mesh

    def groups(self, old_names: list[str], names: list[str]) -> dict[str, GroupWeights]:
        """All the new vertex groups: those of the bones in `names`, and then the user's."""
        own = read_groups(self._old.obj)
        old_chain = [own.pop(name, None) for name in old_names]
        chain = _by_segment(self._look, len(self._built.vertices))
        if self._is_painted(old_chain):
            old = self._old.look
            if (old.segments, old.style) == (self._look.segments, self._look.style):
                pairs = zip(old_chain, chain, strict=True)
                chain = [self._resampled(mine) if mine else built for mine, built in pairs]
            else:
                self._tx.discard(f'your painting of the bones\' weights on "{self._old.obj.name}"')
        groups = dict(zip(names, chain, strict=True))
        return groups | {n: self._resampled(group) for n, group in own.items() if n not in groups}

    def _resampled(self, group: GroupWeights) -> GroupWeights:
        if self._is_same_topology:
            return group
        weights = self._resampling["POINT"].mix(group.dense(len(self._old.mesh.vertices)))
        return GroupWeights.from_dense(np.where(weights > _WEIGHT_TOLERANCE, weights, 0.0))

    def move_vertex_users(self, users: list[Any]) -> None:
        """Hooks on the skin and children of its vertices hold indices. Bindings cannot follow."""
        if self._is_same_topology:
            return
        skin, tx = self._old.obj, self._tx
        for hook in (modifier for modifier in skin.modifiers if modifier.type == "HOOK"):
            old_indices = list(hook.vertex_indices)
            if old_indices:
                is_hooked = np.isin(self._resampling["POINT"].nearest(), old_indices)
                tx.on_rollback(functools.partial(hook.vertex_indices_set, old_indices))
                hook.vertex_indices_set(np.flatnonzero(is_hooked).tolist())
        objects: list[Any] = [user for user in users if isinstance(user, bpy.types.Object)]
        for child in objects:
            if child.parent == skin and child.parent_type.startswith("VERTEX"):
                old_indices = list(child.parent_vertices)
                tx.on_rollback(functools.partial(setattr, child, "parent_vertices", old_indices))
                child.parent_vertices = self._nearest_vertices(old_indices)
        bound = [
            modifier.name
            for obj in objects
            for modifier in obj.modifiers
            if (getattr(modifier, "is_bound", False) or getattr(modifier, "is_bind", False))
            and skin in (obj, getattr(modifier, "target", None), getattr(modifier, "object", None))
        ]
        if bound:
            tx.discard(f'the binding of {listed_names(sorted(bound))} to "{skin.name}"')

    @functools.cached_property
    def _resampling(self) -> Resampling:
        old, built = self._old, self._built
        if self._is_same_topology:
            sizes = zip(_DOMAINS, _size(built), strict=True)
            return ByIndex(old.mesh, built, {domain: np.arange(size) for domain, size in sizes})
        if self._has_same_parts:
            return ByIndex(old.mesh, built, _part_indices(old, self._look))
        return ByPosition(old.mesh, built, *self._normalised)

    @functools.cached_property
    def _normalised(self) -> tuple[Array, Array]:
        old = self._old
        return old.look.normalised(old.built), self._look.normalised(self._baseline.positions)

    def _nearest_vertices(self, old_indices: list[int]) -> list[int]:
        """Each is a different vertex, since three of them have to span a plane."""
        old_points, points = self._normalised
        found: list[int] = []
        for index in old_indices:
            distances = np.linalg.norm(points - old_points[min(index, len(old_points) - 1)], axis=1)
            distances[found] = np.inf
            found.append(int(distances.argmin()))
        return found

    def _turned(self, offsets: Array) -> Array:
        """A link's offsets turn with its twist."""
        old, look = self._old.look, self._look
        if look.style != "LINKS" or not self._has_same_parts:
            return offsets
        origins = _origins(old.segments, look.segments)
        angles = look.link_twist * np.arange(look.segments) - old.link_twist * origins
        turns = quaternions.from_vector(angles[:, None] * [0.0, 1.0, 0.0])
        by_link = offsets.reshape(look.segments, -1, 3)
        return quaternions.rotate(turns[:, None], by_link).reshape(-1, 3)

    def _carry_settings(self, old: Any, new: Any, names: tuple[str, ...]) -> None:
        """Of the mesh, or of its shape keys' data-block."""
        copy_values(old, new, names)
        set_custom_properties(new, custom_properties(old))
        if strips := copy_animation(old, new):
            self._tx.discard(f'parts of the NLA strips {listed_names(strips)} of "{old.name}"')

    def _add_shape_keys(self) -> None:
        """With the old ones' settings and animation, but not yet their points."""
        old, mesh = self._old.mesh.shape_keys, self._built
        # Shape keys live on the mesh, but only an object can add them.
        holder = bpy.data.objects.new(mesh.name, mesh)
        try:
            blocks = [holder.shape_key_add(name=b.name, from_mix=False) for b in old.key_blocks]
        finally:
            bpy.data.objects.remove(holder)
        for old_block, block in zip(old.key_blocks, blocks, strict=True):
            # Each limit of the slider is held beyond the other, so the range is opened first.
            block.slider_min = -_SLIDER_LIMIT
            copy_values(old_block, block, _SHAPE_KEY_SETTINGS)
            block.relative_key = mesh.shape_keys.key_blocks[old_block.relative_key.name]
        self._carry_settings(old, mesh.shape_keys, ("use_relative", "eval_time"))

    def _carry_attributes(self, mesh: Any) -> None:
        """What the user has added, edited or deleted. The rest is as it was newly built."""
        old, as_built = self._old.mesh, self._old.baseline.attributes
        present = baseline.attribute_checksums(old)
        for name in as_built.keys() - present.keys():
            if name in mesh.attributes:
                mesh.attributes.remove(mesh.attributes[name])
        edited = {name for name, checksum in present.items() if as_built.get(name) != checksum}
        for attribute in meshes.attributes(old):
            if attribute.name in edited:
                self._carry_attribute(attribute, mesh)
        seams = read(old.edges, "use_seam", 1, bool)
        if seams.any() and "uv_seam" not in old.attributes:
            write(mesh.edges, "use_seam", self._resampling["EDGE"].mix(seams), bool)
        if NORMALS in edited and "custom_normal" not in edited:
            normals = self._resampling["CORNER"].mix(read(old.corner_normals, "vector", 3))
            mesh.normals_split_custom_set(self._turned(normals))
        for layer in old.uv_layers:
            if (copy := mesh.uv_layers.get(layer.name)) and layer.active:
                copy.active = True
            if copy and layer.active_render:
                copy.active_render = True
        for name in ("active_color_name", "default_color_name"):
            if getattr(old.attributes, name) in mesh.attributes:
                setattr(mesh.attributes, name, getattr(old.attributes, name))
        maps = [name for name in old.uv_layers.keys() if name in edited]  # noqa: SIM118
        is_tube = {self._look.style, self._old.look.style} <= set(SWEPT_STYLES)
        if maps and not (is_tube or self._has_same_parts):
            self._tx.discard(f"your layout of the UV map {listed_names(maps)}")

    def _carry_attribute(self, attribute: meshes.Attribute, mesh: Any) -> None:
        existing = mesh.attributes.get(attribute.name)
        kind = attribute.data_type, attribute.domain
        if existing and (existing.data_type, existing.domain) != kind:
            mesh.attributes.remove(existing)
        if attribute.name not in mesh.attributes:
            mesh.attributes.new(attribute.name, *kind)
        blend = self._resampling[attribute.domain]
        if attribute.data_type in {"QUATERNION", "FLOAT4X4"}:
            attribute.write(mesh, blend.nearest())
        else:
            values = blend.mix(attribute.values)
            replace(attribute, values=values).write(mesh, np.arange(len(values)))

    def _is_painted(self, groups: list[GroupWeights | None]) -> bool:
        if self._old.is_remodelled:
            return False
        count = len(self._old.mesh.vertices)
        for group, built in zip(groups, _by_segment(self._old.look, count), strict=True):
            if group is None:
                continue
            if not np.array_equal(group.vertices, built.vertices):
                return True
            if np.abs(group.weights - built.weights).max(initial=0.0) > _WEIGHT_TOLERANCE:
                return True
        return False

    def _report_losses(self) -> None:
        old, discard = self._old, self._tx.discard
        name = old.obj.name
        if old.is_remodelled:
            discard(f'your changes to the vertices and faces of "{name}"')
        if any(
            modifier.type == "MULTIRES" and modifier.total_levels for modifier in old.obj.modifiers
        ):
            discard(f'the Multiresolution detail of "{name}"')
        texts = [a.name for a in old.mesh.attributes if a.data_type == "STRING"]
        if texts:
            discard(f'the text attribute {listed_names(texts)} of "{name}"')


def _size(mesh: Any) -> tube.PartSize:
    return tube.PartSize(len(mesh.vertices), len(mesh.polygons), len(mesh.loops))


def _repeats_same_parts(old: OldSkin, look: Look, built: Any) -> bool:
    """Whether both are made of balls and cylinders, or of copies of a link with the same faces."""
    if old.is_remodelled or look.style != old.look.style or look.style in SWEPT_STYLES:
        return False
    if look.style == "BALLS":
        return True
    sizes = zip(_size(old.mesh), _size(built), strict=True)
    if any(before * look.segments != after * old.look.segments for before, after in sizes):
        return False
    corners = len(built.loops) // look.segments
    before, after = (
        read(m.loops, "vertex_index", 1, np.int32)[:corners] for m in (old.mesh, built)
    )
    return bool(np.array_equal(before, after))


def _origins(old_count: int, count: int) -> Array:
    segments = SegmentMap(old_count, count)
    return np.array([segments.origin(index) for index in range(count)])


def _part_indices(old: OldSkin, look: Look) -> dict[str, Array]:
    """For each element, the same element of the old part that was in its part's place."""
    before, after = old.look.segments, look.segments
    if look.style == "BALLS":
        ball, cylinder = tube.ball_and_cylinder_sizes()
        joints = np.round(np.arange(after + 1) * before / after).astype(int)
        runs = [(ball, before + 1, joints), (cylinder, before, _origins(before, after))]
    else:
        link = tube.PartSize(*(total // before for total in _size(old.mesh)))
        runs = [(link, before, _origins(before, after))]
    indices = {}
    for column, domain in enumerate(_DOMAINS):
        start, pieces = 0, []
        for size, old_count, origins in runs:
            pieces.append(
                (start + size[column] * origins[:, None] + np.arange(size[column])).ravel()
            )
            start += size[column] * old_count
        indices[domain] = np.concatenate(pieces)
    return indices


def _by_segment(look: Look, vertex_count: int) -> list[GroupWeights]:
    """The weights that a skin is built with, with each group's vertices in order."""
    rows: list[list[tube.Weight]] = [[] for _ in range(look.segments)]
    for row in look.weights(vertex_count):
        rows[row.segment].append(row)
    groups = []
    for own in rows:
        vertices = np.concatenate([np.arange(r.vertices.start, r.vertices.stop) for r in own])
        weights = np.repeat([r.weight for r in own], [len(r.vertices) for r in own])
        groups.append(GroupWeights(vertices, weights.astype(np.float32)))
    return groups
