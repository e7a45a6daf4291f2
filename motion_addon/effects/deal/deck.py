"""Add Deck. The cards are ordinary objects, and belong to no effect."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Image, Material, Object, Scene

from ...blender import compat
from ...blender.data.materials import new_material, shader_of
from ...blender.data.objects import collections_beside, evaluate, new_object
from ...blender.geometry.meshes import shaped_mesh
from ...blender.transaction import Transaction, unmark_generated
from ...core.geometry import primitives
from ...core.jobs import Job
from ...core.moves.stacking import CARD_GAP
from ...framework.declarations.settings import Settings, setting
from ...framework.declarations.specs import Folder, Input, Number, Position, Toggle, distance
from ...framework.moves.settings import MAX_OBJECTS
from .card_images import find_sides, load_packed
from .card_names import NO_BACK, Sides

_PAPER_COLOUR = 0.85, 0.85, 0.82
_BACK_COLOUR = 0.45, 0.02, 0.03
_MIN_SIZE = 1e-6
SIZES = "width", "length", "thickness", "corner_radius"


@dataclass(frozen=True)
class _File(Folder):
    def property(self, **options: Any) -> Any:
        return bpy.props.StringProperty(subtype="FILE_PATH", **options)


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
    back: str = setting(
        "",
        _File(
            "Back",
            f"The image for the back of the cards, or {NO_BACK} for a plain back. "
            "If this is empty, the back is found in the folder by its name",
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


def add_deck(scene: Scene, given: dict[str, Any], scale: float = 1.0) -> Job[list[Object]]:
    """Make the cards, and return them from the top down."""
    values = DeckSettings.clean(given)
    designs = find_sides(values.get("folder", ""), values.get("back", ""))
    count = values.get("count", len(designs) if values.get("folder") else DeckSettings.count)
    designs = designs[:count]
    paths = dict.fromkeys(path for sides in designs for path in sides if path)
    with Transaction() as tx:
        images: dict[Path | None, Image] = {}
        for path in paths:
            images[path] = load_packed(tx, path)
            yield 0.5 * len(images) / len(paths)
        sizes = _sizes(values, scene, next(iter(images.values()), None))
        sizes = {name: scale * values.get(name, size) for name, size in sizes.items()}
        settings = DeckSettings(**DeckSettings.clean({**values, **sizes, "count": count}))
        materials = _materials(tx, designs, images)
        collection = tx.new(bpy.data.collections.new("Deck"))
        collections_beside(scene, None)[0].children.link(collection)
        cards = []
        for index in range(count):
            cards.append(_card(tx, settings, index, materials[index % len(designs)], collection))
            yield 0.5 + 0.5 * len(cards) / count
    evaluate(scene)
    return cards


def _sizes(values: dict[str, Any], scene: Scene, image: Any) -> dict[str, float]:
    """Default sizes: a poker card with the image's aspect ratio, scaled to any given side."""
    aspect = DeckSettings.length / DeckSettings.width
    aspect = image.size[1] / image.size[0] if image else aspect
    poker_width = DeckSettings.width / scene.unit_settings.scale_length
    width = values.get("width", values["length"] / aspect if "length" in values else poker_width)
    sizes = {name: getattr(DeckSettings, name) * width / DeckSettings.width for name in SIZES}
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


def _materials(
    tx: Transaction, designs: list[Sides], images: dict[Path | None, Image]
) -> list[list[Material]]:
    """The front, back and edge of each design. Cards with the same back share its material."""
    paths = dict.fromkeys(sides.back for sides in designs)
    backs = {}
    for path in paths:
        name = path.stem if path and len(paths) > 1 else "Card Back"
        backs[path] = _card_material(tx, name, _BACK_COLOUR, images.get(path))
    edge = _card_material(tx, "Card Edge", _PAPER_COLOUR, None)
    materials = []
    for front, back in designs:
        name = Path(images[front].name).stem if front else "Card Front"
        face = _card_material(tx, name, _PAPER_COLOUR, images.get(front))
        materials.append([face, backs[back], edge])
    return materials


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
