"""The strand's Newton solve, against its energy written out term by term."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from motion_addon.core.geometry.polyline import link_lengths
from motion_addon.core.geometry.vectors import norm, reject, unit
from motion_addon.core.physics.strands.planes import ContactPlanes
from motion_addon.core.physics.strands.strand import Friction, Strand, StrandProblem

LINKS = 6
MAX_PENETRATION = 1e-3


def energy(problem, joints):
    """For joints with any leading axes. Contacts and bend limits are constraints, and left out."""

    def springs(stiffness, offsets):
        return (stiffness * (offsets**2).sum(axis=-1)).sum(axis=-1) / 2

    edges = np.diff(joints, axis=-2)
    total = springs(problem.goal_stiffness, joints - problem.goal)
    total += springs(problem.link_stiffness, norm(edges) - problem.rest_lengths[:, None])
    total += springs(problem.bending, np.diff(edges, axis=-2) - problem.rest_bends)
    if problem.last_link is not None:
        total += springs(problem.link_stiffness, edges[..., -1:, :] - problem.last_link)
    if problem.friction is not None:
        max_force, normal, anchor, stick = problem.friction
        slip = norm(reject(joints - anchor, normal))[..., 0]
        huber = np.where(slip < stick, slip**2 / (2 * stick), slip - stick / 2)
        total += (max_force * huber).sum(axis=-1)
    return total


def central_differences(function, joints, step=1e-4):
    """The derivative by each coordinate of the joints, on a new first axis."""
    nudges = step * np.eye(3 * (LINKS + 1)).reshape(-1, LINKS + 1, 3)
    return np.array([function(joints + n) - function(joints - n) for n in nudges]) / (2 * step)


def gradient(problem, joints):
    return central_differences(lambda x: energy(problem, x), joints)


def stretched_strand(seed):
    """A problem with uneven terms, and joints near its minimum at which every link is taut."""
    random = np.random.default_rng(seed)
    joints = np.cumsum(random.normal([1.0, 0.0, 0.0], 0.25, (LINKS + 1, 3)), axis=0)
    problem = StrandProblem(
        goal_stiffness=random.uniform(20, 40, LINKS + 1),
        goal=joints + random.normal(0, 0.05, joints.shape),
        bending=random.uniform(1, 3, LINKS - 1),
        rest_bends=random.normal(0, 0.1, (LINKS - 1, 3)),
        link_stiffness=30.0,
        rest_lengths=0.6 * link_lengths(joints),
        inertia=30.0,
    )
    return problem, joints


def with_friction(problem, joints, max_force, stick_distance):
    normals = unit(np.random.default_rng(0).normal(size=joints.shape))
    friction = Friction(np.full(len(joints), max_force), normals, joints + 1e-4, stick_distance)
    return replace(problem, friction=friction)


def minimised(problem, joints, restarts=20):
    """One solve stops at a tolerance that suits animation, so this restarts it."""
    strand, tension = Strand(LINKS, MAX_PENETRATION), np.zeros(LINKS)
    for _ in range(restarts):
        solution = strand.solve(problem, joints, tension, 30)
        joints, tension = solution.joints, solution.tension
    assert solution.converged
    return solution


@pytest.mark.parametrize("extra", ["none", "sticking friction", "last link"])
def test_an_iteration_is_the_newton_step_of_finite_differences(extra):
    problem, joints = stretched_strand(1)
    if extra == "sticking friction":
        problem = with_friction(problem, joints, 5.0, 0.5)
    if extra == "last link":
        problem.last_link = joints[-1] - joints[-2] + 0.1
    hessian = central_differences(lambda x: gradient(problem, x), joints)
    expected = np.linalg.solve(hessian, -gradient(problem, joints))
    tension = problem.link_stiffness * (link_lengths(joints) - problem.rest_lengths)
    solution = Strand(LINKS, MAX_PENETRATION).solve(problem, joints, tension, 1)
    assert_allclose((solution.joints - joints).ravel(), expected, atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_the_solution_is_stationary_and_its_tensions_obey_hookes_law(seed):
    problem, joints = stretched_strand(seed)
    solution = minimised(problem, joints)
    assert_allclose(gradient(problem, solution.joints), 0, atol=1e-6)
    extension = link_lengths(solution.joints) - problem.rest_lengths
    assert_allclose(solution.tension, problem.link_stiffness * extension, atol=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_contacts_are_complementary_and_balance_the_other_forces(seed):
    problem, joints = stretched_strand(seed)
    free, random = minimised(problem, joints).joints, np.random.default_rng(seed)
    links, fractions = np.arange(LINKS), random.uniform(0, 1, LINKS)
    weights = np.eye(LINKS + 1)[:-1] + fractions[:, None] * np.diff(np.eye(LINKS + 1), axis=0)
    normals = unit(random.normal([0.0, 0.0, 1.0], 0.3, (LINKS, 3)))
    # All but the last cut into the free solution. A deep plane lifts the strand off a shallow one.
    depths = np.array([0.2, 0.002, 0.2, 0.002, 0.1, -0.3])
    offsets = (weights @ free * normals).sum(axis=1) + depths
    problem.planes = ContactPlanes(links, fractions, normals, offsets, np.zeros((LINKS, 3)))

    solution = minimised(problem, free)
    gaps = (weights @ solution.joints * normals).sum(axis=1) - offsets
    forces = solution.multipliers
    assert gaps.min() > -MAX_PENETRATION
    assert forces.min() >= 0
    assert np.all(forces[gaps > 0] == 0)
    assert 2 <= np.count_nonzero(forces) < LINKS - 1
    contact_forces = weights.T @ (forces[:, None] * normals)
    assert_allclose(gradient(problem, solution.joints), contact_forces.ravel(), atol=1e-5)
    # A single solve must itself release the contacts that would pull.
    single = minimised(problem, free, restarts=1)
    assert_allclose(single.joints, solution.joints, atol=5 * MAX_PENETRATION)


def test_friction_stays_in_its_cone_and_opposes_sliding_with_its_whole_force():
    smooth, joints = stretched_strand(2)
    max_force, stick_distance = 5.0, 1e-3
    problem = with_friction(smooth, joints, max_force, stick_distance)
    solved = minimised(problem, joints, restarts=200).joints
    forces = gradient(smooth, solved).reshape(-1, 3)
    slip = reject(solved - problem.friction.anchor, problem.friction.normal)
    slides = norm(slip)[:, 0] > stick_distance
    assert 0 < slides.sum() < len(slides)
    assert norm(forces[~slides]).max() < max_force
    assert_allclose(forces[slides], -max_force * unit(slip[slides]), atol=1e-3)
    assert_allclose(reject(forces, problem.friction.normal), forces, atol=1e-6)


def test_a_bend_limit_holds_and_only_pushes_where_it_is_reached():
    problem, joints = stretched_strand(3)
    free = minimised(problem, joints).joints
    problem.max_bend = 0.7 * norm(np.diff(free, 2, axis=0)).max()
    problem.limit_stiffness = 1e5
    solved = minimised(problem, free).joints
    bends = np.diff(solved, 2, axis=0)
    assert norm(bends).max() == pytest.approx(problem.max_bend, rel=1e-3)
    excess = np.maximum(norm(bends) - problem.max_bend, 0.0)
    moments = problem.limit_stiffness * excess * unit(bends)
    limit_forces = -np.diff(np.eye(LINKS + 1), 2, axis=0).T @ moments
    assert_allclose(gradient(problem, solved), limit_forces.ravel(), atol=1e-5)
