"""Read the meshes that a rig moves, as they are at rest."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object, Scene
from mathutils import Vector
from mathutils.bvhtree import BVHTree
from mathutils.kdtree import KDTree

from ...core.anatomy.parts import Skin
from ...core.animation.transforms import transform_points
from ...core.errors import MotionError
from ...core.geometry.vectors import Array, cross, norm, unit
from ..data.bulk import read
from ..data.objects import require_not_in_edit_mode, world_matrix
from ..geometry.rest_pose import deforming_rigs, parent_rest_matrix, unposed
from ..physics.capsule_objects import is_capsule

_POINTS = 16_000
# Clothes fit tightly if they are at most this many times as far from the bone as the body is.
_TIGHT = 1.15
_MAX_LAYERS = 4
# If a joint sees less than this share of its bone's skin, it lies outside the body.
_MIN_SEEN = 0.05
# A bone points at a joint that is within this fraction of its length of its tail.
_JOINT_REACH = 0.1
# The steps of the R3 sequence, whose multiples fill a cube evenly.
_STEPS = 1.2207440846 ** -np.arange(1.0, 4.0)


class _Surface(NamedTuple):
    obj: Any
    mesh: Any
    vertices: Array
    triangles: Array


class RestSkin:
    """All of a rig's skins, in the `space` that is given as a matrix from the rig's own."""

    def __init__(self, scene: Scene, rig: Any, space: Array) -> None:
        skins = skins_of(scene, rig)
        for obj in skins:
            require_not_in_edit_mode(obj)
        carriers = {obj.parent_bone for obj in skins if obj.parent_type == "BONE"}
        self.bones = [bone for bone in rig.data.bones if bone.use_deform or bone.name in carriers]
        """Those that may move skin, in the order of the weights' columns."""
        # A mask often hides the body under its clothes, and Solidify draws a cartoon's outline.
        with unposed(skins, {"MASK", "SOLIDIFY"}) as copies:
            surfaces = [
                _surface(obj, copy.data, space @ _rest_matrix(obj, rig))
                for obj, copy in zip(skins, copies, strict=True)
            ]
            self.skin = _sample(surfaces, rig, self.bones, space)
        starts = np.cumsum([0, *(len(surface.vertices) for surface in surfaces)])
        self._tree: Any = BVHTree.FromPolygons(
            np.vstack([surface.vertices for surface in surfaces]).tolist(),
            np.vstack([s.triangles + at for s, at in zip(surfaces, starts, strict=False)]).tolist(),
        )
        self._nearest: Any = KDTree(len(self.skin.points))
        for index, point in enumerate(self.skin.points.tolist()):
            self._nearest.insert(point, index)
        self._nearest.balance()
        self._owners = self.skin.weights.argmax(axis=1)
        self._space = space

    def without_loose_clothes(self, bone: Any, indices: Array) -> Array:
        """Those of a part's points that are on its innermost surface, or close above that.

        They are the ones that can be seen from within the part.
        """
        points = self.skin.points[indices]
        # A mannequin's limbs are separate and overlap. One does not hide the next.
        can_hide = self.skin.weights[indices].sum(axis=0)[self._owners] > 0
        is_seen = np.zeros(len(points), dtype=bool)

        def look_from(origin: Array) -> None:
            start = Vector(origin.tolist())
            is_seen[~is_seen] = [self._sees(start, Vector(p), can_hide) for p in points[~is_seen]]

        for origin in transform_points(self._space, _inner_points(bone)):
            look_from(origin)
        # The middle of the part sees round a bend or a bulge.
        look_from((points[is_seen] if is_seen.mean() > _MIN_SEEN else points).mean(axis=0))
        return np.asarray(points[is_seen] if is_seen.mean() > _MIN_SEEN else points)

    def _sees(self, origin: Vector, point: Vector, can_hide: Array) -> bool:
        """Whether the line from the origin leaves no surface well before the point."""
        direction, distance = (point - origin).normalized(), (point - origin).length
        left = distance / _TIGHT
        for _ in range(_MAX_LAYERS):
            hit, normal, _, travelled = self._tree.ray_cast(origin, direction, max(left, 0.0))
            if hit is None:
                break
            if normal.dot(direction) > 0 and can_hide[self._nearest.find(hit)[1]]:
                return False
            origin, left = hit + 1e-4 * distance * direction, left - travelled
        return True


def _inner_points(bone: Any) -> Array:
    """Its joint, and the middle of the limb if the rig tells where that goes."""
    ends = [child.head_local for child in bone.children]
    parent = bone.parent
    # In a rig whose bones point at their children, the last bone points along its limb too.
    if not parent or (parent.tail_local - bone.head_local).length < _JOINT_REACH * parent.length:
        ends = [bone.tail_local]
    middles = [(bone.head_local + end) / 2 for end in ends if len(ends) == 1]
    return np.array([bone.head_local, *middles])


def skins_of(scene: Scene, rig: Object) -> list[Any]:
    """The meshes that it deforms or carries on a bone. Those that render come before all others."""
    meshes = [obj for obj in scene.objects if obj.type == "MESH" and not is_capsule(obj)]
    found = [obj for obj in meshes if rig in rigs_of(obj)]
    return sorted([obj for obj in found if not obj.hide_render] or found, key=lambda obj: obj.name)


