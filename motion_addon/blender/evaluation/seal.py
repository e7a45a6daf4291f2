"""A digest of what a bake has written, by which later damage to the result is found.

It is the counterpart of a `Trace`, which covers what a bake reads. Names are left out, so that a
rename is no damage, and so is all that differs between Blender versions.
"""

from __future__ import annotations

import hashlib
import re
from array import array
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from bpy.types import ID, Object
from mathutils import Quaternion, Vector

from .. import compat
from ..animation import drivers

# A name in a data path, as in pose.bones["Tail"]. A custom property's name has no word before it.
_QUOTED_NAME = re.compile(r'(?<=\w)\["(?:[^"\\]|\\.)*"\]')


class SealedKeys(NamedTuple):
    curves: int
    digest: str


def _every_path(_path: str) -> bool:
    return True


class Seal:
    def __init__(self, *, keys_only: bool = False) -> None:
        self.keys_only = keys_only
        """Whether only `keyed` will be read, so that a kind may leave out all else."""
        self._hash = hashlib.blake2b(digest_size=16)
        self._numbers: dict[ID, int] = {}
        self._animated: dict[ID, set[str]] = {}
        self.keyed: dict[Object, SealedKeys] = {}
        """For each object that was given to `keys`, its baked curves alone."""

    @property
    def digest(self) -> str:
        return self._hash.hexdigest()

    def add(self, *values: object) -> None:
        """Plain values and arrays. A data-block counts by when it was first seen, not by name."""
        for value in values:
            if isinstance(value, np.ndarray):
                self._hash.update(value.tobytes())
            elif isinstance(value, ID):
                self._hash.update(b"#%d" % self._numbers.setdefault(value, len(self._numbers)))
            else:
                self._hash.update(repr(value).encode())

    def keys(self, obj: Object, owns: Callable[[str], bool] = _every_path) -> None:
        """The curves in the object's action whose data paths the bake owns. Call it once."""
        played = compat.played_curves(obj.animation_data)
        # Sorted, since users may reorder the channels.
        digests = sorted([_curve_digest(c, path) for c in played if owns(path := c.data_path)])
        digest = hashlib.blake2b(b"".join(digests), digest_size=8).hexdigest()
        self.keyed[obj] = SealedKeys(len(digests), digest)
        self.add(digest)

    def drivers(self, data: Any, owns: Callable[[str], bool] = _every_path) -> None:
        """The drivers of a data-block whose data paths the bake owns."""
        for curve in drivers.all_on(data):
            if not owns(curve.data_path):
                continue
            driver = curve.driver
            self.add((_nameless(curve.data_path), curve.array_index, curve.mute, driver.expression))
            for variable in driver.variables:
                target = variable.targets[0]
                self.add(target.id, (variable.name, variable.type, _nameless(target.data_path)))

    def values(self, struct: Any, *names: str) -> None:
        """Properties that the bake sets. One that is keyed or driven counts only as being so."""
        animated = self._animated_paths(struct.id_data)
        is_id = isinstance(struct, ID)
        for name in names:
            value = getattr(struct, name)
            if animated and (name if is_id else struct.path_from_id(name)) in animated:
                self.add("animated")
            elif hasattr(value, "__len__") and not isinstance(value, str):
                self._hash.update(_as_float32(value))
            else:
                self.add(value)

    def _animated_paths(self, data: Any) -> set[str]:
        animation = getattr(data, "animation_data", None)
        if animation and data not in self._animated:
            curves = [*compat.played_curves(animation), *animation.drivers]
            self._animated[data] = {curve.data_path for curve in curves}
        return self._animated.get(data, set())


def _nameless(path: str) -> str:
    return _QUOTED_NAME.sub("", path) if "[" in path else path


def _as_float32(value: Any) -> bytes:
    """Adding 0 turns -0 into 0."""
    if isinstance(value, Vector | Quaternion):
        return array("f", [number + 0.0 for number in value[:]]).tobytes()
    return (np.array(value, dtype=np.float32) + 0.0).tobytes()


def _curve_digest(curve: Any, path: str) -> bytes:
    is_muted = curve.mute or bool((group := curve.group) and group.mute)
    modifiers = [
        (m.type, m.mute, getattr(m, "mode_before", ""), getattr(m, "mode_after", ""))
        for m in curve.modifiers[:]
    ]
    head = _nameless(path), curve.array_index, is_muted, curve.extrapolation, modifiers
    digest = hashlib.blake2b(repr(head).encode(), digest_size=8)
    points = curve.keyframe_points
    count = len(points)
    places, modes = array("f", bytes(8 * count)), array("i", bytes(4 * count))
    for name in ("co", "handle_left", "handle_right"):
        points.foreach_get(name, places)
        digest.update(places)
    points.foreach_get("interpolation", modes)
    digest.update(modes)
    return digest.digest()
