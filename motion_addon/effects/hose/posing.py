"""Pose a hose for where its ends are now. Baking and dragging share this, so they agree."""

from __future__ import annotations

from typing import Any

import numpy as np
from bpy.types import Depsgraph

from ...blender import armatures
from ...blender.objects import object_and_bone, world_matrix
from ...core import quaternions
from ...core.arrays import Array, norm, reject, unit
from ...core.chain import REACH_TOLERANCE, Chain, Plane
from .. import record
from ..base import Instance
from ..specs import object_of
from .settings import HoseSettings


def local_ends(host: Array, anchor: Array, target: Array) -> Array:
    """The positions of two world matrices in the space of the first, or NaN if it is flat."""
    if not abs(np.linalg.det(np.nan_to_num(host))) > 1e-30:
        return np.full(6, np.nan)
    with np.errstate(invalid="ignore"):
        return np.linalg.solve(host, np.column_stack([anchor[:, 3], target[:, 3]]))[:3].T.ravel()


def start_plane(effect: Instance[HoseSettings], ends: Array) -> Plane:
    """The plane of the last pose, carried to these ends and remembered for the next."""
    reach, known = ends[3:] - ends[:3], effect.state.get("plane")
    plane = Plane(*np.array(known)).toward(reach) if known else Plane.arching_up(reach)
    effect.state["plane"] = np.array(plane).tolist()
    return plane


def pose_for(chain: Chain, plane: Plane, ends: Array) -> Array:
    rotations = chain.pose(Plane(plane.chord[None], plane.side[None]), (ends[3:] - ends[:3])[None])
    return np.append(ends[:3], rotations)


def preview(effect: Instance[HoseSettings], graph: Depsgraph) -> None:
    """Follow a drag. A keyed hose returns to its keys when the frame changes."""
    host, settings = effect.host, effect.settings
    places = [host, settings.anchor, settings.target]
    now = armatures.read_pose(host)
    segments, length = effect.state["bones"]
    if host.mode == "EDIT" or len(now) != 3 + 4 * segments or not all(map(_exists, places)):
        return
    ends = local_ends(*(_evaluated_matrix(place, graph) for place in places))
    if not np.isfinite(ends).all():
        return
    chain = Chain(segments, length, effect.state["roll"])
    if effect.state["keyed"]:
        plane = _plane_unless_arrived(effect, chain, now, ends)
        if plane is None:
            return
    else:
        plane = start_plane(effect, ends)
    pose = pose_for(chain, plane, ends)
    if not np.allclose(pose, now, rtol=2e-7, atol=2e-7):
        armatures.write_pose(host, pose)
        record.save_state(effect)


def _exists(place: Any) -> bool:
    if object_of(place) is None:
        return False
    obj, bone = object_and_bone(place)
    return not bone or bool(obj.pose and bone in obj.pose.bones)


def _evaluated_matrix(place: Any, graph: Depsgraph) -> Array:
    obj, bone = object_and_bone(place)
    return world_matrix((obj.evaluated_get(graph), bone))


def _plane_unless_arrived(
    effect: Instance[HoseSettings], chain: Chain, pose: Array, ends: Array
) -> Plane | None:
    reach = ends[3:] - ends[:3]
    wanted_tip = ends[:3] + unit(reach) * np.minimum(norm(reach), chain.length)
    tip = np.array(armatures.chain_bones(effect.host)[-1].tail)
    miss = max(norm(tip - wanted_tip)[0], norm(pose[:3] - ends[:3])[0])
    if miss < REACH_TOLERANCE * chain.length / 2:
        return None
    side, forward, _ = quaternions.rotate(unit(pose[3:7]), np.eye(3))
    chord = unit(reject(tip - pose[:3], side), forward)
    return Plane(chord, side).rolled(-chain.roll).toward(reach)
