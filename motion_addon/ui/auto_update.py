"""Auto Update: preview effects while an input is dragged, and bake them when the user pauses."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import bpy
from bpy.app.handlers import persistent
from bpy.types import Scene

from ..core.errors import MotionError, WouldLoseWork, contained
from ..core.jobs import Job, nth_of
from ..effects.registry import KINDS
from ..framework import health, lifecycle, ordering, staleness
from ..framework.base import AnyEffect
from ..framework.protocols import Previews, is_unchosen_take
from ..framework.results import duplicates, sealing
from ..framework.storage import record, record_schema
from . import summaries, undo_guard, watch
from .job_operator import JobOperator

QUIET_SECONDS = 0.25

# By effect id, the state in which a bake failed or was cancelled. It is not tried again in that
# state.
_failed_attempts: dict[str, str] = {}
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
        effects, cycles = ordering.in_dependency_order(lifecycle.in_scene(context.scene))
        summaries.problems.update(cycles)
        for index, effect in enumerate(map(lifecycle.reloaded, effects)):
            if _needs_bake(effect):
                yield from nth_of(_try_to_bake(effect), index, len(effects))


def _try_to_bake(effect: AnyEffect) -> Job[None]:
    undo_guard.note_unrecorded_change()
    # Esc ends the job in mid-bake, so the bake counts as cancelled until it has finished.
    _failed_attempts[effect.id] = _attempt(effect)
    summaries.problems[effect.id] = "Auto Update was cancelled. Press Bake."
    summaries.waiting.discard(effect.id)
    try:
        yield from lifecycle.update(effect, {}, keeps_work=True)
    except MotionError as error:
        summaries.problems[effect.id] = str(error)
        if isinstance(error, WouldLoseWork):
            summaries.waiting.add(effect.id)
    else:
        del _failed_attempts[effect.id], summaries.problems[effect.id]


def _needs_bake(effect: AnyEffect) -> bool:
    if not record.of(effect.host).auto_update or health.ask(is_unchosen_take, effect, False):
        return False
    is_stale, missing, problem = health.status(effect)
    if not is_stale or missing or problem:
        return False
    return _failed_attempts.get(effect.id) != _attempt(effect)


def _attempt(effect: AnyEffect) -> str:
    """All that the outcome of a bake depends on: the inputs, and the state of the result."""
    return health.ask(staleness.fingerprint, effect, "") + sealing.seal_so_far(effect).digest


def _is_busy(context: Any) -> bool:
    windows = context.window_manager.windows
    # Some add-ons leave a modal operator running all the time. Those neither block nor make undo
    # steps, and do not count as busy.
    tools = [tool for window in windows for tool in window.modal_operators if tool]
    return (
        bpy.app.is_job_running("RENDER")
        or context.window_manager.is_interface_locked
        or any(w.screen.is_animation_playing or w.screen.is_scrubbing for w in windows)
        or any(
            {"BLOCKING", "UNDO"} & tool.bl_options or "MOTION_OT" in tool.bl_idname
            for tool in tools
        )
    )


def _bake_when_idle() -> float | None:
    """A timer. It returns the delay until its next call, or None when it is done."""
    context: Any = bpy.context
    if _is_busy(context):
        return QUIET_SECONDS
    operators: Any = bpy.ops
    summaries.invalidate()
    for window in context.window_manager.windows:
        with context.temp_override(window=window):
            if not operators.motion.auto_update.poll():
                continue
            lifecycle.prepare(window.scene)
            for host in record.hosts():
                if not record.is_newer(host):
                    record.follow_renamed_bones(host)
            stale = any(summary.is_stale for summary in summaries.in_scene(window.scene))
            if stale and "RUNNING_MODAL" in operators.motion.auto_update("INVOKE_DEFAULT"):
                return QUIET_SECONDS
            # The warning before a render reads these, even if no panel is open.
            summaries.in_scene(window.scene)
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()
    return None


def _schedule_update() -> None:
    watch.invalidate()
    if bpy.app.background:
        summaries.invalidate()
        return
    summaries.invalidate_quick()
    _stop_timer()
    bpy.app.timers.register(_bake_when_idle, first_interval=QUIET_SECONDS)


def _stop_timer() -> None:
    if bpy.app.timers.is_registered(_bake_when_idle):
        bpy.app.timers.unregister(_bake_when_idle)


def _after_evaluation(scene: Scene, graph: Any) -> None:
    if graph.mode != "VIEWPORT" or bpy.app.is_job_running("RENDER"):
        return
    if not watch.may_have_effects(graph):
        return
    moved = {
        u.id.original for u in graph.updates if u.is_updated_transform or u.is_updated_geometry
    }
    if moved:
        _preview_effects(scene, graph, moved)
    _schedule_update()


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


def _after_undo(*_: object) -> None:
    summaries.invalidate()
    _schedule_update()


def _after_load(*_: object) -> None:
    _failed_attempts.clear()
    summaries.problems.clear()
    summaries.invalidate()
    _schedule_update()


def _handlers() -> list[tuple[list[Any], Callable[..., None]]]:
    handlers: Any = bpy.app.handlers
    return [
        (handlers.depsgraph_update_post, _after_evaluation),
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
    record_schema.edit_listeners.append(_schedule_update)
    duplicates.listeners.append(_after_separating)


def unregister() -> None:
    record_schema.edit_listeners.remove(_schedule_update)
    duplicates.listeners.remove(_after_separating)
    for handlers, handler in _handlers():
        handlers.remove(handler)
    _stop_timer()
    summaries.invalidate()
    watch.invalidate()


CLASSES = (MOTION_OT_auto_update,)
