"""Pictures for a deck, so that the showcase needs no files."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..core.geometry.vectors import Array

_WIDTH, _HEIGHT = 128, 178
_RED, _BLACK, _BLUE = (0.8, 0.1, 0.12), (0.1, 0.1, 0.14), (0.15, 0.3, 0.75)
_PAPER = (0.95, 0.95, 0.92)
# The coordinates of each pixel's centre, in card widths from the middle of the card.
_ROWS, _COLUMNS = np.indices((_HEIGHT, _WIDTH))
_X = (_COLUMNS - _WIDTH / 2 + 0.5) / _WIDTH
_Y = (_ROWS - _HEIGHT / 2 + 0.5) / _WIDTH


def save_pictures(folder: Path, count: int) -> None:
    """Saves `count` faces and a back. Suits of ten alternate: red diamonds, then black dots."""
    for index in range(count):
        is_red = index // 10 % 2 == 0
        rank = index % 10 + 1
        _save(folder / f"{index + 1}.png", _pips(rank, is_red=is_red), _RED if is_red else _BLACK)
    lattice = np.abs(np.sin(22 * (_X + _Y)) * np.sin(22 * (_X - _Y))) - 0.12
    margin = np.minimum(0.44 - np.abs(_X), 0.635 - np.abs(_Y))
    _save(folder / "back.png", np.minimum(lattice / 30, margin), _BLUE)


def _pips(rank: int, *, is_red: bool) -> Array:
    """For each pixel, roughly the signed distance to the nearest pip's edge, positive inside."""
    rows = np.linspace(-0.45, 0.45, rank // 2) if rank > 3 else np.zeros(rank // 2)
    centres = [(x, y) for y in rows for x in (-0.28, 0.28)]
    if rank % 2:
        centres.append((0.0, 0.0))
    size = 0.4 if rank == 1 else 0.11
    distances = [
        1.3 * np.abs(_X - x) + np.abs(_Y - y) if is_red else 1.2 * np.hypot(_X - x, _Y - y)
        for x, y in centres
    ]
    return np.asarray(size - np.min(distances, axis=0))


def _save(path: Path, signed_distance: Array, ink: tuple[float, float, float]) -> None:
    # Fading over one pixel antialiases the edges.
    coverage = np.clip(signed_distance * _WIDTH + 0.5, 0.0, 1.0)[..., None]
    image: Any = bpy.data.images.new(path.stem, _WIDTH, _HEIGHT)
    pixels = coverage * [*ink, 1.0] + (1 - coverage) * [*_PAPER, 1.0]
    image.pixels.foreach_set(pixels.astype(np.float32).ravel())
    image.filepath_raw = str(path)
    image.file_format = "PNG"
    image.save()
    bpy.data.images.remove(image)
