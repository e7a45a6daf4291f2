"""An object that hangs from the end of a rope, by two constraints that read the last bone.

One puts its origin at the bone's tail, and the other tilts it along the bone. Its own turn, scale
and keys stay as they are.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...blender.animation import drivers
from ...blender.animation.keys import all_played_curves
from ...blender.animation.object_layers import require_layerable
from ...blender.data import armatures
from ...blender.data.bounds import is_plain_mesh, mesh_box
from ...blender.data.objects import SOLID_TYPES, world_matrix
from ...blender.data.references import OWN_PREFIX
from ...blender.evaluation.dependencies import Trace
from ...blender.geometry.rest_pose import deforming_rigs
from ...blender.transaction import Transaction
from ...core.animation.transforms import transform_points
from ...core.errors import MotionError
from ...core.geometry.polyline import distances
from ...core.geometry.vectors import Array
from ...framework.base import Part
from ...framework.declarations.specs import MAX_DISTANCE, as_stored, object_of
from ...framework.notes import listed_names
from ...framework.protocols import Leftover
from ...framework.storage import record
from .settings import HoseSettings
from .state import HoseData

LOAD = "load"

_NAME = f"{OWN_PREFIX}Load"
# By type of constraint, the place on the last bone that it reads.
_HEAD_TAIL = {"COPY_LOCATION": 1.0, "DAMPED_TRACK": 0.0}
_TRACK_AXES = [f"TRACK_{sign}{axis}" for sign in ("", "NEGATIVE_") for axis in "XYZ"]
_CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))


def drop(route: Sequence[Any], obj: Object) -> float:
    """The length that leaves the load as far from the route as it is now."""
    points = [world_matrix(place)[:3, 3] if object_of(place) else place for place in (*route, obj)]
    length = float(np.nan_to_num(distances(np.array(points))[-1]))
    return as_stored(min(length, MAX_DISTANCE)) if length > 1e-3 else 0.0


def reach(settings: HoseSettings) -> float:
    """How far the load and its children reach below its origin, if the rope has obstacles.

    The result is part of the fingerprint, so it must not depend on the current frame.
    """
    obj: Any = settings.load
    if obj is None or not settings.has_obstacles:
        return 0.0
    sign, axis = divmod(_TRACK_AXES.index(_up_axis(obj)), 3)
    corners = np.concatenate([np.zeros((1, 3)), *_corners(obj, Matrix())])
    depth = -((-1) ** sign * corners[:, axis]).min() * _largest_scale(obj)[axis]
    while obj.parent:
        volume = obj.matrix_parent_inverse.determinant() * _largest_scale(obj.parent).prod()
        depth, obj = depth * np.cbrt(abs(volume)), obj.parent
    # Versions of Blender round the boxes differently.
    return float(f"{np.nan_to_num(depth) * (1 + 3e-6):.3g}")


def constraints(effect: HoseData) -> list[Any]:
    return [c for obj in _hung(effect) for c in _constraints_on(obj) if c.target == effect.host]


def is_hung(effect: HoseData) -> bool:
    obj = effect.settings.in_use().load
    if obj is None or _hung(effect) != [obj]:
        return obj is None and not _hung(effect)
    found = {c.type: (c.subtarget, c.head_tail) for c in constraints(effect)}
    last = armatures.chain_bones(effect.host)[-1].name
    return found == {kind: (last, place) for kind, place in _HEAD_TAIL.items()}


def require_free(effect: HoseData) -> None:
    obj = effect.settings.in_use().load
    if obj is None:
        return
    require_layerable(obj)
    if obj in effect.created:
        raise MotionError(f'"{obj.name}" is part of the rope. Choose another load.')
    for other in {constraint.target for constraint in _constraints_on(obj)} - {effect.host, None}:
        if record.is_host(other) and record.load(other, effect.scene).settings.get("load") == obj:
            raise MotionError(
                f'"{obj.name}" already hangs from "{other.name}". Choose another load.'
            )


def hang(tx: Transaction, effect: HoseData) -> None:
    host, obj = effect.host, effect.settings.in_use().load
    for earlier in _hung(effect):
        if earlier != obj:
            tx.on_commit(functools.partial(_unhook, earlier, host))
    effect.parts = [part for part in effect.parts if part.role != LOAD]
    if obj is None:
        return
    effect.parts.append(Part(LOAD, host, obj))
    up, last = _up_axis(obj), armatures.chain_bones(host)[-1].name
    existing = {constraint.type: constraint for constraint in _constraints_on(obj)}
    for kind, place in _HEAD_TAIL.items():
        if (constraint := existing.get(kind)) is None:
            constraint = obj.constraints.new(kind)
            tx.on_rollback(functools.partial(obj.constraints.remove, constraint))
            constraint.name = _NAME if place else f"{_NAME} Tilt"
            if not place:
                constraint.track_axis = up
        for name, value in (("target", host), ("subtarget", last), ("head_tail", place)):
            if getattr(constraint, name) != value:
                tx.set(constraint, name, value)


def release(effect: HoseData) -> None:
    for obj in _hung(effect):
        _unhook(obj, effect.host)


def hand_over(tx: Transaction, effect: HoseData) -> None:
    """The constraints become the user's."""
    for constraint in constraints(effect):
        tx.set(constraint, "name", constraint.name.removeprefix(OWN_PREFIX))


