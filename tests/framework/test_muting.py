"""Muting beside the user's own visibility and beside other effects."""

import json

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scenery import card, cube, empty, evaluated, key, matrix, path, play, reload, snapshot

from motion_addon import api


def is_hidden(obj, frames):
    return play(lambda o: evaluated(o).hide_render, obj, frames).tolist()


def test_keyed_visibility_is_overridden_and_comes_back():
    source = key(cube(), "hide_render", {1: False, 10: True})
    effect = api.explode(source)
    keyed, hidden = effect.created[1:3]
    key(keyed, "hide_render", {1: True, 10: False})
    hidden.hide_render = True
    before = snapshot()
    effect.muted = True
    assert (is_hidden(source, [1, 10]), is_hidden(keyed, [1, 10])) == ([False, True], [True, True])
    assert not effect.is_stale
    effect.muted = False
    assert (is_hidden(source, [1, 10]), is_hidden(keyed, [1, 10])) == ([True, True], [True, False])
    assert snapshot() == before and not effect.is_stale


def test_a_source_shows_once_all_of_its_explosions_are_muted():
    source = cube()
    first, second = api.explode(source), api.explode(source, seed=2)
    first.muted = True
    assert source.hide_render
    second.muted = True
    assert not source.hide_render
    first.muted = False
    second.remove()
    assert source.hide_render
    first.remove()
    assert not source.hide_render


def test_an_exploded_skin_is_shown_only_when_neither_effect_hides_it():
    hose = api.add_hose((0, 0, 0), (2, 0, 0), segments=2)
    (skin,) = [obj for obj in hose.created if obj.type == "MESH"]
    explosion = api.explode(skin, pieces="LOOSE")
    explosion.muted = hose.muted = True
    explosion.muted = hose.muted = False
    assert skin.hide_render
    hose.muted = True
    explosion.remove()
    assert skin.hide_render
    hose.muted = False
    assert not (skin.hide_render or skin.hide_viewport)


def test_what_flies_with_a_part_stays_on_its_source_while_muted():
    part, other = cube(), cube("Other", location=(3, 0, 0))
    label = empty("Label", (0, 0, 2), parent=part)
    effect = api.explode(part, others=[other])
    flown = path(label, [48])
    assert np.abs(flown - (0, 0, 2)).max() > 0.5
    effect.muted = True
    assert_allclose(path(label, [48]), [(0, 0, 2)], atol=1e-6)
    effect.muted = False
    assert_allclose(path(label, [48]), flown)


def test_clean_up_shows_the_pieces_that_it_spares():
    effect = api.explode(cube())
    piece = effect.created[1]
    empty().constraints.new("TRACK_TO").target = piece
    effect.muted = True
    bpy.data.objects.remove(effect.owner)
    api.clean_up()
    assert not (piece.hide_render or piece.hide_viewport)


@pytest.mark.parametrize("output", ["OBJECTS", "SINGLE"])
def test_a_muted_explosion_exports_its_source(output, tmp_path):
    api.explode(cube(), output=output).muted = True
    api.export_clip(tmp_path / "clip.glb")
    data = (tmp_path / "clip.glb").read_bytes()
    nodes = json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])["nodes"]
    assert [node["name"] for node in nodes if "mesh" in node] == ["Cube"]


def test_a_muted_curve_keeps_its_place_after_a_reload(tmp_path):
    effect = api.add_curve([(0, 0, 0), (1, 0, 0), (2, 1, 0)])
    effect.owner.location.z = 5
    effect.muted = True
    reload(tmp_path)
    assert not effect.owner.visible_get()
    assert effect.settings.points[2] == (2, 1, 5)


def test_what_follows_a_muted_move_is_stale_and_new_objects_join_it_muted():
    cards = [card("A"), card("B", location=(4, 0, 0.01))]
    deal = api.deal(cards[:1], layout="TARGETS", targets=[(0, 3, 0)])
    flip = api.flip(cards[:1])
    deal.muted = True
    assert api.bake_all() == [flip]
    deal.update(objects=cards, targets=[(0, 3, 0), (4, 3, 0)])
    assert deal.muted
    assert_allclose([path(obj, [48])[0, :2] for obj in cards], [(0, 0), (4, 0)], atol=1e-5)


def test_a_swap_after_a_muted_swap_keeps_the_size_of_its_cards():
    back, front = card("Back"), card("Front")
    first = api.flip([back], fronts=[front], style="SWAP", duration=0.3)
    api.flip([back], fronts=[front], style="SWAP", duration=0.3, reverse=True, frame_start=20)
    first.muted = True
    api.bake_all()
    assert np.linalg.norm(play(matrix, back, [48])[0, :3, 0]) == pytest.approx(0.3, abs=1e-4)
