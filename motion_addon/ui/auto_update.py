"""Auto Update: preview effects while an input is dragged, and bake them between redraws."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.app.handlers import persistent
from bpy.types import Object, Scene

from ..blender.animation import unkeyed
from ..core.errors import MotionError, contained
from ..core.jobs import Job
from ..effects.registry import KINDS
from ..framework import lifecycle
from ..framework.protocols import Previews
from ..framework.results import duplicates
from ..framework.storage import record, record_schema
from . import summaries, undo_guard, watch
from .job_operator import JobOperator
from .updating import scratch, work
from .updating.edits import Change, Tags
from .updating.scheduler import QUIET_SECONDS, Situation, scheduler


@dataclass
class _State:
    change: Change = Change.NOTHING
    """What the tags showed before the evaluation that is under way."""
    is_ticking: bool = False
    reads_tags: bool = False


_state = _State()
_tags = Tags()
_without_preview: set[str] = set()


@contextmanager
def preview_paused(effect_id: str) -> Iterator[None]:
    """Switch an effect's preview off while a tool poses the effect itself."""
    _without_preview.add(effect_id)
    try:
        yield
    finally:
        _without_preview.discard(effect_id)


class MOTION_OT_auto_update(JobOperator):
    """Bake the stale effects that have Auto Update on. This makes no undo step"""

    bl_idname = "motion.auto_update"
    bl_label = "Auto Update"
    bl_options = {"INTERNAL"}

    def job(self, context: Any) -> Job[None]:
        lifecycle.prepare(context.scene)
        yield from work.update_scene(context.scene)


def tick() -> float | None:
    """The timer. It returns the delay until its next call, or None when there is nothing to do."""
    context: Any = bpy.context
    windows = list(context.window_manager.windows)
    tools = [tool for window in windows for tool in window.modal_operators if tool]
    if _must_keep_off(context, tools):
        scheduler.note_edit()
        return QUIET_SECONDS
    # A tool that makes an undo step holds on to the data that it edits. In other modes than these,
    # undo does not record new objects.
    active = filter(None, (window.view_layer.objects.active for window in windows))
    situation = Situation(
        views=[(window.scene, window.view_layer) for window in windows],
        may_bake=all(obj.mode in {"OBJECT", "POSE"} for obj in active)
        and not any("UNDO" in tool.bl_options for tool in tools),
        is_playing=any(window.screen.is_animation_playing for window in windows),
    )
    shown = summaries.shown_state(situation.scenes)
    _state.is_ticking = True
    try:
        with context.temp_override(window=windows[0]):
            delay = scheduler.tick(situation)
    finally:
        _state.is_ticking = False
    _tags.forget_settings()
    if shown != summaries.shown_state(situation.scenes):
        _redraw(windows)
    return delay


def _must_keep_off(context: Any, tools: list[Any]) -> bool:
    """Whether another thread is reading the file, or a tool of ours has it half changed."""
    return (
        bpy.app.is_job_running("RENDER")
        or bpy.app.is_job_running("OBJECT_BAKE")
        or context.window_manager.is_interface_locked
        or any(tool.bl_idname.startswith(("MOTION_OT", "RENDER_OT_opengl")) for tool in tools)
    )


def _redraw(windows: list[Any]) -> None:
    """While a bake is under way only its progress changes, so the 3D view is left alone."""
    for area in (area for w in windows for area in w.screen.areas if area.type == "VIEW_3D"):
        for region in area.regions:
            if region.type == "UI" or not summaries.progress:
                region.tag_redraw()


def _start_timer() -> None:
    if bpy.app.background:
        summaries.invalidate()
    elif not _state.is_ticking:
        _stop_timer()
        bpy.app.timers.register(tick)


def _stop_timer() -> None:
    if bpy.app.timers.is_registered(tick):
        bpy.app.timers.unregister(tick)


def _after_setting(host: Object) -> None:
    watch.invalidate()
    if not (scheduler.is_making_changes or unkeyed.is_refreshing()):
        _tags.expect_setting(host)
        summaries.presume_stale(host)
        scheduler.note_setting(host)
        _start_timer()


def _after_edit(*_: object) -> None:
    scheduler.note_edit()
    _start_timer()


def _pending_change(scene: Scene, *, is_frame_change: bool) -> Change:
    if scheduler.is_making_changes:
        return Change.NOTHING
    return _tags.pending(scene, is_frame_change=is_frame_change)


def _before_evaluation(scene: Scene, *_: object) -> None:
    _state.change = _pending_change(scene, is_frame_change=False)


