"""Convert a layer into ordinary keyframes on the object's or the bones' own channels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from bpy.types import Action, Depsgraph, Object, Scene
from mathutils import Matrix

from ...core.animation.channels import ChannelFit, fit_channels, fit_local_channels
from ...core.animation.layers import Mix
from ...core.animation.transforms import MATRIX_CHANNELS, matrix_tolerance
from ...core.errors import MotionError
from ...core.geometry.vectors import Array
from ...core.jobs import Job, nth_of, subrange
from ..data.timeline import check_range, scene_range
from ..evaluation.dependencies import Trace
from ..evaluation.sampling import Sampler, matrix_rows
from ..transaction import Transaction, is_generated, unmark_generated
from . import drivers
from .keys import TRANSFORM_GROUP, Channel, channels, frames_in_use, replace_curves, rotation_path
from .object_layers import layer_from, layers_on, muted

_BONES_PER_PASS = 50
# The fitting tolerance for bones, as a fraction of their travel or their length.
_BONE_TOLERANCE = 1e-4


def plan_keys(scene: Scene, obj: Object, helper: Object) -> Job[ChannelFit]:
    """Fit channels that replace this layer and the user's constraints. Other layers remain."""
    check_nla(obj)
    stack = layers_on(obj)
    position = stack.index(layer_from(obj, helper))
    below = [constraint for constraint in stack[:position] if constraint.enabled]
    above = stack[position + 1 :]
    start, end = _frames_in_use(scene, obj, helper)
    trace = Trace(scene, above)
    trace.place(obj)
    with muted(above), Sampler(scene, trace) as sampler:
        probes = [sampler.probe(obj), sampler.parent_probe(obj)]
        offsets = [constraint.target for constraint in below]

        def read(graph: Depsgraph) -> list[float]:
            own = _own_matrices(obj.evaluated_get(graph))
            return [*matrix_rows(probes, graph), *own, *matrix_rows(offsets, graph)]

        samples = yield from subrange(sampler.track(read, start, end, matrix_tolerance), 0.0, 0.7)
        first = obj.evaluated_get(sampler.at(start))
        rotation = np.array(getattr(first, rotation_path(obj.rotation_mode)))
        scale = np.array(first.scale)
    mixes = [Mix(constraint.mix_mode) for constraint in below]
    fitting = fit_channels(samples, mixes, obj.rotation_mode, rotation, scale)
    return (yield from subrange(fitting, 0.7, 1.0))


def plan_bone_keys(
    scene: Scene, rig: Object, bones: Sequence[Any], helper: Object
) -> Job[list[ChannelFit]]:
    """Channels that replace all the constraints of these bones."""
    check_nla(rig)
    frames = _frames_in_use(scene, rig, helper)
    trace = Trace(scene)
    for bone in bones:
        trace.place((rig, bone.name))
    starts = range(0, len(bones), _BONES_PER_PASS)
    plans = []
    with Sampler(scene, trace) as sampler:
        for index, start in enumerate(starts):
            names = [bone.name for bone in bones[start : start + _BONES_PER_PASS]]
            plans += yield from nth_of(_plan_bones(sampler, rig, names, frames), index, len(starts))
    return plans


def write_keys(tx: Transaction, obj: Object, plans: Mapping[Any, ChannelFit]) -> None:
    """Key the fitted channels. `plans` maps the object, or its pose bones, to their fits."""
    keyed = []
    for subject, plan in plans.items():
        layers = layers_on(subject)
        for constraint in subject.constraints:
            if constraint not in layers:
                tx.set(constraint, "enabled", False)
        names = ("location", rotation_path(subject.rotation_mode), "scale")
        group = TRANSFORM_GROUP if subject == obj else subject.name
        for name, columns, differs in zip(names, plan.columns, plan.changed, strict=True):
            if differs:
                keyed += channels(subject.path_from_id(name), plan.track, columns, group)
    if not keyed:
        return
    write_user_keys(tx, obj, keyed)
    animation: Any = obj.animation_data
    changed = {channel.path for channel in keyed}
    for driver in animation.drivers:
        if driver.data_path in changed:
            drivers.park(tx, obj, driver)


