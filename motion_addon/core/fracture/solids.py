"""Make a closed, outward-facing solid of any triangles.

Seams are welded, faces are turned to agree with their neighbours, and a shell that is still open
has its holes filled, or is given thickness if it encloses too little.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.graphs import components, renumbered
from ..geometry.polygons import Polygons, sums
from ..geometry.vectors import Array, cross, dot, norm
from .fragments import mitres

# As fractions of the mesh's size.
_WELD_DISTANCE = 2e-6
_AUTOMATIC_THICKNESS = 0.02
# A shell is filled only if the fillings' area is below this fraction of its own.
_MAX_FILLING = 0.7
# Fillings below this fraction only close cracks, such as those between the faces of a text.
_CRACK = 1e-3


class Solid(NamedTuple):
    points: Array
    triangles: Array
    """The given ones come first, in their order."""
    is_flipped: Array
    """For each given triangle, whether its corners now run the other way."""
    bodies: Array
    """For each triangle, its shell. A cavity counts as a part of the shell round it."""
    was_filled: bool
    thickness: float
    """What open shells were given, or 0 if there were none."""


def solid_from(points: Array, triangles: Array, thickness: float) -> Solid:
    """With a `thickness`, every open shell gets that, and none is filled."""
    given, size = len(triangles), float(np.ptp(points[triangles.ravel()], axis=0).max())
    triangles = _welded(points, triangles, _WELD_DISTANCE * size)
    is_flipped = _disagreeing(triangles) if len(_border(triangles)) else np.zeros(given, dtype=bool)
    triangles = np.where(is_flipped[:, None], triangles[:, ::-1], triangles)
    was_filled, added_thickness = False, 0.0
    if len(border := _border(triangles)):
        shells = _shells(len(points), triangles)
        centres, fans = _fans(points, border)
        filled = np.vstack([points, centres])
        own = np.bincount(shells[triangles[:, 0]], _areas(points, triangles), len(points))
        filling = np.bincount(shells[fans[:, 0]], _areas(filled, fans), len(points))
        is_sheet = np.zeros(len(points), dtype=bool)
        is_sheet[shells[border[:, 0]]] = True
        if not thickness:
            is_sheet &= filling >= _MAX_FILLING * own
        fans, points = fans[~is_sheet[shells[fans[:, 0]]]], filled
        was_filled = bool(_areas(points, fans).sum() > _CRACK * own.sum())
        parts = [triangles, fans]
        if len(sheets := triangles[is_sheet[shells[triangles[:, 0]]]]):
            added_thickness = thickness or _AUTOMATIC_THICKNESS * size
            points, backs = _backs(points, sheets, added_thickness)
            parts.append(backs)
        triangles = np.concatenate(parts)
    bodies, is_inverted = _bodies(points, triangles)
    triangles = np.where(is_inverted[:, None], triangles[:, ::-1], triangles)
    is_flipped = is_flipped ^ is_inverted[:given]
    return Solid(points, triangles, is_flipped, bodies, was_filled, added_thickness)


def _directed_edges(triangles: Array) -> tuple[Array, Array]:
    """For each corner, a key for its edge, and 1 or -1 for the direction. That is 0 for a point."""
    tails = triangles.astype(np.int64).ravel()
    heads = np.roll(triangles, -1, axis=1).ravel()
    return (np.minimum(tails, heads) << 32) + np.maximum(tails, heads), np.sign(heads - tails)


def _border(triangles: Array) -> Array:
    """The directed edges that no reverse edge cancels."""
    keys, signs = _directed_edges(triangles)
    keys, inverse = np.unique(keys, return_inverse=True)
    surplus = np.bincount(inverse, signs).astype(int)
    edges = np.column_stack([keys >> 32, keys & 0xFFFFFFFF])
    return np.where(surplus[:, None] < 0, edges[:, ::-1], edges).repeat(np.abs(surplus), axis=0)


def _welded(points: Array, triangles: Array, distance: float) -> Array:
    """Only border vertices are merged, so that closed parts which touch stay apart."""
    loose = np.unique(_border(triangles))
    if not len(loose):
        return triangles
    # Of four grids that are shifted along the diagonal, one has any two close points in one box.
    partners = []
    for shift in (0.1, 0.35, 0.6, 0.85):
        boxes = np.floor(points[loose] / (4 * distance or 1.0) + shift).astype(np.int64)
        keys = np.ascontiguousarray(boxes).view("V24").ravel()
        _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
        partners.append(loose[firsts[inverse]])
    return np.asarray(components(len(points), np.tile(loose, 4), np.hstack(partners))[triangles])


def _disagreeing(triangles: Array) -> Array:
    """The fewest triangles to flip, so that each faces as its neighbours do.

    Each triangle is two nodes, one for each side, and an edge joins the sides that agree.
    """
    keys, signs = _directed_edges(triangles)
    order = np.argsort(keys, kind="stable")
    _, starts, counts = np.unique(keys[order], return_index=True, return_counts=True)
    one, other = order[starts[counts == 2]], order[starts[counts == 2] + 1]
    one, other = one[signs[one] != 0], other[signs[one] != 0]
    first, second = one // 3 * 2, other // 3 * 2 + (signs[one] == signs[other])
    sides = components(2 * len(triangles), np.r_[first, first ^ 1], np.r_[second, second ^ 1])
    front, back = sides[::2], sides[1::2]
    votes = np.bincount(front, minlength=len(sides))
    return np.asarray((votes[front] < votes[back]) | (votes[front] == votes[back]) & (front > back))


def _shells(count: int, triangles: Array) -> Array:
    return components(count, triangles[:, :2].ravel(), triangles[:, 1:].ravel())


def _areas(points: Array, triangles: Array) -> Array:
    a, b, c = points[triangles.T]
    return np.asarray(norm(cross(b - a, c - a))[:, 0] / 2)


def _fans(points: Array, border: Array) -> tuple[Array, Array]:
    """A new point in the middle of each hole, and the triangles round those."""
    holes = renumbered(components(len(points), *border.T)[border[:, 0]])
    centres = sums(holes, points[border[:, 0]], holes.max() + 1) / np.bincount(holes)[:, None]
    return centres, np.column_stack([border[:, ::-1], len(points) + holes])


def _backs(points: Array, sheets: Array, thickness: float) -> tuple[Array, Array]:
    """All the points, and the triangles of the sheets' backs and rims."""
    count = len(points)
    inner = points - thickness * mitres(Polygons(points, np.full(len(sheets), 3), sheets.ravel()))
    a, b = _border(sheets).T
    rims = np.column_stack([b, a, a + count, b, a + count, b + count]).reshape(-1, 3)
    return np.vstack([points, inner]), np.vstack([sheets[:, ::-1] + count, rims])


