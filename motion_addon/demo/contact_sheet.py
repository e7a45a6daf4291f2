"""Render a few frames of each shot into one picture, a row for each."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Collection, Object

from ..core.geometry.vectors import Array

_WIDTH, _HEIGHT, _GAP = 384, 232, 2


class Shot(NamedTuple):
    collection: Collection
    camera: Object
    frames: Sequence[int]


def render_contact_sheet(shots: Sequence[Shot], path: Path) -> None:
    scene: Any = bpy.context.scene
    render = scene.render
    render.resolution_x, render.resolution_y, render.resolution_percentage = _WIDTH, _HEIGHT, 100
    for name in dir(render):
        if name.startswith("use_stamp_"):
            setattr(render, name, name == "use_stamp_note")
    render.use_stamp, render.stamp_font_size, render.stamp_background = True, 14, (0, 0, 0, 0)
    # On a CPU, denoising would take several times as long as these small renders.
    scene.cycles.use_denoising = False
    with tempfile.TemporaryDirectory() as scratch:
        render.filepath = str(Path(scratch) / "tile.png")
        rows = [np.hstack([_tile(scene, shot, frame) for frame in shot.frames]) for shot in shots]
    # Blender's images run from the bottom up.
    pixels = np.vstack(rows[::-1])
    image: Any = bpy.data.images.new("Contact Sheet", pixels.shape[1], pixels.shape[0])
    image.pixels.foreach_set(pixels.ravel())
    image.filepath_raw, image.file_format = str(path), "PNG"
    image.save()


def _tile(scene: Any, shot: Shot, frame: int) -> Array:
    for collection in scene.collection.children:
        collection.hide_render = collection != shot.collection
    scene.camera = shot.camera
    scene.render.stamp_note_text = f" {shot.collection.name}, frame {frame}"
    scene.frame_set(frame)
    bpy.ops.render.render(write_still=True)
    image: Any = bpy.data.images.load(scene.render.filepath)
    pixels = np.empty((_HEIGHT, _WIDTH, 4), dtype=np.float32)
    image.pixels.foreach_get(pixels.ravel())
    bpy.data.images.remove(image)
    return np.pad(pixels, ((_GAP, _GAP), (_GAP, _GAP), (0, 0)), constant_values=1.0)
