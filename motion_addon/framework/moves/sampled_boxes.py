"""Sample the poses and the oriented bounding boxes of objects, each at a frame of its own."""

from __future__ import annotations

import math
from collections.abc import Container, Sequence
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...blender import compat
from ...blender.animation.keys import rotation_path
from ...blender.animation.object_layers import is_layer, moves_on
from ...blender.animation.timing_keys import has_other_animation
from ...blender.data.bounds import is_plain_mesh, local_box, mesh_box
from ...blender.data.objects import children_by_parent
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.sampling import Sampler
from ...core.animation.moving_frame import carry
from ...core.errors import MotionError
from ...core.geometry.boxes import Boxes
from ...core.geometry.vectors import Array, unit
from ...core.jobs import Job
from ..declarations.specs import MAX_DISTANCE
from ..results.marks import rides_on_its_parent

# A compromise: each frame evaluates the whole batch, and each batch rebuilds the dependency graph.
_OBJECTS_PER_BATCH = 48


class Poses(NamedTuple):
    """One row for each object."""

    matrices: Array
    axes: Array
    """The directions of the object's own axes, as rows."""
    centres: Array
    half_sizes: Array
    """The bounding box, in the object's own space."""

    @classmethod
    def blank(cls, count: int) -> Poses:
        return cls(np.empty((count, 4, 4)), np.empty((count, 3, 3)), *np.zeros((2, count, 3)))


def descendants(root: Object, children: dict[Object, list[Object]]) -> list[Object]:
    """Such as a card's front and back. What effects have put on it is left out."""
    found = [root]
    for obj in found:
        found.extend(child for child in children.get(obj, ()) if not rides_on_its_parent(child))
    return found[1:]


def size_of(objects: Sequence[Object]) -> float:
    """The longest side among the objects and their descendants, even while a move hides them."""
    children = children_by_parent()
    sides = [
        side / (factor or 1.0)
        for root in objects
        for obj in [root, *descendants(root, children)]
        for side, factor in zip(obj.dimensions[:], _scale_by_moves(root), strict=True)
    ]
    return min(max(filter(math.isfinite, sides), default=0.0), MAX_DISTANCE)


def _scale_by_moves(obj: Object) -> list[float]:
    scales = [move.target.scale[:] for move in moves_on(obj) if move.enabled]
    return [math.prod(scale[axis] for scale in scales) for axis in range(3)]


def trace_shapes(trace: Trace, objects: Sequence[Object]) -> None:
    children = children_by_parent()
    for root in objects:
        for obj in [root, *descendants(root, children)]:
            trace.follow(obj, "transform")
            trace.follow(obj, "geometry")


def can_move(scene: Scene, obj: Object, ignored: Container[Any], since: float) -> bool:
    """Whether it may move from this frame on. A move whose keys have ended no longer counts."""
    # Only its own constraints are left out, which keeps this quick. At worst it is then sampled.
    unseen = [c for c in obj.constraints[:] if c in ignored or _has_ended(obj, c, since)]
    is_held = obj.parent or obj.animation_data or obj.rigid_body
    if not is_held and len(unseen) == len(obj.constraints):
        return False
    trace = Trace(scene, unseen)
    trace.place(obj)
    return trace.animated


def _has_ended(obj: Object, constraint: Any, frame: float) -> bool:
    if obj.animation_data or not is_layer(constraint):
        return False
    helper = constraint.target
    animation = helper.animation_data
    if (
        helper.parent
        or helper.constraints
        or (animation and (animation.drivers or animation.nla_tracks))
    ):
        return False
    return all(
        curve.range()[1] <= frame and curve.extrapolation == "CONSTANT" and not curve.modifiers
        for curve in compat.played_curves(animation)
    )


def boxes_at(
    sampler: Sampler, objects: Sequence[Object], frames: Any, *, with_geometry: bool = True
) -> Job[Boxes]:
    """At one frame, or at one for each object. Without geometry, a box is only an origin."""
    sampling = poses_at(sampler, objects, frames, with_geometry=with_geometry)
    matrices, axes, centres, half_sizes = yield from sampling
    edges = np.swapaxes(matrices[:, :3, :3], 1, 2) * half_sizes[:, :, None]
    return Boxes(matrices[:, :3, 3], unit(axes), carry(matrices, centres), edges)


