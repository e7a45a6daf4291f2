"""The user's work on a shatter's pieces, and the button."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scenery import cube, empty, go, key, matrix, mover, play, select, vertices
from solids import shards_of

from motion_addon import api
from motion_addon.core import jobs
from motion_addon.effects.shatter import planning


def shattered(cells=6):
    return api.shatter(cube(location=(0, 0, 1.5)), cells=cells, blast=1, duration=0.3)


def test_work_on_the_pieces_survives_new_physics_and_new_cells():
    effect, gold = shattered(), bpy.data.materials.new("Gold")
    tags = [empty(location=(0.1, 0, 0), parent=piece) for piece in shards_of(effect)]
    first = shards_of(effect)[0]
    first.name, first.data.materials[0] = "Hero", gold
    first.modifiers.new("Bevel", "BEVEL")
    at_rest = [matrix(tag) for tag in tags]
    for changes in ({"blast": 3}, {"cells": 3}, {"cells": 9, "seed": 1}):
        effect.update(**changes)
        assert "discarded" not in "".join(effect.notes)
        assert len(shards_of(effect)) == effect.settings.cells
        assert first in shards_of(effect) and gold in first.data.materials[:] and first.modifiers
        assert all(tag.parent in shards_of(effect) for tag in tags)
        assert_allclose([matrix(tag) for tag in tags], at_rest, atol=1e-5)


def test_a_deleted_piece_stays_so_until_the_cells_change():
    effect = shattered()
    bpy.data.objects.remove(shards_of(effect)[2])
    assert effect.is_stale
    assert len(shards_of(effect.bake())) == 5 and not effect.is_stale
    assert len(shards_of(effect.update(seed=1))) == 6


def test_a_child_that_stays_behind_and_keys_that_run_out_get_a_note(monkeypatch):
    effect = shattered()
    cube("Picture", parent=effect.settings.obj)
    monkeypatch.setattr(planning, "MAX_KEYS", 7 * 6 * 10)
    keys, child = effect.bake().notes
    assert "stop at frame 6" in keys and '"Picture"' in child


def test_a_piece_can_shatter_again():
    first = shattered()
    select(piece := shards_of(first)[0])
    bpy.ops.motion.shatter(cells=3, frame_start=4, duration=0.1)
    assert [effect.settings.obj for effect in api.effects() if effect != first] == [piece]
    assert play(lambda obj: obj.hide_render, piece, [0, 2, 4]).tolist() == [True, False, True]
    first.update(frame_start=2, blast=2)
    assert len(api.bake_all()) == 1
    assert play(lambda obj: obj.hide_render, piece, [1, 2, 4]).tolist() == [True, False, True]


def test_set_origin_is_repaired():
    effect = shattered()
    piece = shards_of(effect)[0]
    before = vertices(piece)
    select(piece)
    bpy.ops.object.origin_set(type="ORIGIN_CURSOR")
    assert effect.is_stale
    assert_allclose(vertices(shards_of(effect.bake())[0]), before, atol=1e-5)


def test_a_bake_can_pause_all_through_its_solve():
    effect = shattered()
    pauses = [(done, jobs.can_pause()) for done in effect.update_in_steps(duration=1)]
    assert all(can for done, can in pauses if done < 0.9) and len(pauses) > 48
    assert (np.diff([done for done, _ in pauses]) >= 0).all()


def test_the_button_takes_what_moves_for_the_impact():
    wall, ball = cube("Wall", location=(3, 1, 1), scale=(0.1, 1, 1)), mover("Ball")
    select(wall, ball)
    bpy.ops.motion.shatter(is_clicked=True, cells=4, duration=0.2)
    (effect,) = api.effects()
    assert (effect.settings.obj, effect.settings.impact) == (wall, ball)


def test_the_button_breaks_the_default_cube_now_on_a_floor_beneath_it():
    source = key(cube(), "scale", {1: (1, 1, 1)})
    go(9)
    select(source)
    bpy.ops.motion.shatter(is_clicked=True, cells=4)
    (effect,) = api.effects()
    assert (effect.report["break_frame"], effect.notes) == (9, [])
    assert effect.settings.blast > 0 and effect.settings.floor_height == pytest.approx(-1)
