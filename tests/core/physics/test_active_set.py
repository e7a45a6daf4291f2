from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from motion_addon.core.geometry.vectors import unit
from motion_addon.core.physics.active_set import (
    ActiveSet,
    InequalityConstraints,
    LengthConstraints,
    concatenate_constraints,
    solve_lengths,
)

SIZE = 4


def solve_constraints(free, inverse, lengths, contacts):
    return ActiveSet().solve(free, inverse, lengths, contacts, 0 * free)[:2]


class Problem:
    """One random body with frictionless contacts, also written out as dense matrices."""

    def __init__(self, seed, count=4):
        random = np.random.default_rng(seed)
        factor = random.normal(size=(SIZE, SIZE))
        self.system = factor @ factor.T + SIZE * np.eye(SIZE)
        self.inverse = np.linalg.inv(self.system)
        self.free = random.normal(size=(SIZE, 3))
        weights, normal = random.normal(size=(count, SIZE)), unit(random.normal(size=(count, 3)))
        self.offset = random.normal(size=count)
        self.contacts = InequalityConstraints.frictionless(
            np.zeros(count, dtype=int), weights, normal, self.offset, np.arange(count)
        )
        self.jacobian = (weights[:, :, None] * normal[:, None]).reshape(count, 3 * SIZE)
        self.direction = unit(random.normal(size=(SIZE, 3)))
        self.target = random.normal(size=SIZE)
        self.length_jacobian = (np.eye(SIZE)[:, :, None] * self.direction).reshape(SIZE, -1)

    def lengths(self, compliance=0.0):
        return LengthConstraints(self.direction[None], self.target[None], np.array(compliance))

    def solve(self, lengths=None):
        return solve_constraints(self.free[None], self.inverse[None], lengths, self.contacts)[0][0]

    def brute_force(self, *, with_lengths=False):
        """Try every active set, and return the one solution that is complementary."""
        inverse, free = np.kron(self.inverse, np.eye(3)), self.free.ravel()
        for choice in product([False, True], repeat=len(self.offset)):
            active = np.array(choice)
            rows, targets = self.jacobian[active], self.offset[active]
            if with_lengths:
                rows, targets = (
                    np.vstack([rows, self.length_jacobian]),
                    np.append(targets, self.target),
                )
            multipliers = np.linalg.solve(rows @ inverse @ rows.T, targets - rows @ free)
            u = free + inverse @ rows.T @ multipliers
            gaps = self.jacobian @ u - self.offset
            if np.all(multipliers[: active.sum()] >= 0) and np.all(gaps > -1e-9):
                return u.reshape(SIZE, 3)
        raise AssertionError("The problem has no solution.")


def test_contacts_are_complementary():
    pressing = separated = 0
    for seed in range(100):
        problem = Problem(seed)
        u = problem.solve()
        force = (problem.system @ (u - problem.free)).ravel()
        multipliers = np.linalg.lstsq(problem.jacobian.T, force, rcond=None)[0]
        gaps = problem.jacobian @ u.ravel() - problem.offset
        assert_allclose(problem.jacobian.T @ multipliers, force, atol=1e-9)
        assert multipliers.min() > -1e-8
        assert gaps.min() > -1e-3
        assert_allclose(multipliers * gaps, 0, atol=1e-3 * max(multipliers.max(), 1))
        pressing += (multipliers > 0.01).sum()
        separated += (gaps > 0.01).sum()
    assert min(pressing, separated) > 100


@pytest.mark.parametrize("with_lengths", [False, True])
def test_the_solution_is_that_of_a_brute_force_search(with_lengths):
    errors = []
    for seed in range(60):
        problem = Problem(seed)
        u = problem.solve(problem.lengths() if with_lengths else None)
        expected = problem.brute_force(with_lengths=with_lengths)
        errors.append(np.abs(u - expected).max() / np.abs(expected).max())
    # The regularisation shows only where contacts are nearly redundant.
    assert max(errors) < 2e-3
    assert np.median(errors) < 1e-5


@pytest.mark.parametrize("compliance", [0.0, 0.3])
def test_lengths_meet_their_targets_by_forces_along_them(compliance):
    problem = Problem(0)
    (u,), (multipliers,) = solve_lengths(
        problem.free[None], problem.inverse[None], problem.lengths(compliance)
    )
    assert_allclose(problem.length_jacobian @ u.ravel() + compliance * multipliers, problem.target)
    assert_allclose(problem.system @ (u - problem.free), multipliers[:, None] * problem.direction)


def test_bodies_in_a_batch_do_not_affect_each_other():
    problems = [Problem(seed, count) for seed, count in enumerate([2, 0, 5, 1])]
    contacts = concatenate_constraints(
        [p.contacts._replace(body=p.contacts.body + body) for body, p in enumerate(problems)]
    )
    order = np.random.default_rng(0).permutation(len(contacts.body))
    shuffled = InequalityConstraints._make(field[order] for field in contacts)
    free = np.array([problem.free for problem in problems])
    u, _ = solve_constraints(free, np.array([p.inverse for p in problems]), None, shuffled)
    alone = [problem.solve() if len(problem.offset) else problem.free for problem in problems]
    assert_allclose(u, alone, atol=1e-9)


def particle_on_planes(free, normals, friction=0.0):
    """Where a particle that was at the origin ends up, in front of planes through the origin."""
    count = len(normals)
    contacts = InequalityConstraints.frictionless(
        body=np.zeros(count, dtype=int),
        weights=np.ones((count, 1)),
        normal=np.array(normals, dtype=float),
        offset=np.zeros(count),
        key=np.arange(count),
    )._replace(friction=np.full(count, friction))
    return solve_constraints(np.array([[free]]), np.full((1, 1, 1), 0.37), None, contacts)[0][0, 0]


def test_repeated_contacts_and_those_without_a_normal_do_no_harm():
    u = particle_on_planes([1.0, 2.0, -3.0], [[0, 0, 1], [0, 0, 1], [0, 0, 0], [0, 0, 1]])
    assert_allclose(u, [1, 2, 0], atol=1e-5)


@pytest.mark.parametrize("friction", [0.1, 0.5, 2.0])
@pytest.mark.parametrize("load", [0.0, 0.5, 0.95, 1.05, 2.0, 20.0])
def test_friction_sticks_inside_a_round_cone_and_slides_outside_it(friction, load):
    """`load` is the tangential force as a fraction of the most that friction can hold."""
    random = np.random.default_rng(1)
    for _ in range(5):
        normal = unit(random.normal(size=3))
        tangent = unit(np.cross(normal, random.normal(size=3)))
        u = particle_on_planes(load * friction * tangent - normal, [normal], friction)
        assert u @ normal == pytest.approx(0, abs=1.1e-3)
        slide = friction * max(load - 1, 0) * tangent
        assert_allclose(u - (u @ normal) * normal, slide, atol=2e-3 * friction)


def test_a_contact_that_separates_has_no_friction():
    assert_allclose(particle_on_planes([3.0, 0, 0.01], [[0, 0, 1]], 5.0), [3, 0, 0.01], atol=1e-9)


@pytest.mark.parametrize("push", [0.3, 3.0])
def test_both_walls_of_a_groove_add_their_friction(push):
    friction, half_angle = 0.4, np.radians(30)
    normals = [[0, side * np.cos(half_angle), np.sin(half_angle)] for side in (-1, 1)]
    max_force = friction / np.sin(half_angle)
    u = particle_on_planes([push, 0, -1.0], normals, friction)
    assert_allclose(u, [max(push - max_force, 0), 0, 0], atol=0.03 * max_force)
