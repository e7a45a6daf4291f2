"""Keys for a hose's poses that keep its joints in place between frames too."""

from __future__ import annotations

import numpy as np

from ..animation.track import Track
from ..bezier import bernstein
from ..geometry import quaternions
from ..geometry.vectors import Array, norm, unit
from ..physics.timesteps import Steps
from .bone_pose import pose_rows, posed
from .rigid_links import Links, between

_MAX_ROLL_ERROR = 0.02
_THIRDS = np.array([1 / 3, 2 / 3])
_HANDLES = np.linalg.inv(bernstein(np.arange(4) / 3))[1:3]


def pose_track(steps: Steps, rows: Array, links: Links, allowed: Array) -> Track:
    """`rows` are the poses that give the links, and `allowed` is how far each joint may stray."""
    joints, link = links.joints, links.link

    def strays(poses: Array, wanted: Array) -> Array:
        return np.asarray(np.any(norm(posed(poses, link)[0] - wanted)[..., 0] > allowed, axis=1))

    def misses(smooth: Array) -> Array:
        rolled = np.abs(smooth - rows[:-1])[:, 3:].max(axis=1) > _MAX_ROLL_ERROR
        return np.asarray(strays(smooth, joints[:-1]) | rolled)

    tolerance = np.full(rows.shape[1], allowed.min() / (link * len(allowed) ** 2))
    tolerance[:3] = allowed.min()
    track = steps.joint_track(rows, tolerance, misses)
    # Smooth rotations overshoot at an impact, and cut corners where links turn fast.
    edges = np.rint((track.frames - steps.first) * steps.per_frame).astype(int)
    pieces = np.flatnonzero(np.diff(edges) == 1)
    if len(pieces):
        middles = (bernstein(np.array([0.5])) @ track.controls[pieces])[:, 0]
        pieces = pieces[strays(middles, between(joints, edges[pieces] + 0.5))]
    if len(pieces):
        at = edges[pieces]
        inner = [_pose_between(rows, links, at, share) for share in _THIRDS]
        track.controls[pieces, 1:3] = _HANDLES @ np.stack([rows[at], *inner, rows[at + 1]], axis=1)
    return track


def _pose_between(rows: Array, links: Links, at: Array, share: float) -> Array:
    count, plain = links.stretch.shape[1], rows[at] + share * (rows[at + 1] - rows[at])
    (near, rotations), wanted = posed(plain, links.link), links.at(at + share)
    directions = (unit(np.diff(joints, axis=1)) for joints in (near, wanted.joints))
    rotations = quaternions.multiply(quaternions.between(*directions), rotations)
    pose = pose_rows(wanted.joints[:, 0], rotations, wanted.stretch)
    bones, like = (poses[:, 3:-count].reshape(len(at), count, 4) for poses in (pose, plain))
    pose[:, 3:-count] = quaternions.nearest_sign(bones, like).reshape(len(at), -1)
    return pose
