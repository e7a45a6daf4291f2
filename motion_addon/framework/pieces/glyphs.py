"""Which character, word and line each face of a text object belongs to.

Blender lays the text out, so font, kerning and alignment need no imitation. It gives each face its
character's material index, and in a copy of the text that index is the character's own place.
"""

from __future__ import annotations

import unicodedata
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np
from bpy.types import Object, Scene

from ...blender.data.bulk import read
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.sampling import Sampler
from ...blender.transaction import Transaction
from ...core.errors import MotionError
from ...core.geometry.vectors import Array
from .mesh_edits import nearest
from .source_mesh import SourceMesh

_JOINER = "\u200d"
# The settings through which a modifier would change the labels, with the values that do not.
_KEEPS_MATERIALS = {"material_offset": 0, "material_offset_rim": 0}
# In sizes of the font. The middles of two glyphs on one line differ by less.
_LINE_STEP = 0.8


class Unit(NamedTuple):
    """A character with its accents, a word or a line."""

    text: str
    word: int
    line: int
    """The numbers of the word and of the line in which it begins."""


class _Labelled(NamedTuple):
    characters: Array
    """For each face, its character's index in the text."""
    corner_characters: Array
    corner_points: Array


def by_unit(
    scene: Scene, whole: SourceMesh, by: str, frame: float
) -> tuple[SourceMesh, list[Unit]]:
    """With a piece for each CHARACTER, WORD or LINE that has faces, in reading order."""
    text: Any = whole.source.data
    plain = _labelled(scene, whole.source, frame, with_modifiers=False)
    characters = _face_characters(scene, whole, plain, frame)
    numbers = _numbers(text.body, _wraps(text, plain))
    labels = numbers[by]
    used, piece = np.unique(labels[characters], return_inverse=True)
    firsts, ends = (np.searchsorted(labels, used, side).tolist() for side in ("left", "right"))
    units = [
        Unit(text.body[first:end].strip(), int(numbers["WORD"][first]), int(numbers["LINE"][first]))
        for first, end in zip(firsts, ends, strict=True)
    ]
    tagged = replace(whole.tagged, piece=piece.astype(np.int32))
    return replace(whole, tagged=tagged, flying_count=len(units)), units


def _face_characters(scene: Scene, whole: SourceMesh, plain: _Labelled, frame: float) -> Array:
    """If a modifier such as Remesh loses the labels, each face goes to the nearest glyph."""
    source, shown = whole.source, plain
    if source.modifiers:
        shown = _labelled(scene, source, frame, with_modifiers=True)
    has_all = np.array_equal(np.unique(shown.characters), np.unique(plain.characters))
    if has_all and len(shown.characters) == len(whole.shading.face_slots):
        return np.asarray(shown.characters[whole.tagged.face_origins])
    centres = whole.tagged.polygons.centres_and_areas[0] / whole.scale
    if not len(plain.characters):
        raise MotionError(
            f'"{source.name}" has no filled letters. Type some, or set its Fill Mode.'
        )
    points, firsts = np.unique(plain.corner_points, axis=0, return_index=True)
    return np.asarray(plain.corner_characters[firsts][nearest(points, centres)])


def _labelled(scene: Scene, source: Object, frame: float, *, with_modifiers: bool) -> _Labelled:
    with Transaction(is_scratch=True) as scratch:
        copy: Any = scratch.new(cast("Object", source.copy()))
        text = copy.data = scratch.new(copy.data.copy())
        for _ in range(len(text.materials), len(text.body_format)):
            text.materials.append(None)
        for index, character in enumerate(text.body_format):
            character.material_index = index
        if not with_modifiers:
            copy.modifiers.clear()
        for modifier in copy.modifiers:
            kept = {"material": -1} if modifier.type == "BEVEL" else _KEEPS_MATERIALS
            for name in (name for name in kept if hasattr(modifier, name)):
                setattr(modifier, name, kept[name])
        trace = Trace(scene)
        trace.follow(source, "geometry")
        with Sampler(scene, trace) as sampler:
            sampler.need_geometry(copy)
            evaluated = copy.evaluated_get(sampler.at(frame))
            mesh = evaluated.to_mesh()
            try:
                return _read(mesh)
            finally:
                evaluated.to_mesh_clear()


def _read(mesh: Any) -> _Labelled:
    if not (mesh and mesh.polygons):
        return _Labelled(np.zeros(0, dtype=int), np.zeros(0, dtype=int), np.zeros((0, 3)))
    characters = read(mesh.polygons, "material_index", 1, np.int32)
    sizes = read(mesh.polygons, "loop_total", 1, np.int32)
    points = read(mesh.vertices, "co", 3)[read(mesh.loops, "vertex_index", 1, np.int32)]
    return _Labelled(characters, np.repeat(characters, sizes), points)


def _wraps(text: Any, plain: _Labelled) -> set[int]:
    """The characters at which a text box has begun a new line."""
    if text.follow_curve or not any(box.width for box in text.text_boxes):
        return set()
    body = text.body
    shown = [i for i in np.unique(plain.characters).tolist() if _begins_character(body, i)]
    low, high = np.full((2, len(body), 3), np.inf) * [[[1]], [[-1]]]
    np.minimum.at(low, plain.corner_characters, plain.corner_points)
    np.maximum.at(high, plain.corner_characters, plain.corner_points)
    low, high = low[shown], high[shown]
    goes_back = high[1:, 0] < low[:-1, 0]
    steps = np.abs(np.diff(low[:, 1] + high[:, 1])) / 2 > _LINE_STEP * text.size
    return set(np.array(shown[1:], dtype=int)[goes_back | steps].tolist())


def _begins_character(body: str, index: int) -> bool:
    """An accent belongs to the character before it, as does a space, which may be underlined."""
    character = body[index]
    is_joined = _JOINER in body[max(index - 1, 0) : index + 1]
    return not (character.isspace() or is_joined or unicodedata.category(character)[0] == "M")


def _numbers(body: str, wraps: set[int]) -> dict[str, Array]:
    """For each index in the text, the number of its character, of its word and of its line."""
    begins = np.zeros((len(body), 3), dtype=bool)
    previous = -1
    for index in range(len(body)):
        if _begins_character(body, index):
            between = body[previous + 1 : index]
            is_new_word = any(map(str.isspace, between))
            if previous >= 0:
                begins[index] = True, is_new_word, "\n" in between or index in wraps
            previous = index
    return dict(zip(("CHARACTER", "WORD", "LINE"), begins.cumsum(axis=0).T, strict=True))
