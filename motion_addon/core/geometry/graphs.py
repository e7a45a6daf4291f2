"""Connected components and cycles, by hooking and pointer jumping on whole arrays."""

from __future__ import annotations

import numpy as np

from .vectors import Array


def renumbered(labels: Array) -> Array:
    """The labels numbered from 0, in the order in which they first appear."""
    _, firsts, inverse = np.unique(labels, return_index=True, return_inverse=True)
    ranks = np.empty(len(firsts), dtype=np.int32)
    ranks[np.argsort(firsts)] = np.arange(len(firsts))
    return np.asarray(ranks[inverse])


def components(count: int, first: Array, second: Array) -> Array:
    """For each node, the lowest node of its connected component. The edges are given as pairs."""
    roots = np.arange(count)
    while len(first):
        low, high = np.minimum(roots[first], roots[second]), np.maximum(roots[first], roots[second])
        first, second = low[low != high], high[low != high]
        roots[second] = first
        while not np.array_equal(shorter := roots[roots], roots):
            roots = shorter
    return roots


def cycles(previous: Array) -> tuple[Array, Array]:
    """The nodes of a permutation, listed cycle by cycle, and each cycle's length.

    `previous` gives the node before each. A cycle begins at its lowest node.
    """
    lowest, behind = np.arange(len(previous)), np.zeros(len(previous), dtype=int)
    stride = 1
    while (is_lower := (seen := lowest[previous]) < lowest).any():
        behind = np.where(is_lower, behind[previous] + stride, behind)
        lowest, previous, stride = np.minimum(seen, lowest), previous[previous], 2 * stride
    lengths = np.bincount(lowest, minlength=len(lowest))
    order = np.empty_like(lowest)
    order[(np.cumsum(lengths) - lengths)[lowest] + behind] = np.arange(len(lowest))
    return order, lengths[lengths > 0]
