"""Long hoses are worked through in chunks, and their keys are bounded."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

from motion_addon.core.animation import chunks
from motion_addon.core.animation.fitting import fit_in_chunks, whole_frames
from motion_addon.core.animation.step_fitting import fit_coupled_steps
from motion_addon.core.hose import bone_pose
from motion_addon.core.hose.pose_fitting import pose_track
from motion_addon.core.hose.rigid_links import Links
from motion_addon.core.jobs import finish
from motion_addon.core.physics.timesteps import Steps
from motion_addon.core.remarks import collecting

PER_FRAME = 4


def keyed_wave(links, frames):
    """A wave runs along a line of unit links, whose first is fitted. Returns joints and track."""
    steps = Steps(0, 0, frames, frames, PER_FRAME, 24.0, False)
    phase = 6 * np.arange(links) / links - steps.frames[:, None] / 3
    yaw, pitch = np.sin(phase), np.cos(1.3 * phase) / 2
    directions = np.stack(
        [np.sin(yaw) * np.cos(pitch), np.cos(yaw) * np.cos(pitch), np.sin(pitch)], axis=-1
    )
    joints = np.pad(np.cumsum(directions, axis=1), ((0, 0), (1, 0), (0, 0)))
    rigid = Links.near(joints, (0, links), 1.0)
    fittings = np.tile([1.0, 0, 0], (len(joints), 1)), None
    start = bone_pose.at_rest(directions[0], (fittings[0][:1], None))
    rotations = bone_pose.twisted(start, directions, fittings, steps.seconds)
    rows = bone_pose.pose_rows(rigid.joints[:, 0], rotations, rigid.stretch)
    return joints, pose_track(steps, rows, rigid, np.full(links + 1, 1e-4 * links))


def test_chunks_change_nothing(monkeypatch):
    joints, whole = keyed_wave(12, 20)
    monkeypatch.setattr(chunks, "CHUNK_SIZE", 200)
    _, chunked = keyed_wave(12, 20)
    assert_allclose(chunked.frames, whole.frames)
    assert_allclose(chunked.controls, whole.controls, atol=1e-6)
    posed, _ = bone_pose.posed(chunked(np.arange(len(joints)) / PER_FRAME), 1.0)
    assert_allclose(posed, joints, atol=12e-4)


def test_memory_is_little_more_than_the_results(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_SIZE", 2**12)
    links, frames = 64, 250
    tracemalloc.start()
    keyed_wave(links, frames)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    # For each link and step, the wave holds 22 numbers, and the track up to 10 more.
    assert peak < 8 * 36 * links * frames * PER_FRAME


def noted(function):
    def job():
        yield 1.0
        return function()

    return finish(collecting(job()))


@pytest.mark.parametrize(("max_keys", "is_exact"), [(25, True), (11, False)])
def test_scarce_keys_go_where_the_error_is_worst(max_keys, is_exact):
    frames = np.arange(10 * PER_FRAME + 1) / PER_FRAME
    rows = (np.sin(1.2 * frames) + (frames == 4.5))[:, None]
    tolerance = np.array([3e-3])

    def excess(fitted, steps):
        return np.abs(fitted - rows[steps])[:, 0] / tolerance

    track, notes = noted(
        lambda: fit_coupled_steps(
            frames, rows, tolerance, PER_FRAME, excess, loop=False, max_keys=max_keys
        )
    )
    assert len(track.controls) <= max_keys
    assert 4.5 in track.frames
    assert (np.abs(track(frames) - rows).max() <= tolerance[0]) == is_exact == (not notes)


@pytest.mark.parametrize(("max_pieces", "is_exact"), [(1000, True), (45, False)])
def test_a_fit_in_chunks_keeps_to_its_tolerance_or_says_so(monkeypatch, max_pieces, is_exact):
    monkeypatch.setattr(chunks, "CHUNK_SIZE", 7)
    fitting = fit_in_chunks(
        lambda f: np.sin(3 * f)[:, None],
        whole_frames(0, 30),
        np.array([1e-4]),
        max_pieces=max_pieces,
    )
    track, notes = finish(collecting(fitting))
    frames = np.linspace(0, 30, 3001)
    assert len(track.controls) <= max_pieces
    assert (
        (np.abs(track(frames)[:, 0] - np.sin(3 * frames)).max() < 1e-4) == is_exact == (not notes)
    )
