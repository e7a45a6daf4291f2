"""Have Blender interpolate densely keyed rotations the short way, while a subframe is sampled.

The two keys around the subframe are changed for one evaluation, in the dependency graph's own copy
of the action. The user's action is never written, every key keeps its value on its own frame, and
children, constraints and drivers all see the corrected motion.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Depsgraph, NlaStrip, Object

from ...core.animation import wraps
from ...core.geometry.vectors import Array
from .. import compat
from ..animation.keys import strips_of
from ..data.bulk import read
from ..data.data_paths import owner_and_name

_CHANNEL_COUNTS = {
    "rotation_euler": 3,
    "delta_rotation_euler": 3,
    "rotation_quaternion": 4,
    "delta_rotation_quaternion": 4,
    "rotation_axis_angle": 4,
}
# In frames. From two frames apart, a frame between the keys shows the long way, so that is meant.
_MAX_KEY_SPACING = 1.99
# Every kind of wrap changes some channel by more than this.
_MIN_JUMP = 0.5
# In frames. This close to a key, Blender returns the key's own value.
_ON_KEY = 2e-4


class _Curve(NamedTuple):
    place: int
    """Its index among the curves that are played."""
    channel: int
    frames: Array


@dataclass(frozen=True)
class _Rotation:
    """The curves of one rotation property that wraps, as one action or strip plays them."""

    obj: Object
    player: int
    """An index into `_players`."""
    path: str
    curves: list[_Curve]
    frames: Array
    """Those of all the curves' keys."""
    cycle: tuple[str, str]
    """The modes of its Cycles modifier, before and after the keys."""
    short_way: wraps.ShortWay

    def row_at(self, time: float) -> int | None:
        """The row of `short_way` for a time in the action, if that lies inside such a segment."""
        time = self._within_cycle(time)
        segment = int(np.searchsorted(self.frames, time)) - 1
        segments = self.short_way.segments
        row = int(np.searchsorted(segments, segment))
        if row == len(segments) or segments[row] != segment:
            return None
        start, end = self.frames[segment : segment + 2]
        return row if start + _ON_KEY < time < end - _ON_KEY else None

    def _within_cycle(self, time: float) -> float:
        first, last = self.frames[[0, -1]].tolist()
        mode = self.cycle[time > first]
        if first <= time <= last or mode == "NONE":
            return time
        count, rest = divmod(time - first, last - first)
        return float(last - rest if mode == "MIRROR" and count % 2 else first + rest)


class _KeyEdit(NamedTuple):
    rotation: _Rotation
    place: int
    key: int
    name: str
    value: Any


class WrappedKeys:
    def __init__(self, objects: Iterable[Object]) -> None:
        self._rotations = [rotation for obj in objects for rotation in _wrapping_rotations(obj)]

    def __bool__(self) -> bool:
        return bool(self._rotations)

    def segments_at(self, graph: Depsgraph, frame: float) -> list[tuple[_Rotation, int]]:
        """What needs correcting at this frame, at which the graph must have been evaluated."""
        found = []
        times: dict[tuple[Object, int], float] = {}
        for rotation in self._rotations:
            player = rotation.obj, rotation.player
            if player not in times:
                times[player] = _action_time(_evaluated_player(rotation, graph), frame)
            if (row := rotation.row_at(times[player])) is not None:
                found.append((rotation, row))
        return found

    def rewriting_at(
        self, graph: Depsgraph, frame: float, obj: Object, path: str
    ) -> wraps.Rewriting | None:
        """The wrap that a property is heading for at this frame, with one value for each index."""
        for rotation, row in self.segments_at(graph, frame):
            rewriting = rotation.short_way.rewriting
            if (rotation.obj, rotation.path) == (obj, path) and rewriting.wraps[row]:
                return wraps.Rewriting(rewriting.sign[row], rewriting.offset[row])
        return None


@contextmanager
def corrected(graph: Depsgraph, segments: Iterable[tuple[_Rotation, int]]) -> Iterator[None]:
    undo = _apply(graph, [edit for rotation, row in segments for edit in _edits(rotation, row)])
    try:
        yield
    finally:
        _apply(graph, undo[::-1])


