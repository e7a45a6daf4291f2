"""Divide a skin among the bones that are worth a collider.

Each point starts with the bone that weighs most there. The bones form a maximum spanning tree, by
how much skin they share, since a control rig's parents say little about what lies next to what.
From the leaves of that tree inward, a bone that is no solid part of the body hands its skin on:
fingers to the hand, and cheeks to the head.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from ..geometry.vectors import Array, dot, norm

# A solid part has this share of the skin's area, and this radius, over the area's square root.
_MIN_AREA, _MIN_GIRTH = 0.006, 0.008
_RING_GIRTH = 0.013
# A patch faces one way: the mean of its unit normals is longer than this. A half sphere's is 0.5.
_PATCH_FACING = 0.6
# A strand is a chain of this many bones, none of which is a solid part, such as a finger.
_STRAND_BONES = 3
# A sheet has this share of the area. Its first joint is nearer than this fraction of its spread.
_SHEET_AREA, _SHEET_DEPTH = 0.015, 0.35
# A tail has this many bones, and is this many times as long as its largest radius.
_TAIL_BONES, _TAIL_SLENDERNESS = 4, 5.0
# The areas of a left and a right limb differ by less than this fraction.
_TWIN_TOLERANCE = 0.2
# A point also counts for a bone that has this fraction of its largest weight, so joints overlap.
_SHARED_WEIGHT = 0.7
# Skin with this much weight on what dangles is left out, unless under this share would remain.
_LOOSE_WEIGHT, _MIN_FIRM = 0.05, 0.25


class Skin(NamedTuple):
    """Points that are spread evenly over a character's surfaces, at rest."""

    points: Array
    normals: Array
    weights: Array
    """(points, bones)"""
    joints: Array
    """The head of each bone."""
    area: float


def body_parts(
    skin: Skin, parents: Array, *, loose: Collection[int], wanted: Collection[int] | None
) -> dict[int, Array]:
    """By bone, the indices of its points.

    The `wanted` bones get a part whatever their shape. If that is None, the solid bones do, except
    for tails and the `loose` ones, whose skin is left out.
    """
    owners = skin.weights.argmax(axis=1)
    own = {int(bone): np.flatnonzero(owners == bone) for bone in np.unique(owners)}
    forced = set(wanted or ())
    solid = {bone for bone, indices in own.items() if _is_solid(skin, indices)}
    flimsy = [chain for chain in _end_chains(own.keys(), parents) if solid.isdisjoint(chain)]
    thin = {bone for chain in flimsy if len(chain) >= _STRAND_BONES for bone in chain}
    cloth = {bone for chain in flimsy if _is_cloth(skin, own, chain) for bone in chain}
    dropped = {*loose, *cloth, *_tails(skin, own, parents, {*loose, *thin, *cloth})} - forced
    is_firm = skin.weights[:, sorted(dropped)].sum(axis=1) < _LOOSE_WEIGHT
    pending = {bone: indices for bone, indices in own.items() if bone not in dropped}
    # A thigh that is half sunk in the trunk is a patch, but has to move with its leg.
    above_solid = {above for bone in solid - dropped for above in _ancestors(bone, parents)}
    parts = {}
    for bone, inward in _spanning_tree(skin, pending)[::-1]:
        indices = pending[bone]
        if bone in above_solid:
            is_part = _is_bulky(skin, indices)
        else:
            is_part = bone in solid or (_is_ring(skin, own[bone]) and _is_solid(skin, indices))
        if bone in forced or inward is None or (is_part and bone not in thin):
            parts[bone] = indices
        else:
            pending[inward] = np.concatenate([pending[inward], indices])
    chosen = sorted(parts if wanted is None else forced)
    return {bone: _points_of(skin, bone, parts.get(bone), is_firm) for bone in chosen}


def _points_of(skin: Skin, bone: int, indices: Array | None, is_firm: Array) -> Array:
    """With those that it shares. `indices` is None if the bone weighs most nowhere."""
    weights = skin.weights[:, bone]
    if indices is None:
        return np.flatnonzero(weights >= _SHARED_WEIGHT * weights.max())
    shared = np.flatnonzero(weights >= _SHARED_WEIGHT * skin.weights.max(axis=1))
    indices = np.union1d(indices, shared)
    return indices[is_firm[indices]] if is_firm[indices].mean() > _MIN_FIRM else indices


