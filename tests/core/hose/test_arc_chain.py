import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from strategies import directions, numbers, vectors

from motion_addon.core.animation.fitting import fit, whole_frames
from motion_addon.core.geometry import quaternions
from motion_addon.core.hose.arc_chain import ArcPlane, Chain
from motion_addon.core.hose.tube import balls_and_cylinders, smooth_tube
from motion_addon.core.jobs import finish


def frames_of(pose):
    """Each segment's axes in the chain's space, for poses by frame and segment."""
    local = quaternions.to_matrix(pose / np.linalg.norm(pose, axis=-1, keepdims=True))
    for segment in range(1, local.shape[1]):
        local[:, segment] = local[:, segment - 1] @ local[:, segment]
    return local


def tips(chain, pose):
    return frames_of(pose)[..., 1].sum(axis=1) * chain.length / chain.segments


def follow(chain, path, frames):
    def ends(at):
        return np.hstack([np.zeros((len(at), 3)), path(at)])

    track = finish(fit(ends, whole_frames(0, 40), lambda _: np.full(6, 1e-6)))
    baked = finish(chain.follow(track, ArcPlane.arching_up(path(np.zeros(1))[0])))
    return baked(frames)[:, 3:].reshape(len(frames), -1, 4)


@given(st.integers(2, 200), directions, numbers(0, 2), numbers(-3, 3))
def test_the_tip_arrives_or_points_straight(segments, direction, share, roll):
    chain, reach = Chain(segments, 40.0, roll), (direction * share * 40)[None]
    pose = chain.pose(ArcPlane.arching_up(reach), reach)
    assert_allclose(tips(chain, pose)[0], direction * min(share, 1) * 40, atol=1e-6)


@pytest.mark.parametrize("segments", [2, 3, 16])
@pytest.mark.parametrize("miss", [0, 1e-4, 0.05, 0.3])
def test_a_target_through_the_anchor_is_held_without_a_whip(segments, miss):
    def path(at):
        return np.column_stack([2 - at / 10, np.full(len(at), miss), np.zeros(len(at))])

    chain, frames = Chain(segments, 4.0), np.linspace(0, 40, 161)
    pose = follow(chain, path, frames)
    assert_allclose(tips(chain, pose), path(frames), atol=4e-4)
    assert np.abs(np.diff(frames_of(pose), axis=0)).max() < 0.35


@given(vectors(2), vectors(2), vectors(2))
def test_no_path_flips_the_roll(a, b, c):
    def path(at):
        return a + np.sin(at / 13)[:, None] * b + np.cos(at / 17)[:, None] * c

    chain, frames = Chain(6, 8.0), np.arange(41.0)
    sides = frames_of(follow(chain, path, frames))[..., 0]
    assert np.sum(sides[1:] * sides[:-1], axis=-1).min() > 0.5


@pytest.mark.parametrize("height", [0, 1, -1.5])
def test_an_orbit_keeps_the_arch_upright_and_closes(height):
    def path(at):
        angle = 2 * np.pi * at / 40
        return np.column_stack([2 * np.cos(angle), 2 * np.sin(angle), np.full(len(at), height)])

    axes = frames_of(follow(Chain(8, 4.0), path, np.arange(41.0)))
    assert_allclose(axes[:, :, 2, 0], 0, atol=1e-6)
    assert_allclose(axes[-1], axes[0], atol=1e-5)


@given(st.sampled_from([smooth_tube, balls_and_cylinders]), st.integers(2, 40))
def test_skins_are_closed_face_outward_and_are_fully_weighted(shape, segments):
    skin = shape(segments, 5.0, 0.1)
    total = np.zeros(len(skin.positions))
    for vertices, segment, weight in skin.weights:
        assert 0 <= segment < segments
        total[vertices] += weight
    assert_allclose(total, 1)
    faces = np.split(skin.corners, np.cumsum(skin.face_sizes)[:-1])
    edges = {edge for face in faces for edge in zip(face, np.roll(face, -1), strict=True)}
    assert edges == {(b, a) for a, b in edges}
    fans = [(f[0], f[i], f[i + 1]) for f in faces for i in range(1, len(f) - 1)]
    assert np.linalg.det(skin.positions[np.array(fans)]).sum() > 0
