"""When a move plays, given its settings, the keys on its owner, and the move that it follows.

Any of the three may have changed since the last bake. They are joined by a three-way merge with
what that bake noted, in which a changed setting wins over a dragged key.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, TypedDict, cast

from bpy.types import Object

from ...blender.animation import timing_keys
from ...blender.animation.timing_keys import is_same_frame
from ...blender.data.timeline import frames_per_second
from ...blender.transaction import Transaction
from ...core.remarks import remark
from ..base import AnyEffect
from ..declarations.specs import as_stored
from ..storage import record
from . import starts
from .settings import MAX_GAP, MoveSettings, Span

_STATE = "timing"


class TimingState(TypedDict):
    settings: dict[str, Any]
    """The settings that decide the timing, as they were baked."""
    keys: list[float]
    """The frames at which the last bake left the two keys, if it has any."""
    previous: str
    """The id of the move that this one follows."""


@dataclass
class Plan:
    """The timing that the next bake will give a move."""

    settings: Any
    previous: str = ""
    notes: list[str] = field(default_factory=list)

    def change(self, **changes: Any) -> None:
        stored = {k: as_stored(v) if isinstance(v, float) else v for k, v in changes.items()}
        self.settings = replace(self.settings, **stored)


def span_of(move: AnyEffect, settings: MoveSettings) -> Span:
    """The move's first and last frame, under these settings."""
    fps = frames_per_second(move.scene)
    return starts.span(settings, move.state, _count(move, settings), fps)


def plan_for(move: AnyEffect) -> Plan:
    return _Planner(move).plan(move)


def settle(move: AnyEffect) -> None:
    """At the start of a bake, take the planned timing into the settings."""
    plan = plan_for(move)
    if plan.settings != move.settings:
        move.settings = replace(plan.settings, **plan.settings.clean(plan.settings))
        move.settings.check()
    move.state[_STATE] = {**_noted(move), "previous": plan.previous}
    for note in plan.notes:
        remark(note)


def write(tx: Transaction, move: AnyEffect) -> None:
    """At the end of a bake, put the keys where the settings say, and note both."""
    settings, host = move.settings, move.host
    noted = _noted(move)
    del move.state[_STATE]
    if not settings.has_timing_keys:
        timing_keys.erase(tx, host)
        noted["keys"] = []
    elif not timing_keys.is_out_of_reach(host):
        timing_keys.write(tx, host, span_of(move, settings))
        noted["keys"] = [frame for (frame,) in timing_keys.frames(host)]
        if timing_keys.is_pushed_down(host):
            remark("Timing keys in an NLA strip do nothing. Drag those in the owner's action.")
    if _is_linked(move):
        move.state[_STATE] = {**noted, "settings": _timing_settings(settings)}


def insist_on(move: AnyEffect, names: Iterable[str]) -> None:
    """Have these settings count as changed, even if they are given their baked values."""
    baked = _noted(move)["settings"]
    for name in baked.keys() & names:
        baked[name] = None


def unsettled(move: AnyEffect) -> list[object]:
    """Nothing if a bake would leave the timing and the keys alone. Else, what it would go by."""
    host = move.host
    if not (_is_linked(move) or timing_keys.is_on(host)):
        return []
    plan = plan_for(move)
    is_settled = plan.settings == move.settings.resolved(move.scene)
    is_settled &= plan.previous == _noted(move)["previous"]
    if timing_keys.is_on(host) != move.settings.has_timing_keys:
        is_settled &= timing_keys.is_out_of_reach(host)
    elif move.settings.has_timing_keys and not timing_keys.is_out_of_reach(host):
        is_settled &= timing_keys.are_at(host, span_of(move, plan.settings))
    return [] if is_settled else [_timing_settings(plan.settings), timing_keys.frames(host)]


def helpers_about_to_move(move: AnyEffect) -> set[Object]:
    """The helpers of the other moves whose keys, or whose previous move, have been retimed."""
    planner = _Planner(move)
    return {
        part.data
        for other in filter(_is_linked, planner.sharing_objects(move))
        if _timing_settings(planner.plan(other).settings) != _noted(other)["settings"]
        for part in other.parts
    }


class _Planner:
    """Plans moves by what the others will be, so the order of their bakes does not matter."""

    def __init__(self, move: AnyEffect) -> None:
        """During a bake, `move` is ahead of its record."""
        self._scene = move.scene
        self._loaded = {move.id: move}
        self._plans: dict[str, Plan] = {}

    def plan(self, move: AnyEffect) -> Plan:
        if move.id not in self._plans:
            # From the head of the chain, since a long one would exhaust the stack.
            for link in reversed([move, *self._leaders(move)]):
                if link.id not in self._plans:
                    self._add_plan(link)
        return self._plans[move.id]

    def sharing_objects(self, move: AnyEffect) -> list[AnyEffect]:
        others = (self._load(key) for key in self._hosts if key != move.id)
        return [other for other in others if other and _share_objects(move, other)]

    @functools.cached_property
    def _hosts(self) -> dict[str, Object]:
        """By id. Of duplicates that still share one, the oldest."""
        return {
            record.of(host).id: host
            for host in reversed(record.hosts())
            if issubclass(record.kind_of(host).settings_type, MoveSettings)
        }

    def _load(self, key: str) -> AnyEffect | None:
        if key not in self._loaded and key in self._hosts:
            self._loaded[key] = record.load(self._hosts[key], self._scene)
        return self._loaded.get(key)

    def _leaders(self, move: AnyEffect) -> Iterator[AnyEffect]:
        """The move that this one followed at its last bake, the one before that, and so on."""
        seen = {move.id}
        while move.settings.after_previous:
            leader = self._load(_noted(move)["previous"])
            if not leader or leader.id in seen or not _share_objects(move, leader):
                return
            seen.add(leader.id)
            yield (move := leader)

    def _previous(self, move: AnyEffect) -> AnyEffect | None:
        """Once chosen it stays, so that it can be moved past the start of its follower."""
        if leader := next(self._leaders(move), None):
            return leader
        earlier = [
            other
            for other in self.sharing_objects(move)
            if _turn(other) < _turn(move) and all(m.id != move.id for m in self._leaders(other))
        ]
        return max(earlier, key=_turn, default=None)

    def _add_plan(self, move: AnyEffect) -> None:
        plan = self._plans[move.id] = Plan(move.settings.resolved(self._scene))
        if plan.settings.has_timing_keys and not timing_keys.is_out_of_reach(move.host):
            _take_keys(move, plan)
        if not plan.settings.after_previous:
            return
        if previous := self._previous(move):
            _follow(move, plan, previous, span_of(previous, self.plan(previous).settings))
        else:
            plan.notes.append("No earlier move shares its objects, so it keeps its own start.")


