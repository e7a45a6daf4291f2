"""Measure cards on a table."""

import itertools

import numpy as np
from mathutils import Vector
from mathutils.geometry import intersect_tri_tri_2d
from scenery import matrix, play, vertices

WIDTH, LENGTH, THICKNESS = 0.064, 0.089, 0.0003


def all_matrices(cards):
    return np.array([matrix(card) for card in cards])


def poses(cards, frames):
    return play(all_matrices, cards, frames)


def corners(matrices):
    """Of deck cards, with any number of leading axes."""
    signs = np.array(list(itertools.product((-1, 1), repeat=3)))
    box = signs * (WIDTH, LENGTH, THICKNESS) / 2
    return box @ np.swapaxes(matrices[..., :3, :3], -1, -2) + matrices[..., None, :3, 3]


def assert_apart(matrices):
    """Wherever two deck cards overlap, there is air between them."""
    boxes = corners(matrices)
    outlines = [[Vector(100 * p[:2]) for p in box[[0, 2, 6, 4]]] for box in boxes]
    halves = [(outline[:3], [*outline[2:], outline[0]]) for outline in outlines]
    for a, b in itertools.combinations(range(len(boxes)), 2):
        gap = abs(matrices[a, 2, 3] - matrices[b, 2, 3]) - THICKNESS
        if gap < 1e-5:
            pairs = itertools.product(halves[a], halves[b])
            assert not any(intersect_tri_tri_2d(*one, *other) for one, other in pairs), (a, b)


def extent(obj):
    return np.ptp(vertices(obj), axis=0).max()
