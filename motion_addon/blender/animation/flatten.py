"""Convert a layer into ordinary keyframes on the object's or the bones' own channels."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object, Scene
from mathutils import Matrix

from ...core.animation.channels import ChannelFit, fit_channels, fit_local_channels
from ...core.animation.layers import Mix
from ...core.animation.track import Track
from ...core.animation.transforms import MATRIX_CHANNELS, matrix_tolerance
from ...core.errors import MotionError
from ...core.geometry.vectors import Array
from ...core.jobs import Job, nth_of, subrange
from .. import compat
from ..evaluation.dependencies import Trace
from ..evaluation.sampling import Sampler, matrix_rows
from ..transaction import Transaction
from . import drivers, property_layers
from .actions import copy_to_finish
from .horizon import Horizon, for_all_frames
from .keys import (
    TRANSFORM_GROUP,
    Channel,
    all_played_curves,
    is_blended,
    rotation_path,
    write_channels,
)
from .object_layers import layer_from, layers_on

_BONES_PER_PASS = 50
# The fitting tolerance for bones, as a fraction of their travel or their length.
_BONE_TOLERANCE = 1e-4


@dataclass(frozen=True)
class KeyPlan:
    """The keys for an object or a pose bone, and the constraints that they replace."""

    channels: list[Channel]
    replaced: list[Any]


def plan_keys(
    scene: Scene, obj: Object, helper: Object, within: Horizon | None = None
) -> Job[KeyPlan]:
    """Fit channels that replace this layer and the user's constraints before it.

    The other layers remain, and so do the constraints after it, which get the same input as ever.
    The keys serve all frames, unless `within` is given.
    """
    check_nla(obj)
    stack: list[Any] = list(obj.constraints)
    layers = layers_on(obj)
    position = stack.index(layer_from(obj, helper))
    below = [c for c in stack[:position] if c in layers and c.enabled]
    replaced = [*(c for c in stack[:position] if c not in layers), stack[position]]
    above = stack[position + 1 :]
    _require_steady_switches(obj, stack)
    _require_separable(obj, stack[:position], below)
    trace = Trace(scene, above)
    trace.place(obj)

    def plan(horizon: Horizon) -> Job[KeyPlan]:
        with Sampler(scene, trace) as sampler:
            probes = [sampler.probe(obj), sampler.parent_probe(obj)]
            offsets = [constraint.target for constraint in below]

            def read(graph: Depsgraph) -> list[float]:
                own = _own_matrices(obj.evaluated_get(graph))
                return [*matrix_rows(probes, graph), *own, *matrix_rows(offsets, graph)]

            sampling = sampler.track(read, *horizon.frames, matrix_tolerance)
            samples = yield from subrange(sampling, 0.0, 0.7)
            first = obj.evaluated_get(sampler.at(horizon.frames[0]))
            rotation = np.array(getattr(first, rotation_path(obj.rotation_mode)))
            scale = np.array(first.scale)
        mixes = [Mix(constraint.mix_mode) for constraint in below]
        fitting = fit_channels(samples, mixes, obj.rotation_mode, rotation, scale)
        fitted = yield from subrange(fitting, 0.7, 1.0)
        return KeyPlan(_changed_channels(obj, fitted, horizon), replaced)

    return (
        yield from plan(within) if within else for_all_frames(scene, trace, [obj, helper], plan)
    )


def plan_bone_keys(
    scene: Scene, rig: Object, bones: Sequence[Any], helper: Object, within: Horizon | None = None
) -> Job[list[KeyPlan]]:
    """Channels that replace all the constraints of these bones, in whatever order they are."""
    check_nla(rig)
    _require_steady_switches(rig, [c for bone in bones for c in bone.constraints])
    trace = Trace(scene)
    for bone in bones:
        trace.place((rig, bone.name))
    starts = range(0, len(bones), _BONES_PER_PASS)

    def plan(horizon: Horizon) -> Job[list[KeyPlan]]:
        fits: list[ChannelFit] = []
        with Sampler(scene, trace) as sampler:
            for index, start in enumerate(starts):
                names = [bone.name for bone in bones[start : start + _BONES_PER_PASS]]
                fitting = _fit_bones(sampler, rig, names, horizon.frames)
                fits += yield from nth_of(fitting, index, len(starts))
        return [
            KeyPlan(_changed_channels(bone, fitted, horizon), list(bone.constraints))
            for bone, fitted in zip(bones, fits, strict=True)
        ]

    return (
        yield from plan(within) if within else for_all_frames(scene, trace, [rig, helper], plan)
    )


def write_keys(tx: Transaction, obj: Object, plans: Mapping[Any, KeyPlan]) -> None:
    """Carry out the plans of the object, or of its pose bones."""
    keyed = [channel for plan in plans.values() for channel in plan.channels]
    overridden = _drivers_of(obj, keyed)
    for driver in filter(_plays_a_layer, overridden):
        raise MotionError(
            f'Another effect drives {driver.data_path} of "{obj.name}". Convert that one first, '
            "or convert all of the object's effects at once."
        )
    for plan in plans.values():
        for constraint in plan.replaced:
            tx.set(constraint, "enabled", False)
    if keyed:
        write_user_keys(tx, obj, keyed)
    for driver in overridden:
        drivers.park(tx, obj, driver)


def write_user_keys(tx: Transaction, owner: Any, keyed: Sequence[Channel]) -> None:
    """Write keys into a finished copy of the action. They replace any layer on those numbers."""
    check_nla(owner)
    copy_to_finish(tx, owner)
    write_channels(owner, keyed)
    tx.set(owner.animation_data, "action_extrapolation", "HOLD")
    for driver in filter(_plays_a_layer, _drivers_of(owner, keyed)):
        # Its effect removes it on commit, but a conversion in between must see the keys.
        name = drivers.park(tx, owner, driver)
        tx.on_commit(functools.partial(owner.pop, name))


def check_nla(obj: Any) -> None:
    animation = obj.animation_data
    if animation is None:
        return
    if animation.use_tweak_mode or any(track.is_solo for track in animation.nla_tracks):
        raise MotionError(f'Leave NLA tweak mode and solo on "{obj.name}" first.')
    if is_blended(animation):
        raise MotionError(
            f'The active action of "{obj.name}" is blended with the NLA, as the new keys would be. '
            "Push it down, and set the blending to Replace at full influence."
        )


def _require_steady_switches(obj: Object, constraints: Iterable[Any]) -> None:
    """Animation would switch a constraint back on, during the sampling or on top of the keys."""
    curves = [*all_played_curves(obj), *drivers.all_on(obj)]
    animated = {curve.data_path for curve in curves if not curve.mute}
    for constraint in constraints:
        if any(constraint.path_from_id(name) in animated for name in ("enabled", "mute")):
            raise MotionError(
                f'The constraint "{constraint.name}" of "{obj.name}" is switched on and off by '
                "animation. Animate its Influence instead."
            )


def _require_separable(obj: Object, before: Sequence[Any], layers: Sequence[Any]) -> None:
    """The earlier layers go on playing over the keys, so it must be possible to take them out."""
    after_first = before[before.index(layers[0]) :] if layers else []
    for constraint in (c for c in after_first if c.enabled):
        if constraint not in layers:
            fault = f'works on the result of "{layers[0].name}"'
        elif constraint.influence < 1 or _has_animated_influence(obj, constraint):
            fault = "is not always at full influence"
        else:
            continue
        raise MotionError(
            f'The constraint "{constraint.name}" of "{obj.name}" {fault}. Convert the earlier '
            "effect first, or convert all of the object's effects at once."
        )


def _has_animated_influence(obj: Object, constraint: Any) -> bool:
    path = constraint.path_from_id("influence")
    return any(c.data_path == path for c in [*all_played_curves(obj), *drivers.all_on(obj)])


def _drivers_of(owner: Any, keyed: Iterable[Channel]) -> list[Any]:
    places = {(channel.path, channel.index) for channel in keyed}
    found = drivers.all_on(owner)
    return [c for c in found if (c.data_path.removesuffix("."), c.array_index) in places]


def _plays_a_layer(curve: Any) -> bool:
    paths = [variable.targets[0].data_path for variable in curve.driver.variables]
    return any(property_layers.VALUES in path for path in paths)


def _changed_channels(subject: Any, fitted: ChannelFit, horizon: Horizon) -> list[Channel]:
    owner = subject.id_data
    names = ("location", rotation_path(subject.rotation_mode), "scale")
    group = TRANSFORM_GROUP if subject == owner else subject.name
    keyed = []
    for name, columns, differs in zip(names, fitted.columns, fitted.changed, strict=True):
        path = subject.path_from_id(name)
        for index, column in enumerate(range(columns.start, columns.stop) if differs else ()):
            if not _goes_on_as_it_is(owner, path, index, fitted.track, column):
                keyed.append(horizon.channel(path, index, fitted.track, column, group))
    return keyed


def _goes_on_as_it_is(owner: Any, path: str, index: int, track: Track, column: int) -> bool:
    """Whether a curve with modifiers already plays this column, which keys could only imitate."""
    animation = owner.animation_data
    if not (animation and animation.action) or drivers.find(owner, path, index):
        return False
    played = compat.played_curves(animation)
    curve = next((c for c in played if c.array_index == index and c.data_path == path), None)
    if not (curve and curve.modifiers) or curve.mute or (curve.group and curve.group.mute):
        return False
    frames = track.frames[:-1] + np.diff(track.frames) / 2
    wanted = track.part(slice(column, column + 1))(frames)[:, 0]
    errors = (
        abs(curve.evaluate(frame) - value) for frame, value in zip(frames, wanted, strict=True)
    )
    return all(error <= 2 * track.tolerance[column] for error in errors)


def _fit_bones(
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
