"""One station for each effect, built through the public API."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import bpy
from bpy.types import Material
from mathutils import Vector

from .. import api
from ..core.jobs import Job, finish
from ..effects.hose.settings_types import HoseStyle
from . import stage
from .breakage import build_title, build_wall
from .choreography import build_bursts, build_card_table, build_coaster
from .contact_sheet import Shot
from .creature import build_creature
from .firefighter import build_firefighter
from .lobby import build_lobby
from .mograph import build_drop, build_wave
from .ropes import build_crane, build_fire_hose, build_knot, build_snake
from .runner import build_runner
from .stage import BLUE, CORAL, GOLD, TEAL, WHITE, animate, plain_material, prop

LAST_FRAME, FPS = 72, 24
# The stations zigzag along X in two rows. These are the steps between neighbours, in metres.
_COLUMN_SPACING, _ROW_SPACING = 5.0, 9.0


def _curves(at: Vector) -> None:
    def control_point(name: str, x: float, y: float, z: float) -> Any:
        return prop("uv_sphere", name, at + Vector((x, y, z)), plain_material(WHITE), radius=0.14)

    start = control_point("Start", -2.6, 0, 0.3)
    end = control_point("End", 2.6, 0, 0.3)
    high = control_point("High", -1.2, 0, 2.8)
    low = control_point("Low", 1.2, -1, 0.3)
    for obj, offset in ((high, (2.2, 0, 0.2)), (low, (-2.0, 0, 1.4)), (end, (0, 0, 1.2))):
        home = obj.location.copy()
        animate(obj, "location", {1: home, 36: home + Vector(offset), LAST_FRAME: home})
    curves = {
        GOLD: api.add_curve([start, high, end], kind="QUADRATIC"),
        CORAL: api.add_curve([start, high, low, end], kind="SMOOTH"),
        TEAL: api.add_curve([start, high, low, end], kind="CUBIC"),
        BLUE: api.add_curve([start, end], kind="HERMITE", tangents=[(4, -6, 0), (4, 6, 0)]),
    }
    for colour, effect in curves.items():
        curve: Any = effect.owner.data
        curve.bevel_depth = 0.06
        curve.materials.append(plain_material(colour))


def _hoses(at: Vector) -> None:
    looks: dict[HoseStyle, tuple[float, Material, int]] = {
        "TUBE": (-0.6, stage.checker_material(CORAL, 2, 14), 20),
        "BALLS": (1.2, plain_material(TEAL), 8),
    }
    for style, (y, material, segments) in looks.items():
        home = at + Vector((-2.2 if style == "TUBE" else 2.2, y, 0.2))
        anchor = stage.rounded(prop("cube", "Socket", home, plain_material(WHITE), size=0.5), 0.06)
        target = prop("uv_sphere", "Nozzle", home, plain_material(GOLD), radius=0.26)
        side = 1 if style == "TUBE" else -1
        stops = {1: (2, 0, 0.1), 20: (4.4, 0, 0.6), 38: (3, -0.6, 2.2), 54: (1.2, -1, 0.3)}
        stops[LAST_FRAME] = stops[1]
        locations = {frame: home + Vector((x * side, y, z)) for frame, (x, y, z) in stops.items()}
        animate(target, "location", locations)
        hose = api.add_hose(anchor, target, segments=segments, length=5, radius=0.16, style=style)
        stage.add_material(hose, material)


def _springs(at: Vector) -> None:
    for row, (colour, bounce) in enumerate([(BLUE, 0.0), (TEAL, 0.45), (GOLD, 0.7)]):
        home = at + Vector((-2.2, 1.7 - 1.7 * row, 0.45))
        goal = home + Vector((3.2, 0, 0))
        mark = prop(
            "circle", "Goal", goal.xy.to_3d(), plain_material(WHITE), radius=0.62, fill_type="NGON"
        )
        mark.location.z = 0.01
        box = stage.rounded(
            prop("cube", f"Bounce {bounce}", home, plain_material(colour), size=0.85), 0.1
        )
        animate(box, "location", {1: home, 4: goal, 42: home}, "CONSTANT")
        rotations = {1: (0, 0, 0), 4: (0, 0, -math.pi / 2), 42: (0, 0, 0)}
        animate(box, "rotation_euler", rotations, "CONSTANT")
        api.add_spring(box, duration=0.7, bounce=bounce)


def _cards(at: Vector) -> None:
    back = stage.checker_material(BLUE, 24, 16)
    cards = []
    for index, colour in enumerate([CORAL, GOLD, TEAL, WHITE]):
        card = prop("cube", f"Card {index + 1}", at + Vector((1.5 * index - 2.25, 0, 0.02)), back)
        card.scale = (0.62, 0.92, 0.02)
        card.data.materials.append(plain_material(colour))
        for face in card.data.polygons:
            face.material_index = int(face.normal.z < 0.5)
        cards.append(card)
    api.flip(cards, frame_start=2, duration=0.7, stagger=0.15)
    api.flip(cards[::-1], frame_start=40, duration=0.7, stagger=0.15, reverse=True)


def _explosion(at: Vector) -> None:
    head = prop("monkey", "Suzanne", at + Vector((0, 0, 1.6)), plain_material(GOLD, 0.3), size=2.4)
    head.rotation_euler = (-0.25, 0, 0.35)
    api.explode(head, distance=2.2, frame_start=4, frame_end=LAST_FRAME)


def _logo(at: Vector) -> None:
    bpy.ops.object.text_add(location=at + Vector((0, 0, 0.1)), rotation=(math.pi / 2, 0, 0))
    word: Any = bpy.context.object
    text = word.data
    word.name = "Logo"
    text.body = "MOTION"
    text.align_x = "CENTER"
    text.size = 1.6
    text.extrude = 0.12
    text.bevel_depth = 0.015
    text.offset = 0.02
    text.materials.append(plain_material(WHITE))
    # A text's own triangles are slivers, and an even mesh breaks into better chunks.
    remesh = word.modifiers.new("Remesh", "REMESH")
    remesh.voxel_size = 0.025
    remesh.use_smooth_shade = True
    api.explode(
        word,
        pieces="CLUSTERS",
        clusters=160,
        output="SINGLE",
        thickness=0.04,
        inner_material=plain_material(CORAL),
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


class _Station(NamedTuple):
    build: Callable[[Vector], None]
    look_at_height: float
    sheet_frames: tuple[int, ...]
    camera_offset: tuple[float, float, float] = (0, -9, 6)


_STATIONS = {
    "Curve": _Station(_curves, 1.35, (1, 15, 22, 36)),
    "Hose": _Station(_hoses, 1.2, (1, 20, 38, 54)),
    "Fire Hose": _Station(build_fire_hose, 0.5, (1, 24, 44, 72)),
    "Knot": _Station(build_knot, 1.0, (1, 22, 46, 72)),
    "Crane": _Station(build_crane, 1.6, (1, 20, 42, 58), (0, -10, 5)),
    "Snake": _Station(build_snake, 0.8, (8, 30, 46, 66)),
    "Spring": _Station(_springs, 0.3, (1, 8, 13, 36)),
    "Creature": _Station(build_creature, 1.25, (1, 9, 15, 21)),
    "Runner": _Station(build_runner, 0.9, (1, 5, 10, 14), (0, -4.9, 1.0)),
    "Flip": _Station(_cards, 0.4, (1, 12, 19, 34)),
    "Cards": _Station(build_card_table, 0.0, (12, 30, 46, 62)),
    "Wave": _Station(build_wave, 1.4, (14, 26, 40, 72), (0, -9, 2.5)),
    "Drop": _Station(build_drop, 1.5, (9, 16, 24, 40), (0, -9, 2.5)),
    "Coaster": _Station(build_coaster, 1.0, (8, 16, 30, 50)),
    "Burst": _Station(build_bursts, 1.1, (8, 14, 31, 48)),
    "Explode": _Station(_explosion, 1.6, (1, 6, 14, 40)),
    "Logo": _Station(_logo, 1.1, (1, 14, 26, 64)),
    "Title": _Station(build_title, 1.1, (9, 28, 40, 72), (0, -9, 3)),
    "Wall": _Station(build_wall, 1.1, (8, 17, 26, 72), (1, -9.5, 4)),
    "Walk": _Station(build_firefighter, 1.15, (1, 28, 46, 72)),
    "Lobby": _Station(build_lobby, 1.4, (8, 20, 44, 72), (-4.5, -9, 4.5)),
}


def build_showcase(names: Sequence[str] = tuple(_STATIONS)) -> list[Shot]:
    """Replaces the open file with the named stations, and returns a shot of each."""
    return finish(showcase_job(names))


def showcase_job(names: Sequence[str] = tuple(_STATIONS)) -> Job[list[Shot]]:
    bpy.ops.wm.read_homefile(use_empty=True)
    scene: Any = bpy.context.scene
    scene.frame_start, scene.frame_end = 1, LAST_FRAME
    scene.render.fps = FPS
    stage.light_the_stage(scene)
    scene.camera = stage.camera("Overview", (0, 3.5, 0.8), offset=(0, -33, 24), lens=29)
    middle_column = (len(_STATIONS) - 1) / 2
    shots = []
    for index, name in enumerate(names):
        at = Vector((_COLUMN_SPACING * (index - middle_column), _ROW_SPACING * (index % 2), 0.0))
        shots.append(_build_station(name, at))
        # Every operator would otherwise evaluate all the stations so far.
        shots[-1].collection.hide_viewport = True
        yield len(shots) / len(names)
    for shot in shots:
        shot.collection.hide_viewport = False
    bpy.ops.object.select_all(action="DESELECT")
    scene.frame_set(1)
    return shots


def _build_station(name: str, at: Vector) -> Shot:
    """Builds it in a collection of its own, so that it can be rendered alone."""
    context: Any = bpy.context
    station = _STATIONS[name]
    collection = bpy.data.collections.new(name)
    context.scene.collection.children.link(collection)
    view_layer = context.view_layer
    view_layer.active_layer_collection = view_layer.layer_collection.children[name]
    station.build(at)
    look_at = at + Vector((0, 0, station.look_at_height))
    camera = stage.camera(f"{name} Camera", look_at, offset=station.camera_offset, lens=54)
    return Shot(collection, camera, station.sheet_frames)
