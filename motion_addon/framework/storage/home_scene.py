"""The scene that an effect is baked for, when its objects are in several.

A linked copy of a scene shares its objects, and so their one bake. The record therefore names the
scene of the last bake, and the effect is judged by that scene from all the others. The name is
stored, since a pointer would bring the whole scene along when the effect is appended.
"""

from __future__ import annotations

import bpy
from bpy.types import Object, Scene

from ...blender.data.membership import in_scene
from ...blender.data.timeline import frames_per_second, scene_range
from ..base import AnyEffect
from . import record


def to_check(host: Object, asked: Scene) -> Scene:
    """The scene of the last bake, unless the asked one needs all of its frames and more."""
    home, candidates = _home_and_candidates(host, asked)
    return asked if asked in candidates and _outgrows(asked, home) else home


def to_bake(host: Object, asked: Scene) -> Scene:
    """The asked scene, unless the scene of the last bake has all of its frames and more."""
    home, candidates = _home_and_candidates(host, asked)
    return asked if asked in candidates and not _outgrows(home, asked) else home


def notes(effect: AnyEffect) -> list[str]:
    """A sentence for each other scene that the bake does not suit."""
    _, candidates = _home_and_candidates(effect.host, effect.scene)
    return [
        f'It is baked for the scene "{effect.scene.name}". "{other.name}" shares it, but has '
        "other frames or another frame rate. Bake it in that scene before you render there."
        for other in candidates
        if not _covers(effect.scene, other)
    ]


def _home_and_candidates(host: Object, asked: Scene) -> tuple[Scene, list[Scene]]:
    if len(bpy.data.scenes) == 1:
        return asked, [asked]
    candidates = [scene for scene in bpy.data.scenes if in_scene(scene, [host])] or [asked]
    name = record.of(host).scene

    def rank(scene: Scene) -> tuple[bool, int]:
        first, last = scene_range(scene)
        return scene.name == name, last - first

    return max(candidates, key=rank), candidates


def _covers(scene: Scene, other: Scene) -> bool:
    (first, last), (other_first, other_last) = scene_range(scene), scene_range(other)
    is_as_fast = frames_per_second(scene) == frames_per_second(other)
    return is_as_fast and first <= other_first and other_last <= last


def _outgrows(scene: Scene, other: Scene) -> bool:
    return _covers(scene, other) and not _covers(other, scene)
