"""Render the manual's animations, and the README's picture, from the showcase."""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path
from typing import Any

import bpy
from PIL import Image

import motion_addon
from motion_addon.blender.process import run_and_exit
from motion_addon.demo.showcase import FPS, LAST_FRAME, build_showcase

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"
# The showcase's station that illustrates each page.
STATIONS = {
    "curves": "Coaster",
    "hoses": "Fire Hose",
    "springs": "Creature",
    "characters": "Runner",
    "cards": "Cards",
    "waves": "Wave",
    "titles": "Drop",
    "bursts": "Burst",
    "explosions": "Logo",
    "shatter": "Wall",
    "walks": "Walk",
}
_SIZE, _FRAME_STEP = (400, 240), 2
# The page and the frame of each tile of the README's picture, row by row.
_TILES = [
    ("curves", 17),
    ("hoses", 45),
    ("springs", 15),
    ("cards", 47),
    ("cards", 13),
    ("bursts", 25),
    ("explosions", 27),
    ("walks", 61),
]
_COLUMNS, _ROWS = 4, 2


def _render(station: str) -> list[Image.Image]:
    (shot,) = build_showcase([station])
    scene: Any = bpy.context.scene
    scene.camera = shot.camera
    scene.cycles.samples = 16
    scene.render.resolution_x, scene.render.resolution_y = _SIZE
    scene.render.use_persistent_data = True
    pictures = []
    with tempfile.TemporaryDirectory() as scratch:
        scene.render.filepath = str(Path(scratch) / "frame.png")
        for frame in range(1, LAST_FRAME + 1, _FRAME_STEP):
            scene.frame_set(frame)
            bpy.ops.render.render(write_still=True)
            with Image.open(scene.render.filepath) as picture:
                pictures.append(picture.convert("RGB"))
    return pictures


def _write_overview() -> None:
    width, height = _SIZE
    sheet = Image.new("RGB", (_COLUMNS * width, _ROWS * height))
    for index, (page, frame) in enumerate(_TILES):
        with Image.open(IMAGES / f"{page}.webp") as animation:
            animation.seek(min(frame // _FRAME_STEP, getattr(animation, "n_frames", 1) - 1))
            row, column = divmod(index, _COLUMNS)
            sheet.paste(animation, (column * width, row * height))
    sheet.save(IMAGES / "effects.jpg", quality=85)


def _write(pages: list[str]) -> None:
    motion_addon.register()
    for page in pages or STATIONS:
        first, *others = _render(STATIONS[page])
        milliseconds = round(1000 * _FRAME_STEP / FPS)
        first.save(
            IMAGES / f"{page}.webp",
            save_all=True,
            append_images=others,
            duration=milliseconds,
            loop=0,
        )
    _write_overview()


if __name__ == "__main__":
    run_and_exit(lambda: _write(sys.argv[1:]))
