"""Offsets for bones that do not simply follow the sprung bone above them.

An offset takes a bone from where Blender has put it, with all the bones above it already sprung, to
where the simulation wants it. That first place is predicted here. Matrices are (steps, 3, 4).
"""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np

from ..geometry import quaternions, rotation_modes
from ..geometry.vectors import Array

# As a fraction of a matrix's scale: less shear or stretch than this is rounding.
_ROUNDING = 2e-4
_MIN_SCALE = 1e-3


class Joint(NamedTuple):
    """What it takes to find a bone's local rotation."""

    bone: int
    parent: int | None
    """Its direct parent among the poses, if it has one."""
    rest: Array
    """Its axes at rest, in that parent's space."""


class Curl(NamedTuple):
    """A Copy Rotation between local spaces, by which each control of a tail passes on its turn."""

    owner: Joint
    target: Joint
    order: str
    factors: tuple[float, ...]
    """For each Euler angle: 1, -1 or 0."""
    is_before: bool


class Carriage(NamedTuple):
    """How a bone is moved by the sprung bone above it."""

    follows: Literal["WHOLE", "HEAD", "NOTHING"]
    takes_stretch: bool = False
    """Whether it inherits that bone's whole matrix, with any shear that this makes."""
    curl: Curl | None = None


class Offset(NamedTuple):
    matrices: Array
    """In the bone's own space, and applied with the scales aligned."""
    base: Array | None = None
    """If set, the offset is the full product of this and `matrices`, which cancels a shear."""


class Poses(NamedTuple):
    """(steps, bones, 3, 4). The sprung bones come first, and then those that they hang from."""

    animated: Array
    sprung: Array

    def offset(self, bone: int, above: int, carriage: Carriage) -> Offset | None:
        """None if no offset is exact, as at a scale of 0. `above` is -1 for the root of a tree."""
        wanted = self.sprung[:, bone].astype(float)
        found = self._carried(bone, above, carriage)
        if found is not None and carriage.curl:
            found = self._curled(found, carriage.curl)
        if found is None or not (_is_invertible(found) and _is_square(wanted)):
            return None
        if _is_square(found):
            axes = _turn(found).swapaxes(1, 2) @ _turn(wanted) * _ratio(wanted, found)
            return Offset(np.dstack([axes, _relative(found, wanted)[..., 3]]))
        if above < 0:
            return None
        frame = self.sprung[:, above].astype(float)
        frame[..., :3] = _turn(frame)
        base, rest = _relative(found, frame), _relative(frame, wanted)
        return Offset(rest, base) if _is_square(base) and _is_square(rest) else None

    def _carried(self, bone: int, above: int, carriage: Carriage) -> Array | None:
        own = self.animated[:, bone].astype(float)
        if above < 0 or carriage.follows == "NOTHING":
            return own
        before, after = (pose[:, above].astype(float) for pose in self)
        if not _is_invertible(before):
            return None
        is_rigid = np.abs(_ratio(after, before) - 1).max() < _ROUNDING
        if not (is_rigid or carriage.takes_stretch):
            return None
        carried: Array = after[..., :3] @ _relative(before, own)
        carried[..., 3] += after[..., 3]
        if carriage.follows == "HEAD":
            carried[..., :3] = own[..., :3]
        return carried

    def _curled(self, carried: Array, curl: Curl) -> Array | None:
        """The constraint copies the target's spring too, so its old share gives way to the new."""
        joints = [curl.owner, curl.target]
        involved = [i for joint in joints for i in (joint.bone, joint.parent) if i is not None]
        if not all(_is_square(pose[:, i].astype(float)) for pose in self for i in involved):
            return None
        zero = np.zeros((len(carried), 3))
        angles = [rotation_modes.encode(curl.order, _local(p, curl.target), zero) for p in self]
        old, new = (_from_euler(curl.order, each * curl.factors) for each in angles)
        undone, local = old.swapaxes(1, 2), _local(self.animated, curl.owner)
        own = undone @ local if curl.is_before else local @ undone
        # Of a rotation's two sets of angles, Blender takes the one nearer to the owner's own.
        near = rotation_modes.encode(curl.order, own, zero)
        if max(np.abs(each - near).sum(axis=1).max() for each in angles) >= np.pi:
            return None
        axes = _rest_axes(self.sprung, curl.owner) @ (new @ own if curl.is_before else own @ new)
        return np.dstack([axes * _scales(carried), carried[..., 3]])


def _scales(matrices: Array) -> Array:
    return np.asarray(np.linalg.norm(matrices[..., :3], axis=1, keepdims=True))


def _ratio(matrices: Array, others: Array) -> Array:
    return np.asarray(_scales(matrices) / _scales(others))


def _turn(matrices: Array) -> Array:
    return np.asarray(matrices[..., :3] / _scales(matrices))


def _relative(spaces: Array, matrices: Array) -> Array:
    shifted = np.dstack([matrices[..., :3], matrices[..., 3] - spaces[..., 3]])
    return np.asarray(np.linalg.solve(spaces[..., :3], shifted))


def _is_invertible(matrices: Array) -> bool:
    """Safely so, and not mirrored."""
    scales = _scales(matrices)
    if scales.min() <= _MIN_SCALE * scales.max():
        return False
    return bool(np.linalg.det(_turn(matrices)).min() > _MIN_SCALE)


def _is_square(matrices: Array) -> bool:
    """Whether a location, a rotation and a positive scale can hold them."""
    if not _is_invertible(matrices):
        return False
    axes = _turn(matrices)
    return bool(np.abs(axes.swapaxes(1, 2) @ axes - np.eye(3)).max() < _ROUNDING)


def _rest_axes(pose: Array, joint: Joint) -> Array:
    if joint.parent is None:
        return joint.rest[None]
    return np.asarray(_turn(pose[:, joint.parent].astype(float)) @ joint.rest)


def _local(pose: Array, joint: Joint) -> Array:
    axes = _turn(pose[:, joint.bone].astype(float))
    return np.asarray(_rest_axes(pose, joint).swapaxes(1, 2) @ axes)


def _from_euler(order: str, angles: Array) -> Array:
    first, second, third = (
        quaternions.to_matrix(quaternions.from_vector(angles * np.eye(3)["XYZ".index(letter)]))
        for letter in order
    )
    return np.asarray(third @ second @ first)
