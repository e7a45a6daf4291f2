"""Cards come to rest on the table, or on the cards below them. Z is up.

Outlines are compared by the separating-axis test (Ericson, "Real-Time Collision Detection"): two
boxes are apart if, along the normal of some edge, their centres are farther apart than they reach.
"""

from __future__ import annotations

import numpy as np

from ..geometry.boxes import Boxes
from ..geometry.vectors import UP, Array

# As a fraction of the cards' size: the gap between two, which keeps their faces from Z-fighting.
CARD_GAP = 1e-3
# Outlines that overlap by less than this fraction count as apart.
_OVERLAP_TOLERANCE = 1e-4
# The highest few neighbours are tested first. If one of them is hit, the rest cannot matter.
_FIRST_BATCH = 4


def overlaps(card: Boxes, others: Boxes) -> Array:
    """Whether one card's outline, seen from above, overlaps each of the others'."""
    edges = np.concatenate([np.repeat(card.edges, len(others), axis=0), others.edges], axis=1)
    edges = edges[..., :2]
    apart = (others.centres - card.centres)[:, None, :2]
    normals = edges[..., ::-1] * [1.0, -1.0]
    reach = np.abs(normals @ np.swapaxes(edges, 1, 2)).sum(axis=2)
    is_gap = np.abs((normals * apart).sum(axis=2)) > (1 - _OVERLAP_TOLERANCE) * reach
    # An upright edge has no normal in the table's plane.
    is_edge = np.abs(normals).max(axis=2) > 1e-6 * np.abs(edges).max(axis=(1, 2))[:, None]
    return np.asarray(~(is_gap & is_edge).any(axis=1))


def settled(cards: Boxes, lying: Boxes) -> Boxes:
    """The cards lowered or raised, one after another, onto the table and all that lies on it."""
    boxes = Boxes.joined([lying, cards])
    gap = CARD_GAP * cards.size
    thickness = 2 * boxes.reach(UP)
    tops = boxes.lowest(UP) + thickness
    x, y = boxes.centres.T[:2].copy()
    half_x, half_y = np.abs(boxes.edges).sum(axis=1).T[:2]
    for index in range(len(lying), len(boxes)):
        # The broad phase compares axis-aligned bounding boxes.
        is_near_in_x = np.abs(x[:index] - x[index]) <= half_x[:index] + half_x[index]
        is_near_in_y = np.abs(y[:index] - y[index]) <= half_y[:index] + half_y[index]
        near = np.flatnonzero(is_near_in_x & is_near_in_y)
        near = near[np.argsort(-tops[near])]
        # A card with no thickness would lie in the table's plane.
        bottom = max(gap - thickness[index], 0.0)
        for batch in (near[:_FIRST_BATCH], near[_FIRST_BATCH:]):
            if not len(batch):
                break
            below = batch[overlaps(boxes[index : index + 1], boxes[batch])]
            if len(below):
                bottom = max(bottom, tops[below].max() + gap)
                break
        tops[index] = bottom + thickness[index]
    bottoms = (tops - thickness)[len(lying) :]
    return cards.moved(UP * (bottoms - cards.lowest(UP))[:, None])
