"""Auto Update's timer, ticked by hand, with the user acting between any two steps of a bake."""

import itertools
import os

import bpy
import numpy as np
import pytest
from abusers import MARK, Vandal, own_state
from examples import EXAMPLES, SHORT_ROPE, differs, motion_of, moving_ends
from numpy.testing import assert_allclose
from scenery import ID_TYPES, assign, cube, go, key, mover, path, select, snapshot

import motion_addon
from motion_addon import api
from motion_addon.blender.evaluation import motion_cache
from motion_addon.framework import staleness
from motion_addon.ui import auto_update, summaries
from motion_addon.ui.updating import scheduler as scheduling
from motion_addon.ui.updating.scheduler import scheduler
from motion_addon.ui.updating.status import status_line


class Timer:
    """Stands in for Blender's main loop. Time passes only as it is told to."""

    def __init__(self):
        self.now, self.step = 0.0, 0.0

    def clock(self):
        self.now += self.step
        return self.now

    def tick(self, seconds=0.001):
        self.now += seconds
        return auto_update.tick()

    def until(self, condition):
        delay = 0.0
        for _ in range(5000):
            delay = self.tick(delay + 0.001)
            if condition(delay):
                return
            assert delay is not None, "It has finished first"
        raise AssertionError("It never ends")

    def settle(self):
        self.until(lambda delay: delay is None)

    def into_a_bake(self):
        self.until(lambda _: summaries.progress)

    def into_sampling(self):
        self.until(lambda _: len(bpy.data.scenes) > 1 and summaries.progress)


@pytest.fixture
def timer(monkeypatch):
    """Each tick takes the least work that it can."""
    timer = Timer()
    scheduler.__init__(timer.clock)
    monkeypatch.setattr(scheduling, "SLICE_SECONDS", 0.0)
    yield timer
    scheduler.stop()
    scheduler.__init__()
    summaries.activity.is_updating = False


def stored(effect):
    return getattr(effect.created[0].motion_effect, effect.kind.lower())


def line(effect):
    summary = next(s for s in summaries.in_scene(bpy.context.scene) if s.id == effect.id)
    return status_line(summary).text


def overshoot(spring):
    return path(spring.owner, range(10, 30))[:, 0].max()


def data_names():
    return {name: sorted(getattr(bpy.data, name).keys()) for name in (*ID_TYPES, "scenes")}


@pytest.fixture
def spring(timer):
    effect = api.add_spring(mover())
    timer.settle()
    return effect


@pytest.fixture
def rope(timer):
    """Its last undo step has a new length, which is not baked yet."""
    effect = api.add_hose(*moving_ends(), colliders=[cube(location=(1, 0, -1.3))], **SHORT_ROPE)
    timer.settle()
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo_push()
    key(effect.settings.target, "location", {7: (2, 1, 0.5)})
    stored(effect).length = 4
    bpy.ops.ed.undo_push()
    return effect


@pytest.mark.parametrize("example", EXAMPLES, ids=str)
def test_the_old_result_plays_until_the_new_one_is_swapped_in_whole(example, timer):
    effect = example.add(example.inputs())
    timer.settle()
    assign(stored(effect), **example.change)
    bpy.context.view_layer.update()
    old, frames = motion_of(effect), itertools.cycle([3, 9, 5])
    fingerprint, pauses = effect.created[0].motion_effect.fingerprint, 0
    while effect.created[0].motion_effect.fingerprint == fingerprint:
        if pauses.bit_count() < 2:
            assert_allclose(motion_of(effect), old, atol=1e-6)
        go(next(frames))
        assert timer.tick() is not None and line(effect).startswith(("Updating", "Up to date"))
        pauses += 1
    new = motion_of(effect)
    assert not effect.is_stale and len(bpy.data.scenes) == 1
    timer.settle()
    assert line(effect) == "Up to date"
    effect.bake()
    assert_allclose(motion_of(effect), new, atol=1e-4)
    assert not any(data.is_runtime_data for name in ID_TYPES for data in getattr(bpy.data, name))


def test_a_drag_shows_results_as_it_goes_and_ends_on_its_last_value(spring, timer):
    peaks = [overshoot(spring)]
    for bounce in np.linspace(0.51, 0.9, 300):
        stored(spring).bounce = bounce
        # As in playback, a frame change takes in the edit.
        go(5)
        timer.tick()
        assert stored(spring).bounce == pytest.approx(bounce), "A bake must not move the slider"
        assert spring.is_stale and line(spring).startswith("Updating")
        if not summaries.progress:
            peaks.append(overshoot(spring))
    assert (np.diff(peaks) >= 0).all() and len(set(peaks)) > 3
    timer.settle()
    assert not spring.is_stale
    assert overshoot(spring) == pytest.approx(overshoot(api.add_spring(mover(), bounce=0.9)))


