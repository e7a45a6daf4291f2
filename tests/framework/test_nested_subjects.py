"""An object and its child in one effect: the child moves once."""

import numpy as np
import pytest
from hoses import poly_curve
from levels import floor
from numpy.testing import assert_allclose
from scenery import assign, card, cube, empty, go, key, matrix, play

from motion_addon import api

FRAMES = [1, 4.5, 9, 14.25, 20, 33, 48]


def bend():
    return poly_curve([(0, 0, 0), (0, 5, 0), (5, 5, 1)])


MOVES = {
    "flip": api.flip,
    "deal": lambda objects: api.deal(objects, layout="CIRCLE", centre=(0, 6, 0), spin=1),
    "path": lambda objects: api.follow_path(objects, bend(), smoothing=0.3),
}


def parent(child, leader):
    go(1)
    assign(child, parent=leader, matrix_parent_inverse=leader.matrix_world.inverted())


def grandparent(child, leader):
    between = empty("Between", (0, 1, 0))
    parent(between, leader)
    parent(child, between)


def child_of(child, leader):
    go(1)
    constraint = child.constraints.new("CHILD_OF")
    return assign(constraint, target=leader, inverse_matrix=leader.matrix_world.inverted())


def picked_up(child, leader):
    key(child_of(child, leader), "influence", {1: 0.0, 12: 1.0}, "CONSTANT")


def pair(link=None):
    leader = card("Leader", location=(1, 0, 0), rotation_euler=(0, 0, 0.4))
    child = card("Child", location=(3, 1, 0), rotation_euler=(0, 0, -0.3))
    if link:
        link(child, leader)
    return leader, child


def motion(objects):
    return np.array([play(matrix, obj, FRAMES) for obj in objects])


@pytest.mark.parametrize("link", [parent, grandparent, child_of])
@pytest.mark.parametrize("move", MOVES)
def test_a_child_rides_on_its_parent(move, link):
    leader, child = pair(link)
    go(1)
    relative = np.linalg.inv(matrix(leader)) @ matrix(child)
    effect = MOVES[move]([child, leader])
    leaders, children = motion([leader, child])
    assert np.abs(leaders[-1] - leaders[0]).max() > 0.5
    assert_allclose(children, leaders @ relative, atol=1e-4)
    assert '"Child"' in effect.notes[0] and not effect.is_stale


def test_parenting_afterwards_takes_the_childs_layer_away():
    leader, child = pair()
    effect = api.flip([leader, child])
    parent(child, leader)
    assert api.bake_all() == [effect] and not child.constraints


@pytest.mark.parametrize("link", [parent, grandparent, child_of])
def test_a_child_with_a_target_flies_as_if_it_had_no_parent(link):
    targets = [empty(location=(x, 5, 0), rotation_euler=(0, 0, x)) for x in (1, 3, 5)]
    free, nested = [*pair(), empty()], [*pair(link), empty()]
    link(nested[2], nested[1])
    for objects in (free, nested):
        effect = api.deal(objects[::-1], layout="TARGETS", targets=targets[::-1], stagger=0.2)
    # A parent's box takes in its children, which changes its pivot on the way.
    assert_allclose(motion(nested)[2], motion(free)[2], atol=3e-3)
    assert_allclose(motion(nested)[:, -1], motion(free)[:, -1], atol=1e-3)
    assert_allclose(motion(nested)[:, -1, :3, 3], [(1, 5, 0), (3, 5, 0), (5, 5, 0)], atol=1e-3)
    assert not effect.is_stale


@pytest.mark.parametrize("move", MOVES)
def test_a_child_of_that_is_keyed_does_not_add_a_second_move(move):
    free, nested = pair(), pair(picked_up)
    MOVES[move](free)
    MOVES[move](nested)
    assert_allclose(motion(nested), motion(free), atol=2e-3)


def test_a_front_that_is_its_backs_child_swaps_as_usual():
    free, nested = pair(), pair(parent)
    for back, front in (free, nested):
        api.flip([back], style="SWAP", fronts=[front], lift=0)
    assert_allclose(motion(nested)[1], motion(free)[1], atol=2e-3)


def test_the_child_follows_a_change_in_what_grounds_its_parent():
    leader, child = pair(parent)
    ground = empty(location=(0, 0, -1))
    leader.constraints.new("FLOOR").target = ground
    effect = api.deal([leader, child], layout="TARGETS", targets=[(0, 5, -3), (3, 5, 0)])
    ground.location.z = -2
    assert api.bake_all() == [effect]
    assert_allclose(motion([leader, child])[:, -1, :3, 3], [(0, 5, -2), (3, 5, 0)], atol=1e-3)


@pytest.mark.parametrize("link", [parent, child_of])
@pytest.mark.parametrize("eye_leads", [True, False])
def test_a_walks_eye_and_body_may_carry_each_other(eye_leads, link):
    floor()
    walks = []
    for is_nested in (False, True):
        eye, body = empty("Eye", (0, 0, 1.6)), cube("Body", location=(0, 0, 1))
        if is_nested:
            link(*((body, eye) if eye_leads else (eye, body)))
        effect = api.walk(eye, body=body, inputs=[{"forward": 1}, {"time": 0.5, "yaw": 1}])
        walks.append(motion([eye, body]))
    assert_allclose(walks[1], walks[0], atol=5e-3)
    effect.muted = True
    effect.update()
    assert effect.muted
    effect.muted = False
    assert_allclose(motion([eye, body]), walks[0], atol=5e-3)


@pytest.mark.parametrize("link", [parent, child_of])
def test_converting_keeps_a_child_on_its_own_course(link):
    leader, child = objects = cube(location=(1, 0, 0)), cube(location=(4, 1, 0))
    link(child, leader)
    effect = api.deal(objects, layout="TARGETS", targets=[(0, 5, 0), (3, 5, 0)], spin=1)
    shown = motion(objects)
    effect.to_keyframes()
    assert_allclose(motion(objects), shown, atol=5e-3)
