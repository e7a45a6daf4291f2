import numpy as np
import pytest
from numpy.testing import assert_allclose

from motion_addon.core.jobs import finish
from motion_addon.core.physics.bdf2 import solve
from motion_addon.core.physics.second_order import SecondOrderSystem
from motion_addon.core.physics.timesteps import Steps

X, Y, Z = np.eye(3)
MASS = np.array([[2.0, 0.5], [0.5, 1.0]])
DAMPING = np.array([[3.0, -1.0], [-1.0, 2.0]])
STIFFNESS = np.array([[150.0, -40.0], [-40.0, 60.0]])
FORCE = np.array([[10.0, 0.0, 4.0], [-5.0, 8.0, 0.0]])


def simulate(load, matrices, *, rate=120, seconds=1, loop=False, **more):
    """The times, and u of one body under `load(t)`, at `rate` steps a second."""
    steps = Steps(0, 0, seconds, seconds, per_frame=rate, fps=1, loop=loop)
    loads = np.array([load(t) for t in steps.frames])[:, None]
    mass, damping, stiffness = (np.atleast_2d(matrix)[None] for matrix in matrices)
    more = {"static_load": loads[0], "loop_rotation": np.eye(3)[None], **more}
    system = SecondOrderSystem(2 * np.pi, mass, damping, stiffness, loads, **more)
    return steps.frames, finish(solve(system, steps)).offsets[:, 0]


def simulate_rod(load, *, rate=120, seconds=1, damping=0.0, **more):
    """The times, and the tip of a unit pendulum whose animation hangs straight down."""
    directions = np.tile(-Z, (rate * seconds + 1, 1, 1, 1))
    times, offsets = simulate(
        lambda t: load(t)[None],
        (1.0, damping, 0.0),
        rate=rate,
        seconds=seconds,
        directions=directions,
        **more,
    )
    return times, offsets[:, 0] - Z


def harmonic_amplitude(frequency, damping=DAMPING):
    return np.linalg.solve(STIFFNESS + 1j * frequency * damping - frequency**2 * MASS, FORCE)


def response_from_rest(times, frequency):
    """To FORCE·sin(frequency·t): the steady state, plus the free modes that cancel its start."""
    amplitude = harmonic_amplitude(frequency)
    inverse = np.linalg.inv(MASS)
    first_order = np.block(
        [[np.zeros((2, 2)), np.eye(2)], [-inverse @ STIFFNESS, -inverse @ DAMPING]]
    )
    poles, modes = np.linalg.eig(first_order)
    start = np.linalg.solve(modes, -np.vstack([amplitude.imag, frequency * amplitude.real]))
    free = (modes[:2] * np.exp(poles * times[:, None, None])) @ start
    return (amplitude * np.exp(1j * frequency * times[:, None, None])).imag + free.real


def orders(errors):
    return -np.diff(np.log2(errors))


def test_coupled_oscillators_converge_at_second_order():
    errors = []
    for rate in (100, 200, 400):
        times, u = simulate(lambda t: FORCE * np.sin(5 * t), (MASS, DAMPING, STIFFNESS), rate=rate)
        errors.append(np.abs(u - response_from_rest(times, 5)).max())
    assert_allclose(orders(errors), 2, atol=0.1)
    assert errors[-1] < 1e-3 * np.abs(u).max()


def test_a_rod_converges_at_second_order_and_keeps_its_length():
    """A manufactured solution: the load is what a chosen swing needs, plus a pull along the rod."""

    def tip(t):
        angle = np.sin(2 * t) ** 4
        return np.sin(angle) * X - np.cos(angle) * Z

    def load(t):
        return (tip(t + 1e-4) - 2 * tip(t) + tip(t - 1e-4)) / 1e-8 + 20 * tip(t)

    errors = []
    for rate in (100, 200, 400):
        times, tips = simulate_rod(load, rate=rate)
        assert_allclose(np.linalg.norm(tips, axis=1), 1, atol=1e-12)
        errors.append(np.abs(tips - [tip(t) for t in times]).max())
    assert_allclose(orders(errors), 2, atol=0.15)