def _edits(rotation: _Rotation, row: int) -> Iterator[_KeyEdit]:
    way = rotation.short_way
    start, end = rotation.frames[way.segments[row] :][:2].tolist()
    third = (end - start) / 3
    for place, channel, frames in rotation.curves:
        key = int(np.searchsorted(frames, start))
        if frames[key : key + 2].tolist() != [start, end]:
            continue
        start_value = way.starts[row, channel]
        end_value = way.ends[row, channel]
        leaving = start + third, start_value + third * way.start_slopes[row, channel]
        arriving = end - third, end_value - third * way.end_slopes[row, channel]
        yield _KeyEdit(rotation, place, key, "handle_right", leaving)
        yield _KeyEdit(rotation, place, key + 1, "handle_left", arriving)
        yield _KeyEdit(rotation, place, key + 1, "co", (end, end_value))


def _apply(graph: Depsgraph, edits: list[_KeyEdit]) -> list[_KeyEdit]:
    """Returns the edits that undo these. Curves are looked up anew, as Blender may copy them."""
    played: dict[tuple[Object, int], list[Any]] = {}
    undo = []
    for edit in edits:
        player = edit.rotation.obj, edit.rotation.player
        if player not in played:
            played[player] = compat.played_curves(_evaluated_player(edit.rotation, graph))
        curve = played[player][edit.place]
        # What the graph does not evaluate comes back as the user's original.
        if curve.id_data.is_evaluated:
            key = curve.keyframe_points[edit.key]
            undo.append(edit._replace(value=getattr(key, edit.name)[:]))
            setattr(key, edit.name, edit.value)
    return undo


def _players(obj: Object) -> list[Any]:
    animation = obj.animation_data
    return [animation, *strips_of(animation)] if animation else []


def _evaluated_player(rotation: _Rotation, graph: Depsgraph) -> Any:
    return _players(rotation.obj.evaluated_get(graph))[rotation.player]


def _action_time(player: Any, frame: float) -> float:
    if isinstance(player, NlaStrip):
        return player.strip_time
    return float(player.nla_tweak_strip_time_to_scene(frame, invert=True))


def _wrapping_rotations(obj: Object) -> Iterator[_Rotation]:
    for index, player in enumerate(_players(obj)):
        by_path: dict[str, dict[int, Any]] = {}
        for place, curve in enumerate(compat.played_curves(player)):
            count = _CHANNEL_COUNTS.get(curve.data_path.rpartition(".")[2], 0)
            if curve.array_index < count and not curve.mute and curve.keyframe_points:
                by_path.setdefault(curve.data_path, {})[place] = curve
        max_spacing = _MAX_KEY_SPACING / getattr(player, "scale", 1.0)
        for path, curves in by_path.items():
            if rotation := _if_wrapping(obj, index, path, curves, max_spacing):
                yield rotation


def _if_wrapping(
    obj: Object, player: int, path: str, curves: dict[int, Any], max_spacing: float
) -> _Rotation | None:
    keys = {place: read(c.keyframe_points, "co", 2).astype(float).T for place, c in curves.items()}
    if not any(
        np.any((np.diff(frames) < max_spacing) & (np.abs(np.diff(values)) > _MIN_JUMP))
        for frames, values in keys.values()
    ):
        return None
    try:
        struct, name = owner_and_name(obj, path)
    except ValueError:
        return None
    frames = np.unique(np.concatenate([own_frames for own_frames, _ in keys.values()]))
    values = np.tile(np.array(getattr(struct, name)[:]), (len(frames), 1))
    found = []
    for place, (own_frames, own_values) in keys.items():
        values[:, curves[place].array_index] = np.interp(frames, own_frames, own_values)
        found.append(_Curve(place, curves[place].array_index, own_frames))
    rewriting = _rewriting(name, struct.rotation_mode, values)
    way = wraps.short_way(frames, values, rewriting, np.diff(frames) < max_spacing)
    if not len(way.segments):
        return None
    return _Rotation(obj, player, path, found, frames, _cycle_modes(curves.values()), way)


def _rewriting(name: str, rotation_mode: str, values: Array) -> wraps.Rewriting:
    if name.endswith("quaternion"):
        return wraps.rewrite_quaternions(values)
    if name.endswith("axis_angle"):
        return wraps.rewrite_axis_angles(values)
    order = rotation_mode if len(rotation_mode) == len("XYZ") else "XYZ"
    return wraps.rewrite_eulers(values, "XYZ".index(order[1]))


def _cycle_modes(curves: Iterable[Any]) -> tuple[str, str]:
    for curve in curves:
        for modifier in curve.modifiers:
            if modifier.type == "CYCLES" and not modifier.mute:
                return modifier.mode_before, modifier.mode_after
    return "NONE", "NONE"
