import math

import numpy as np
import pytest
from box_level import FLOOR, RADIUS, box, capsule_in
from numpy.testing import assert_allclose

from motion_addon.core.jobs import finish
from motion_addon.core.walk.camera import EYE, LOOK, CameraParams, Gaze, eye_rows, smoothed
from motion_addon.core.walk.controller import STEP
from motion_addon.core.walk.take import Take, WalkEvent

EYE_HEIGHT = 1.6
SECONDS = np.arange(481) * STEP


def rows_of(x, y, z, *boxes, smoothing=0.0, head_bob=0.0, grounded=True, pitch=0.0, events=()):
    """Of a take of four seconds, with two footfalls a second."""
    x, y, z, pitch, _ = np.broadcast_arrays(x, y, z, pitch, SECONDS)
    feet, look = np.column_stack([x, y, z]), np.column_stack([0 * pitch, pitch])
    is_grounded = np.full(len(feet), grounded)
    take = Take(feet, look, is_grounded, 2 * SECONDS, list(events), 0 * feet, 0 * SECONDS)
    params = CameraParams(EYE_HEIGHT, 1.0, smoothing, head_bob, bob_speed=1.0)
    return finish(eye_rows(take, capsule_in(FLOOR, *boxes), Gaze(0.0, 0.25), params))


def test_smoothing_has_no_lag_and_keeps_both_ends():
    line = np.column_stack([3 * SECONDS + 1])
    assert_allclose(smoothed(line, 1.0), line, atol=1e-12)
    noise = np.random.default_rng(0).random((200, 2))
    assert_allclose(smoothed(noise, 1.0)[[0, -1]], noise[[0, -1]], atol=1e-12)


@pytest.mark.parametrize(("cycles", "gain"), [(1, 0.5), (2, 0.0), (3, 0.0)])
def test_smoothing_has_the_frequency_response_of_a_hann_window(cycles, gain):
    # The window is zero one step beyond each of its ends.
    wave = np.sin(math.tau * cycles * SECONDS / (0.5 + 2 * STEP))[:, None]
    assert_allclose(smoothed(wave, 0.5)[30:-30], gain * wave[30:-30], atol=1e-12)


@pytest.mark.parametrize("smoothing", [0.5, 1.0, 3.0])
def test_smoothing_never_cuts_through_a_corner(smoothing):
    x, y = np.maximum(4 * SECONDS - 8, 0), np.minimum(4 * SECONDS - 8, 0)
    corner = box(x=(RADIUS, 20), y=(-20, -RADIUS))
    level = capsule_in(corner).level
    free = rows_of(x, y, 0, smoothing=smoothing)[:, EYE]
    eyes = rows_of(x, y, 0, corner, smoothing=smoothing)[:, EYE]
    assert level.distances(eyes).min() >= RADIUS / 2 - 1e-9
    assert smoothing < 1 or level.distances(free).min() < RADIUS / 2
    # It still rounds the corner, and does not jump.
    assert np.linalg.norm(eyes[240, :2]) > RADIUS / 3
    assert np.linalg.norm(np.diff(eyes, axis=0), axis=1).max() < 1.5 * 4 * STEP


def test_head_bob_never_passes_through_a_thin_ceiling():
    ceiling = box(z=(1.85, 1.851))
    heights = rows_of(0, 2 * SECONDS, 0, ceiling, head_bob=0.6)[:, 2]
    assert EYE_HEIGHT < heights.max() <= 1.85 - RADIUS / 2 + 1e-9


def test_the_head_is_lowest_at_each_footfall():
    heights = rows_of(0, 2 * SECONDS, 0, head_bob=0.05)[:, 2]
    expected = EYE_HEIGHT - 0.05 * np.cos(math.tau * 2 * SECONDS)
    assert_allclose(heights[30:], expected[30:], atol=1e-12)


def test_stairs_become_a_ramp_while_a_jump_keeps_its_shape():
    stairs = 0.2 * np.floor(4 * SECONDS + 1e-9)
    climbing = np.diff(rows_of(0, SECONDS, stairs)[60:-60, 2]) / STEP
    assert_allclose(climbing, 0.8, rtol=0.05)
    jump = np.maximum(1 - 5 * (SECONDS - 2) ** 2, 0)
    assert_allclose(rows_of(0, SECONDS, jump, grounded=False)[:, 2], jump + EYE_HEIGHT)


def test_a_respawn_is_a_cut_that_is_not_smoothed():
    y = np.arange(len(SECONDS)) % 300 * STEP
    rows = rows_of(0, y, 0, smoothing=1.0, events=[WalkEvent("RESPAWN", 300 * STEP, (0, 0, 0))])
    assert_allclose(rows[:, 1], y, atol=1e-12)


def test_the_pitch_limit_counts_from_the_horizon():
    _, pitches = rows_of(0, 0, 0, pitch=SECONDS - 2)[:, LOOK].T
    assert_allclose(0.25 + pitches, np.clip(0.25 + SECONDS - 2, -1, 1), atol=1e-12)
