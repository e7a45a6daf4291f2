"""A character's travel through the world, its teleports and its changes of scale."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from rigs import chain, skeleton, tails
from scenery import evaluated, key, play

from motion_addon import api

FRAMES = np.arange(1, 30.1, 0.5)
HIPS = {"Hips": ((0, 0, 0.8), (0, 0, 0.9), "Root")}
TAIL = chain(4, parent="Hips")
DASH = {4: (0, 0, 0), 14: (2, 0, 0)}
TURN = {4: (0, 0, 0), 14: (0, 0, 2)}


@pytest.fixture(autouse=True)
def short_scene():
    bpy.context.scene.frame_end = 30


def character(sways=True):
    rig = skeleton(HIPS | TAIL)
    rig.pose.bones["Root"].rotation_mode = "XYZ"
    if sways:
        sway = {frame: (0.1 * (-1) ** frame, 0, 0) for frame in range(2, 40, 5)}
        key(rig.pose.bones["Hips"], "location", sway)
    return rig


def tip_on_the_hips(rig, **settings):
    """The sprung tip, in the space of the hips."""
    api.add_spring(rig, bones=list(TAIL), **settings)

    def read(obj):
        bones = evaluated(obj).pose.bones
        return bones["Hips"].matrix.inverted() @ bones["Tail.3"].tail

    return play(read, rig, FRAMES)


@pytest.mark.parametrize("by_root_motion", [False, True])
def test_without_world_motion_a_traveller_swings_as_on_the_spot(by_root_motion):
    rig = character()
    mover = rig.pose.bones["Root"] if by_root_motion else rig
    key(mover, "location", DASH)
    key(mover, "rotation_euler", {4: (0, 0, 0), 14: (0, 2, 0)} if by_root_motion else TURN)
    on_the_spot = tip_on_the_hips(character())
    assert np.ptp(on_the_spot, axis=0).max() > 0.1
    assert_allclose(tip_on_the_hips(rig, world_motion=0), on_the_spot, atol=4e-3)


def test_half_the_world_motion_feels_like_half_the_way():
    whole = key(character(), "location", DASH)
    half = key(character(), "location", {4: (0, 0, 0), 14: (1, 0, 0)})
    assert_allclose(tip_on_the_hips(whole, world_motion=0.5), tip_on_the_hips(half), atol=4e-3)


@pytest.mark.parametrize(
    ("path", "end", "cap"),
    [("location", (1, 0, 0), "max_speed"), ("rotation_euler", (0, 0, 1), "max_turn_speed")],
)
def test_a_capped_speed_feels_like_the_cap(path, end, cap):
    def moving(speed):
        keys = {4: (0, 0, 0), 16: np.multiply(end, speed / 2)}
        return key(character(sways=False), path, keys, "LINEAR")

    expected = tip_on_the_hips(moving(1))
    assert np.ptp(expected, axis=0).max() > 0.05
    assert_allclose(tip_on_the_hips(moving(4), **{cap: 1}), expected, atol=0.01)


@pytest.mark.parametrize("interpolation", ["CONSTANT", "LINEAR", "BEZIER"])
@pytest.mark.parametrize(("path", "end"), [("location", (30, 0, 0)), ("rotation_euler", (0, 0, 3))])
def test_a_teleport_does_not_whip_the_chain(path, end, interpolation):
    rig = key(character(sways=False), path, {10: (0, 0, 0), 11: end}, interpolation)
    tip = tip_on_the_hips(rig, preset="TAIL")
    assert np.abs(tip - tip[0]).max() < 2e-3


def test_a_jump_below_the_teleport_distance_is_felt():
    rig = key(character(sways=False), "location", {10: (0, 0, 0), 11: (5, 0, 0)}, "LINEAR")
    assert np.ptp(tip_on_the_hips(rig, teleport_distance=6), axis=0).max() > 0.3


@pytest.mark.parametrize("first_scale", [0, 0.1, 10])
def test_the_feel_holds_after_the_rig_has_had_another_size(first_scale):
    bpy.context.scene.frame_start = -80
    grown = key(character(), "scale", {-80: [first_scale] * 3, -50: (1, 1, 1)})
    expected = tip_on_the_hips(character(), preset="TAIL")
    assert_allclose(tip_on_the_hips(grown, preset="TAIL"), expected, atol=4e-3)


def test_a_shrunken_rig_keeps_its_radius_in_proportion():
    bpy.context.scene.frame_end = 90
    rig = key(character(sways=False), "scale", {48: (1, 1, 1), 54: (0.5, 0.5, 0.5)})
    floor = {"use_floor": True, "floor_height": 0.3, "radius": 0.1}
    api.add_spring(rig, bones=list(TAIL), duration=3, bounce=0, gravity=1, **floor)
    lowest = tails(rig, list(TAIL), [10, 90])[..., 2].min(axis=1)
    assert_allclose(lowest, [0.4, 0.35], atol=5e-3)