def stored_poses(objects: Sequence[Object], ignored: Container[Any]) -> Poses | None:
    """The poses of plain meshes that only `ignored` constraints move. None if any is not such."""
    children = children_by_parent()
    if not all(
        is_plain_mesh(obj) and obj not in children and _needs_no_evaluation(obj, ignored)
        for obj in objects
    ):
        return None
    poses = Poses.blank(len(objects))
    by_mesh = {mesh: mesh_box(mesh) for mesh in {obj.data for obj in objects}}
    for index, obj in enumerate(objects):
        poses.centres[index], poses.half_sizes[index] = by_mesh[obj.data]
        poses.matrices[index], poses.axes[index] = _pose(obj, obj.matrix_basis)
    _require_finite(objects, poses)
    return poses


def poses_at(
    sampler: Sampler, objects: Sequence[Object], frames: Any, *, with_geometry: bool = True
) -> Job[Poses]:
    frames = np.broadcast_to(frames, len(objects)).astype(float)
    if len(frames) and not sampler.is_animated:
        frames[:] = frames[0]
    children = children_by_parent() if with_geometry else {}
    matrices, axes, centres, half_sizes = poses = Poses.blank(len(objects))
    plain = {o for o in objects if with_geometry and is_plain_mesh(o) and o not in children}
    by_mesh = {mesh: mesh_box(mesh) for mesh in {obj.data for obj in plain}}
    to_sample = []
    for index in np.argsort(frames, kind="stable").tolist():
        obj = objects[index]
        if obj in plain:
            centres[index], half_sizes[index] = by_mesh[obj.data]
        if (obj in plain or not with_geometry) and _needs_no_evaluation(obj, sampler.ignored):
            matrices[index], axes[index] = _pose(obj, obj.matrix_basis)
        else:
            to_sample.append(index)
    batch_size = _OBJECTS_PER_BATCH if len(set(frames.tolist())) > 1 else max(len(objects), 1)
    for first in range(0, len(to_sample), batch_size):
        batch = to_sample[first : first + batch_size]
        sampler.clear()
        for obj in {objects[index] for index in batch}:
            sampler.need(
                [obj, *descendants(obj, children)], with_geometry=with_geometry and obj not in plain
            )
        yield from sampler.run_up(frames[batch[-1]])
        frame = graph = None
        for done, index in enumerate(batch, first + 1):
            if graph is None or frames[index] != frame:
                frame, graph = frames[index], sampler.at(frames[index])
            obj = objects[index]
            posed = obj.evaluated_get(graph)
            matrices[index], axes[index] = _pose(posed, posed.matrix_world)
            if with_geometry and obj not in plain and np.isfinite(matrices[index]).all():
                centres[index], half_sizes[index] = local_box(
                    obj, descendants(obj, children), graph
                )
            yield done / len(to_sample)
    _require_finite(objects, poses)
    return poses


def _require_finite(objects: Sequence[Object], poses: Poses) -> None:
    has_box = np.isfinite(poses.centres + poses.half_sizes).all(axis=1)
    for index in np.flatnonzero(~(has_box & np.isfinite(poses.matrices).all(axis=(1, 2)))):
        raise MotionError(
            f'"{objects[index].name}" is not finite. Check its transform and its vertices.'
        )


def _needs_no_evaluation(obj: Object, ignored: Container[Any]) -> bool:
    """Whether its own channels alone give its world matrix."""
    is_moved = obj.parent or has_other_animation(obj) or obj.rigid_body
    return not (is_moved or any(c.enabled and c not in ignored for c in obj.constraints))


def _pose(posed: Any, world: Any) -> tuple[Array, Array]:
    """The world matrix, and the axes as rows. At a scale of 0, those come from the channels."""
    matrix = np.array([row[:] for row in world])
    axes = matrix[:3, :3].T
    if min(world.to_scale(), key=abs) != 0:
        return matrix, axes
    channels = getattr(posed, rotation_path(posed.rotation_mode))
    if posed.rotation_mode == "AXIS_ANGLE":
        angle, *axis = channels
        rotation = Matrix.Rotation(angle, 3, axis).normalized()
    else:
        rotation = channels.to_matrix().normalized()
    if posed.parent:
        parent = (posed.parent.matrix_world @ posed.matrix_parent_inverse).to_quaternion()
        rotation = parent.to_matrix() @ rotation
    return matrix, np.array(rotation).T