def leftovers(scene: Scene) -> list[Leftover]:
    return [
        Leftover(
            f"A deleted rope has left constraints on {listed_names([obj.name])}.",
            functools.partial(_unhook, obj, None),
        )
        for obj in scene.objects
        if obj.constraints and not obj.library and any(not c.target for c in _constraints_on(obj))
    ]


def _hung(effect: HoseData) -> list[Any]:
    return [part.subject for part in effect.parts if part.role == LOAD and part.subject]


def _constraints_on(obj: Any) -> list[Any]:
    return [c for c in obj.constraints if c.name.startswith(_NAME) and c.type in _HEAD_TAIL]


def _unhook(obj: Any, host: Object | None) -> None:
    for constraint in _constraints_on(obj):
        if constraint.target == host:
            obj.constraints.remove(constraint)


def _up_axis(obj: Object) -> str:
    """The one that is tilted along the rope: at first, whichever points up the most."""
    for constraint in _constraints_on(obj):
        if constraint.type == "DAMPED_TRACK":
            return str(constraint.track_axis)
    matrix = np.nan_to_num(world_matrix(obj)[:3, :3])
    rises = matrix[2] / np.maximum(np.linalg.norm(matrix, axis=0), 1e-30)
    return _TRACK_AXES[int(np.argmax([*rises, *-rises]))]


def _largest_scale(obj: Any) -> Array:
    """On each axis, that of its keys if it has any."""
    scale = np.abs(obj.scale)
    for curve in all_played_curves(obj):
        if curve.data_path == "scale" and curve.keyframe_points:
            scale[curve.array_index] = max(abs(key.co.y) for key in curve.keyframe_points)
    return np.asarray(scale * np.abs(obj.delta_scale))


def _corners(obj: Any, matrix: Matrix) -> list[Array]:
    """Of the boxes around an object and what it carries, moved by `matrix` from its own space."""
    found = []
    if obj.type in SOLID_TYPES:
        found.append(transform_points(np.array(matrix), _box(obj)))
    # A child that moves by itself is left out.
    carried = [
        (child, child.matrix_parent_inverse)
        for child in obj.children
        if child.parent_type == "OBJECT" and not _has_keyed_transform(child)
    ]
    if obj.instance_type == "COLLECTION" and (collection := obj.instance_collection):
        shift = Matrix.Translation(-collection.instance_offset)
        roots = (member for member in collection.all_objects if not member.parent)
        carried += [(root, shift) for root in roots if not _has_keyed_transform(root)]
    for other, offset in carried:
        found += _corners(other, matrix @ offset @ other.matrix_basis)
    return found


def _has_keyed_transform(obj: Object) -> bool:
    curves = [*all_played_curves(obj), *drivers.all_on(obj)]
    return any(c.data_path.startswith(("location", "rotation_", "scale")) for c in curves)


def _box(obj: Any) -> Array:
    """Its eight corners. A mesh that deforms is taken at rest."""
    if obj.type == "MESH" and (is_plain_mesh(obj) or _deforms(obj)):
        centre, half = mesh_box(obj.data)
        return np.asarray(centre + half * _CORNERS)
    return np.array(obj.bound_box)


def _deforms(obj: Object) -> bool:
    context: Any = bpy.context
    trace = Trace(context.scene)
    trace.follow(obj, "geometry")
    return trace.animated or bool(deforming_rigs(obj))
