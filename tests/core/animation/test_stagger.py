import numpy as np
import pytest

from motion_addon.core.animation import stagger
from motion_addon.core.animation.easing import eased, time_to_reach
from motion_addon.core.geometry import quaternions

T = np.linspace(0, 1, 2201)
USUAL = ["BACK", "BOUNCE", "ELASTIC"]


def grid(*counts):
    return np.indices(counts).reshape(3, -1).T.astype(float)


@pytest.mark.parametrize("name", USUAL)
def test_an_ease_runs_from_0_to_1_and_its_in_is_its_mirror_image(name):
    assert eased(name, T)[[0, -1]] == pytest.approx([0, 1], abs=1e-12)
    assert eased(f"{name}_IN", T) == pytest.approx(1 - eased(name, T)[::-1], abs=1e-12)


def test_the_eases_have_their_usual_shapes():
    assert eased("BACK", T).max() == pytest.approx(1.1, abs=1e-4)
    assert eased("BACK", T, 0.0) == pytest.approx(1 - (1 - T) ** 3)
    both = eased("BACK_IN_OUT", T)
    assert both[[0, 1100, -1]] == pytest.approx([0, 0.5, 1])
    assert (both.min(), both.max()) == pytest.approx((-0.1, 1.1), abs=1e-3)
    hits_and_apexes = np.array([1, 1.5, 2, 2.25, 2.5, 2.625]) / 2.75
    assert eased("BOUNCE", hits_and_apexes) == pytest.approx([1, 3 / 4, 1, 15 / 16, 1, 63 / 64])
    assert eased("BOUNCE", T).max() <= 1 + 1e-12
    penner = 2 ** (-10 * T) * np.sin((10 * T - 0.75) * 2 * np.pi / 3) + 1
    assert eased("ELASTIC", T) == pytest.approx(penner, abs=1e-3)


@pytest.mark.parametrize("name", ["LINEAR", "IN", "OUT", "IN_OUT"])
def test_a_wave_advances_by_its_ease(name):
    assert eased(name, time_to_reach(name, T)) == pytest.approx(T, abs=1e-9)
    assert stagger.paced(np.arange(7), name)[[0, -1]] == pytest.approx([0, 6])


@pytest.mark.parametrize("counts", [(7, 1, 1), (6, 6, 1), (5, 1, 9), (40, 3, 1), (4, 5, 6)])
@pytest.mark.parametrize("turn", [(0, 0, 0), (0, 0, 0.6), (0.3, 1.1, -0.4)])
def test_the_edges_are_the_groups_own_however_it_is_turned(counts, turn):
    cells = grid(*counts)
    depths = np.minimum(cells, np.array(counts) - 1 - cells)[:, np.array(counts) > 1].min(axis=1)
    turned = quaternions.rotate(quaternions.from_vector(np.array(turn, dtype=float)), cells) + 50
    assert stagger.distances_inward(turned) == pytest.approx(depths, abs=1e-6)


def test_a_step_is_the_gap_between_neighbours_but_a_far_object_costs_no_more_than_a_queue():
    wall = 0.3 * grid(5, 4, 1)
    assert stagger.steps_by_distance(wall[:, 0], wall) == pytest.approx(wall[:, 0] / 0.3)
    strays = np.array([[0, 0, 0], [0.001, 0, 0], [0.002, 0, 0], [9, 0, 0]])
    assert stagger.steps_by_distance(strays[:, 0], strays).max() == pytest.approx(3)
    assert stagger.steps_by_distance(np.zeros(3), np.zeros((3, 3))).tolist() == [0, 0, 0]