def _bodies(points: Array, triangles: Array) -> tuple[Array, Array]:
    """For each triangle, its body and whether that is inside out.

    A shell is a cavity if it lies in a larger one, and faces the other way.
    """
    shells = renumbered(_shells(len(points), triangles)[triangles[:, 0]])
    corners = points[triangles] - points[triangles[0, 0]]
    volumes = np.bincount(shells, dot(corners[:, 0], cross(corners[:, 1], corners[:, 2]))[:, 0])
    bodies, is_negative = np.arange(len(volumes)), volumes < 0
    if is_negative.any() and not is_negative.all():
        order = np.argsort(shells, kind="stable")
        groups = np.split(corners[order], np.cumsum(np.bincount(shells))[:-1])
        lows = np.array([group.min(axis=(0, 1)) for group in groups])
        highs = np.array([group.max(axis=(0, 1)) for group in groups])
        for shell in np.argsort(-np.abs(volumes)):
            holds = (lows < lows[shell]).all(axis=1) & (highs > highs[shell]).all(axis=1)
            around = np.flatnonzero(holds)
            for outer in around[np.argsort(np.abs(volumes[around]))]:
                if abs(_winding_number(groups[outer] - groups[shell][0, 0])) > 0.5:
                    if is_negative[outer] != is_negative[shell]:
                        bodies[shell] = bodies[outer]
                    break
    return bodies[shells], is_negative[bodies[shells]]


def _winding_number(corners: Array) -> float:
    """Of triangles round the origin, from their solid angles."""
    a, b, c = corners.swapaxes(0, 1)
    la, lb, lc = norm(a), norm(b), norm(c)
    below = la * lb * lc + dot(a, b) * lc + dot(b, c) * la + dot(c, a) * lb
    return float(np.arctan2(dot(a, cross(b, c)), below).sum() / (2 * np.pi))
