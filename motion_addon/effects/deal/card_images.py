"""Find the images for a deck in a folder as people keep it, and load them."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Image

from ...blender.transaction import Transaction
from ...core.animation.stagger import natural_key
from ...core.errors import MotionError
from ...framework.moves.settings import MAX_OBJECTS
from .card_names import NO_BACK, Sides, card_sides, listed

_BEST_FORMATS = ".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".tga", ".bmp"
_THUMBNAIL_SIDE = 16
_SAME_PICTURE_TOLERANCE = 0.15


def find_sides(folder: str, back: str) -> list[Sides]:
    """The images of each different card. Without a folder, there is one, with a plain front."""
    path = Path(bpy.path.abspath(folder))
    try:
        entries = _entries(path) if folder else []
        files = list(filter(_is_image, entries))
    except OSError as error:
        raise MotionError(f'Cannot read the folder "{path}": {error.strerror}.') from None
    chosen = _chosen_back(back, path, files) if back else None
    if not folder:
        return [Sides(None, chosen)]
    cards = card_sides(_one_format_each(files, chosen), chosen, is_chosen=bool(back))
    if not cards:
        raise MotionError(f'"{path}" holds no image for a front. {_advice(entries)}')
    if len(cards) > MAX_OBJECTS:
        raise MotionError(f'"{path}" holds over {MAX_OBJECTS:,} images. Split it.')
    return cards


def load_packed(tx: Transaction, path: Path) -> Image:
    """Packed, so that a render farm needs nothing but the .blend file."""
    image = _load(tx, path)
    if image is None:
        raise MotionError(f'Cannot read the image "{path.name}". Replace it, or move it away.')
    image.pack()
    return image


def _load(tx: Transaction, path: Path) -> Image | None:
    try:
        image: Any = tx.new(bpy.data.images.load(os.path.realpath(path)))
    except RuntimeError:
        return None
    return image if all(image.size) else None


def _entries(folder: Path) -> list[Path]:
    """In name order, without hidden files such as the "._ace.png" of macOS."""
    entries = [entry for entry in folder.iterdir() if not entry.name.startswith(".")]
    return sorted(entries, key=lambda entry: (natural_key(entry.name), entry.name))


def _is_image(path: Path) -> bool:
    known: Any = bpy.path.extensions_image  # type: ignore[attr-defined]
    return path.suffix.lower() in known and not path.is_dir()


def _advice(entries: list[Path]) -> str:
    if folders := [entry for entry in entries if entry.is_dir()]:
        return f"Subfolders are not searched, so choose the one with the cards: {listed(folders)}."
    if others := [entry for entry in entries if not _is_image(entry)]:
        return f"Blender cannot use {listed(others)}. Save the cards as PNG or JPEG."
    if entries:
        return f"It has only backs: {listed(entries)}. Choose another folder."
    return "Choose another folder."


def _chosen_back(back: str, folder: Path, files: list[Path]) -> Path | None:
    """The file that the setting names: by its path, or by its name with or without the suffix."""
    path = folder / bpy.path.abspath(back)
    with suppress(OSError):
        if path.is_file():
            return next((file for file in files if file.exists() and file.samefile(path)), path)
    for file in sorted(files, key=_format_rank):
        if back != NO_BACK and back.casefold() in (file.name.casefold(), file.stem.casefold()):
            return file
    if back.upper() == NO_BACK:
        return None
    raise MotionError(f'There is no image "{path}". Set Back to the name or the path of one.')


def _one_format_each(files: list[Path], chosen: Path | None) -> list[Path]:
    """Of a picture that is there in several formats, keep the best, or the one that was chosen."""
    namesakes: dict[str, list[Path]] = {}
    for file in files:
        namesakes.setdefault(file.stem.casefold(), []).append(file)
    copies = set()
    for group in namesakes.values():
        best, *others = sorted(group, key=lambda file: (file != chosen, _format_rank(file)))
        copies |= {other for other in others if _is_copy(other, best)}
    return [file for file in files if file not in copies]


def _format_rank(file: Path) -> int:
    suffix = file.suffix.lower()
    return _BEST_FORMATS.index(suffix) if suffix in _BEST_FORMATS else len(_BEST_FORMATS)


def _is_copy(file: Path, original: Path) -> bool:
    # Where case counts, "A.png" and "a.png" are two cards.
    if file.suffix == original.suffix:
        return False
    ours, theirs = _thumbnail(file), _thumbnail(original)
    if ours is None or theirs is None:
        return True
    # A JPEG has no transparency, so rounded corners are left out of the comparison.
    is_opaque = np.minimum(ours[:, 3], theirs[:, 3]) > 0.99
    if np.abs(ours - theirs)[is_opaque].max(initial=0) > _SAME_PICTURE_TOLERANCE:
        raise MotionError(
            f'"{original.name}" and "{file.name}" have one name but different pictures. '
            "Rename one if they are two cards, or move it away."
        )
    return True


def _thumbnail(path: Path) -> Any:
    """Rows of display RGBA, or None if the file cannot be read."""
    with Transaction(is_scratch=True) as scratch:
        image: Any = _load(scratch, path)
        if image is None:
            return None
        image.scale(_THUMBNAIL_SIDE, _THUMBNAIL_SIDE)
        pixels = np.array(image.pixels[:]).reshape(-1, 4).clip(0, 1)
        # Blender holds an image of over 8 bits in linear light.
        return pixels ** (1 / 2.2) if image.is_float else pixels
