"""The plain chain: a circular arc between the ends, which needs no simulation.

Baking and dragging share this code, so they agree. `ends` is a row of six numbers: the positions of
the anchor and the target in the armature's space.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...blender.data import armatures
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.sampling import Sampler
from ...core.animation.fitting import travel_tolerance
from ...core.animation.track import Track
from ...core.animation.transforms import as_matrices
from ...core.geometry import quaternions
from ...core.geometry.vectors import Array, norm, reject, unit
from ...core.hose.arc_chain import REACH_TOLERANCE, ArcPlane, Chain
from ...core.jobs import Job, subrange
from ...framework.storage import record
from .ends import Ends
from .keying import HoseBake, pose_checksum
from .state import HoseData


def bake(effect: HoseData, trace: Trace) -> Job[HoseBake]:
    settings = effect.settings
    ends = yield from subrange(_sample_ends(effect, trace), 0.0, 0.4)
    chain = Chain(settings.segments, settings.length, settings.roll)
    first = ends.controls[0, 0]
    plane = _start_plane(effect, first)
    track = (yield from subrange(chain.follow(ends, plane), 0.4, 1.0)) if trace.animated else None
    return HoseBake(np.append(_pose_for(chain, plane, first), np.ones(chain.segments)), track)


def follow(effect: HoseData, current: Ends, may_pose: Callable[[], bool] = lambda: True) -> bool:
    """Pose the chain for its ends as they are now. Any keys take over again on the next frame.

    Returns whether the pose changed. `may_pose` is asked before keys are overridden.
    """
    segments, length = effect.state["bones"]
    now = armatures.read_pose(effect.host)[:-segments]
    ends = _local_ends(current.host[0], *current.places[0])
    chain = Chain(segments, length, effect.state["roll"])
    if effect.state["keyed"]:
        plane = _plane_unless_arrived(effect, chain, now, ends)
        if plane is None or not may_pose():
            return False
    else:
        plane = _start_plane(effect, ends)
    pose = _pose_for(chain, plane, ends)
    if np.allclose(pose, now, rtol=2e-7, atol=2e-7):
        return False
    armatures.write_pose(effect.host, pose)
    if not effect.state["keyed"]:
        effect.state["pose"] = pose_checksum(effect)
    record.save_state(effect)
    return True


def _local_ends(host: Array, anchor: Array, target: Array) -> Array:
    """The ends in the armature's space, from three world matrices. NaN if its scale is 0."""
    if not abs(np.linalg.det(np.nan_to_num(host))) > 1e-30:
        return np.full(6, np.nan)
    with np.errstate(invalid="ignore"):
        return np.linalg.solve(host, np.column_stack([anchor[:, 3], target[:, 3]]))[:3].T.ravel()


def _start_plane(effect: HoseData, ends: Array) -> ArcPlane:
    """The last pose's bending plane, turned toward these ends and stored for the next pose."""
    reach = ends[3:] - ends[:3]
    stored = effect.state.get("plane")
    plane = ArcPlane(*np.array(stored)).toward(reach) if stored else ArcPlane.arching_up(reach)
    effect.state["plane"] = np.array(plane).tolist()
    return plane


def _pose_for(chain: Chain, plane: ArcPlane, ends: Array) -> Array:
    rotations = chain.pose(
        ArcPlane(plane.chord[None], plane.side[None]), (ends[3:] - ends[:3])[None]
    )
    return np.append(ends[:3], rotations)


def _plane_unless_arrived(
    effect: HoseData, chain: Chain, pose: Array, ends: Array
) -> ArcPlane | None:
    """The present pose's plane, turned toward the ends. None if the pose already meets them."""
    reach = ends[3:] - ends[:3]
    wanted_tip = ends[:3] + unit(reach) * np.minimum(norm(reach), chain.length)
    tip = np.array(armatures.chain_bones(effect.host)[-1].tail)
    miss = max(norm(tip - wanted_tip)[0], norm(pose[:3] - ends[:3])[0])
    if miss < REACH_TOLERANCE * chain.length / 2:
        return None
    side, forward, _ = quaternions.rotate(unit(pose[3:7]), np.eye(3))
    chord = unit(reject(tip - pose[:3], side), forward)
    return ArcPlane(chord, side).rolled(-chain.roll).toward(reach)


def _sample_ends(effect: HoseData, trace: Trace) -> Job[Track]:
    settings = effect.settings

    def tolerance(rows: Array) -> Array:
        return np.maximum(travel_tolerance(rows, 0.0), REACH_TOLERANCE * settings.length / 8)

    with Sampler(effect.scene, trace) as sampler:
        places = sampler.places([effect.host, settings.anchor, settings.target])
        source = places.map(lambda row: _local_ends(*as_matrices(row.reshape(3, -1))))
        # Motion blur looks half a frame beyond each end of the range.
        start, end = settings.frame_start - 0.5, settings.frame_end + 0.5
        return (yield from sampler.fit(source, start, end, tolerance))
