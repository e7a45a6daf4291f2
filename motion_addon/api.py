"""The scripting interface. It needs no selection and no 3D view, so it works in background mode.

Positions are in world space and durations in seconds. A keyword that is left out, or None, takes
its default. docs/effects.md lists every setting.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.types import ID, Object, Scene

from .core.errors import MotionError
from .core.jobs import Job, finish
from .effects.deal import deck
from .effects.registry import KINDS
from .framework import export, lifecycle
from .framework.base import Event
from .framework.duplicates import separate_duplicates
from .framework.export import Clip
from .framework.handle import Effect

__all__ = [
    "Clip",
    "Effect",
    "Event",
    "MotionError",
    "add_burst",
    "add_curve",
    "add_deck",
    "add_hose",
    "add_in_steps",
    "add_spring",
    "bake_all",
    "bake_all_in_steps",
    "deal",
    "effects",
    "explode",
    "export_clip",
    "export_clip_in_steps",
    "flip",
    "follow_path",
    "walk",
]


def add_curve(points: Iterable[Any], *, scene: Scene | None = None, **settings: Any) -> Effect:
    """A Bezier curve from vectors and objects. It follows the objects from then on.

    Settings: kind, tangents, cyclic, controls.
    """
    return finish(add_in_steps("CURVE", scene=scene, points=points, **settings))


def add_hose(anchor: Any, target: Any, *, scene: Scene | None = None, **settings: Any) -> Effect:
    """A hose between two ends: objects, (armature, bone name), or positions to make empties at.

    A ROPE needs no target, and a TRAIL no anchor. Settings: mode, segments, length or slack,
    radius, shape, loop, frame_start, frame_end; style, taper, caps, link, link_axis, link_scale,
    link_twist. For a CHAIN or a ROPE: anchor_axis, target_axis, colliders, use_floor, floor_height.
    For a CHAIN: roll, bend_limit. For a ROPE: stiffness, damping, gravity, wind, friction, clips.
    For a TRAIL: slither, wavelength.
    """
    return finish(add_in_steps("HOSE", scene=scene, anchor=anchor, target=target, **settings))


def add_spring(obj: ID, *, scene: Scene | None = None, **settings: Any) -> Effect:
    """Let an object, its `bones`, or the keyed number at `data_path` lag behind and overshoot.

    Settings: preset; duration and bounce, or k, damping and mass; influence, loop, frame_start,
    frame_end; gravity, wind, colliders, use_floor, floor_height, radius, friction. For bones:
    falloff, drag, stretch, angle_limit. For an object: use_location, use_rotation, use_scale,
    follow, keep_offset, pull.
    """
    return finish(add_in_steps("SPRING", scene=scene, obj=obj, **settings))


def flip(objects: Iterable[Object], *, scene: Scene | None = None, **settings: Any) -> Effect:
    """A half turn for each object.

    Settings: style, fronts, axis, reverse, together, lift, sway, sway_period. And those of every
    move: frame_start, duration, stagger or total, ease, bounce, hand, order, order_axis,
    reverse_order, seed.
    """
    return finish(add_in_steps("FLIP", scene=scene, objects=objects, **settings))


def deal(objects: Iterable[Object], *, scene: Scene | None = None, **settings: Any) -> Effect:
    """Send the objects along arcs into a layout. A deal into a STACK gathers them.

    Settings: layout, targets, hands, hand_spacing, spacing, columns, radius, angle; height, side,
    spin; centre, in_place, align, untidiness; and those of every move, as for `flip`.
    """
    return finish(add_in_steps("DEAL", scene=scene, objects=objects, **settings))


def follow_path(
    objects: Iterable[Object], curve: Any, *, scene: Scene | None = None, **settings: Any
) -> Effect:
    """Send the objects along a curve object, or along the curve of an effect.

    Settings: repeat, frame_end, spread, spacing; align, forward, up, banking, smoothing; and those
    of every move, as for `flip`.
    """
    return finish(add_in_steps("FOLLOW", scene=scene, objects=objects, curve=curve, **settings))


def add_burst(events: Any = (), *, scene: Scene | None = None, **settings: Any) -> Effect:
    """Particles at each (frame, position) or (frame, position, normal), or at an effect's events.

    Settings: source, only, only_named, emitter, markers; look, particle, material, count, lifetime,
    size, speed, spread, output; gravity, drag, spin, stagger, randomness, lifetime_randomness,
    seed; birth_size, death_size, ease, bounce.
    """
    given = {"source": events} if isinstance(events, Effect) else {"events": events}
    return finish(add_in_steps("BURST", scene=scene, **settings | given))


def add_deck(
    count: int | None = None, *, scene: Scene | None = None, **settings: Any
) -> list[Object]:
    """A stack of rounded cards, from the top down. They are plain objects, and no effect.

    Settings: folder, width, length, thickness, corner_radius, face_down, location.
    """
    given = {name: v for name, v in {"count": count, **settings}.items() if v is not None}
    return finish(deck.add_deck(_prepared(scene), given))


def explode(obj: Any, *, scene: Scene | None = None, **settings: Any) -> Effect:
    """Break an object into pieces that fly apart as `effect.owner["progress"]` goes from 0 to 1.

    A collection or a list of objects makes an exploded view of that assembly.

    Settings: pieces, clusters, only_selected, vertex_group, thickness, inner_material, output;
    direction, axis, centre, distance, spin, randomness, seed, shrink, ease, bounce, gravity,
    use_floor, floor_height; sweep, sweep_axis, sweep_origin, sweep_width; assemble, animate,
    frame_start, frame_end, freeze_frame.
    """
    if isinstance(obj, Iterable) and not isinstance(obj, str | ID):
        obj, *others = [*obj] or [None]
        settings["others"] = [*others, *(settings.get("others") or ())]
    return finish(add_in_steps("EXPLODE", scene=scene, obj=obj, **settings))


def walk(obj: Object, *, scene: Scene | None = None, **settings: Any) -> Effect:
    """A new take of a first-person walk, by a list of `inputs` or along a `path`.

    `obj` is the eye. Its other takes of the same frames are muted. Settings: inputs, path, level,
    body, preset, eye_height, smoothing, duration, frame_start, frame_end; forward_speed,
    back_speed, side_speed, run_speed, drag; slope_curve, slope_limit, step_height; jump_height,
    air_jumps, air_control, gravity, cushion, cushion_height, respawn, respawn_depth; height,
    radius, pitch_limit, stride, head_bob.
    """
    return finish(add_in_steps("WALK", scene=scene, obj=obj, **settings))


def export_clip(filepath: Any, *, scene: Scene | None = None, **settings: Any) -> Clip:
    """Write a .glb or an .fbx file with everything as one clip. The scene is left as it was.

    Settings: objects, clip, frame_start, frame_end, samples, from_zero.
    """
    return finish(export_clip_in_steps(filepath, scene=scene, **settings))


def effects(*, scene: Scene | None = None) -> list[Effect]:
    return [Effect(effect) for effect in lifecycle.in_scene(_prepared(scene))]


def bake_all(*, scene: Scene | None = None) -> list[Effect]:
    """Bake the stale effects in dependency order, and return them."""
    return finish(bake_all_in_steps(scene=scene))


def add_in_steps(effect: str, /, *, scene: Scene | None = None, **settings: Any) -> Job[Effect]:
    """Make an effect of this kind as a generator of progress. Closing it early changes nothing."""
    if effect not in KINDS:
        raise MotionError(f"The kind of effect must be one of {', '.join(KINDS)}, not {effect!r}.")
    known = KINDS[effect].settings_type.specs()
    given = {name: v for name, v in settings.items() if v is not None or name not in known}
    return Effect((yield from lifecycle.create(KINDS[effect], _prepared(scene), given)))


def bake_all_in_steps(*, scene: Scene | None = None) -> Job[list[Effect]]:
    return [Effect(effect) for effect in (yield from lifecycle.bake_stale(_prepared(scene)))]


def export_clip_in_steps(
    filepath: Any, *, scene: Scene | None = None, **settings: Any
) -> Job[Clip]:
    given = {name: value for name, value in settings.items() if value is not None}
    return export.export_clip(_prepared(scene), filepath, given)


def _prepared(scene: Scene | None) -> Scene:
    scene = bpy.context.scene if scene is None else scene
    if not isinstance(scene, Scene):
        raise MotionError(f"scene must be a scene, not {scene!r}.")
    separate_duplicates(scene)
    return scene
