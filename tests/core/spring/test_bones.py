"""Trees of bones: their matrices, their constraints, and the motion that results."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from motion_addon.core.geometry import quaternions
from motion_addon.core.geometry.vectors import norm, perpendicular, reject, unit
from motion_addon.core.jobs import finish
from motion_addon.core.physics.collision import Floor
from motion_addon.core.physics.contacts import Obstacles
from motion_addon.core.physics.environment import Environment
from motion_addon.core.physics.timesteps import Steps
from motion_addon.core.spring.bone_params import BoneSpringParams
from motion_addon.core.spring.bone_solver import BoneSimulation
from motion_addon.core.spring.bone_tree import BoneTrees
from motion_addon.core.spring.constraints.bone_constraints import BoneConstraints
from motion_addon.core.spring.constraints.joints import Joints
from motion_addon.core.spring.inertia import Travel
from motion_addon.core.spring.oscillator import DampedSpring
from motion_addon.core.spring.skeleton import MAX_BEND, Pose, bends_toward, bent

X, Y, Z = np.eye(3)
G, OMEGA, ZETA = 9.81, 4 * np.pi, 0.3
SPRING = DampedSpring(duration=2 * np.pi / OMEGA, bounce=1 - ZETA)
WEIGHTLESS = Environment(0 * Z)
BRANCHED = [-1, 0, 1, 1, 3]


def one_second(rate=120, *, loop=False):
    return Steps(0 if loop else -1, 0, 1, 1, per_frame=rate, fps=1, loop=loop)


class Rig:
    """Connected bones that stand still in their armature."""

    def __init__(self, parents, vectors):
        self.parents, self.vectors = np.array(parents), np.array(vectors, dtype=float)
        self.heads = np.zeros_like(self.vectors)
        for bone, parent in enumerate(parents):
            if parent >= 0:
                self.heads[bone] = self.heads[parent] + self.vectors[parent]
        self.y_axis = unit(self.vectors)

    @classmethod
    def chain(cls, count, direction=Y):
        return cls(np.arange(count) - 1, [direction / count] * count)

    @classmethod
    def branched(cls):
        return cls(BRANCHED, 0.3 * Y + np.random.default_rng(2).normal(size=(5, 3)) * 0.1)

    def pose(self, step_count=1):
        fields = self.heads, perpendicular(self.y_axis), self.y_axis, norm(self.vectors)
        return Pose._make(np.tile(field, (step_count, 1, 1)) for field in fields)

    def trees(self, steps):
        pose = Pose._make(field[:, None] for field in self.pose(len(steps.frames)))
        return BoneTrees(pose, self.parents[None], np.ones((1, len(self.parents)), dtype=bool))

    def rest(self):
        return Pose._make(field[0] for field in self.pose())

    def constraints(self, steps, obstacles=None, **params):
        joints = Joints(self.trees(steps), steps, self.pose(), None)
        return BoneConstraints(joints, steps, obstacles, BoneSpringParams(SPRING, **params))

    def posed(self, u):
        """The bends that the change of directions `u` stands for, and the tails' positions."""
        pose = self.pose()
        bends = bends_toward(
            pose.x_axis,
            pose.y_axis,
            self.parents,
            (self.y_axis + u)[None],
            np.full(len(u), MAX_BEND),
        )
        tails = bent(pose, self.parents, bends, np.ones_like(pose.lengths))[0].tails
        return bends[0].astype(float), tails[0]

    def simulate(self, environment=WEIGHTLESS, *, steps=None, root=None, spin=0.0, **params):
        """The times, bends and tails in armature space. The armature is at `root(t)`."""
        steps = steps or one_second()
        times, pose = steps.frames, self.pose(len(steps.frames))
        world = np.zeros((len(times), 3, 4))
        world[..., :3] = quaternions.to_matrix(quaternions.from_vector(spin * times[:, None] * Z))
        if root:
            world[..., 3] = root(times[:, None])
        params = BoneSpringParams(**{"spring": SPRING, **params})
        is_loose = self.parents < 0
        result = finish(
            BoneSimulation(
                pose,
                self.parents,
                world,
                self.rest(),
                params,
                environment,
                steps,
                is_loose,
                Travel(),
            ).run()
        )
        tails = bent(pose, self.parents, result.bends, result.stretch)[0].tails
        return times[steps.simulated], result.bends[steps.simulated], tails[steps.simulated]


def sideways(rig, seed):
    return reject(np.random.default_rng(seed).normal(size=rig.y_axis.shape), rig.y_axis)


def derivative(function, step=1e-3):
    return (function(step) - function(-step)) / (2 * step)


def bisect(function, low, high):
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if function(middle) < 0 else (low, middle)
    return low


def test_levers_are_the_derivative_of_the_tails():
    rig = Rig.branched()
    u = sideways(rig, 0)
    expected = derivative(lambda h: rig.posed(h * u)[1])
    assert_allclose(rig.trees(one_second(4)).levers[0] @ u, expected, atol=2e-4)


