"""What tuning costs among many effects, on a still curve, and for a flip of many tiles."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any

import bpy

from motion_addon import api

from .deals import same_keys_inserted
from .measure import Ratio, median_seconds

FEW, MANY = 20, 200
SPRING_FRAMES = 30
CURVE_POINTS = ((-3, 0, 0), (-1, 0, 2), (1, 0, 0), (3, 0, 2))
FOLLOWERS = 10
TILES_PER_SIDE = 20


def ratios() -> Iterator[Ratio]:
    cases = {f"{count} springs": functools.partial(_springs, count) for count in (FEW, MANY)}
    few, many = median_seconds("Adding, baking and removing springs on empties", cases).values()
    yield Ratio(f"each of {MANY} / each of {FEW}", (many / MANY) / (few / FEW), at_most=1.5)

    curves = {
        "with still control empties": functools.partial(_follow_path, controls=True),
        "without": functools.partial(_follow_path, controls=False),
    }
    controlled, plain = median_seconds(f"Follow Path, {FOLLOWERS} times", curves).values()
    yield Ratio("with still control empties / without", controlled / plain, at_most=2)

    title = f"A flip of {TILES_PER_SIDE**2} tiles"
    times = median_seconds(title, {"retuning": _retune, "keyframe_insert": _keyframe_insert})
    yield Ratio(
        "retuning / keyframe_insert", times["retuning"] / times["keyframe_insert"], at_most=1
    )


def _new_object(data: Any = None) -> Any:
    obj = bpy.data.objects.new("Object", data)
    scene: Any = bpy.context.scene
    scene.collection.objects.link(obj)
    return obj


def _springs(count: int) -> Callable[[], None]:
    scene: Any = bpy.context.scene
    scene.frame_end = SPRING_FRAMES
    movers = [_new_object() for _ in range(count)]
    for index, mover in enumerate(movers):
        for frame, x in ((1, 0), (9, 2)):
            mover.location = x, index, 0
            mover.keyframe_insert("location", frame=frame)
    scene.view_layers[0].update()

    def add_bake_and_remove() -> None:
        springs = [api.add_spring(mover) for mover in movers]
        scene.frame_end += 1
        api.bake_all()
        for spring in springs:
            spring.remove()

    return add_bake_and_remove


def _follow_path(*, controls: bool) -> Callable[[], object]:
    curve = api.add_curve(CURVE_POINTS, controls=controls)
    followers = [_new_object() for _ in range(FOLLOWERS)]
    return lambda: [api.follow_path([follower], curve) for follower in followers]


def _flip() -> api.Effect:
    mesh = bpy.data.meshes.new("Tile")
    corners = [(-0.4, -0.4, 0), (0.4, -0.4, 0), (0.4, 0.4, 0), (-0.4, 0.4, 0)]
    mesh.from_pydata(corners, [], [(0, 1, 2, 3)])
    tiles = [_new_object(mesh) for _ in range(TILES_PER_SIDE**2)]
    for index, tile in enumerate(tiles):
        tile.location = *divmod(index, TILES_PER_SIDE), 0
    return api.flip(tiles)


def _retune() -> Callable[[], api.Effect]:
    return functools.partial(_flip().update, lift=0.3)


def _keyframe_insert() -> Callable[[], None]:
    return same_keys_inserted(_retune()())