def test_a_pendulum_has_the_period_of_the_elliptic_integral():
    gravity, angle = 40.0, 1.2
    held = gravity * (np.sin(angle) * X - np.cos(angle) * Z)
    times, tips = simulate_rod(lambda t: -gravity * Z, rate=600, static_load=held[None, None])
    x = tips[:, 0]
    crossings = [
        times[i] + x[i] / (x[i] - x[i + 1]) / 600 for i in np.flatnonzero(x[:-1] * x[1:] < 0)
    ]
    phi = (np.arange(64) + 0.5) * np.pi / 128
    period = (
        2 * np.pi / np.sqrt(gravity) * np.mean((1 - (np.sin(angle / 2) * np.sin(phi)) ** 2) ** -0.5)
    )
    assert 2 * (crossings[1] - crossings[0]) == pytest.approx(period, rel=1e-3)
    assert x.min() == pytest.approx(-np.sin(angle), abs=1e-3)


def test_a_rod_under_great_tension_stays_stable():
    """Its swing takes about three steps, which is unstable without the geometric stiffness."""
    _, tips = simulate_rod(lambda t: 6e4 * (0.1 * (t > 0.1) * X - Z))
    assert_allclose(tips[-20:] - (0.1 * X - Z) / np.hypot(0.1, 1), 0, atol=1e-6)


def test_a_compliant_rod_creeps_to_hookes_length_at_a_pace_that_ignores_the_step():
    compliance, pull = 1e-5, 1e4
    half_times = []
    for rate in (120, 480):
        times, tips = simulate_rod(
            lambda t: -pull * (t > 0) * Z, rate=rate, compliance=compliance, retardation_time=0.08
        )
        strain = -tips[:, 2] - 1
        assert np.all(np.diff(strain) > 0)
        assert strain[-1] == pytest.approx(compliance * pull, rel=2e-3)
        half_times.append(np.interp(strain[-1] / 2, strain, times))
    assert half_times[0] == pytest.approx(half_times[1], rel=0.05)


@pytest.mark.parametrize("stiffness", [1e6, 1e12])
def test_a_spring_too_stiff_for_the_step_follows_its_load_without_ringing(stiffness):
    _, u = simulate(lambda t: stiffness * (t > 0.5) * X[None], (1.0, 0.0, stiffness))
    assert u.max() < 1.1
    assert_allclose(u[75:, 0, 0], 1, atol=1e-6)


def test_the_start_is_the_static_equilibrium_and_stays_there():
    _, u = simulate(lambda t: FORCE, (MASS, 0 * DAMPING, STIFFNESS))
    assert_allclose(u - np.linalg.solve(STIFFNESS, FORCE), 0, atol=1e-5)


@pytest.mark.parametrize("damping", [DAMPING, 0.01 * DAMPING], ids=["damped", "ringing"])
def test_a_loop_is_the_steady_state_to_second_order(damping):
    errors = []
    for rate in (100, 200):
        times, u = simulate(
            lambda t: FORCE * np.sin(2 * np.pi * t),
            (MASS, damping, STIFFNESS),
            rate=rate,
            loop=True,
        )
        assert_allclose(u[-1], u[0], atol=1e-5)
        steady = harmonic_amplitude(2 * np.pi, damping) * np.exp(2j * np.pi * times[:, None, None])
        errors.append(np.abs(u - steady.imag).max())
    assert_allclose(orders(errors), 2, atol=0.1)


def test_a_loop_may_end_turned():
    """The load goes a quarter of the way round, and the mass circles behind it."""
    frequency, damping, stiffness = np.pi / 2, 1.0, 40.0
    times, u = simulate(
        lambda t: 10 * (np.cos(frequency * t) * X + np.sin(frequency * t) * Y)[None],
        (1.0, damping, stiffness),
        loop=True,
        loop_rotation=np.array([[Y, -X, Z]]),
    )
    circle = (
        10 * np.exp(1j * frequency * times) / (stiffness - frequency**2 + 1j * frequency * damping)
    )
    assert_allclose(u[:, 0, 0] + 1j * u[:, 0, 1], circle, atol=2e-5)
