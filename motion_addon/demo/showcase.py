"""One station for each effect, built through the public API."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any

import bpy
from mathutils import Vector

from .. import api
from . import stage
from .choreography import build_bursts, build_card_table, build_coaster
from .contact_sheet import Shot
from .creature import build_creature
from .firefighter import build_firefighter
from .ropes import build_fire_hose, build_snake
from .stage import BLUE, CORAL, GOLD, TEAL, WHITE, animate, paint, prop

LAST_FRAME = 72


def _curves(at: Vector) -> None:
    def knob(name: str, x: float, y: float, z: float) -> Any:
        return prop("uv_sphere", name, at + Vector((x, y, z)), paint(WHITE), radius=0.14)

    start, end = knob("Start", -2.6, 0, 0.3), knob("End", 2.6, 0, 0.3)
    high, low = knob("High", -1.2, 0, 2.8), knob("Low", 1.2, -1, 0.3)
    for obj, step in ((high, (2.2, 0, 0.2)), (low, (-2.0, 0, 1.4)), (end, (0, 0, 1.2))):
        home = obj.location.copy()
        animate(obj, "location", {1: home, 36: home + Vector(step), LAST_FRAME: home})
    curves = {
        GOLD: api.add_curve([start, high, end], kind="QUADRATIC"),
        CORAL: api.add_curve([start, high, low, end], kind="SMOOTH"),
        TEAL: api.add_curve([start, high, low, end], kind="CUBIC"),
        BLUE: api.add_curve([start, end], kind="HERMITE", tangents=[(4, -6, 0), (4, 6, 0)]),
    }
    for colour, effect in curves.items():
        curve: Any = effect.owner.data
        curve.bevel_depth = 0.06
        curve.materials.append(paint(colour))


def _hoses(at: Vector) -> None:
    looks = {"TUBE": (-0.6, stage.chequered(CORAL, 2, 14), 20), "BALLS": (1.2, paint(TEAL), 8)}
    for style, (y, material, segments) in looks.items():
        home = at + Vector((-2.2 if style == "TUBE" else 2.2, y, 0.2))
        anchor = stage.rounded(prop("cube", "Socket", home, paint(WHITE), size=0.5), 0.06)
        target = prop("uv_sphere", "Nozzle", home, paint(GOLD), radius=0.26)
        side = 1 if style == "TUBE" else -1
        stops = {1: (2, 0, 0.1), 20: (4.4, 0, 0.6), 38: (3, -0.6, 2.2), 54: (1.2, -1, 0.3)}
        stops[LAST_FRAME] = stops[1]
        places = {f: home + Vector((x * side, y, z)) for f, (x, y, z) in stops.items()}
        animate(target, "location", places)
        hose = api.add_hose(anchor, target, segments=segments, length=5, radius=0.16, style=style)
        stage.dress(hose, material)


def _springs(at: Vector) -> None:
    for row, (colour, bounce) in enumerate([(BLUE, 0.0), (TEAL, 0.45), (GOLD, 0.7)]):
        home = at + Vector((-2.2, 1.7 - 1.7 * row, 0.45))
        goal = home + Vector((3.2, 0, 0))
        mark = prop("circle", "Goal", goal.xy.to_3d(), paint(WHITE), radius=0.62, fill_type="NGON")
        mark.location.z = 0.01
        box = stage.rounded(prop("cube", f"Bounce {bounce}", home, paint(colour), size=0.85), 0.1)
        animate(box, "location", {1: home, 4: goal, 42: home}, "CONSTANT")
        turns = {1: (0, 0, 0), 4: (0, 0, -math.pi / 2), 42: (0, 0, 0)}
        animate(box, "rotation_euler", turns, "CONSTANT")
        api.add_spring(box, duration=0.7, bounce=bounce)


def _cards(at: Vector) -> None:
    back = stage.chequered(BLUE, 24, 16)
    cards = []
    for index, colour in enumerate([CORAL, GOLD, TEAL, WHITE]):
        card = prop("cube", f"Card {index + 1}", at + Vector((1.5 * index - 2.25, 0, 0.02)), back)
        card.scale = (0.62, 0.92, 0.02)
        card.data.materials.append(paint(colour))
        for face in card.data.polygons:
            face.material_index = int(face.normal.z < 0.5)
        cards.append(card)
    api.flip(cards, frame_start=2, duration=0.7, stagger=0.15)
    api.flip(cards[::-1], frame_start=40, duration=0.7, stagger=0.15, reverse=True)


def _explosion(at: Vector) -> None:
    head = prop("monkey", "Suzanne", at + Vector((0, 0, 1.6)), paint(GOLD, 0.3), size=2.4)
    head.rotation_euler = (-0.25, 0, 0.35)
    api.explode(head, distance=2.2, frame_start=4, frame_end=LAST_FRAME)


def _logo(at: Vector) -> None:
    bpy.ops.object.text_add(location=at + Vector((0, 0, 0.1)), rotation=(math.pi / 2, 0, 0))
    word: Any = bpy.context.object
    text = word.data
    word.name, text.body, text.align_x, text.size = "Logo", "MOTION", "CENTER", 1.6
    text.extrude, text.bevel_depth, text.offset = 0.12, 0.015, 0.02
    text.materials.append(paint(WHITE))
    # A text's own triangles are slivers, and an even mesh breaks into better chunks.
    remesh = word.modifiers.new("Remesh", "REMESH")
    remesh.voxel_size, remesh.use_smooth_shade = 0.025, True
    api.explode(
        word,
        pieces="CLUSTERS",
        clusters=160,
        output="SINGLE",
        thickness=0.04,
        inner_material=paint(CORAL),
        assemble=True,
        sweep="AXIS",
        ease="SPRING",
        bounce=0.25,
        sweep_width=0.6,
        distance=2.0,
        shrink=0.7,
        centre=at + Vector((0, 1.0, -1.0)),
        frame_start=1,
        frame_end=64,
    )


# Each station's builder, the height that its camera looks at, and its frames on the contact sheet.
_STATIONS: dict[str, tuple[Callable[[Vector], None], float, tuple[int, ...]]] = {
    "Curve": (_curves, 1.35, (1, 15, 22, 36)),
    "Hose": (_hoses, 1.2, (1, 20, 38, 54)),
    "Fire Hose": (build_fire_hose, 0.5, (1, 24, 44, 72)),
    "Snake": (build_snake, 0.8, (8, 30, 46, 66)),
    "Spring": (_springs, 0.3, (1, 8, 13, 36)),
    "Creature": (build_creature, 1.25, (1, 9, 15, 21)),
    "Flip": (_cards, 0.4, (1, 12, 19, 34)),
    "Cards": (build_card_table, 0.0, (12, 30, 46, 62)),
    "Coaster": (build_coaster, 1.0, (8, 16, 30, 50)),
    "Burst": (build_bursts, 1.1, (8, 14, 31, 48)),
    "Explode": (_explosion, 1.6, (1, 6, 14, 40)),
    "Logo": (_logo, 1.1, (1, 14, 26, 64)),
    "Walk": (build_firefighter, 1.15, (1, 28, 46, 72)),
}


def build_showcase(names: Iterable[str] = _STATIONS) -> list[Shot]:
    bpy.ops.wm.read_homefile(use_empty=True)
    context: Any = bpy.context
    scene = context.scene
    scene.frame_start, scene.frame_end, scene.render.fps = 1, LAST_FRAME, 24
    stage.light_the_stage(scene)
    scene.camera = stage.camera("Overview", (0, 3.5, 0.8), (0, -33, 24), 29)
    shots = []
    for index, name in enumerate(names):
        build, height, frames = _STATIONS[name]
        collection = bpy.data.collections.new(name)
        scene.collection.children.link(collection)
        context.view_layer.active_layer_collection = context.view_layer.layer_collection.children[
            name
        ]
        at = Vector((5.0 * (index - (len(_STATIONS) - 1) / 2), 9.0 * (index % 2), 0.0))
        build(at)
        camera = stage.camera(f"{name} Camera", at + Vector((0, 0, height)), (0, -9, 6), 54)
        shots.append(Shot(collection, camera, frames))
    bpy.ops.object.select_all(action="DESELECT")
    scene.frame_set(1)
    return shots
