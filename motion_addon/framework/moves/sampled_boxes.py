"""Read where objects stand, and how much room they take, each at a frame of its own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...blender.animation.keys import rotation_path
from ...blender.data.bounds import is_plain_mesh, local_box, mesh_box
from ...blender.data.objects import children_by_parent, longest_side
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.sampling import Sampler
from ...core.animation.moving_frame import carry
from ...core.errors import MotionError
from ...core.geometry.boxes import Boxes
from ...core.geometry.vectors import Array, unit
from ...core.jobs import Job
from ..declarations.specs import MAX_DISTANCE
from ..storage import record

# Every frame evaluates all that is probed, and every batch rebuilds the graph.
_BATCH = 48


def carried(card: Object, children: dict[Object, list[Object]]) -> list[Object]:
    """Its descendants, such as a front and a back, but not the effects that ride on it."""
    found = [card]
    for obj in found:
        found.extend(child for child in children.get(obj, ()) if not record.is_host(child))
    return found[1:]


def size_of(objects: Sequence[Object]) -> float:
    """The longest side among the objects and what they carry."""
    children = children_by_parent()
    sides = [longest_side(o) for card in objects for o in [card, *carried(card, children)]]
    return min(max(sides, default=0.0), MAX_DISTANCE)


def trace_shapes(trace: Trace, cards: Sequence[Object]) -> None:
    children = children_by_parent()
    for card in cards:
        for obj in [card, *carried(card, children)]:
            trace.follow(obj, "transform")
            trace.follow(obj, "geometry")


def boxes_at(
    sampler: Sampler, objects: Sequence[Object], frames: Any, *, with_geometry: bool = True
) -> Job[Boxes]:
    """At one frame, or at one for each object. Without geometry, a box is only an origin."""
    frames = np.broadcast_to(frames, len(objects)).astype(float)
    if len(frames) and not sampler.is_animated:
        frames[:] = frames[0]
    children = children_by_parent() if with_geometry else {}
    matrices, axes = np.empty((len(objects), 4, 4)), np.empty((len(objects), 3, 3))
    centres, halves = np.zeros((2, len(objects), 3))
    plain = {o for o in objects if with_geometry and is_plain_mesh(o) and o not in children}
    by_mesh = {mesh: mesh_box(mesh) for mesh in {obj.data for obj in plain}}
    queue = []
    for index in np.argsort(frames, kind="stable").tolist():
        card = objects[index]
        if card in plain:
            centres[index], halves[index] = by_mesh[card.data]
        if (card in plain or not with_geometry) and _stands_alone(card):
            matrices[index], axes[index] = _pose(card, card.matrix_basis)
        else:
            queue.append(index)
    size = _BATCH if len(set(frames.tolist())) > 1 else max(len(objects), 1)
    for first in range(0, len(queue), size):
        batch = queue[first : first + size]
        sampler.clear()
        for card in {objects[index] for index in batch}:
            sampler.need(
                [card, *carried(card, children)], with_geometry=with_geometry and card not in plain
            )
        yield from sampler.run_up(frames[batch[-1]])
        frame = graph = None
        for index in batch:
            if graph is None or frames[index] != frame:
                frame, graph = frames[index], sampler.at(frames[index])
            card = objects[index]
            posed = card.evaluated_get(graph)
            matrices[index], axes[index] = _pose(posed, posed.matrix_world)
            if with_geometry and card not in plain and np.isfinite(matrices[index]).all():
                centres[index], halves[index] = local_box(card, carried(card, children), graph)
        yield (first + len(batch)) / len(queue)
    is_finite = np.isfinite(matrices).all(axis=(1, 2)) & np.isfinite(centres + halves).all(axis=1)
    for index in np.flatnonzero(~is_finite):
        raise MotionError(
            f'"{objects[index].name}" is not finite. Check its transform and its vertices.'
        )
    edges = np.swapaxes(matrices[:, :3, :3], 1, 2) * halves[:, :, None]
    return Boxes(matrices[:, :3, 3], unit(axes), carry(matrices, centres), edges)


def _stands_alone(obj: Object) -> bool:
    """Whether its own channels say where it is, with nothing to evaluate."""
    is_moved = obj.parent or obj.animation_data or obj.rigid_body
    return not (is_moved or any(constraint.enabled for constraint in obj.constraints))


def _pose(posed: Any, world: Any) -> tuple[Array, Array]:
    """Its matrix, and its axes as rows, which a scale of 0 takes out of the matrix."""
    matrix = np.array([row[:] for row in world])
    axes = matrix[:3, :3].T
    if min(world.to_scale(), key=abs) != 0:
        return matrix, axes
    turn = getattr(posed, rotation_path(posed.rotation_mode))
    own = Matrix.Rotation(turn[0], 3, turn[1:]) if posed.rotation_mode == "AXIS_ANGLE" else None
    rotation = (own or turn.to_matrix()).normalized()
    if posed.parent:
        parent = (posed.parent.matrix_world @ posed.matrix_parent_inverse).to_quaternion()
        rotation = parent.to_matrix() @ rotation
    return matrix, np.array(rotation).T