def _after_evaluation(scene: Scene, graph: Any) -> None:
    change, _state.change = _state.change, Change.NOTHING
    if graph.mode != "VIEWPORT" or change is Change.FRAME:
        return
    # The edit may have deleted the last effect, and so the one that is being baked.
    is_of_interest = watch.may_have_effects(graph) or scheduler.is_working
    _read_tags(is_of_interest)
    if not is_of_interest:
        return
    moved = {
        u.id.original for u in graph.updates if u.is_updated_transform or u.is_updated_geometry
    }
    if moved and not bpy.app.is_job_running("RENDER"):
        _preview_effects(scene, graph, moved)
    if scheduler.is_making_changes:
        return
    if change is not Change.SETTINGS:
        scheduler.note_edit()
    _start_timer()


def _before_frame_change(scene: Scene, *_: object) -> None:
    # A render changes frames on its own thread.
    if bpy.app.is_job_running("RENDER"):
        return
    if _pending_change(scene, is_frame_change=True) is Change.ANYTHING:
        _after_edit()


def _read_tags(is_wanted: bool) -> None:
    """These handlers run on every frame, so a file without effects goes without them."""
    if is_wanted == _state.reads_tags:
        return
    _state.reads_tags = is_wanted
    app_handlers: Any = bpy.app.handlers
    for handlers, handler in (
        (app_handlers.depsgraph_update_pre, _before_evaluation),
        (app_handlers.frame_change_pre, _before_frame_change),
    ):
        if is_wanted:
            # Coming first, it does not take what other add-ons write on each frame for an edit.
            handlers.insert(0, persistent(handler))
        else:
            handlers.remove(handler)


def _after_playback(*_: object) -> None:
    """A last look, for any edit that a frame change has taken in unseen."""
    if _state.reads_tags and not scheduler.is_working:
        _after_edit()


def _preview_effects(scene: Scene, graph: Any, moved: set[Any]) -> None:
    for host in filter(record.is_host, scene.objects):
        stored = record.of(host)
        kind = KINDS[stored.kind]
        if not isinstance(kind, Previews) or record.is_newer(host):
            continue
        follows = stored.auto_update and stored.id not in _without_preview
        if follows and moved & {host, *(entry.object for entry in stored.inputs)}:
            with suppress(MotionError), contained(host.name):
                kind.preview(record.load(host, scene), graph)


def _after_separating() -> None:
    undo_guard.note_unrecorded_change()
    summaries.invalidate()


def _stop_work(*_: object) -> None:
    scheduler.stop()


def _after_undo(*_: object) -> None:
    scratch.delete_revived()
    _look_again()


def _after_load(*_: object) -> None:
    work.forget_failures()
    scratch.forget()
    unkeyed.expect_no_refresh()
    summaries.invalidate()
    _look_again()


def _look_again() -> None:
    """The file may have effects now."""
    watch.invalidate()
    _read_tags(True)
    _after_edit()


def _handlers() -> list[tuple[list[Any], Callable[..., None]]]:
    handlers: Any = bpy.app.handlers
    return [
        (handlers.depsgraph_update_post, _after_evaluation),
        (handlers.animation_playback_post, _after_playback),
        (handlers.save_pre, _stop_work),
        (handlers.load_pre, _stop_work),
        (handlers.undo_pre, _stop_work),
        (handlers.redo_pre, _stop_work),
        (handlers.load_post, _after_load),
        (handlers.undo_post, _after_undo),
        (handlers.redo_post, _after_undo),
        (handlers.undo_pre, undo_guard.before_undo),
        (handlers.redo_pre, undo_guard.before_undo),
        (handlers.undo_post, undo_guard.after_undo),
        (handlers.redo_post, undo_guard.after_undo),
    ]


def register() -> None:
    for handlers, handler in _handlers():
        handlers.append(persistent(handler))
    _read_tags(True)
    record_schema.edit_listeners.append(_after_setting)
    duplicates.listeners.append(_after_separating)


def unregister() -> None:
    scheduler.stop()
    record_schema.edit_listeners.remove(_after_setting)
    duplicates.listeners.remove(_after_separating)
    for handlers, handler in _handlers():
        handlers.remove(handler)
    _read_tags(False)
    _stop_timer()
    unkeyed.expect_no_refresh()
    summaries.activity.is_updating = False
    summaries.invalidate()
    watch.invalidate()


CLASSES = (MOTION_OT_auto_update,)
