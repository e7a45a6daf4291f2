"""Fit colliders to a rig's skins."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ...core.anatomy.bone_names import is_named_as_dangling
from ...core.anatomy.capsule_fit import fit_capsules
from ...core.anatomy.parts import body_parts
from ...core.errors import MotionError
from ...core.geometry.vectors import Array, norm
from ...core.jobs import Job, finish
from ..animation.bone_layers import layered_bones
from ..data.bones import carried_by
from ..data.objects import evaluate, require_not_in_edit_mode
from ..transaction import Transaction
from . import placing
from .skins import RestSkin

# On a fitted collider: its `shape_of`, as it was fitted.
_FITTED = "motion_fitted"
_POINTS_PER_PART = 400
_MIN_POINTS = 4
# A gap that is not worth a second capsule, over the root of the skin's area: 7 mm on a human.
_SLACK = 0.005
# The skin within this many times a part's own reach from its middle can get buried.
_NEARBY = 1.6


class Fit(NamedTuple):
    colliders: list[Object]
    kept: list[Object]
    """Those among them that were left alone, because the user has changed them."""
    skinless: list[str]
    """The bones that were asked for, but move no skin."""

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.skinless:
            notes.append(f'Bones that move no skin got no collider, such as "{self.skinless[0]}".')
        if linked := [collider for collider in self.kept if _is_read_only(collider)]:
            notes.append(f'"{linked[0].name}" is linked. Fit it in the file that it comes from.')
        if edited := [collider for collider in self.kept if collider not in linked]:
            notes.append(
                f'Colliders that you have edited were kept, such as "{edited[0].name}". '
                "Switch on Replace Edited to fit them too."
            )
        return notes


def fit_colliders(
    scene: Scene, rig: Any, bones: Sequence[str] | None, *, replace_edited: bool
) -> list[Object]:
    """For a script, to which a bone without skin is an error."""
    with Transaction() as tx:
        result = finish(fit(tx, scene, rig, bones, replace_edited=replace_edited))
        if result.skinless:
            raise _no_skin(result.skinless[0])
    evaluate(scene)
    return result.colliders


def fit(
    tx: Transaction, scene: Scene, rig: Any, bones: Sequence[str] | None, *, replace_edited: bool
) -> Job[Fit]:
    """Colliders from an earlier fit are reshaped, so the effects that use them keep them."""
    _check(scene, rig, bones)
    evaluate(scene)
    rest = RestSkin(scene, rig, placing.rest_space(rig))
    counts = np.count_nonzero(rest.skin.weights, axis=0)
    weighted = {b.name for b, count in zip(rest.bones, counts, strict=True) if count >= _MIN_POINTS}
    skinless = [name for name in bones or () if name not in weighted]
    if bones and len(skinless) == len(bones):
        raise _no_skin(skinless[0])
    parts = _parts(rig, rest, None if bones is None else [b for b in bones if b not in skinless])
    earlier = _earlier_fit(scene, rig)
    clouds = {}
    for bone, indices in parts.items():
        thinned = indices[:: max(len(indices) // _POINTS_PER_PART, 1)]
        clouds[bone] = rest.without_loose_clothes(bone, thinned)
        yield 0.3 * len(clouds) / len(parts)
    kept: list[Object] = []
    shapes: dict[Any, Array] = {}
    for index, (bone, points) in enumerate(clouds.items()):
        old = earlier.get(bone, [])
        if any(_is_read_only(c) or (_is_edited(c) and not replace_edited) for c in old):
            kept += old
            continue
        # Left and right get the same number, so that one can be mirrored onto the other.
        count = min(len(old), 2) or len(shapes.get(placing.twin_of(bone), ())) or None
        others = _nearby(points, rest.skin.points, parts[bone])
        shapes[bone] = fit_capsules(points, others, _SLACK * rest.skin.area**0.5, count)
        yield 0.3 + 0.7 * index / len(parts)
    for bone, capsules in shapes.items():
        _write(tx, scene, rig, bone, capsules.reshape(-1, 2, 4), earlier.setdefault(bone, []))
    return Fit([collider for bone in parts for collider in earlier[bone]], kept, skinless)


def _no_skin(bone: str) -> MotionError:
    return MotionError(f'The bone "{bone}" moves no skin. Choose deforming bones.')


def _check(scene: Scene, rig: Any, bones: Sequence[str] | None) -> None:
    if not isinstance(rig, Object) or rig.type != "ARMATURE":
        name = f'"{rig.name}"' if isinstance(rig, Object) else repr(rig)
        raise MotionError(f"{name} is no armature object. Choose the character's rig.")
    if rig not in scene.objects[:]:
        raise MotionError(f'"{rig.name}" is not in the scene "{scene.name}". Link it there first.')
    require_not_in_edit_mode(rig)
    known: Any = rig.data
    if bones is not None and not bones:
        raise MotionError("bones is empty. Name some, or leave it out for the whole body.")
    for name in bones or ():
        if name not in known.bones:
            raise MotionError(f'"{rig.name}" has no bone {name!r}. Choose another.')


def _parts(rig: Any, rest: RestSkin, names: Sequence[str] | None) -> dict[Any, Array]:
    bones = rest.bones
    columns = {bone.name: index for index, bone in enumerate(bones)}
    above = ([columns[p.name] for p in b.parent_recursive if p.name in columns] for b in bones)
    parents = np.array([listed[0] if listed else -1 for listed in above])
    sprung = carried_by(rig, [bone for bone, _ in layered_bones(rig)])
    loose = [i for i, b in enumerate(bones) if b.name in sprung or is_named_as_dangling(b.name)]
    if names is None:
        # A part that only just counts on one side counts on both.
        found = set(body_parts(rest.skin, parents, loose=loose, wanted=None))
        twins = {columns.get(t.name, -1) for index in found if (t := placing.twin_of(bones[index]))}
        wanted = found | (twins.intersection(rest.skin.weights.argmax(axis=1)) - set(loose))
    else:
        wanted = {columns[name] for name in names}
    parts = body_parts(rest.skin, parents, loose=loose, wanted=wanted)
    if not parts:
        raise MotionError(
            f'All the skin of "{rig.name}" is on bones that spring or dangle. Choose the bones.'
        )
    return {bones[index]: indices for index, indices in parts.items()}


def _nearby(points: Array, skin: Array, own: Array) -> Array:
    """The other skin round a part, thinned as much as the part's own."""
    centre = points.mean(axis=0)
    others = np.delete(skin, own, axis=0)[:: max(len(own) // _POINTS_PER_PART, 1)]
    return np.asarray(others[norm(others - centre)[:, 0] < _NEARBY * norm(points - centre).max()])


def _earlier_fit(scene: Scene, rig: Object) -> dict[Any, list[Object]]:
    found: dict[Any, list[Object]] = {}
    for collider in placing.colliders_on(scene, rig):
        if collider.get(_FITTED):
            found.setdefault(placing.bone_of(collider), []).append(collider)
    return found


def _is_edited(collider: Object) -> bool:
    return not np.allclose(placing.shape_of(collider), collider[_FITTED], rtol=1e-5, atol=1e-7)


def _is_read_only(collider: Object) -> bool:
    """An override cannot store another parent inverse."""
    return bool(collider.library or collider.override_library)


def _write(
    tx: Transaction, scene: Scene, rig: Object, bone: Any, capsules: Array, colliders: list[Object]
) -> None:
    """Adds the new objects to `colliders`."""
    for index, capsule in enumerate(capsules):
        if index < len(colliders):
            placing.place(tx, colliders[index], capsule)
        else:
            colliders.append(placing.new_collider(tx, scene, rig, bone, capsule))
        tx.set_custom(colliders[index], _FITTED, placing.shape_of(colliders[index]).tolist())
