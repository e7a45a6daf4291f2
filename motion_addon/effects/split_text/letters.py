"""Bring the letters' objects up to date with the text. A letter that is still there keeps its own.

The layout is in the delta location, so a letter's own channels and keys are left to the user.
"""

from __future__ import annotations

import difflib
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object

from ...blender.animation import object_layers
from ...blender.data import appearance, attachments
from ...blender.data.bounds import mesh_box
from ...blender.data.membership import still_in_scenes
from ...blender.data.objects import collections_beside, new_object, require_not_in_edit_mode
from ...blender.transaction import Transaction, delete_unused, is_generated
from ...core.errors import MotionError
from ...core.geometry.vectors import Array
from ...core.jobs import Job
from ...framework.notes import listed_names
from ...framework.pieces.glyphs import Unit
from ...framework.pieces.mesh_edits import Built, Edits
from ...framework.pieces.piece_meshes import MeshBuilder, swap_mesh
from ...framework.pieces.source_mesh import CutMesh
from ...framework.storage import record
from .state import LETTER, SplitTextData

# As fractions of a letter's box.
_PIVOTS = {
    "CENTRE": (0.5, 0.5, 0.5),
    "BOTTOM": (0.5, 0.0, 0.5),
    "TOP": (0.5, 1.0, 0.5),
    "LEFT": (0.0, 0.5, 0.5),
}
# Blender cuts long names short, which must not cost a letter its number.
_MAX_PREFIX_BYTES = 40
_TEXTURE_SPACE = "texspace_location", "texspace_size"
_UNNAMED = "Motion Letter"


class Retyping(NamedTuple):
    letters: list[Object]
    """In reading order, one for each of the units."""
    units: Sequence[Unit]
    added: set[Object]
    dropped: set[Object]
    """These are still in the file."""


def write(
    tx: Transaction, effect: SplitTextData, cut: CutMesh, units: Sequence[Unit]
) -> Job[Retyping]:
    old = [part.data for part in effect.parts if part.role == LETTER]
    old_texts, texts = effect.state.get("texts", []), [unit.text for unit in units]
    heirs = _matched(old_texts if len(old_texts) == len(old) else [""] * len(old), texts)
    builder, look = MeshBuilder(cut, None), cut.shading.appearance
    homes = collections_beside(effect.scene, effect.host)
    linked = still_in_scenes(old)
    letters, losses = [], []
    meshes = [letter.data for letter in old if letter]
    tx.on_commit(functools.partial(delete_unused, meshes))
    for index, text in enumerate(texts):
        yield index / len(texts)
        span = builder.span(index, index + 1)
        origin = _origin(cut.fragments.tagged.polygons.positions[span["POINT"]], effect)
        mesh = tx.new(builder.blank(f"{cut.source.name} Letter", span))
        meshes.append(mesh)
        builder.fill(mesh, span, origin, cut.scale, all_slots=False)
        letter: Any = old[heirs[index]] if index in heirs else None
        if letter is None:
            letter = new_object(tx, _UNNAMED, mesh, homes)
            letter.parent = effect.host
            appearance.change(tx, letter, appearance.DEFAULTS, look)
        else:
            is_same = old_texts[heirs[index] : heirs[index] + 1] == [text]
            if not _reshape(tx, letter, mesh, is_same_text=is_same):
                losses.append(letter.name)
            appearance.change(tx, letter, effect.state.get("appearance", look), look)
            for home in () if letter in linked else homes:
                home.objects.link(letter)
                tx.on_rollback(functools.partial(home.objects.unlink, letter))
        tx.set(letter, "delta_location", (origin / cut.scale).tolist())
        letters.append(letter)
    dropped = set(filter(None, old)).difference(letters)
    if losses:
        tx.discard(f"your changes to the meshes of {listed_names(losses)}")
    if built_on := _built_on(dropped):
        tx.discard(f"what you built on {listed_names(sorted(obj.name for obj in built_on))}")
    names = effect.state.get("names", [])
    if (letters, texts) != (old, old_texts):
        given = dict(zip(old, names, strict=False))
        names = _rename(tx, cut.source, dict(zip(letters, texts, strict=True)), dropped, given)
    effect.set_made(LETTER, letters)
    effect.state.update({"texts": texts, "names": names, "appearance": look})
    return Retyping(letters, units, set(letters).difference(old), dropped)


def _matched(old: list[str], new: list[str]) -> dict[int, int]:
    """For a new letter, the old one that it is, or that it was typed over."""
    if old == new:
        return {index: index for index in range(len(new))}
    edits = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return {
        index: old_index
        for _, old_first, old_end, first, end in edits
        for index, old_index in zip(range(first, end), range(old_first, old_end), strict=False)
    }


def _origin(points: Array, effect: SplitTextData) -> Array:
    low, high = points.min(axis=0).astype(float), points.max(axis=0)
    return np.asarray(low + (high - low) * _PIVOTS[effect.settings.pivot])


def _reshape(tx: Transaction, letter: Any, mesh: Any, *, is_same_text: bool) -> bool:
    """Give the letter its new mesh if that differs. Returns whether all of the user's is kept."""
    old = letter.data
    if letter.type != "MESH" or not is_generated(old):
        if is_same_text:
            return True
        raise MotionError(
            f'"{letter.name}" has a shape of your own, and cannot be retyped. Delete it first.'
        )
    require_not_in_edit_mode(letter)
    edits = Edits.on(letter)
    is_same_space = all(getattr(old, n) == getattr(mesh, n) for n in _TEXTURE_SPACE)
    if Built.on(old) == Built.on(mesh) and (is_same_space or edits.is_reshaped):
        return True
    swap_mesh(tx, letter, mesh)
    if is_same_text:
        edits.carry_all(letter, mesh_box(mesh)[0] - mesh_box(old)[0])
    else:
        edits.carry_materials(mesh)
    return not edits.is_reshaped and (is_same_text or not edits.has_paint)


def _built_on(letters: set[Object]) -> set[Object]:
    """Those with keys, modifiers, constraints or attachments of the user's."""
    if not letters:
        return set()
    found = {a.target for a in attachments.find(letters, ignored=set(record.hosts()))}
    for letter in letters:
        is_keyed = letter.animation_data and letter.animation_data.action
        if is_keyed or letter.modifiers or object_layers.user_constraints(letter):
            found.add(letter)
    return found


def _rename(
    tx: Transaction,
    source: Object,
    texts: dict[Object, str],
    dropped: set[Object],
    given: dict[Object, str],
) -> list[str]:
    """Name order is reading order. A letter that the user has renamed keeps that name."""
    prefix = source.name.encode()[:_MAX_PREFIX_BYTES].decode(errors="ignore")
    wanted = {
        letter: f"{prefix} {number:03} {text}"
        for number, (letter, text) in enumerate(texts.items(), 1)
        if given.get(letter, letter.name) == letter.name
    }
    changing = [letter for letter, name in wanted.items() if letter.name != name]
    # A name may still be another letter's.
    for letter in [*changing, *dropped]:
        tx.set(letter, "name", _UNNAMED)
    for letter in changing:
        tx.set(letter, "name", wanted[letter])
    return [letter.name if letter in wanted else given[letter] for letter in texts]
