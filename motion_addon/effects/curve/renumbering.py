"""Keep what names a curve's points by number on the matching points when their count changes."""

from __future__ import annotations

import functools
import re
from typing import Any

import numpy as np

from ...blender.animation import drivers
from ...blender.animation.keys import all_played_curves
from ...blender.data.bulk import read
from ...blender.transaction import Transaction
from ...core.geometry.vectors import Array

_SPLINE_PATH = re.compile(
    r"splines\[(?P<spline>\d+)\](?:\.bezier_points\[(?P<knot>\d+)\])?(?P<rest>.*)"
)
# A hook counts a Bezier point as three vertices: its left handle, its knot and its right handle.
_HOOK_VERTICES = 3


class Renumbering:
    """A knot that is still there keeps its things. Any other keeps its place between the ends."""

    def __init__(self, old_spline: Any, knots: Array) -> None:
        """`old_spline` is None if the new one goes in front of all the others."""
        self._count = len(knots)
        self._is_inserted = old_spline is None
        self._was_bezier = old_spline is None or old_spline.type == "BEZIER"
        old_knots = np.empty((0, 3))
        if old_spline:
            points = old_spline.bezier_points or old_spline.points
            old_knots = read(points, "co", 3 if self._was_bezier else 4)[:, :3]
        by_position = {tuple(knot): i for i, knot in enumerate(knots.astype(np.float32).tolist())}
        spread = np.rint(np.linspace(0, len(knots) - 1, len(old_knots))).astype(int).tolist()
        self.new_indices: list[int] = [
            by_position.get(tuple(knot), index)
            for knot, index in zip(old_knots.tolist(), spread, strict=True)
        ]
        """For each point of the old spline, its knot in the new one."""

    def apply(self, tx: Transaction, host: Any, curve: Any) -> None:
        """To the host's hooks and vertex children, and to the animation of its new data."""
        for hook in (modifier for modifier in host.modifiers if modifier.type == "HOOK"):
            old = list(hook.vertex_indices)
            hook.vertex_indices_set(sorted(set(map(self._hook_vertex, old))))
            tx.on_rollback(functools.partial(hook.vertex_indices_set, old))
        for child in host.children:
            if child.parent_type.startswith("VERTEX") and not child.library:
                old = list(child.parent_vertices)
                child.parent_vertices = list(map(self._point, old))
                tx.on_rollback(functools.partial(setattr, child, "parent_vertices", old))
        self._rename(tx, host, drivers.all_on(curve))
        # Another object with the same data still needs the old numbers in the shared action.
        if host.data.users == 1:
            self._rename(tx, host, list(dict.fromkeys(all_played_curves(curve))))

    def _point(self, index: int) -> int:
        if index < len(self.new_indices):
            return self.new_indices[index]
        return index - len(self.new_indices) + self._count

    def _hook_vertex(self, index: int) -> int:
        width = _HOOK_VERTICES if self._was_bezier else 1
        point, part = divmod(index, width)
        if point < len(self.new_indices):
            return _HOOK_VERTICES * self.new_indices[point] + (part if self._was_bezier else 1)
        return index - width * len(self.new_indices) + _HOOK_VERTICES * self._count

    def _rename(self, tx: Transaction, host: Any, channels: list[Any]) -> None:
        """Rename data paths, as Blender does after points are deleted in Edit Mode."""
        taken = set()
        for channel in channels:
            match = _SPLINE_PATH.fullmatch(channel.data_path)
            if match and self._is_inserted:
                rest = channel.data_path.partition("]")[2]
                tx.set(channel, "data_path", f"splines[{int(match['spline']) + 1}]{rest}")
            elif match and match["spline"] == "0" and match["knot"]:
                knot = self._point(int(match["knot"]))
                key = channel.id_data, knot, match["rest"], channel.array_index
                if key in taken:
                    tx.discard(f'your animation of a point that "{host.name}" no longer has')
                    knot = self._count + int(match["knot"])
                taken.add(key)
                tx.set(channel, "data_path", f"splines[0].bezier_points[{knot}]{match['rest']}")
