"""Fit keys to a hose's poses, so that its joints stay in place between frames too.

The error is measured at the joints, by forward kinematics, and not on the keyed channels.
"""

from __future__ import annotations

import numpy as np

from ..animation.chunks import chunks
from ..animation.step_fitting import fit_coupled_steps
from ..animation.track import Track
from ..bezier import bernstein
from ..geometry import quaternions
from ..geometry.vectors import Array, norm, unit
from ..physics.timesteps import Steps
from .bone_pose import pose_rows, posed, split_rows
from .rigid_links import FOLDED, Links, between_steps

# Rolling moves no joint, so each quaternion component has this tolerance too.
_MAX_ROLL_ERROR = 0.02
_THIRDS = np.array([1 / 3, 2 / 3])
# Maps a cubic's values at 0, 1/3, 2/3 and 1 to its two Bezier handles.
_HANDLES = np.linalg.inv(bernstein(np.arange(4) / 3))[1:3]


def pose_track(steps: Steps, rows: Array, links: Links, max_error: Array) -> Track:
    """`rows` are the poses that give the links, and `max_error` is how far each joint may stray."""
    joints, link = links.joints, links.link

    def joint_excess(poses: Array, wanted: Array) -> Array:
        """For each pose, the error of its worst joint, in tolerances."""
        posed_joints, _ = posed(poses, link)
        return np.asarray(np.max(norm(posed_joints - wanted)[..., 0] / max_error, axis=1))

    def excess(fitted: Array, part: slice) -> Array:
        roll_excess = np.abs(fitted - rows[part])[:, 3:].max(axis=1) / _MAX_ROLL_ERROR
        return np.asarray(np.maximum(joint_excess(fitted, joints[part]), roll_excess))

    tolerance = np.full(rows.shape[1], max_error.min() / (link * len(max_error) ** 2))
    tolerance[:3] = max_error.min()
    track = fit_coupled_steps(
        steps.frames, rows, tolerance, steps.per_frame, excess, loop=steps.loop
    )
    # Smooth rotations overshoot at an impact, and cut corners where links turn fast. Pieces of
    # one step cannot be split, so those that stray are made to pass through two more exact poses.
    edges = np.rint((track.frames - steps.first) * steps.per_frame).astype(int)
    shortest = np.flatnonzero(np.diff(edges) == 1)
    for part in chunks(len(shortest), rows.shape[1]):
        pieces = shortest[part]
        middles = (bernstein(np.array([0.5])) @ track.controls[pieces])[:, 0]
        pieces = pieces[joint_excess(middles, between_steps(joints, edges[pieces] + 0.5)) > 1]
        if len(pieces):
            at = edges[pieces]
            inner = [_pose_between(rows, links, at, fraction) for fraction in _THIRDS]
            through = np.stack([rows[at], *inner, rows[at + 1]], axis=1)
            track.controls[pieces, 1:3] = _HANDLES @ through
    if links.is_reeled:
        # A bone that overshoots as it folds would turn inside out.
        stretch = track.controls[..., -links.stretch.shape[1] :]
        np.maximum(stretch, FOLDED, out=stretch)
    return track


def _pose_between(rows: Array, links: Links, at: Array, fraction: float) -> Array:
    """The poses at `fraction` of the way from each step in `at` to the next."""
    linear = rows[at] + fraction * (rows[at + 1] - rows[at])
    linear_joints, rotations = posed(linear, links.link)
    wanted = links.at(at + fraction)
    corrections = quaternions.between(
        unit(np.diff(linear_joints, axis=1)), unit(np.diff(wanted.joints, axis=1))
    )
    rotations = quaternions.multiply(corrections, rotations)
    pose = split_rows(pose_rows(wanted.joints[:, 0], rotations, wanted.stretch))
    bones = quaternions.nearest_sign(pose.bones, split_rows(linear).bones)
    return pose._replace(bones=bones).rows()
