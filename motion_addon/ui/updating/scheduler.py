"""When Auto Update works, for how long, and what it does about a newer edit.

A bake copies its settings when it begins, so it can finish although a slider has moved on. That is
how a drag shows results as it goes. Any other edit may have freed what the bake is reading, and
always ends it.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NamedTuple

import bpy
from bpy.types import Object, Scene, ViewLayer

from ...blender.animation import unkeyed
from ...blender.data.membership import in_scene
from ...core.jobs import Job, can_pause
from ...framework.storage import record
from .. import summaries
from . import scratch, work

SLICE_SECONDS = 0.03
QUIET_SECONDS = 0.25
"""After this long without an edit, a drag counts as over."""

# While something other than a setting is dragged, a bake has to fit between two edits. Its slice is
# doubled this many times at most. If that is not enough, it waits for the drag to pause.
_MAX_DOUBLINGS = 3
_MIN_REST_SECONDS = 0.1
# In a drag, a slice that runs over is followed by a rest this many times as long as the excess.
_REST_FACTOR = 3.0
# Once the edits have stopped for this long, an outdated bake is dropped unless it is half done.
_SETTLED_SECONDS = 1.0
_NOTICEABLE_SECONDS = 0.5


class Situation(NamedTuple):
    views: list[tuple[Scene, ViewLayer]]
    """What the windows show."""
    may_bake: bool = True
    """If not, the effects are only summarised."""
    is_playing: bool = False

    @property
    def scenes(self) -> list[Scene]:
        return list(dict.fromkeys(scene for scene, _ in self.views))


class Scheduler:
    """It is told of edits, and works when it is ticked. Only its job holds any Blender data."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.clock = clock
        self.is_making_changes = False
        """Whether what Blender reports now is this scheduler's own doing."""
        self._job: Job[None] | None = None
        self._fraction = 0.0
        self._focus: int | None = None
        """The `session_uid` of the host, if the job retunes one effect and not whole scenes."""
        self._tuned: dict[int, None] = {}
        """The hosts with a setting that no job has read yet, in the order in which they wait."""
        self._retuned: set[int] = set()
        """Those of them that were changed after the job began."""
        self._has_edit = False
        """Whether anything else has changed since the last job began."""
        self._is_prepared = False
        self._is_survey_due = False
        self._circumstances: object = None
        self._edited_at = -math.inf
        self._rest_until = -math.inf
        self._restarts = 0
        self._bakes_at_start = 0

    @property
    def is_working(self) -> bool:
        """Whether a job is under way, and paused."""
        return self._job is not None

    def note_setting(self, host: Object) -> None:
        self._tuned[host.session_uid] = None
        self._retuned.add(host.session_uid)
        self._is_survey_due = True
        self._edited_at = self.clock()

    def note_edit(self) -> None:
        self._has_edit = self._is_survey_due = True
        self._is_prepared = False
        self._edited_at = self.clock()

    def stop(self) -> None:
        """Drop the job, which has changed nothing yet. The work is taken up again later."""
        job, self._job = self._job, None
        if job is None:
            return
        self._is_survey_due = True
        # The user may have deleted some of its temporary data.
        with self.own_changes(), suppress(ReferenceError):
            scratch.reveal()
            job.close()

    @contextmanager
    def own_changes(self) -> Iterator[None]:
        was_making_changes, self.is_making_changes = self.is_making_changes, True
        try:
            yield
        finally:
            self.is_making_changes = was_making_changes

    def tick(self, situation: Situation) -> float | None:
        """Work for one slice. Returns the seconds until the next tick, or None if none is due."""
        # Timers run before Blender evaluates the latest edits, and so before it reports them.
        _evaluate(situation)
        circumstances = [scene.session_uid for scene in situation.scenes], situation.may_bake
        if circumstances != self._circumstances:
            self._circumstances = circumstances
            self._has_edit = self._is_survey_due = True
        with self.own_changes():
            had_job = self.is_working
            if had_job and self._is_superseded():
                self._restart(situation)
            seconds = SLICE_SECONDS if self._job else self._begin(situation)
            if had_job or self._job:
                unkeyed.expect_no_refresh()
                self._run(situation, seconds)
                _evaluate(situation)
                if not situation.is_playing:
                    unkeyed.keep_through_refresh(situation.scenes)
        is_pending = self.is_working or self._is_survey_due
        summaries.activity.is_updating = is_pending and situation.may_bake
        return self._delay(situation)

    def _quiet_for(self) -> float:
        return self.clock() - self._edited_at

    def _is_superseded(self) -> bool:
        if self._has_edit or not self._retuned:
            return self._has_edit
        # If every newer setting restarted the bake, a drag would never show a result.
        if self._focus not in self._retuned or not self._restarts:
            return True
        return self._quiet_for() >= _SETTLED_SECONDS and self._fraction < 0.5

    def _restart(self, situation: Situation) -> None:
        has_delivered = work.tally.bakes > self._bakes_at_start
        is_of_use = has_delivered or bool(summaries.progress) or _awaits_update(situation)
        self.stop()
        self._restarts += not has_delivered
        if not self._has_edit:
            self._rest_until = -math.inf
        elif self._restarts > _MAX_DOUBLINGS or not is_of_use:
            self._rest_until = math.inf

    def _begin(self, situation: Situation) -> float:
        """Start a job if it is time for one. Returns the length of its first slice."""
        is_quiet = self._quiet_for() >= QUIET_SECONDS
        is_rested = self.clock() >= self._rest_until
        self._retuned.clear()
        self._bakes_at_start = work.tally.bakes
        if not situation.may_bake:
            self._tuned.clear()
        if self._tuned and (is_quiet or is_rested or self._focus is None):
            self._focus = next(iter(self._tuned))
            del self._tuned[self._focus]
            self._job = self._retune(situation.scenes, self._focus)
            self._has_edit = False
            return SLICE_SECONDS
        is_eager = self._has_edit and is_rested and situation.may_bake
        if self._is_survey_due and (is_quiet or is_eager):
            self._job = self._update_scenes(situation.scenes, may_bake=situation.may_bake)
            self._focus, self._has_edit, self._is_survey_due = None, False, False
        return SLICE_SECONDS * 2.0 ** (0 if is_quiet else min(self._restarts, _MAX_DOUBLINGS))

    def _run(self, situation: Situation, seconds: float) -> None:
        # The job is put back only if it pauses, so an error ends it.
        job, self._job = self._job, None
        if job is None:
            return
        start = self.clock()
        scratch.reveal()
        try:
            self._step(job, start, seconds)
        except StopIteration:
            pass
        else:
            self._job = job
            scratch.hide()
        end = self.clock()
        rest = _REST_FACTOR * (end - start - SLICE_SECONDS)
        if self._focus is None:
            # A drag that has made nothing stale is not looked at again until it pauses.
            is_of_use = self._job or work.tally.bakes > self._bakes_at_start
            rest = max(rest, _MIN_REST_SECONDS) if is_of_use else math.inf
        self._rest_until = end + rest

    def _step(self, job: Job[None], start: float, seconds: float) -> None:
        manager: Any = bpy.context.window_manager
        with ExitStack() as cursor:
            shows_progress = False
            while True:
                self._fraction = next(job)
                spent = self.clock() - start
                if spent >= seconds and can_pause():
                    return
                # Nothing is redrawn while the job cannot pause, but the cursor can still change.
                if spent > _NOTICEABLE_SECONDS and not shows_progress:
                    manager.progress_begin(0, 100)
                    cursor.callback(manager.progress_end)
                    shows_progress = True
                if shows_progress:
                    manager.progress_update(100 * self._fraction)

    def _delay(self, situation: Situation) -> float | None:
        if self._job:
            return 0.0
        now, quiet_in = self.clock(), QUIET_SECONDS - self._quiet_for()
        if self._tuned or self._is_survey_due or quiet_in > 0:
            is_eager = self._tuned or (self._has_edit and situation.may_bake)
            return max(0.0, min(quiet_in, self._rest_until - now if is_eager else math.inf))
        self._restarts, self._rest_until = 0, -math.inf
        # Nothing reports the end of a tool.
        return None if situation.may_bake else QUIET_SECONDS

    def _prepare(self, scenes: list[Scene]) -> Job[None]:
        if not self._is_prepared:
            for scene in scenes:
                work.prepare(scene)
            self._is_prepared = True
            yield 0.0

    def _retune(self, scenes: list[Scene], host_uid: int) -> Job[None]:
        yield from self._prepare(scenes)
        host = next((obj for obj in bpy.data.objects if obj.session_uid == host_uid), None)
        scene = next((scene for scene in scenes if in_scene(scene, [host])), None)
        if not (host and scene and record.is_host(host)):
            return
        yield from work.retune(host, scene, lambda: bool(self._retuned))

    def _update_scenes(self, scenes: list[Scene], *, may_bake: bool) -> Job[None]:
        if may_bake:
            yield from self._prepare(scenes)
        summaries.keep_only(scenes)
        for scene in scenes:
            yield from work.update_scene(scene, may_bake=may_bake)


def _evaluate(situation: Situation) -> None:
    for _, layer in situation.views:
        layer.update()


def _awaits_update(situation: Situation) -> bool:
    known = [summary for scene in situation.scenes for summary in summaries.last_known(scene)]
    return any(summary.awaits_update for summary in known)


scheduler = Scheduler()
