"""Read the matrices of many bones at every step of a simulation.

Most simulated bones have no animation of their own, and so follow an ancestor rigidly. Blender
evaluates only that ancestor, and the followers' matrices are computed from it.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
from bpy.types import Depsgraph

from ...core.errors import MotionError
from ...core.geometry.vectors import Array
from ...core.jobs import Job
from ...core.physics.timesteps import Steps
from ..animation import drivers
from ..animation.bone_layers import layered_bones
from ..animation.keys import all_played_curves
from ..animation.object_layers import is_layer
from ..data.bones import solved_bones
from .dependencies import Trace
from .motion_cache import MAX_ENTRY_BYTES
from .readings import Reading, Source
from .sampling import Sampler

# As a fraction of a matrix's scale, or of a typical bone's length for a translation.
_TOLERANCE = 1e-4
_BYTES_PER_MATRIX = 48
_INHERITANCE = {"use_inherit_rotation", "inherit_scale", "use_local_location"}


def sample_pose(
    sampler: Sampler, rig: Any, bones: Sequence[Any], steps: Steps
) -> Job[tuple[Array, Array]]:
    """The bones' matrices in the rig's space, and the rig's world matrices.

    Their shapes are (steps, bones, 3, 4) and (steps, 3, 4).
    """
    followers_of = _rigid_followers(rig, bones, sampler.ignored)
    length = float(np.median([bone.bone.length for bone in bones]))
    source = _shared_source(sampler, rig, list(followers_of), steps)
    rows = yield from sampler.at_steps(source, steps, lambda rows: _tolerances(rows, length))
    table = rows.reshape(len(rows), -1, 3, 4)
    matrices = np.empty((len(rows), len(bones), 3, 4), dtype=np.float32)
    for column, followers in enumerate(followers_of.values()):
        leader = table[:, column].reshape(-1, 4)
        for index, relative in followers:
            matrices[:, index] = (leader @ relative).reshape(-1, 3, 4)
    if not np.isfinite(matrices[0]).all() or not np.isfinite(rows).all():
        raise MotionError(
            f'The pose of "{rig.name}" is not a finite number at some frames. '
            "Check its transforms, keys and drivers."
        )
    return matrices, table[:, -1].astype(float)


def _shared_source(sampler: Sampler, rig: Any, leaders: list[Any], steps: Steps) -> Source[Array]:
    """The rows of `matrix_reader` for these bones.

    What the rig's other layers need is read along with them, so that one pass serves them all.
    """
    layered = [bone for bone, layer in layered_bones(rig) if layer in sampler.ignored]
    anchors = [bone.parent for bone in layered if bone.parent]
    others = _rigid_followers(rig, layered + anchors, sampler.ignored)
    shared = sorted({*leaders, *others}, key=lambda bone: bone.name)
    if len(shared) * len(steps.frames) * _BYTES_PER_MATRIX > MAX_ENTRY_BYTES:
        return sampler.source(_reading(sampler, rig, leaders))
    source = sampler.source(_reading(sampler, rig, shared))
    if not source.is_cached and len(shared) > len(leaders):
        sampler.clear()
        return sampler.source(_reading(sampler, rig, leaders))
    places = {bone: place for place, bone in enumerate(shared)}
    wanted = np.array([*(places[bone] for bone in leaders), len(shared)])
    cells = (12 * wanted[:, None] + np.arange(12)).ravel()
    return source.map(lambda row: row[cells])


def _reading(sampler: Sampler, rig: Any, bones: list[Any]) -> Reading[Array]:
    names = [bone.name for bone in bones]

    def follow(trace: Trace) -> None:
        for name in names:
            trace.place((rig, name))

    def reader() -> Callable[[Depsgraph], Array]:
        sampler.need_bones(rig, names)
        return matrix_reader(rig, bones)

    return Reading(("pose", rig.session_uid, *names), follow, reader)


def matrix_reader(rig: Any, bones: Sequence[Any]) -> Callable[[Depsgraph], Array]:
    """A function that reads the bones' pose matrices, and then the rig's world matrix.

    It returns the top three rows of each, as one flat array.
    """
    count = len(rig.pose.bones)
    indices = {name: index for index, name in enumerate(rig.pose.bones.keys())}
    wanted = np.array([*(indices[bone.name] for bone in bones), count])
    # Blender stores a matrix as 16 numbers, column by column.
    top_rows = np.arange(16).reshape(4, 4).T[:3].ravel()
    cells = (16 * wanted[:, None] + top_rows).ravel()
    buffer = np.empty(16 * (count + 1), dtype=np.float32)

    def read(graph: Depsgraph) -> Array:
        evaluated = rig.evaluated_get(graph)
        evaluated.pose.bones.foreach_get("matrix", buffer[:-16])
        buffer[-16:] = [value for column in evaluated.matrix_world.col for value in column[:]]
        return np.asarray(buffer[cells])

    return read


def bones_with_animated_settings(rig: Any) -> set[str]:
    """The names of the bones for which keys or drivers may change how they follow their parent."""
    paths = {c.data_path for c in (*all_played_curves(rig.data), *drivers.all_on(rig.data))}
    if "pose_position" in paths:
        return set(rig.data.bones.keys())
    parts = [path.rpartition(".") for path in paths]
    owners = {head for head, _, name in parts if name in _INHERITANCE}
    return (
        {bone.name for bone in rig.data.bones if bone.path_from_id() in owners} if owners else set()
    )


def _rigid_followers(
    rig: Any, bones: Sequence[Any], ignored: Collection[Any]
) -> dict[Any, list[tuple[int, Array]]]:
    """For each bone that must be evaluated, the bones that follow it rigidly.

    Each follower is given as its index in `bones` and its 4x4 matrix relative to that bone.
    """
    curves = [*all_played_curves(rig), *drivers.all_on(rig)]
    animated = {curve.data_path.rpartition(".")[0] for curve in curves}
    solved = solved_bones(rig)
    is_posed = rig.data.pose_position == "POSE"
    switched = bones_with_animated_settings(rig)

    def follows_parent_rigidly(bone: Any) -> bool:
        return bool(
            is_posed
            and bone.parent
            and bone.name not in switched
            and bone.bone.use_inherit_rotation
            and bone.bone.use_local_location
            and bone.bone.inherit_scale == "FULL"
            and all(is_layer(c) and (c in ignored or not c.enabled) for c in bone.constraints)
            and bone not in solved
            and bone.path_from_id() not in animated
        )

    known: dict[Any, tuple[Any, Array]] = {}
    followers_of: dict[Any, list[tuple[int, Array]]] = {}
    for index, bone in enumerate(bones):
        pending = [bone]
        while pending[-1] not in known and follows_parent_rigidly(pending[-1]):
            pending.append(pending[-1].parent)
        leader, relative = known.setdefault(pending[-1], (pending[-1], np.eye(4)))
        for follower in reversed(pending[:-1]):
            rest = follower.parent.bone.matrix_local.inverted() @ follower.bone.matrix_local
            relative = relative @ np.array((rest @ follower.matrix_basis)[:])
            known[follower] = leader, relative
        followers_of.setdefault(leader, []).append((index, relative.astype(np.float32)))
    return followers_of


def _tolerances(rows: Array, length: float) -> Array:
    """For the rows of `matrix_reader`, given the length of a typical bone."""
    matrices = rows.reshape(len(rows), -1, 3, 4)
    sizes = np.abs(matrices[..., :3]).max(axis=(0, 2, 3))
    allowed = np.empty(matrices.shape[1:])
    allowed[..., :3] = _TOLERANCE * sizes[:, None, None]
    allowed[..., 3] = _TOLERANCE * length
    # The last matrix is the rig's own, whose translation is in world units.
    allowed[-1, :, 3] *= sizes[-1]
    return allowed.ravel()