def test_mass_and_stiffness_are_the_hessians_of_the_energies():
    """In a straight chain, mass goes with each bone's length, and stiffness with its inverse."""
    lengths = np.array([0.4, 0.1, 0.3, 0.2])
    rig, steps = Rig([-1, 0, 1, 2], lengths[:, None] * Y), one_second(4)
    system = rig.trees(steps).system(BoneSpringParams(SPRING), WEIGHTLESS, Travel(), steps)
    moduli = []
    for seed in range(6):
        u = sideways(rig, seed)
        bends = derivative(lambda h, u=u: rig.posed(h * u)[0])
        speeds = derivative(lambda h, u=u: rig.posed(h * u)[1])
        kinetic = lengths @ (speeds**2).sum(axis=1)
        assert np.vdot(u, system.mass[0] @ u) == pytest.approx(kinetic, rel=1e-3)
        moduli.append(
            np.vdot(u, system.stiffness[0] @ u) / ((bends**2).sum(axis=1) @ (1 / lengths))
        )
    assert_allclose(moduli, moduli[0], rtol=1e-3)


@pytest.mark.parametrize("falloff", [0.0, 0.8])
@pytest.mark.parametrize("rig", [Rig.chain(1), Rig.chain(12), Rig.branched()])
def test_the_slowest_mode_has_the_springs_frequency_and_damping(rig, falloff):
    steps = one_second(4)
    system = rig.trees(steps).system(BoneSpringParams(SPRING, falloff), WEIGHTLESS, Travel(), steps)
    # The changes of direction that keep every length are the null space of the constraints.
    count = len(rig.parents)
    constraints = (np.eye(count)[:, :, None] * rig.y_axis).reshape(count, -1)
    basis = np.linalg.svd(constraints)[2][count:]
    mass, damping, stiffness = (
        basis @ np.kron(matrix[0], np.eye(3)) @ basis.T
        for matrix in (system.mass, system.damping, system.stiffness)
    )
    squares, modes = np.linalg.eig(np.linalg.solve(mass, stiffness))
    slowest = modes[:, squares.real.argmin()]
    assert squares.real.min() == pytest.approx(OMEGA**2)
    decay = np.vdot(slowest, damping @ slowest) / np.vdot(slowest, mass @ slowest)
    assert decay.real == pytest.approx(2 * ZETA * OMEGA)


def test_the_angle_limit_is_linearised_with_the_true_gap_and_gradient():
    rig, steps, limit = Rig.chain(1), one_second(4), 0.5

    def true_gap(u):
        angle = np.arccos(unit(Y + u) @ Y)
        return 2 * (np.sin(limit / 2) - np.sin(angle / 2))

    guess = unit(Y + 0.3 * X - 0.4 * Z) - Y
    u = guess[None, None]
    row = rig.constraints(steps, angle_limit=limit)(0, 1, u, u)
    gradient = row.weights[0, 0] * row.normal[0]
    assert gradient @ guess - row.offset[0] == pytest.approx(true_gap(guess))
    for axis in reject(np.eye(3), Y + guess):
        expected = derivative(lambda h, axis=axis: true_gap(guess + h * axis), 1e-6)
        assert gradient @ axis == pytest.approx(expected, abs=1e-7)


def test_contact_rows_give_the_heights_of_the_tails():
    rig, steps = Rig.branched(), one_second(4)
    # Spheres that are larger than the bones leave one at each tail, and all are near the floor.
    radius = 5.0
    obstacles = Obstacles([Floor(-radius - 0.3)], radius, 0.0)
    zero = np.zeros((1, 5, 3))
    rows = rig.constraints(steps, obstacles)(0, 1, zero, zero)
    assert_allclose(-rows.offset, (rig.heads + rig.vectors)[:, 2] + 0.3)
    u = sideways(rig, 1)
    expected = derivative(lambda h: rig.posed(h * u)[1][:, 2])
    assert_allclose(((rows.weights @ u) * rows.normal).sum(axis=1), expected, atol=2e-4)


def test_a_shaken_bone_converges_at_second_order_to_the_oscillators_steady_state():
    shake, frequency = 1e-3, 2 * np.pi
    amplitude = shake * frequency**2 / (OMEGA**2 - frequency**2 + 2j * ZETA * OMEGA * frequency)
    errors = []
    for rate in (30, 60, 120):
        times, _, tails = Rig.chain(1).simulate(
            steps=one_second(rate, loop=True), root=lambda t: shake * np.cos(frequency * t) * X
        )
        expected = (amplitude * np.exp(1j * frequency * times)).real
        errors.append(np.abs(tails[:, 0, 0] - expected).max())
    assert_allclose(-np.diff(np.log2(errors)), 2, atol=0.15)
    assert errors[-1] < 0.01 * abs(amplitude)


