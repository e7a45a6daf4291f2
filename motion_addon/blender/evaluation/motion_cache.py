"""Keep sampled motion in memory, for as long as what it depends on stays the same.

An entry is found by the name of what was read, and by a trace of it that leaves the keys out. The
keys are kept beside it, so that an edit of some of them costs only the frames that it can affect.
Entries hold numbers and text, and no Blender data.
"""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Collection, Hashable
from typing import Any

import bpy
import numpy as np
from bpy.app.handlers import persistent
from bpy.types import Object, Scene

from .dependencies import MAX_WEIGHTED_VERTICES, Trace
from .tracing import animation
from .tracing.key_edits import ALL_FRAMES, changed_frames

MAX_ENTRY_BYTES = 128_000_000
MAX_BYTES = 256_000_000
# What Python needs to hold one array in a dictionary.
_BYTES_PER_ARRAY = 200

# A trace reads all of these. Of images, fonts and caches it may know only the file's name.
_WHOLLY_TRACED_DATA = (
    bpy.types.Armature,
    bpy.types.Camera,
    bpy.types.Collection,
    bpy.types.Curve,
    bpy.types.Key,
    bpy.types.Lattice,
    bpy.types.Light,
    bpy.types.Material,
    bpy.types.Mesh,
    bpy.types.Texture,
)
# These read files, bakes or bound data, which Python cannot see.
_OPAQUE_MODIFIERS = {
    "CORRECTIVE_SMOOTH",
    "LAPLACIANDEFORM",
    "MESH_CACHE",
    "MESH_DEFORM",
    "MESH_SEQUENCE_CACHE",
    "MULTIRES",
    "NODES",
    "OCEAN",
    "SURFACE_DEFORM",
}
# In these, the data that is evaluated is not the data that is stored.
_EDITING_MODES = {"EDIT", "SCULPT"}


class CacheTrace(Trace):
    """A trace that collects keys instead of hashing them, and notices what it cannot see."""

    def __init__(self, scene: Scene, ignored: Collection[Any]) -> None:
        super().__init__(scene, ignored)
        self.add(scene.render.fps, scene.render.fps_base)
        self.keys: list[list[object]] = []
        """The contents of each curve."""
        self._curves: list[Any] = []
        self._retimed_actions: set[Any] = set()
        self._has_seen_all = True

    @property
    def cache_key(self) -> Hashable:
        """Keys alone can set something moving, and what stands still is kept as a single frame."""
        return self.fingerprint, self.animated

    @property
    def objects(self) -> set[Object]:
        return {data for data, _ in self.reads if isinstance(data, Object)}

    @property
    def is_whole(self) -> bool:
        """Whether the motion at a frame follows from that frame and from what was traced."""
        is_edited = any(obj.mode in _EDITING_MODES for obj in self.objects)
        return self._has_seen_all and not (self.needs_scene or is_edited)

    def changed_since(self, keys: list[list[object]]) -> set[tuple[float, float]]:
        """The spans of frames at which other keys of the same curves may give other motion."""
        return {
            span if self._plays_in_scene_time(curve) else ALL_FRAMES
            for curve, old, new in zip(self._curves, keys, self.keys, strict=True)
            if (span := changed_frames(old, new))
        }

    def _plays_in_scene_time(self, curve: Any) -> bool:
        action = curve.id_data
        is_plain = isinstance(action, bpy.types.Action) and action not in self._retimed_actions
        return is_plain and not curve.modifiers

    def modifier(self, obj: Object, modifier: Any) -> None:
        self._has_seen_all &= modifier.type not in _OPAQUE_MODIFIERS
        super().modifier(obj, modifier)

    def _keys(self, curve: Any) -> None:
        self._curves.append(curve)
        self.keys.append(animation.curve_contents(curve))

    def _action(self, owner: Any, constraint: Any) -> None:
        self._retimed_actions.add(constraint.action)
        super()._action(owner, constraint)

    def _walk_nla(self, owner: Any) -> None:
        data = owner.animation_data
        if data.nla_tracks:
            strips = animation.playing_strips(data)
            self._retimed_actions |= {data.action, *(strip.action for strip, _ in strips)}
        super()._walk_nla(owner)

    def _walk_data(self, data: Any) -> None:
        self._has_seen_all &= isinstance(data, _WHOLLY_TRACED_DATA)
        super()._walk_data(data)

    def _walk_weights(self, obj: Any) -> None:
        if obj.type == "MESH" and obj.vertex_groups:
            self._has_seen_all &= len(obj.data.vertices) <= MAX_WEIGHTED_VERTICES
        super()._walk_weights(obj)


class Entry:
    """What was read at each frame: an array, or a tuple of arrays. Nobody may change those."""

    def __init__(self, keys: list[list[object]]) -> None:
        self.keys = keys
        self.values: dict[float, Any] = {}
        self.has_wraps = False
        """Whether rotations were taken the short way, which looks at keys further off."""
        self.bytes = sum(_size(part) for curve in keys for part in curve)
        self._counted: set[int] = set()

    def add(self, frame: float, value: Any) -> None:
        """Past the limit, frames are not kept, and so are read again when they are asked for."""
        if self.bytes > MAX_ENTRY_BYTES:
            return
        self.values[frame] = value
        if not isinstance(value, tuple):
            self.bytes += _size(value)
            return
        # Frames may share the arrays that have not changed.
        self.bytes += _BYTES_PER_ARRAY + sum(_size(a) for a in value if id(a) not in self._counted)
        self._counted.update(map(id, value))

    def outside(self, spans: Collection[tuple[float, float]], keys: list[list[object]]) -> Entry:
        """A new entry for these keys, with the frames that are in none of the spans."""
        entry = Entry(keys)
        entry.has_wraps = self.has_wraps
        frames = np.array(list(self.values))
        for first, last in spans:
            frames = frames[(frames < first) | (frames > last)]
        for frame in frames.tolist():
            entry.add(frame, self.values[frame])
        return entry


_entries: OrderedDict[Hashable, Entry] = OrderedDict()


def find(key: Hashable) -> Entry | None:
    if key in _entries:
        _entries.move_to_end(key)
    return _entries.get(key)


def keep(key: Hashable, entry: Entry) -> None:
    """Those that were used longest ago make room."""
    _entries[key] = entry
    _entries.move_to_end(key)
    excess = sum(kept.bytes for kept in _entries.values()) - MAX_BYTES
    while excess > 0:
        excess -= _entries.popitem(last=False)[1].bytes


def clear(*_: object) -> None:
    _entries.clear()


def register() -> None:
    bpy.app.handlers.load_pre.append(persistent(clear))


def unregister() -> None:
    bpy.app.handlers.load_pre.remove(clear)
    clear()


def _size(value: object) -> int:
    return _BYTES_PER_ARRAY + getattr(value, "nbytes", 0)
