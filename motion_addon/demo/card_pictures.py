"""Pictures for a deck, so that the showcase needs no files."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..core.geometry.vectors import Array

_WIDTH, _HEIGHT = 128, 178
_RED, _BLACK, _BLUE = (0.8, 0.1, 0.12), (0.1, 0.1, 0.14), (0.15, 0.3, 0.75)
# In card widths from the middle.
_Y, _X = (np.indices((_HEIGHT, _WIDTH)) - [[[_HEIGHT / 2]], [[_WIDTH / 2]]] + 0.5) / _WIDTH


def save_pictures(folder: Path, count: int) -> None:
    """Red diamonds and black dots from the ace up, and a back."""
    for index in range(count):
        is_red, rank = index // 10 % 2 == 0, index % 10 + 1
        _save(folder / f"{index + 1}.png", _pips(rank, is_red=is_red), _RED if is_red else _BLACK)
    lattice = np.abs(np.sin(22 * (_X + _Y)) * np.sin(22 * (_X - _Y))) - 0.12
    margin = np.minimum(0.44 - np.abs(_X), 0.635 - np.abs(_Y))
    _save(folder / "back.png", np.minimum(lattice / 30, margin), _BLUE)


def _pips(rank: int, *, is_red: bool) -> Array:
    """Above 0 inside a pip."""
    rows = np.linspace(-0.45, 0.45, rank // 2) if rank > 3 else np.zeros(rank // 2)
    places = [(x, y) for y in rows for x in (-0.28, 0.28)] + [(0.0, 0.0)] * (rank % 2)
    size = 0.4 if rank == 1 else 0.11
    reaches = [
        1.3 * np.abs(_X - x) + np.abs(_Y - y) if is_red else 1.2 * np.hypot(_X - x, _Y - y)
        for x, y in places
    ]
    return np.asarray(size - np.min(reaches, axis=0))


def _save(path: Path, inside: Array, ink: tuple[float, float, float]) -> None:
    cover = np.clip(inside * _WIDTH + 0.5, 0.0, 1.0)[..., None]
    image: Any = bpy.data.images.new(path.stem, _WIDTH, _HEIGHT)
    pixels = cover * [*ink, 1.0] + (1 - cover) * [0.95, 0.95, 0.92, 1.0]
    image.pixels.foreach_set(pixels.astype(np.float32).ravel())
    image.filepath_raw, image.file_format = str(path), "PNG"
    image.save()
    bpy.data.images.remove(image)
