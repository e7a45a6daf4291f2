"""Scatter Voronoi sites through the inside of a solid.

Parallel rays on a jittered grid find the spans that are inside, by their winding number. Points
are drawn along those, so a thin or hollow solid costs no more than a full one.
"""

from __future__ import annotations

import numpy as np

from ..geometry.polygons import runs
from ..geometry.vectors import Array, norm

_GRIDS = (48, 96, 192, 384, 768, 1536)
_MAX_RAY_TESTS = 4_000_000
_CANDIDATES_PER_SITE = 64
# Crowded sites are evenly dense within this fraction of the solid's size.
_CORE = 0.06
_JITTERS = 4099


def scatter(
    points: Array, triangles: Array, count: int, seed: int, focus: Array, crowding: float
) -> Array:
    """`crowding`, from 0 to 1, gathers them round `focus`. There are none if nothing is inside."""
    random = np.random.Generator(np.random.PCG64([seed, 3]))
    used = points[triangles.ravel()]
    middle = used.mean(axis=0)
    # The rays run the thinnest way. Rounding keeps the axes of a symmetric solid from wavering.
    spread = np.cov(used.T)
    spread = (spread / np.trace(spread)).round(3) + np.diag([2e-4, 1e-4, 0.0])
    axes = np.linalg.eigh(spread)[1][:, ::-1]
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(3)])
    corners, jitters = ((points - middle) @ axes)[triangles], random.random((_JITTERS, 2))
    for grid in _GRIDS:
        starts, lengths, tests = _spans(corners, grid, jitters)
        if len(lengths) > max(4 * count, 500) or 4 * tests > _MAX_RAY_TESTS:
            break
    size = float(np.ptp(used, axis=0).max())
    if lengths.max(initial=0.0) < 1e-9 * size:
        return np.empty((0, 3))
    draws = random.random((count * (_CANDIDATES_PER_SITE if crowding else 1), 3))
    spans = np.searchsorted(np.cumsum(lengths)[:-1], draws[:, 0] * lengths.sum())
    sites = starts[spans]
    sites[:, 2] += lengths[spans] * draws[:, 1]
    sites = sites @ axes.T + middle
    distances = norm(sites - focus)[:, 0]
    weights = (_CORE + (distances - distances.min()) / size) ** (-3.5 * crowding)
    # Sorting exponential variates over the weights is weighted sampling without replacement.
    return np.asarray(sites[np.argsort(-np.log1p(-draws[:, 2]) / weights)[:count]])


def _spans(corners: Array, grid: int, jitters: Array) -> tuple[Array, Array, int]:
    """Where each span along Z starts, its length, and how many tests that took."""
    low = corners[..., :2].min(axis=(0, 1))
    pitch = np.maximum(corners[..., :2].max(axis=(0, 1)) - low, 1e-30) / grid
    flat = (corners[..., :2] - low) / pitch
    first = flat.min(axis=1).astype(int)
    extent = flat.max(axis=1).astype(int) - first + 1
    counts = extent.prod(axis=1)
    faces = np.arange(len(corners)).repeat(counts)
    steps = np.divmod(runs(np.zeros_like(counts), counts), extent[faces, 1])
    squares = first[faces] + np.column_stack(steps)
    rays = squares[:, 0] * (grid + 1) + squares[:, 1]
    places = squares + jitters[rays % len(jitters)]
    arms = flat[faces] - places[:, None]
    after, last = arms[:, [1, 2, 0]], arms[:, [2, 0, 1]]
    weights = after[..., 0] * last[..., 1] - after[..., 1] * last[..., 0]
    sides = np.sign(weights).sum(axis=1)
    hits = np.flatnonzero(np.abs(sides) == 3)
    depths = (weights[hits] * corners[faces[hits], :, 2]).sum(axis=1) / weights[hits].sum(axis=1)
    order = np.lexsort((depths, rays[hits]))
    hits, depths = hits[order], depths[order]
    windings = np.cumsum(sides[hits])
    windings -= (windings - sides[hits])[np.searchsorted(rays[hits], rays[hits])]
    inside = np.flatnonzero((windings[:-1] != 0) & (np.diff(rays[hits]) == 0))
    starts = np.column_stack([low + pitch * places[hits[inside]], depths[inside]])
    return starts, np.diff(depths)[inside], len(faces)
