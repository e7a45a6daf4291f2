"""Add Deck. The cards are ordinary objects, and belong to no effect."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Image, Material, Object, Scene

from ...blender import compat
from ...blender.data.materials import new_material, shader_of
from ...blender.data.meshes import shaped_mesh
from ...blender.data.objects import collections_beside, evaluate, new_object
from ...blender.transaction import Transaction, unmark_generated
from ...core.animation.stagger import natural_key
from ...core.errors import MotionError
from ...core.geometry import primitives
from ...core.jobs import Job
from ...core.moves.stacking import CARD_GAP
from ...framework.declarations.settings import Settings, setting
from ...framework.declarations.specs import Folder, Input, Number, Position, Toggle, distance
from ...framework.moves.settings import MAX_OBJECTS

_PAPER_COLOUR = 0.85, 0.85, 0.82
_BACK_COLOUR = 0.45, 0.02, 0.03
_MIN_SIZE = 1e-6
_SIZES = "width", "length", "thickness", "corner_radius"


def _size_spec(label: str, description: str) -> Number:
    return Number(label, description, low=_MIN_SIZE, high=1e5, soft=(1e-4, 2), subtype="DISTANCE")


@dataclass(frozen=True)
class DeckSettings(Settings):
    positional = ("count",)

    count: int = setting(
        52,
        Number("Cards", "The number of cards", low=1, high=MAX_OBJECTS, soft=(1, 108), whole=True),
    )
    folder: str = setting(
        "",
        Folder(
            "Images",
            'A folder with an image for the front of each card, and one image named "back"',
        ),
    )
    width: float = setting(0.064, _size_spec("Width", "The size of a card along X"))
    length: float = setting(0.089, _size_spec("Length", "The size of a card along Y"))
    thickness: float = setting(0.0003, _size_spec("Thickness", "The thickness of one card"))
    corner_radius: float = setting(
        0.0035, distance("Corner Radius", "The radius of a card's corners. 0 makes them square")
    )
    face_down: bool = setting(True, Toggle("Face Down", "Lay the cards with their backs up"))
    location: Position = setting(
        (0.0, 0.0, 0.0),
        Input("Location", "The position of the bottom of the deck", objects=False, positions=True),
    )


def add_deck(scene: Scene, given: dict[str, Any]) -> Job[list[Object]]:
    """Make the cards, and return them from the top down."""
    values = DeckSettings.clean(given)
    fronts, back = _image_files(values["folder"]) if values.get("folder") else ([], None)
    count = values.get("count", len(fronts) or DeckSettings.count)
    with Transaction() as tx:
        images = []
        for path in fronts[:count]:
            images.append(_load_image(tx, path))
            yield 0.5 * len(images) / len(fronts[:count])
        sizes = _sizes(values, scene, images[0] if images else None)
        settings = DeckSettings(**DeckSettings.clean({**sizes, **values, "count": count}))
        faces = [
            _card_material(tx, Path(image.name).stem, _PAPER_COLOUR, image) for image in images
        ]
        faces = faces or [_card_material(tx, "Card Front", _PAPER_COLOUR, None)]
        back_and_edge = [
            _card_material(tx, "Card Back", _BACK_COLOUR, _load_image(tx, back) if back else None)
        ]
        back_and_edge.append(_card_material(tx, "Card Edge", _PAPER_COLOUR, None))
        collection = tx.new(bpy.data.collections.new("Deck"))
        collections_beside(scene, None)[0].children.link(collection)
        cards = []
        for index in range(count):
            materials = [faces[index % len(faces)], *back_and_edge]
            cards.append(_card(tx, settings, index, materials, collection))
            yield 0.5 + 0.5 * len(cards) / count
    evaluate(scene)
    return cards


def _sizes(values: dict[str, Any], scene: Scene, image: Any) -> dict[str, float]:
    """Default sizes: a poker card with the image's aspect ratio, scaled to any given side."""
    aspect = DeckSettings.length / DeckSettings.width
    aspect = image.size[1] / image.size[0] if image else aspect
    poker_width = DeckSettings.width / scene.unit_settings.scale_length
    width = values.get("width", values["length"] / aspect if "length" in values else poker_width)
    sizes = {name: getattr(DeckSettings, name) * width / DeckSettings.width for name in _SIZES}
    return {**sizes, "length": width * aspect, "thickness": max(sizes["thickness"], _MIN_SIZE)}


def _card(
    tx: Transaction, settings: DeckSettings, index: int, materials: list[Material], collection: Any
) -> Object:
    name = f"Card {index + 1:0{len(str(settings.count))}}"
    shape = primitives.card(
        settings.width, settings.length, settings.thickness, settings.corner_radius
    )
    mesh = tx.new(shaped_mesh(name, shape))
    unmark_generated(mesh)
    for material in materials:
        mesh.materials.append(material)
    card = new_object(tx, name, mesh, [collection])
    step = settings.thickness + CARD_GAP * max(settings.width, settings.length)
    card.location = settings.location
    card.location.z += settings.thickness / 2 + step * (settings.count - 1 - index)
    card.rotation_euler.y = math.pi if settings.face_down else 0.0
    return card


def _image_files(folder: str) -> tuple[list[Path], Path | None]:
    path = Path(bpy.path.abspath(folder))
    known: Any = bpy.path.extensions_image  # type: ignore[attr-defined]
    try:
        files = [f for f in path.iterdir() if f.suffix.lower() in known and f.name[0] != "."]
    except OSError as error:
        raise MotionError(f'Cannot read the folder "{path}": {error.strerror}.') from None
    files.sort(key=lambda file: natural_key(file.name))
    backs = [file for file in files if "back" in re.split(r"[^a-z]+", file.stem.lower())]
    fronts = [file for file in files if file not in backs]
    if not fronts:
        raise MotionError(f'"{path}" holds no image for a front. Choose another folder.')
    if len(fronts) > MAX_OBJECTS:
        raise MotionError(f'"{path}" holds over {MAX_OBJECTS:,} images. Split it.')
    return fronts, next(iter(backs), None)


def _load_image(tx: Transaction, path: Path) -> Image:
    try:
        image: Any = tx.new(bpy.data.images.load(str(path.resolve())))
    except RuntimeError:
        image = None
    if image is None or not all(image.size):
        raise MotionError(f'Cannot read the image "{path.name}". Replace it, or move it away.')
    # A render farm then needs nothing but the .blend file.
    image.pack()
    result: Image = image
    return result


def _card_material(tx: Transaction, name: str, colour: Any, image: Image | None) -> Material:
    material: Material = tx.new(new_material(name, colour))
    if image:
        tree = compat.shader_nodes(material)
        shader = shader_of(material)
        texture = tree.nodes.new("ShaderNodeTexImage")
        texture.image = image
        texture.extension = "EXTEND"
        texture.location = -500, 300
        tree.links.new(texture.outputs["Color"], shader.inputs["Base Color"])
        tree.nodes.active = texture
    return material