def test_a_chain_rings_with_the_springs_period_and_decay():
    times, _, tails = Rig.chain(6).simulate(
        steps=one_second(480), root=lambda t: 0.02 * np.clip(t, 0, None) * X
    )
    # A damped sine obeys x[i+1] = p·x[i] + q·x[i-1], and the roots of that give its pole.
    x = tails[times >= 0.4, -1, 0][::24]
    p, q = np.linalg.lstsq(np.column_stack([x[1:-1], x[:-2]]), x[2:], rcond=None)[0]
    pole = np.log(np.roots([1, -p, -q])[0]) * 20
    assert abs(pole) == pytest.approx(OMEGA, rel=2e-3)
    assert -pole.real / abs(pole) == pytest.approx(ZETA, rel=5e-3)


@pytest.mark.parametrize("gravity", [G, 30 * G])
def test_a_bone_starts_where_its_joint_balances_its_weight(gravity):
    """The joint's torque is ω²·sin(angle), and the weight's is g·cos(angle) / length."""
    _, bends, _ = Rig.chain(1).simulate(Environment(-gravity * Z))
    assert_allclose(norm(bends), np.arctan(gravity / OMEGA**2), atol=1e-5)


def test_a_branched_tree_starts_at_rest():
    _, _, tails = Rig.branched().simulate(Environment(-G * Z), falloff=0.5)
    assert np.all(tails[0, :, 2] < Rig.branched().pose().tails[0, :, 2])
    assert np.ptp(tails, axis=0).max() < 1e-5


def test_steady_travel_bends_nothing_without_drag_and_leans_a_bone_with_it():
    def travel(t):
        return 3 * t * X

    assert np.abs(Rig.branched().simulate(root=travel)[1]).max() < 1e-6
    _, _, tails = Rig.chain(1).simulate(root=travel, drag=0.5)
    lean = 2 * ZETA * OMEGA * 0.5 * 3 / OMEGA**2
    assert_allclose(tails[:, 0, 0] / tails[:, 0, 1], -lean, atol=1e-5)


def test_a_spinning_loop_swings_a_bone_out_until_the_torques_balance():
    """Damping is left out, since it acts in world space, where this bend keeps turning."""
    rest, spin = 0.4, np.pi / 2 * 3
    rig = Rig.chain(1, np.sin(rest) * Y - np.cos(rest) * Z)
    _, _, tails = rig.simulate(
        steps=one_second(240, loop=True), spin=spin, spring=DampedSpring(SPRING.duration, 1.0)
    )
    angle = bisect(
        lambda a: OMEGA**2 * np.sin(a - rest) - spin**2 * np.sin(a) * np.cos(a), rest, np.pi / 2
    )
    assert_allclose(tails[:, 0] - [0, np.sin(angle), -np.cos(angle)], 0, atol=2e-4)


def test_a_cut_displaces_a_bone_but_gives_it_no_speed():
    times, _, tails = Rig.chain(1).simulate(
        steps=one_second(480), root=lambda t: 0.01 * (t >= 0.25) * X
    )
    elapsed, ringing = times[times >= 0.25] - 0.25, OMEGA * np.sqrt(1 - ZETA**2)
    release = np.cos(ringing * elapsed) + ZETA * OMEGA / ringing * np.sin(ringing * elapsed)
    expected = -0.01 * np.exp(-ZETA * OMEGA * elapsed) * release
    assert_allclose(tails[times >= 0.25, 0, 0], expected, atol=2e-4)


def test_overloaded_joints_rest_at_the_angle_limit_and_the_others_stay_inside_it():
    limit, gravity = 0.2, Environment(-8 * G * Z)
    _, free, _ = Rig.chain(4).simulate(gravity, steps=one_second(30))
    _, limited, _ = Rig.chain(4).simulate(gravity, steps=one_second(30), angle_limit=limit)
    assert norm(free)[0, 0, 0] > 1.2 * limit
    assert_allclose(norm(limited)[:, 0], limit, atol=1e-4)
    # The root has sagged less, so the weight bends the last joint further. A limit that only
    # clipped the result would not do that.
    assert np.all(norm(free)[:, -1] < norm(limited)[:, -1])
    assert norm(limited)[:, -1].max() < limit / 2


def test_a_bone_starts_at_rest_on_the_floor():
    obstacles = Obstacles([Floor(-0.3)], 0.05, 0.5)
    _, _, tails = Rig.chain(1).simulate(Environment(-20 * G * Z, obstacles=obstacles))
    assert_allclose(tails[:, 0] - [0, np.sqrt(1 - 0.25**2), -0.25], 0, atol=5e-5)


def test_a_chain_that_is_swung_onto_the_floor_stays_above_it():
    def bob(t):
        return 0.2 * np.cos(2 * np.pi * t) * Z

    environment = Environment(-3 * G * Z, obstacles=Obstacles([Floor(-0.3)], 0.05, 0.5))
    times, _, tails = Rig.chain(5).simulate(environment, root=bob)
    heights = (tails + bob(times[:, None])[:, None])[..., 2]
    assert heights.min() == pytest.approx(-0.25, abs=5e-4)
    assert heights[0].min() > -0.2