def _girth(skin: Skin, indices: Array) -> float:
    """The radius of a tube or a ball, and half the thickness of a sheet."""
    points = skin.points[indices]
    return abs(float(dot(points - points.mean(axis=0), skin.normals[indices]).mean()))


def _is_bulky(skin: Skin, indices: Array) -> bool:
    is_large = len(indices) >= _MIN_AREA * len(skin.points)
    return is_large and bool(_girth(skin, indices) >= _MIN_GIRTH * np.sqrt(skin.area))


def _is_patch(skin: Skin, indices: Array) -> bool:
    return bool(np.linalg.norm(skin.normals[indices].mean(axis=0)) > _PATCH_FACING)


def _is_ring(skin: Skin, indices: Array) -> bool:
    """Such as a wrist, which can carry the collider of a whole hand, as a cheek cannot."""
    is_thick = _girth(skin, indices) >= _RING_GIRTH * np.sqrt(skin.area)
    return bool(is_thick) and not _is_patch(skin, indices)


def _is_solid(skin: Skin, indices: Array) -> bool:
    return _is_bulky(skin, indices) and not _is_patch(skin, indices)


def _is_cloth(skin: Skin, own: dict[int, Array], chain: list[int]) -> bool:
    """A run of patches, or a large sheet whose bones lie in it. A belly's lies well behind it."""
    if len(chain) >= _STRAND_BONES and all(_is_patch(skin, own[bone]) for bone in chain):
        return True
    points = skin.points[np.concatenate([own[bone] for bone in chain])]
    depth = norm(points - skin.joints[chain[-1]]).min()
    spread = norm(points - points.mean(axis=0)).mean()
    return bool(len(points) >= _SHEET_AREA * len(skin.points) and depth < _SHEET_DEPTH * spread)


def _ancestors(bone: int, parents: Array) -> Iterator[int]:
    while (bone := int(parents[bone])) >= 0:
        yield bone


def _end_chains(bones: Collection[int], parents: Array) -> Iterator[list[int]]:
    """Among these bones, each run from a tip up to a fork or a root, without the fork."""
    above = {b: next((a for a in _ancestors(b, parents) if a in bones), -1) for b in bones}
    children = np.bincount([a for a in above.values() if a >= 0], minlength=len(parents))
    for tip in (bone for bone in bones if not children[bone]):
        chain = [tip]
        while above[chain[-1]] >= 0 and children[above[chain[-1]]] == 1:
            chain.append(above[chain[-1]])
        yield chain


def _tails(
    skin: Skin, own: dict[int, Array], parents: Array, known: Collection[int]
) -> Iterator[int]:
    """The bones of long, slender chains that, unlike a leg, have no twin."""
    bones = [bone for bone in own if bone not in known]
    chains = list(_end_chains(bones, parents))
    sizes = np.array([sum(len(own[bone]) for bone in chain) for chain in chains])
    thickest = max((_girth(skin, own[bone]) for bone in bones), default=0.0)
    for chain, size in zip(chains, sizes, strict=True):
        centres = np.array([skin.points[own[bone]].mean(axis=0) for bone in chain])
        girth = max(_girth(skin, own[bone]) for bone in chain)
        if (
            len(chain) >= _TAIL_BONES
            and girth < thickest
            and norm(np.diff(centres, axis=0)).sum() > _TAIL_SLENDERNESS * girth
            and np.sum(np.abs(sizes / size - 1) < _TWIN_TOLERANCE) == 1
        ):
            yield from chain


def _spanning_tree(skin: Skin, own: dict[int, Array]) -> list[tuple[int, int | None]]:
    """Prim's algorithm, from the thickest part. Each bone comes with its neighbour toward that."""
    bones = list(own)
    if not bones:
        return []
    weights = skin.weights[:, bones]
    centres = np.array([skin.points[indices].mean(axis=0) for indices in own.values()])
    # Pieces that share no skin, such as eyes, go by distance.
    closeness = (
        weights.T @ weights - 1e-6 * norm(centres - centres[:, None])[..., 0] / skin.area**0.5
    )
    root = int(np.argmax([len(indices) * _girth(skin, indices) for indices in own.values()]))
    joined = [root]
    tree: list[tuple[int, int | None]] = [(bones[root], None)]
    for _ in bones[1:]:
        closeness[:, joined[-1]] = -np.inf
        inner, outer = divmod(int(closeness[joined].argmax()), len(bones))
        tree.append((bones[outer], bones[joined[inner]]))
        joined.append(outer)
    return tree