def write_user_keys(tx: Transaction, owner: Any, keyed: Sequence[Channel]) -> None:
    """Write keys into a copy of the action, which then belongs to the user."""
    original = owner.animation_data.action if owner.animation_data else None
    replace_curves(tx, owner, lambda _: False, keyed)
    animation = owner.animation_data
    tx.set(animation, "action_extrapolation", "HOLD")
    animation.action.use_frame_range = False
    give_to_user(tx, animation.action, original)


def give_to_user(tx: Transaction, copy: Action, original: Action | None) -> None:
    """Mark the copied action as the user's, so that removing an effect never deletes it."""
    unmark_generated(copy)
    if original and original.users == 0 and not (original.library or is_generated(original)):
        # Otherwise the user's own action would be gone after the next save.
        tx.set(original, "use_fake_user", True)


def check_nla(obj: Any) -> None:
    animation = obj.animation_data
    if animation is None:
        return
    if animation.use_tweak_mode or any(track.is_solo for track in animation.nla_tracks):
        raise MotionError(f'Leave NLA tweak mode and solo on "{obj.name}" first.')
    if animation.action_blend_type != "REPLACE" or animation.action_influence < 1:
        raise MotionError(
            f'The active action of "{obj.name}" is blended with the NLA, as the new keys would be. '
            "Push it down, and set the blending to Replace at full influence."
        )


def _frames_in_use(scene: Scene, obj: Object, helper: Object) -> tuple[float, float]:
    start, end = frames_in_use(scene_range(scene), obj, helper)
    check_range(start, end)
    return start, end


def _plan_bones(
    sampler: Sampler, rig: Object, names: list[str], frames: tuple[float, float]
) -> Job[list[ChannelFit]]:
    def read(graph: Depsgraph) -> list[float]:
        posed: Any = rig.evaluated_get(graph)
        rows = []
        for bone in map(posed.pose.bones.get, names):
            local = posed.convert_space(
                pose_bone=bone, matrix=bone.matrix, from_space="POSE", to_space="LOCAL"
            )
            for matrix in (local, bone.matrix_basis):
                rows += [value for row in matrix[:3] for value in row[:]]
        return rows

    sampler.clear()
    sampler.need_bones(rig, names)
    pose: Any = rig.pose
    # A bone that does not move has no travel to measure its tolerance by.
    by_length = [_BONE_TOLERANCE * pose.bones[name].bone.length for name in names]
    min_tolerance = np.repeat(by_length, 2 * MATRIX_CHANNELS)
    is_location = np.arange(len(min_tolerance)) % 4 == 3
    min_tolerance[~is_location] = 0.0

    def tolerance(rows: Array) -> Array:
        return np.asarray(np.maximum(matrix_tolerance(rows, _BONE_TOLERANCE), min_tolerance))

    samples = yield from subrange(sampler.track(read, *frames, tolerance), 0.0, 0.6)
    first: Any = rig.evaluated_get(sampler.at(frames[0]))
    plans = []
    for index, bone in enumerate(map(first.pose.bones.get, names)):
        rotation = np.array(getattr(bone, rotation_path(bone.rotation_mode)))
        fitting = fit_local_channels(
            samples, index, bone.rotation_mode, rotation, np.array(bone.scale)
        )
        plans.append((yield from subrange(nth_of(fitting, index, len(names)), 0.6, 1.0)))
    return plans


def _own_matrices(obj: Any) -> list[float]:
    """The top three rows of the basis, the delta location and rotation, and the delta scale."""
    if obj.rotation_mode == "QUATERNION":
        delta_rotation = obj.delta_rotation_quaternion.normalized()
    elif obj.rotation_mode == "AXIS_ANGLE":
        delta_rotation = None
    else:
        delta_rotation = obj.delta_rotation_euler
    delta = Matrix.LocRotScale(obj.delta_location, delta_rotation, None)
    matrices: list[Any] = [obj.matrix_basis, delta, Matrix.LocRotScale(None, None, obj.delta_scale)]
    return [value for matrix in matrices for row in matrix[:3] for value in row]