def _take_keys(move: AnyEffect, plan: Plan) -> None:
    keyed = _noted(move)["keys"]
    if not keyed:
        return
    start, end = _dragged_span(move.host, Span(*keyed), plan.notes)
    if [start, end] == keyed:
        return
    settings = plan.settings
    if _has_changed(move, ["frame_start"]):
        start, end = settings.frame_start, settings.frame_start + end - start
    elif start == keyed[0]:
        start = settings.frame_start
    if _has_changed(move, settings.length_settings()):
        plan.change(frame_start=start)
        return
    count = _count(move, replace(settings, frame_start=start))
    fps = frames_per_second(move.scene)
    plan.change(**settings.fitted_to(Span(start, end), count, fps))
    if not is_same_frame(plan.settings.span(count, fps).end, end):
        plan.notes.append("The move cannot be as short or as long as its keys were dragged.")


def _dragged_span(host: Object, keyed: Span, notes: list[str]) -> Span:
    """The span that the keys ask for. Of a key and its copies, the one that moved least counts."""
    starts, ends = timing_keys.frames(host)
    if len(starts) > 1 or len(ends) > 1:
        notes.append("A move has one start key and one end key. The others were deleted.")
    if not (starts and ends):
        notes.append("The timing keys were put back. To do without them, switch Timing Keys off.")
    start = min(starts, key=lambda frame: abs(frame - keyed.start), default=keyed.start)
    same_length = keyed.end + (start - keyed.start)
    end = min(ends, key=lambda frame: abs(frame - keyed.end), default=same_length)
    if is_same_frame(start, end):
        notes.append("The start key and the end key were on one frame, so the length was kept.")
        end = same_length
    return Span(min(start, end), max(start, end))


def _follow(move: AnyEffect, plan: Plan, previous: AnyEffect, before: Span) -> None:
    """The gap gives the start, unless the start is what was moved. That then gives the gap."""
    noted, settings = _noted(move), plan.settings
    fps = frames_per_second(move.scene)
    plan.previous = previous.id
    start = max(before.end + settings.gap * fps, before.start)
    if is_same_frame(start, settings.frame_start):
        return
    # A move stays where it is when the one that it followed is removed or converted.
    is_pinned = noted["previous"] not in {"", previous.id}
    if noted["previous"] and not _has_changed(move, ["gap"]):
        is_pinned |= settings.frame_start != noted["settings"].get("frame_start")
    gap = (settings.frame_start - before.end) / fps
    if not is_pinned:
        keeps_end = _has_changed(move, settings.length_settings())
        shifted = settings.shifted(start - settings.frame_start)
        plan.change(**({"frame_start": start} if keeps_end else shifted))
    elif settings.frame_start >= before.start and abs(gap) <= MAX_GAP:
        plan.change(gap=gap)
    else:
        plan.previous = ""
        plan.change(after_previous=False)
        plan.notes.append(f'It was moved away from "{previous.host.name}", and follows it no more.')


def _is_linked(move: AnyEffect) -> bool:
    """Whether anything but its settings has a say in the move's timing."""
    return bool(move.settings.has_timing_keys or move.settings.after_previous)


def _noted(move: AnyEffect) -> TimingState:
    """Nothing, if the record is corrupt. Other moves read this, and must not break with it."""
    noted = move.state.get(_STATE)
    match noted:
        case {"settings": dict(), "keys": [] | [float(), float()], "previous": str()}:
            return cast("TimingState", noted)
    return {"settings": {}, "keys": [], "previous": ""}


def _timing_settings(settings: MoveSettings) -> dict[str, Any]:
    return {name: settings[name] for name in ("frame_start", "gap", *settings.length_settings())}


def _has_changed(move: AnyEffect, names: Iterable[str]) -> bool:
    baked = _noted(move)["settings"]
    return any(move.settings[name] != baked.get(name) for name in names)


def _count(move: Any, settings: MoveSettings) -> float:
    return float(move.kind.count(replace(move, settings=settings)))


def _turn(move: AnyEffect) -> tuple[float, int]:
    return move.settings.frame_start, move.host.session_uid


def _share_objects(one: AnyEffect, other: AnyEffect) -> bool:
    return bool((set(one.settings.objects) - {None}).intersection(other.settings.objects))
