"""Keyed lengths, pulleys and loads."""

import math

import bpy
import numpy as np
import pytest
from clips import comes_back, dented
from hoses import distance_to_line, key_length, lengths, skin_of
from numpy.testing import assert_allclose
from scenery import (
    cube,
    curves_in,
    duplicate,
    empty,
    go,
    joints,
    key,
    matrix,
    path,
    play,
    reload,
    select,
    snapshot,
    vertices,
)

from motion_addon import api

G = 9.81
FRAMES = np.arange(1, 24, 0.7)


@pytest.fixture(autouse=True)
def _one_second(scene):
    scene.frame_end = 25


def rope(anchor=(0, 0, 3), target=None, **settings):
    return api.add_hose(anchor, target, mode="ROPE", **{"radius": 0.02, "segments": 16, **settings})


def lamp(**properties):
    return cube("Lamp", **{"scale": (0.1,) * 3, "location": (0, 0, 1), **properties})


def crane(**settings):
    jib = key(empty("Jib"), "location", {1: (1, 0, 3), 13: (1, 0.1, 3), 25: (1, 0, 3)})
    effect = rope((-1, 0, 3), clips=[jib], load=lamp(), load_damping=6, **settings)
    return key_length(effect, {1: 4, 13: 3.7, 25: 4}).bake()


def test_the_rope_pays_out_at_its_anchor_and_its_texture_goes_along():
    effect = key_length(rope(length=1), {1: 1, 25: 2.5}, "LINEAR")
    assert effect.is_stale
    effect.bake()
    out = 1 + 1.5 * (FRAMES - 1) / 24
    points = play(joints, effect.owner, FRAMES)
    assert_allclose(points[:, 0], [(0, 0, 3)] * len(FRAMES), atol=1e-4)
    assert_allclose(points[2:, -1, 2], 3 - out[2:], atol=5e-3)

    # A ring of the skin stays as far from the loose end as its V says.
    mesh = skin_of(effect).data
    v = np.zeros(len(mesh.vertices))
    for loop in mesh.loops[:-32]:
        v[loop.vertex_index] = mesh.uv_layers[0].uv[loop.index].vector.y
    for frame, length in zip(FRAMES[2::6], out[2::6], strict=True):
        heights = play(vertices, skin_of(effect), [frame])[0, :, 2]
        is_out = (1 - v) * 2.5 < length - 1.5 * 2.5 / 16
        assert_allclose(heights[is_out], 3 - length + (1 - v[is_out]) * 2.5, atol=5e-3)
        assert heights.max() < 3.02
    go(17)
    assert not effect.is_stale
    assert effect.report["taut"] == []


def test_a_driver_is_a_winch_too_and_without_it_the_length_is_plain_again():
    drum = key(empty(), "rotation_euler", {1: (2, 0, 0), 25: (1.5, 0, 0)})
    effect = rope()
    driver = effect.owner.driver_add("motion_effect.hose.length").driver
    driver.type = "SUM"
    target = driver.variables.new().targets[0]
    target.id, target.data_path = drum, "rotation_euler.x"
    assert_allclose(play(joints, effect.bake().owner, [1, 25])[:, -1, 2], [1, 1.5], atol=5e-3)
    with pytest.raises(api.MotionError, match="animated"):
        effect.update(length=5)
    effect.owner.driver_remove("motion_effect.hose.length")
    assert effect.is_stale
    assert_allclose(lengths(joints(effect.update(length=2).owner)), 2 / 16, rtol=1e-3)


def test_between_fittings_it_keeps_both_ends_and_has_its_keyed_length():
    effect = rope((0, 0, 1), (2, 0, 1), anchor_axis="X", target_axis="NEG_X", segments=32)
    points = play(joints, key_length(effect, {1: 3, 25: 2.3}, "LINEAR").bake().owner, FRAMES)
    assert np.abs(points[:, [0, -1]] - [(0, 0, 1), (2, 0, 1)]).max() < 1e-3
    assert_allclose(lengths(points).sum(axis=1), 3 - 0.7 * (FRAMES - 1) / 24, rtol=0.01)


def test_what_a_winch_cannot_do_is_noted():
    effect = key_length(rope(), {1: 2, 25: 0.01}).bake()
    assert "cannot be reeled in" in effect.notes[0]
    assert effect.report["reeled_in"][0][1] == 25
    effect.update(mode="CHAIN", target=(1, 0, 3))
    assert "Only a rope" in effect.notes[0]
    assert lengths(joints(effect.owner)).sum() == pytest.approx(2, rel=1e-4)


@pytest.mark.solver
@pytest.mark.parametrize("mass", [3, 1e4])
def test_a_load_swings_with_the_period_of_a_compound_pendulum(scene, mass):
    scene.frame_end = 64
    hook = key(empty(), "location", {1: (-0.05, 0, 3), 6: (0, 0, 3)})
    load = lamp()
    rope(hook, load=load, length=0.8, load_mass=mass, damping=0, load_damping=0, segments=8)
    frames = np.arange(7, 64, 0.5)
    x = path(load, frames)[:, 0]
    before = np.flatnonzero(x[:-1] * x[1:] < 0)
    crossings = (before + x[before] / (x[before] - x[before + 1])) / 48
    period = math.tau * math.sqrt(0.8 / G * (mass + 1 / 3) / (mass + 1 / 2))
    assert crossings[2] - crossings[0] == pytest.approx(period, rel=0.01)
    assert np.abs(x[-44:]).max() == pytest.approx(np.abs(x[:44]).max(), rel=0.05)


