"""Cards come to rest on the table, or on the cards below them. Z is up."""

from __future__ import annotations

import numpy as np

from ..geometry.boxes import Boxes
from ..geometry.vectors import UP, Array

# As a share of the cards' size: the air between two, which keeps their faces from flickering.
AIR = 1e-3
# Outlines that overlap by less than this share only touch.
_TOUCH = 1e-4


def overlaps(card: Boxes, others: Boxes) -> Array:
    """Whether one card's outline, seen from above, overlaps each of the others'."""
    edges = np.concatenate([np.repeat(card.edges, len(others), axis=0), others.edges], axis=1)
    edges, apart = edges[..., :2], (others.centres - card.centres)[:, None, :2]
    normals = edges[..., ::-1] * [1.0, -1.0]
    reach = np.abs(normals @ np.swapaxes(edges, 1, 2)).sum(axis=2)
    is_gap = np.abs((normals * apart).sum(axis=2)) > (1 - _TOUCH) * reach
    # An upright edge has no normal in the table's plane.
    is_edge = np.abs(normals).max(axis=2) > 1e-6 * np.abs(edges).max(axis=(1, 2))[:, None]
    return np.asarray(~(is_gap & is_edge).any(axis=1))


def settled(cards: Boxes, lying: Boxes) -> Boxes:
    """The cards lowered or raised, one after another, onto the table and all that lies on it."""
    everything, air = Boxes.joined([lying, cards]), AIR * cards.size
    thickness = 2 * everything.reach(UP)
    tops = everything.lowest(UP) + thickness
    (x, y), (wide, long) = everything.centres.T[:2].copy(), np.abs(everything.edges).sum(1).T[:2]
    for index in range(len(lying), len(everything)):
        is_near = np.abs(x[:index] - x[index]) <= wide[:index] + wide[index]
        near = np.flatnonzero(
            is_near & (np.abs(y[:index] - y[index]) <= long[:index] + long[index])
        )
        # A card with no thickness would share the table's plane.
        bottom = max(air - thickness[index], 0.0)
        near = near[np.argsort(-tops[near])]
        for some in (near[:4], near[4:]):
            if (
                len(some)
                and (hit := overlaps(everything[index : index + 1], everything[some])).any()
            ):
                bottom = max(bottom, tops[some[hit]].max() + air)
                break
        tops[index] = bottom + thickness[index]
    return cards.moved(UP * ((tops - thickness)[len(lying) :] - cards.lowest(UP))[:, None])
