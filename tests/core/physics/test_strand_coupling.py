"""Contacts between links: the solves that they rest on, against dense algebra and Coulomb's law."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from motion_addon.core.physics.strands.banded import DIAGONAL, FORCE, Banded
from motion_addon.core.physics.strands.contact_forces import ContactState, contact_forces


@pytest.mark.parametrize("points", [3, 21, 65, 130, 400])
def test_many_right_hand_sides_are_solved_as_each_is_alone(points):
    random, system = np.random.default_rng(points), Banded(points)
    system.rows[:, DIAGONAL] = np.eye(3).ravel()
    first = np.arange(points - 2)
    system.add_springs(first, random.normal(size=(len(first), 9)), 1.0 + 0 * first, 0.0 * first)
    loads = random.normal(size=(points, 3, 4))
    responses = system.responses(loads)
    for column in range(4):
        system.rows[:, FORCE] = loads[..., column]
        assert_allclose(responses[..., column], system.solve(), atol=1e-9)


def solved(delassus, free, friction):
    count = len(free)
    state = ContactState(np.zeros(count), np.full(count, 1e-3), np.full(count, np.inf))
    limits = np.full(count, friction), np.full(count, 1e-4)
    forces = contact_forces(delassus, free, state, *limits, 1e-9)
    return forces, free + (delassus @ forces.ravel()).reshape(-1, 3)


@pytest.mark.parametrize(("push", "friction_force"), [(0.3, 0.3), (2.0, 0.5)])
def test_a_unit_mass_sticks_inside_the_cone_and_slides_outside(push, friction_force):
    forces, _ = solved(np.eye(3), np.array([[-1.0, 0.6 * push, 0.8 * push]]), 0.5)
    assert_allclose(forces[0], [1, -0.6 * friction_force, -0.8 * friction_force], rtol=0.1)


@pytest.mark.parametrize("seed", range(5))
def test_contacts_push_only_where_they_touch_and_leave_no_overlap(seed):
    random = np.random.default_rng(seed)
    gradients = random.normal(size=(24, 40))
    forces, motion = solved(gradients @ gradients.T / 40, random.normal(size=(8, 3)), 0.3)
    assert motion[:, 0].min() > -1e-4
    assert forces[:, 0].min() > -1e-5
    assert not forces[motion[:, 0] > 1e-4].any()
