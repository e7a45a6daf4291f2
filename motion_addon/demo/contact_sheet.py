"""Render a few frames of each shot into one picture, with a row for each shot."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Collection, Object

from ..core.geometry.vectors import Array
from ..core.jobs import Job

# A tile's size and its white border, in pixels.
_WIDTH, _HEIGHT, _BORDER = 320, 192, 2


class Shot(NamedTuple):
    collection: Collection
    camera: Object
    frames: Sequence[int]


def contact_sheet_job(shots: Sequence[Shot], path: Path) -> Job[None]:
    """Leaves the scene with draft render settings, and with only the last shot visible."""
    scene: Any = bpy.context.scene
    _use_draft_quality(scene)
    _stamp_only_the_note(scene.render)
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        scene.render.filepath = str(Path(scratch) / "tile.png")
        for index, shot in enumerate(shots):
            _isolate(scene, shot)
            tiles = []
            for frame in shot.frames:
                tiles.append(_render_tile(scene, shot, frame))
                yield (index + len(tiles) / len(shot.frames)) / len(shots)
            rows.append(np.hstack(tiles))
    # Blender's images run from the bottom up.
    _save(np.vstack(rows[::-1]), path)


def _use_draft_quality(scene: Any) -> None:
    """Cycles is the only engine that needs neither a GPU nor EGL.

    Its time goes into samples. Two samples and the fastest denoiser look much like 32 without it.
    """
    render, cycles = scene.render, scene.cycles
    render.resolution_x, render.resolution_y = _WIDTH, _HEIGHT
    render.resolution_percentage = 100
    render.use_persistent_data = True
    cycles.samples = 2
    cycles.max_bounces = 0
    cycles.use_adaptive_sampling = False
    cycles.use_light_tree = False
    cycles.use_denoising = True
    cycles.denoising_quality = "FAST"
    # With so few samples, edges come out ragged unless the denoiser treats its guide passes as
    # noisy too. That softens the picture, and a narrower pixel filter makes up for it.
    cycles.denoising_prefilter = "FAST"
    cycles.filter_width = 1.1


def _stamp_only_the_note(render: Any) -> None:
    for name in dir(render):
        if name.startswith("use_stamp_"):
            setattr(render, name, name == "use_stamp_note")
    render.use_stamp = True
    render.stamp_font_size = 14
    render.stamp_background = (0, 0, 0, 0)


def _isolate(scene: Any, shot: Shot) -> None:
    """Other shots are disabled in the viewport too, or each frame change would evaluate them."""
    for collection in scene.collection.children:
        collection.hide_render = collection.hide_viewport = collection != shot.collection
    scene.camera = shot.camera


def _render_tile(scene: Any, shot: Shot, frame: int) -> Array:
    scene.render.stamp_note_text = f" {shot.collection.name}, frame {frame}"
    scene.frame_set(frame)
    bpy.ops.render.render(write_still=True)
    image: Any = bpy.data.images.load(scene.render.filepath)
    pixels = np.empty((_HEIGHT, _WIDTH, 4), dtype=np.float32)
    image.pixels.foreach_get(pixels.ravel())
    bpy.data.images.remove(image)
    return np.pad(pixels, ((_BORDER, _BORDER), (_BORDER, _BORDER), (0, 0)), constant_values=1.0)


def _save(pixels: Array, path: Path) -> None:
    height, width, _ = pixels.shape
    image: Any = bpy.data.images.new("Contact Sheet", width, height)
    image.pixels.foreach_set(pixels.ravel())
    image.filepath_raw = str(path)
    image.file_format = "PNG"
    image.save()
