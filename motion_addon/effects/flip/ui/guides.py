"""A flip's guides: the arc of each card's rising edge, and its landing."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ....blender.evaluation.prediction import predicted_matrices
from ....core.geometry.vectors import Array
from ....framework.base import AnyEffect
from ....ui.viewport.move_guides import journeys, landings, order_and_reach
from ....ui.viewport.shapes import Guide, Lines, Role, without_jumps


def guides(effect: AnyEffect) -> Iterator[Guide]:
    for card, frames in journeys(effect):
        # An empty has no edges, but the sides that it holds do.
        shape = card if card.data else next(iter(card.children), card)
        matrices = predicted_matrices(effect.scene, shape, frames)
        arcs = matrices[:, :3, :3] @ _face_centres(shape).T + matrices[:, :3, 3:]
        highest = arcs[:, 2].max(axis=0).argmax()
        yield Lines(Role.PATH, without_jumps(arcs[..., highest]))
    yield from landings(effect)
    yield from order_and_reach(effect)


def _face_centres(obj: Any) -> Array:
    """Those of its bounding box."""
    corners = np.array(obj.bound_box)
    low, high = corners.min(axis=0), corners.max(axis=0)
    offsets = np.diag(high - low) / 2
    return np.asarray((low + high) / 2 + np.concatenate([offsets, -offsets]))
