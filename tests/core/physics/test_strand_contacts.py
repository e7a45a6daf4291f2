import numpy as np
import pytest
from numpy.testing import assert_allclose

from motion_addon.core.geometry.vectors import UP, norm, unit
from motion_addon.core.physics.collision import Contacts, Floor
from motion_addon.core.physics.contacts import Obstacles
from motion_addon.core.physics.strands.obstacles import MAX_PENETRATION, StrandContacts
from motion_addon.core.physics.strands.strand import Strand, StrandProblem
from motion_addon.core.physics.strands.system import StrandStep, solve_strands

LINKS, LINK, RADIUS = 12, 0.25, 0.05


class Sheet:
    """The plane z = 0, with no thickness: a point that gets through is pushed on downward."""

    bounds = None

    def closest(self, points, reach, before, frame):
        return self._contacts(np.flatnonzero(np.abs(points[:, 2]) < reach), points)

    def sweep(self, old, new, min_move, before, frame):
        crosses = (old[:, 2] * new[:, 2] < 0) & (norm(new - old)[:, 0] > min_move)
        return self._contacts(np.flatnonzero(crosses), old)

    def _contacts(self, indices, points):
        near = points[indices]
        return Contacts(indices, near * [1, 1, 0], np.sign(near[:, 2:]) * UP, 0 * near)


class Edge:
    """A line along Y, at z = 0."""

    bounds = None

    def __init__(self, x):
        self.x = x

    def closest(self, points, reach, before, frame):
        nearest = points * [0, 1, 0] + np.array([self.x, 0, 0])
        offsets = points - nearest
        near = np.flatnonzero(norm(offsets)[:, 0] < reach)
        return Contacts(near, nearest[near], unit(offsets[near]), 0 * offsets[near])


def contacts_with(collider):
    return StrandContacts(Obstacles([collider], RADIUS, 0.0), LINKS, LINK, np.array([0]))


def line(start_height, end_height):
    return np.linspace([0.0, 0.0, start_height], [LINKS * LINK, 0.0, end_height], LINKS + 1)


@pytest.mark.parametrize("collider", [Floor(0.0), Sheet()])
@pytest.mark.parametrize("is_foreseen", [True, False])
def test_a_strand_that_is_pulled_through_a_surface_stops_on_it(collider, is_foreseen):
    old, goal = line(0.5, 0.5), line(-0.5, -0.5)
    goal[0] = old[0]
    problem = StrandProblem(
        goal_stiffness=np.append(1e9, np.ones(LINKS)),
        goal=goal,
        bending=np.full(LINKS - 1, 1e-3),
        rest_bends=np.zeros((LINKS - 1, 3)),
        link_stiffness=1e4,
        rest_lengths=np.full(LINKS, LINK),
        inertia=1.0,
    )
    strand = Strand(LINKS, MAX_PENETRATION * RADIUS)
    predicted = goal if is_foreseen else old
    step = StrandStep(
        strand, problem, contacts_with(collider), old, predicted, old, np.zeros(LINKS)
    )
    [solution] = solve_strands([step], (0.0, 1.0), 60).solutions
    assert solution.converged
    assert_allclose(solution.joints[4:, 2], RADIUS, rtol=2 * MAX_PENETRATION)


@pytest.mark.parametrize("x", [1.02, 1.09, 1.21])
def test_an_edge_between_two_samples_is_found_at_its_true_place_and_distance(x):
    joints = line(1.5 * RADIUS, 1.5 * RADIUS)
    planes = contacts_with(Edge(x)).speculative_planes(joints, joints, (0.0, 1.0))
    gaps = planes.gaps(joints)
    nearest = gaps.argmin()
    assert gaps[nearest] == pytest.approx(0.5 * RADIUS)
    assert (planes.link[nearest] + planes.fraction[nearest]) * LINK == pytest.approx(x)
    assert_allclose(planes.normal[nearest], UP, atol=1e-12)


def test_only_the_link_that_crosses_a_surface_is_blocked():
    contacts = contacts_with(Sheet())
    assert contacts.blocked_links(line(0.74, -0.46), 0.0).tolist() == [7]
    assert contacts.blocked_links(line(0.75, 0.01), 0.0).tolist() == []
