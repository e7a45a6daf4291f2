"""The cloth between neighbouring chains, as of a skirt or a cape.

A *strip* is the cloth between two chains. *Links* across it, one for each joint, keep it from
stretching, and from bunching up so far that the chains could change places. All chains are one
body, the first of `Joints`.
"""

from __future__ import annotations

from itertools import pairwise
from typing import TypeAlias

import numpy as np

from ...geometry.vectors import Array, norm
from ...physics.active_set import InequalityConstraints
from ...remarks import remark
from ..bone_params import Cloth
from .joints import Joints

Chain: TypeAlias = list[int]

# A gap that is this many times as wide as those on both sides of it is an opening.
_OPENING = 1.75
_COMPARED_POINTS = 5
_MIN_WIDTH = 0.3
# Above the hem, cloth may get as wide as the hem, up to this many times what it otherwise could.
# A stride would otherwise push the whole skirt up the thighs.
_UPPER_GIVE = 1.5
# A link gets its constraint when it is this near its limit, as a fraction of its length at rest.
_NEAR_LIMIT = 0.08
# A leg that does not fit stretches the cloth, and does not come through it.
_SOFTNESS = 20.0
_ONES = np.ones(3)


def find_strips(joints: Joints, is_closed: bool | None) -> list[tuple[Chain, Chain]]:
    chains = _chains(joints.trees.parents[0], joints.trees.is_bone[0])
    fractions = np.linspace(0.0, 1.0, _COMPARED_POINTS)
    points = np.array([along(joints, chain, fractions) @ joints.rest[0] for chain in chains])
    pairs = neighbours(norm(points[:, None] - points).mean(axis=(2, 3)), is_closed)
    if not pairs:
        remark("Link Chains needs two or more chains side by side. Add them to this one spring.")
    return [(chains[a], chains[b]) for a, b in pairs]


def neighbours(distances: Array, is_closed: bool | None) -> list[tuple[int, int]]:
    """The pairs to link, given the distances between all chains. Each chain has two at most."""
    order = _in_a_row(distances)
    pairs = list(pairwise(order))
    if len(order) < 3:
        return pairs
    ends = order[-1], order[0]
    if is_closed is not None:
        return [*pairs, ends] if is_closed else pairs
    # The ends are no neighbours if some chain lies between them.
    if np.maximum(*distances[list(ends)]).min() > 0.9 * distances[ends]:
        pairs.append(ends)
    widths = np.array([distances[pair] for pair in pairs])
    around = np.pad(widths, 1, mode="wrap" if len(pairs) == len(order) else "reflect")
    is_opening = widths > _OPENING * np.maximum(around[:-2], around[2:])
    return [pair for pair, is_open in zip(pairs, is_opening, strict=True) if not is_open]


def along(joints: Joints, chain: Chain, fractions: Array) -> Array:
    """The blends for points at these fractions of a chain's bones."""
    places = fractions * len(chain)
    index = np.clip(np.ceil(places - 1e-9).astype(int) - 1, 0, len(chain) - 1)
    return joints.on_bones(np.array(chain)[index], places - index)


class ClothLinks:
    def __init__(self, joints: Joints, strips: list[tuple[Chain, Chain]], cloth: Cloth) -> None:
        self._joints = joints
        spans, at_roots = [], []
        for a, b in strips:
            fractions = np.linspace(0.0, 1.0, max(len(a), len(b)) + 1)
            blends = along(joints, a, fractions) - along(joints, b, fractions)
            spans.append(blends[1:])
            at_roots.append(np.broadcast_to(blends[0], blends[1:].shape))
        counts = [len(span) for span in spans]
        self._blends = np.concatenate([*spans, *at_roots])
        """The vector across each link, and then across the roots of each."""
        widths = joints.rest_scale * norm(self._blends @ joints.rest[0])[:, 0]
        self._widths, self._root_widths = np.split(widths, 2)
        hems = np.repeat(self._widths[np.cumsum(counts) - 1], counts)
        self._longest = (1 + cloth.stretch) * np.clip(
            hems, self._widths, _UPPER_GIVE * self._widths
        )
        self._weights = np.concatenate(spans) @ joints.levers[0]
        self.key_count = len(self._widths)

    def __call__(self, step: int, positions: Array, guess: Array) -> InequalityConstraints | None:
        scale = self._joints.scale_at(step)
        across = self._blends @ positions[0]
        widths, root_widths = np.sqrt((across * across) @ _ONES).reshape(2, -1)
        rest = scale * self._widths
        # Roots that the animation has moved apart take their cloth with them.
        longest = scale * self._longest + np.maximum(root_widths - scale * self._root_widths, 0)
        to_longest, to_shortest = longest - widths, widths - _MIN_WIDTH * rest
        gaps = np.minimum(to_longest, to_shortest)
        link = ((gaps < _NEAR_LIMIT * rest) & (widths > 0)).nonzero()[0]
        if not len(link):
            return None
        sign = np.copysign(1 / widths.take(link), (to_longest - to_shortest).take(link))
        normal = across.take(link, axis=0) * sign[:, None]
        weights = scale * self._weights.take(link, axis=0)
        offset = ((weights @ guess[0]) * normal) @ _ONES - gaps.take(link)
        curvature = np.maximum(-sign, 0.0)
        return InequalityConstraints.frictionless(
            0 * link, weights, normal, offset, link, _SOFTNESS, curvature
        )


def _chains(parents: Array, is_bone: Array) -> list[Chain]:
    """From each tip up to a fork or a root."""
    child_counts = np.bincount(parents[parents >= 0], minlength=len(parents))
    chains = []
    for tip in np.flatnonzero(is_bone & (child_counts == 0)).tolist():
        chain = [tip]
        while (parent := int(parents[chain[-1]])) >= 0 and child_counts[parent] == 1:
            chain.append(parent)
        chains.append(chain[::-1])
    return chains


def _in_a_row(distances: Array) -> list[int]:
    """A short path through all chains: rows are joined at their ends, the nearest first."""
    row_of = {chain: [chain] for chain in range(len(distances))}
    firsts, seconds = np.triu_indices(len(distances), 1)
    for pair in np.argsort(distances[firsts, seconds], kind="stable").tolist():
        a, b = int(firsts[pair]), int(seconds[pair])
        left, right = row_of[a], row_of[b]
        if left is not right and a in (left[0], left[-1]) and b in (right[0], right[-1]):
            row = (left if left[-1] == a else left[::-1]) + (
                right if right[0] == b else right[::-1]
            )
            row_of.update(dict.fromkeys(row, row))
    return row_of[0]
