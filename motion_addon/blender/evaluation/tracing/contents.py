"""Data that is too large to read one property at a time: meshes, weights and pixels."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...data.bulk import read
from ...geometry.meshes import Attribute, attributes

# Reading weights takes a Python loop, so of a larger mesh only an even sample is read.
MAX_WEIGHTED_VERTICES = 50_000
_SAMPLED_VERTICES = 5_000
# The checksum of a larger image is kept for as long as it is not painted on or saved.
_MAX_PIXELS_READ_AGAIN = 512 * 512
_ELEMENT = re.compile(r'(?:vertices|\w+\["(.*)"\]\.\w+)\[(\d+)\]\.\w+')

_checksums: dict[int, tuple[object, int]] = {}


def topology(mesh: Any) -> Iterator[object]:
    for attribute_name, collection, name, width in (
        (".corner_vert", mesh.loops, "vertex_index", 1),
        (".edge_verts", mesh.edges, "vertices", 2),
    ):
        # The attribute is many times faster to read, but is not there in Edit Mode.
        attribute = None if mesh.is_editmode else mesh.attributes.get(attribute_name)
        if attribute:
            yield read(attribute.data, "value", width, np.int32)
        else:
            yield read(collection, name, width, np.int32)
    yield read(mesh.polygons, "loop_start", 1, np.int32)


def attribute_values(geometry: Any, animated_paths: Iterable[str] = ()) -> Iterator[Attribute]:
    """The attributes, with zeros for the elements that these paths animate."""
    animated: dict[str, list[int]] = {}
    for found in filter(None, map(_ELEMENT.fullmatch, animated_paths)):
        name = bpy.utils.unescape_identifier(found[1] or "position")
        animated.setdefault(name, []).append(int(found[2]))
    for attribute in sorted(attributes(geometry), key=lambda attribute: attribute.name):
        values = attribute.values
        if attribute.name in animated:
            values[[index for index in animated[attribute.name] if index < len(values)]] = 0
        # Blender adds and drops these flags as it pleases while none of them is set.
        if attribute.name not in {"uv_seam", "sharp_edge", "sharp_face"} or values.any():
            yield attribute


def weights(mesh: Any) -> object:
    vertices = mesh.vertices
    if len(vertices) > MAX_WEIGHTED_VERTICES:
        # Steps of the golden ratio cover any grid evenly, where a fixed stride may miss columns.
        fractions = np.arange(_SAMPLED_VERTICES) * (5**0.5 - 1) / 2 % 1
        vertices = [vertices[index] for index in (fractions * len(vertices)).astype(int).tolist()]
    rows = [(i, entry.group, entry.weight) for i, v in enumerate(vertices) for entry in v.groups]
    return np.array(rows, dtype=np.float32)


def pixel_checksum(image: Any) -> int:
    width, height = image.size
    if image.is_dirty or width * height <= _MAX_PIXELS_READ_AGAIN:
        _checksums.pop(image.session_uid, None)
        return _read_pixels(image)
    path = Path(bpy.path.abspath(image.filepath, library=image.library))
    saved = path.stat().st_mtime if path.is_file() else None
    packed = image.packed_file and image.packed_file.size
    generated = image.generated_type, image.generated_color[:]
    source = image.source, path, saved, packed, generated, image.colorspace_settings.name, width
    if _checksums.get(image.session_uid, (None,))[0] != source:
        _checksums[image.session_uid] = source, _read_pixels(image)
    return _checksums[image.session_uid][1]


def _read_pixels(image: Any) -> int:
    pixels = np.empty(len(image.pixels), dtype=np.float32)
    image.pixels.foreach_get(pixels)
    return zlib.crc32(pixels.data)