def rigs_of(obj: Any) -> list[Object]:
    """The rigs whose bones move the object."""
    is_carried = obj.parent and obj.parent.pose and obj.parent_type == "BONE"
    return [*deforming_rigs(obj), obj.parent] if is_carried else deforming_rigs(obj)


def _rest_matrix(obj: Any, rig: Any) -> Array:
    """From the object's space to the rig's. A child's channels also hold while it is disabled."""
    if obj.parent != rig:
        return np.asarray(np.linalg.pinv(world_matrix(rig)) @ world_matrix(obj))
    local = np.array(obj.matrix_parent_inverse @ obj.matrix_basis)
    bone = rig.data.bones.get(obj.parent_bone) if obj.parent_type == "BONE" else None
    return np.asarray(parent_rest_matrix(bone) @ local) if bone else local


def _surface(obj: Any, mesh: Any, matrix: Array) -> _Surface:
    vertices = transform_points(matrix, read(mesh.vertices, "co", 3).astype(float))
    if not np.isfinite(vertices).all():
        raise MotionError(f'"{obj.name}" has vertices that are not finite. Repair it.')
    triangles = read(mesh.loop_triangles, "vertices", 3, np.int32)
    a, b, c = (vertices - vertices.sum(axis=0) / max(len(vertices), 1))[triangles].swapaxes(0, 1)
    # A mirrored object, or one with flipped normals, encloses a negative volume.
    is_inside_out = (a * cross(b, c)).sum() < 0
    return _Surface(obj, mesh, vertices, triangles[:, ::-1] if is_inside_out else triangles)


def _sample(surfaces: list[_Surface], rig: Any, bones: list[Any], space: Array) -> Skin:
    corners = [surface.vertices[surface.triangles] for surface in surfaces]
    normals = [cross(c[:, 1] - c[:, 0], c[:, 2] - c[:, 0]) / 2 for c in corners]
    area = float(sum(norm(vectors).sum() for vectors in normals))
    if not area:
        raise MotionError(
            f'"{rig.name}" has no skin to fit colliders to. '
            "Parent a mesh to it with Armature Deform, or click Add Collider."
        )
    rows = []
    for surface, triangles, vectors in zip(surfaces, corners, normals, strict=True):
        areas = np.cumsum(norm(vectors)[:, 0])
        count = int(_POINTS * areas[-1] / area) if len(areas) else 0
        if not count:
            continue
        choice, u, v = ((0.5 + np.arange(count)[:, None] * _STEPS) % 1).T
        chosen = np.searchsorted(areas, choice * areas[-1])
        mix = np.column_stack([1 - np.sqrt(u), np.sqrt(u) * v, np.sqrt(u) * (1 - v)])
        used, places = np.unique(surface.triangles[chosen], return_inverse=True)
        weights = _weights(surface, used, rig, bones, space)
        blended = sum(mix[:, [i]] * weights[places.reshape(-1, 3)[:, i]] for i in range(3))
        rows.append(((mix[:, None] @ triangles[chosen])[:, 0], unit(vectors[chosen]), blended))
    points, unit_normals, all_weights = (np.vstack(column) for column in zip(*rows, strict=True))
    is_moved = all_weights.any(axis=1)
    if not is_moved.any():
        raise MotionError(f'No bone of "{rig.name}" deforms its skin. Give the skin weights first.')
    joints = transform_points(space, np.array([bone.head_local for bone in bones]))
    return Skin(
        points[is_moved],
        unit_normals[is_moved],
        all_weights[is_moved],
        joints,
        area * is_moved.mean(),
    )


def _weights(surface: _Surface, used: Array, rig: Any, bones: list[Any], space: Array) -> Array:
    """(used vertices, bones), with rows that add up to 1 or to 0."""
    obj = surface.obj
    weights = np.zeros((len(used), len(bones)), dtype=np.float32)
    deforming = {bone.name: index for index, bone in enumerate(bones) if bone.use_deform}
    columns = {g.index: deforming[g.name] for g in obj.vertex_groups if g.name in deforming}
    modifiers = [m for m in obj.modifiers if m.type == "ARMATURE" and m.object == rig]
    if not modifiers and obj.parent_type == "BONE":
        weights[:] = [bone.name == obj.parent_bone for bone in bones]
    elif columns:
        vertices = surface.mesh.vertices
        for row, index in enumerate(used.tolist()):
            for entry in vertices[index].groups:
                if entry.group in columns:
                    weights[row, columns[entry.group]] = entry.weight
    elif deforming and (not modifiers or modifiers[0].use_bone_envelopes):
        distances = [
            _distances(surface.vertices[used], bones[i], space) for i in deforming.values()
        ]
        nearest = np.array(list(deforming.values()))[np.argmin(distances, axis=0)]
        weights[np.arange(len(used)), nearest] = 1
    return np.asarray(weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-12))


def _distances(points: Array, bone: Any, space: Array) -> Array:
    head, tail = transform_points(space, np.array([bone.head_local, bone.tail_local]))
    along = np.clip((points - head) @ (tail - head) / np.sum((tail - head) ** 2), 0.0, 1.0)
    return norm(points - head - along[:, None] * (tail - head))[:, 0]
