"""What both formats share: which channels need keys, and at which times."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ....core.animation import clip
from ....core.animation.clip import SampledTRS
from ....core.geometry import quaternions
from ....core.geometry.vectors import Array
from ..motion import UNIQUE_NAME, Node, Span, Timeline

Y_UP = np.array([[1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [0.0, -1.0, 0.0]])
"""From Blender's axes to those of both formats."""

# A joint is at rest if it is this close, in its own channels or as a fraction of them.
_REST_TOLERANCE = 2e-6


class Contents(NamedTuple):
    nodes: list[Node]
    timeline: Timeline
    names: Mapping[str, str]
    """For each unique name in the exporter's file, the one that it should have."""
    keeps_still_clips: bool

    def renamed(self, text: str) -> str:
        return UNIQUE_NAME.sub(lambda found: self.names.get(found[0], found[0]), text)


class Transforms(NamedTuple):
    """A node's motion in a format's own axes."""

    node: Node
    motion: SampledTRS
    keyed: list[int]
    """Which of location, rotation and scale have keys.

    They are the same in every clip, so that no clip is left with a pose from the one before.
    """


def transforms(
    contents: Contents, root: Array, axes: Mapping[str, Array], other_axes: Array
) -> Iterator[Transforms]:
    """`root` turns the whole scene. `axes` has the turn of a node's own axes, by its kind."""
    keyed = {node: _changed_parts(node) for node in contents.nodes if node.motion}
    if contents.keeps_still_clips and not any(keyed.values()):
        keyed[next(iter(keyed))] = [0]
    for node, parts in keyed.items():
        before = axes.get(node.parent.kind, other_axes).T if node.parent else root
        if node.motion:
            yield Transforms(
                node, node.motion.between(before, axes.get(node.kind, other_axes)), parts
            )


def keys(
    timeline: Timeline, span: Span, rows: Array, samples: Array | None = None
) -> tuple[Array, Array]:
    """The times and the values of one clip's keys, of which its first and last sample have one.

    There is a row for each of the `samples`, for each sample of all, or one for all.
    """
    if samples is None:
        seconds = timeline.seconds[span.samples]
        rows = np.broadcast_to(rows, (len(timeline.seconds), rows.shape[1]))[span.samples]
    else:
        inside = (samples >= span.samples.start) & (samples < span.samples.stop)
        seconds, rows = timeline.seconds[samples[inside]], rows[inside]
    kept = clip.changing(rows)
    return seconds[kept], rows[kept]


def _changed_parts(node: Node) -> list[int]:
    """A file stores an object's first pose, but only the rest pose of a joint."""
    changed = []
    for part, rows in enumerate(node.motion or ()):
        is_posed = False
        if node.rest:
            rest = node.rest[part]
            rest = quaternions.nearest_sign(rest, rows[:1]) if rows.shape[1] == 4 else rest
            is_posed = np.abs(rows - rest).max() > _REST_TOLERANCE * max(np.abs(rest).max(), 1.0)
        if is_posed or not (node.rest or clip.is_still(rows)):
            changed.append(part)
    return changed