def test_a_newer_setting_restarts_the_bake(spring, timer):
    first = overshoot(spring)
    stored(spring).bounce = 0.2
    timer.into_a_bake()
    stored(spring).bounce = 0.9
    timer.until(lambda _: overshoot(spring) != first)
    assert overshoot(spring) > first and not spring.is_stale


def test_settings_of_several_effects_changed_at_once_are_all_baked(spring, timer):
    other = api.add_spring(mover())
    timer.settle()
    stored(spring).bounce = stored(other).bounce = 0.8
    timer.until(lambda _: not (spring.is_stale or other.is_stale))
    assert timer.clock() - scheduler._edited_at < scheduling.QUIET_SECONDS


@pytest.mark.parametrize("with_a_setting", [False, True])
@pytest.mark.parametrize("is_playing", [False, True])
def test_an_input_edited_in_mid_bake_is_never_half_used(rope, timer, is_playing, with_a_setting):
    timer.into_sampling()
    stored(rope).length = 4.1
    timer.into_sampling()
    timer.tick()
    if with_a_setting:
        stored(rope).length = 4.2
    key(rope.settings.target, "location", {1: (1, -2, 0)})
    if is_playing:
        go(4)
    timer.until(lambda _: not rope.is_stale)
    shown = motion_of(rope)
    rope.bake()
    assert_allclose(shown, motion_of(rope), atol=1e-5)


def test_a_drag_of_an_input_shows_results_if_the_bake_is_short(spring, timer, monkeypatch):
    monkeypatch.setattr(scheduling, "SLICE_SECONDS", 0.03)
    stored(spring).bounce, timer.step = 0.6, 0.0001
    start = timer.now
    timer.tick(0)
    assert not spring.is_stale
    # The clock is read after each step of a job. From now on, such a bake takes over two slices.
    timer.step *= 0.1 / (timer.now - start)
    timer.settle()
    fresh = 0
    for index in range(80):
        key(spring.owner, "location", {30: (index / 10, 0, 0)})
        timer.tick(0.02)
        fresh += not spring.is_stale
    assert fresh > 2


@pytest.mark.parametrize(
    "edit",
    [
        lambda spring: spring.owner.keyframe_insert("location", frame=30),
        lambda _: assign(bpy.context.scene, frame_end=60),
        lambda _: assign(bpy.context.scene.render, fps=30),
    ],
)
def test_an_edit_that_a_frame_change_takes_in_is_noticed(spring, timer, edit):
    go(2)
    assert line(spring) == "Up to date"
    edit(spring)
    go(3)
    assert spring.is_stale and line(spring) != "Up to date"
    timer.settle()
    assert not spring.is_stale


def test_playing_and_scrubbing_are_no_edits_and_neither_is_its_own_work(spring, timer, monkeypatch):
    stored(spring).bounce = 0.8
    timer.settle()
    traces, trace = [], staleness._trace
    monkeypatch.setattr(staleness, "_trace", lambda e: traces.append(e) or trace(e))
    for frame in range(2, 12, 2):
        go(frame)
        assert timer.tick() is None
        bpy.context.scene.frame_current = frame + 1
        assert timer.tick() is None
    assert traces == []


def test_a_drag_looks_at_no_other_effect_until_it_pauses(spring, timer, monkeypatch):
    other, light = api.add_spring(mover()), cube()
    timer.settle()
    traced, trace = [], staleness._trace
    monkeypatch.setattr(staleness, "_trace", lambda e: traced.append(e.id) or trace(e))
    for bounce in np.linspace(0.51, 0.9, 40):
        stored(spring).bounce = bounce
        timer.tick(0.02)
    assert spring.id in traced and other.id not in traced
    timer.settle()
    traced.clear()
    for x in range(40):
        light.location.x = x
        timer.tick(0.02)
    assert traced.count(other.id) <= 1


def test_a_change_reaches_the_effects_that_depend_on_it(spring, timer):
    hose = api.add_hose((0, 0, 5), spring.owner)
    timer.settle()
    before = motion_of(hose)
    stored(spring).bounce = 0.9
    timer.settle()
    assert not hose.is_stale and differs(motion_of(hose), before)


def test_a_refused_value_is_explained_and_forgotten_once_it_is_corrected(spring, timer):
    assign(stored(spring), model="CLASSIC", k=50)
    timer.settle()
    assert line(spring).startswith("Not baked: ")
    stored(spring).k = 0.2
    timer.into_a_bake()
    assert line(spring).startswith("Updating… ")
    timer.settle()
    assert line(spring) == "Up to date"


def test_it_waits_rather_than_discard_edited_keys(spring, timer):
    key(spring.created[0], "location", {3: (0, 0, 2)})
    stored(spring).bounce = 0.8
    bpy.context.view_layer.update()
    before = snapshot()
    timer.settle()
    assert line(spring).startswith("Waiting: ") and snapshot() == before


def test_switched_off_it_only_reports(spring, timer):
    spring.auto_update = False
    stored(spring).bounce = 0.8
    timer.settle()
    assert line(spring) == "Stale: inputs changed"
    spring.auto_update = True
    timer.settle()
    assert line(spring) == "Up to date"


