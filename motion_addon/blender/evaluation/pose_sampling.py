"""Read the matrices of many bones at every step of a simulation.

Most springy bones have no animation of their own. They are worked out from the bone that carries
them, so Blender evaluates only that one.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from bpy.types import Depsgraph

from ...core.errors import MotionError
from ...core.geometry.vectors import Array
from ...core.jobs import Job
from ...core.physics.timesteps import Steps
from ..animation import drivers
from ..animation.keys import all_played_curves
from ..animation.object_layers import layers_on
from ..data.bones import solved_bones
from .sampling import Sampler


def sample_pose(
    sampler: Sampler, rig: Any, bones: Sequence[Any], steps: Steps
) -> Job[tuple[Array, Array]]:
    """3x4 matrices: the bones' by step and bone in the rig's space, and the rig's own by step."""
    carried = _carriers(rig, bones)
    sampler.need_bones(rig, (carrier.name for carrier in carried))
    length = float(np.median([bone.bone.length for bone in bones]))
    read = matrix_reader(rig, list(carried))
    rows = yield from sampler.at_steps(read, steps, lambda rows: _tolerances(rows, length))
    table = rows.reshape(len(rows), -1, 3, 4)
    matrices = np.empty((len(rows), len(bones), 3, 4), dtype=np.float32)
    for column, riders in enumerate(carried.values()):
        carrier = table[:, column].reshape(-1, 4)
        for index, relative in riders:
            matrices[:, index] = (carrier @ relative).reshape(-1, 3, 4)
    if not np.isfinite(matrices[0]).all() or not np.isfinite(rows).all():
        raise MotionError(
            f'The pose of "{rig.name}" is not a finite number at some frames. '
            "Check its transforms, keys and drivers."
        )
    return matrices, table[:, -1].astype(float)


def matrix_reader(rig: Any, bones: Sequence[Any]) -> Callable[[Depsgraph], Array]:
    """Reads the top three rows of each bone's pose matrix, and then of the rig's world matrix."""
    count = len(rig.pose.bones)
    places = {name: index for index, name in enumerate(rig.pose.bones.keys())}
    wanted = np.array([*(places[bone.name] for bone in bones), count])
    cells = (16 * wanted[:, None] + np.arange(16).reshape(4, 4).T[:3].ravel()).ravel()
    buffer = np.empty(16 * (count + 1), dtype=np.float32)

    def read(graph: Depsgraph) -> Array:
        evaluated = rig.evaluated_get(graph)
        evaluated.pose.bones.foreach_get("matrix", buffer[:-16])
        buffer[-16:] = [value for column in evaluated.matrix_world.col for value in column[:]]
        return np.asarray(buffer[cells])

    return read


def _carriers(rig: Any, bones: Sequence[Any]) -> dict[Any, list[tuple[int, Array]]]:
    """For each bone that must be evaluated: which bones ride on it, and their matrices on it."""
    curves = [*all_played_curves(rig), *drivers.all_on(rig)]
    animated = {curve.data_path.rpartition(".")[0] for curve in curves}
    solved, is_posed = solved_bones(rig), rig.data.pose_position == "POSE"

    def rides(bone: Any) -> bool:
        return bool(
            is_posed
            and bone.parent
            and bone.bone.use_inherit_rotation
            and bone.bone.use_local_location
            and bone.bone.inherit_scale == "FULL"
            and sum(not layer.enabled for layer in layers_on(bone)) == len(bone.constraints)
            and bone not in solved
            and bone.path_from_id() not in animated
        )

    known: dict[Any, tuple[Any, Array]] = {}
    carried: dict[Any, list[tuple[int, Array]]] = {}
    for index, bone in enumerate(bones):
        pending = [bone]
        while pending[-1] not in known and rides(pending[-1]):
            pending.append(pending[-1].parent)
        carrier, relative = known.setdefault(pending[-1], (pending[-1], np.eye(4)))
        for rider in reversed(pending[:-1]):
            rest = rider.parent.bone.matrix_local.inverted() @ rider.bone.matrix_local
            relative = relative @ np.array((rest @ rider.matrix_basis)[:])
            known[rider] = carrier, relative
        carried.setdefault(carrier, []).append((index, relative.astype(np.float32)))
    return carried


def _tolerances(rows: Array, length: float) -> Array:
    """For the rows of `matrix_reader`, given the length of a typical bone."""
    matrices = rows.reshape(len(rows), -1, 3, 4)
    sizes = np.abs(matrices[..., :3]).max(axis=(0, 2, 3))
    allowed = np.empty(matrices.shape[1:])
    allowed[..., :3], allowed[..., 3] = 1e-4 * sizes[:, None, None], 1e-4 * length
    allowed[-1, :, 3] *= sizes[-1]
    return allowed.ravel()