def test_a_load_keeps_its_own_turn_tilts_with_the_rope_and_is_given_back():
    hook = key(empty(), "location", {1: (0, 0, 3), 9: (0.6, 0, 3)})
    load = lamp(rotation_euler=(math.pi / 2, 0, 0.5))
    before, own = snapshot(), matrix(load)
    effect = rope(hook, load=load)
    assert_allclose(matrix(load), own, atol=1e-3)
    effect.update(segments=9)
    go(9)
    points = joints(effect.owner)
    assert_allclose(matrix(load)[:3, 3], points[-1], atol=1e-5)
    assert_allclose(matrix(load)[:3, 1] / 0.1, (points[-2] - points[-1]) / (2 / 9), atol=1e-3)
    effect.muted = True
    assert_allclose(matrix(load), own, atol=1e-6)
    effect.muted = False
    load.constraints.remove(load.constraints[0])
    assert api.bake_all() == [effect]
    other = lamp()
    effect.update(load=other)
    assert (len(load.constraints), len(other.constraints)) == (0, 2)
    effect.update(load=load)
    bpy.data.batch_remove([other, other.data])
    go(1)
    select(load)
    assert effect.remove() == []
    assert snapshot() == before


def instanced():
    asset, body = bpy.data.collections.new("Asset"), lamp(location=(5, 0, 0), scale=(0.15,) * 3)
    body.users_collection[0].objects.unlink(body)
    asset.objects.link(body)
    asset.instance_offset = (5, 0, 0.15)
    return empty(instance_type="COLLECTION", instance_collection=asset)


def growing():
    return key(lamp(), "scale", {1: (0.1,) * 3, 9: (0.3,) * 3})


def deforming():
    load = lamp(parent=empty(scale=(3, 3, 3)))
    load.shape_key_add()
    dent = load.shape_key_add()
    for point in dent.data:
        point.co.z /= 2
    key(dent, "value", {1: 1, 9: 0})
    return load


@pytest.mark.parametrize("make", [instanced, growing, deforming])
def test_a_load_is_set_down_upright_on_its_underside(make):
    load = make()
    effect = rope((0, 0, 1.5), load=load, length=1, use_floor=True)
    key_length(effect, {1: 1, 20: 1.8}).bake()
    go(25)
    assert matrix(load)[2, 3] == pytest.approx(0.3, abs=0.01)
    assert matrix(load)[2, 2] > 0.99 * np.linalg.norm(matrix(load)[:3, 2])
    assert not effect.is_stale


def test_a_load_cannot_hold_its_rope_or_hang_from_two():
    load = lamp()
    with pytest.raises(api.MotionError, match="own load"):
        rope(empty(parent=load, location=(0, 0, 9)), load=load)
    with pytest.raises(api.MotionError, match="Rope Mass"):
        rope(load=load, load_mass=1e6, rope_mass=0.1)
    effect = rope(target=(1, 0, 3), load=load)
    assert "ignores the target" in effect.notes[0]
    with pytest.raises(api.MotionError, match="already hangs"):
        rope(load=load)


def test_a_duplicate_has_its_own_load_and_clean_up_frees_a_load():
    load = lamp()
    effect = rope(load=load)
    duplicate(*effect.created, load)
    first, second = api.effects()
    assert second.settings.load not in (None, load)
    second.update(length=1)
    assert [matrix(e.settings.load)[2, 3] for e in (first, second)] == pytest.approx([1, 2], 1e-3)
    bpy.data.objects.remove(first.owner)
    bpy.ops.motion.clean_up()
    assert len(load.constraints) == 0


def test_a_crane_runs_over_its_pulley_loops_and_survives_retuning(tmp_path):
    effect = crane()
    bpy.data.objects["Lamp"].name = 'La"mp'
    effect.update(loop=True, segments=24)
    reload(tmp_path)
    load, jib = effect.settings.load, effect.settings.clips[0]
    assert (effect.is_stale, effect.notes) == (False, [])
    assert_allclose(path(load, [1, 13, 25, 37])[:, 2], [1, 1.3, 1, 1.3], atol=0.01)
    for line, pulley in zip(play(joints, effect.owner, FRAMES), path(jib, FRAMES), strict=True):
        assert distance_to_line(pulley, line) < 4 / 24 / 2

    played = path(load, FRAMES)
    owner = effect.owner
    effect.to_keyframes()
    assert_allclose(path(load, FRAMES), played, atol=1e-6)
    assert all(c.data_path.startswith("pose") for c in curves_in(owner.animation_data.action))


def test_a_crane_exports(tmp_path):
    dented(crane().settings.load)
    comes_back(tmp_path / "Shot.glb", [1, 7, 13])


def test_hang_takes_the_lower_object_as_the_load():
    hook, load = cube("Hook", location=(0, 0, 4)), lamp()
    select(load, hook)
    bpy.ops.motion.hang_load()
    (effect,) = api.effects()
    assert (effect.settings.anchor, effect.settings.load) == (hook, load)
    assert_allclose(matrix(load)[:3, 3], (0, 0, 1), atol=1e-3)