@pytest.mark.parametrize("is_autosave", [False, True])
def test_a_file_saved_in_mid_bake_has_no_temporary_data(rope, timer, tmp_path, is_autosave):
    before, file = data_names(), str(tmp_path / "shot.blend")
    timer.into_sampling()
    # An autosave calls no handler.
    handlers = bpy.app.handlers.save_pre
    skipped = [handlers.pop() for _ in range(len(handlers) * is_autosave)]
    bpy.ops.wm.save_as_mainfile(filepath=file, copy=True)
    handlers.extend(skipped)
    timer.until(lambda _: not rope.is_stale)
    stored(rope).length = 4.5
    key(rope.settings.target, "location", {7: (2, 1, 0)})
    timer.into_sampling()
    bpy.ops.wm.open_mainfile(filepath=file)
    assert data_names() == before and rope.is_stale and rope.settings.length == 4
    timer.settle()
    assert not rope.is_stale


def test_undo_steps_made_in_mid_bake_bring_back_no_temporary_data(rope, timer):
    before = data_names()
    timer.into_sampling()
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo_push()
    for step in ["undo"] * 3 + ["redo"] * 3 + ["undo"]:
        getattr(bpy.ops.ed, step)()
        assert data_names() == before
        if rope.is_stale:
            timer.into_a_bake() if step == "undo" else timer.settle()
    timer.settle()
    assert not rope.is_stale and rope.settings.length == 4


def test_an_input_deleted_in_mid_bake_is_reported_as_missing(rope, timer):
    timer.into_sampling()
    bpy.data.objects.remove(rope.settings.target)
    timer.settle()
    assert line(rope) == "Stale: an input is missing" and len(bpy.data.scenes) == 1


def test_an_effect_removed_in_mid_bake_stays_removed(rope, timer):
    timer.into_sampling()
    rope.remove()
    timer.settle()
    assert (api.effects(), len(bpy.data.objects), len(bpy.data.scenes)) == ([], 3, 1)


def test_it_waits_in_edit_mode(rope, timer):
    timer.into_sampling()
    select(rope.settings.colliders[0])
    bpy.ops.object.mode_set(mode="EDIT")
    for _ in range(20):
        timer.tick(0.1)
    assert line(rope) == "Stale: inputs changed" and len(bpy.data.scenes) == 1
    bpy.ops.object.mode_set(mode="OBJECT")
    timer.settle()
    assert not rope.is_stale


def test_it_follows_a_switch_of_scene(rope, timer, scene):
    timer.into_sampling()
    window = bpy.context.window_manager.windows[0]
    window.scene = bpy.data.scenes.new("Other")
    timer.settle()
    assert len(bpy.data.scenes) == 2 and rope.is_stale
    window.scene = scene
    timer.settle()
    assert not rope.is_stale


def test_disabling_the_extension_in_mid_bake_leaves_nothing(rope, timer):
    before = data_names()
    timer.into_sampling()
    motion_addon.unregister()
    assert data_names() == before
    motion_addon.register()
    timer.settle()
    assert not rope.is_stale


@pytest.mark.parametrize("seed", range(int(os.environ.get("MOTION_ABUSE_SEEDS", "2"))))
def test_random_use_between_slices_never_crashes_harms_or_misleads(seed, scene, timer, tmp_path):
    scene.frame_end = 20
    vandal = Vandal(seed, tmp_path)
    for _ in range(40):
        vandal.act()
        for effect in vandal.some(api.effects()):
            example = vandal.some(e for e in EXAMPLES if e.kind == effect.kind)[0]
            assign(stored(effect), **example.change)
            bpy.context.scene.frame_end = vandal.random.randint(18, 22)
        for _ in range(vandal.random.randint(0, 30)):
            timer.tick(0.05)
        assert [obj.name for obj in vandal.users_objects() if own_state(obj) != obj[MARK]] == []
    timer.settle()
    assert len(bpy.data.scenes) == 1
    assert not any(data.is_runtime_data for name in ID_TYPES for data in getattr(bpy.data, name))
    assert not any(summary.awaits_update for summary in summaries.in_scene(bpy.context.scene))
    vandal.check_up_to_date()


@pytest.mark.parametrize("example", [e for e in EXAMPLES if e.kind == "SPRING"], ids=str)
def test_a_setting_dragged_during_sampling_spoils_no_sample(example, timer):
    effect = example.add(example.inputs())
    timer.settle()
    assign(bpy.context.scene, frame_end=90)
    timer.into_sampling()
    for bounce in np.linspace(0.3, 0.8, 100):
        stored(effect).bounce = bounce
        go(5)
        timer.tick()
    timer.settle()
    shown = motion_of(effect)
    motion_cache.clear()
    effect.bake()
    assert_allclose(shown, motion_of(effect), atol=1e-5)
