"""Hide the objects that pieces stand in for. The effect's state has the key "hidings".

If its state has "shows_sources", they are not hidden here, but by `handover` while they are apart.
"""

from __future__ import annotations

import json
from typing import Any, TypedDict

import bpy
from bpy.types import Object, Scene

from ...blender.animation import visibility
from ...blender.data.objects import evaluate
from ...blender.transaction import Transaction
from ..base import AnyEffect, Part
from ..protocols import is_muted
from ..results.muting import shown_meanwhile
from ..storage import record

# A part of this role holds no data, and only points at a hidden source.
HIDDEN = "hidden"
# On a hidden source: its `Hiding` as JSON, so that it can be shown again without the record.
_NOTE = "motion_hidden"


class Hiding(TypedDict):
    """What it takes to show a hidden source again."""

    selected: bool
    by: Any
    """As `visibility.hide` returned it."""


def sources_of(effect: AnyEffect) -> list[Object]:
    """As of the last bake."""
    return [part.subject for part in effect.parts if part.role == HIDDEN and part.subject]


def shows_sources(effect: AnyEffect) -> bool:
    return bool(effect.state.get("shows_sources"))


def hide_only(
    tx: Transaction, effect: AnyEffect, sources: list[Object], *, while_apart: bool = False
) -> None:
    """Hide these sources, and show again any that the effect no longer has."""
    before, elsewhere = hidden(effect), _hidden_by_others(effect)
    selected = set(evaluate(effect.scene).objects.selected)
    after: dict[Object, Hiding] = {}
    fresh: dict[Object, Hiding] = {}
    tx.on_rollback(lambda: reveal(effect.scene, fresh))
    for obj in () if while_apart else sources:
        hiding = before.get(obj) or elsewhere.get(obj) or (obj.hide_render and _noted_hiding(obj))
        if not hiding:
            hiding = fresh[obj] = _hide(obj, effect.scene, is_selected=obj in selected)
        after[obj] = hiding
        if _noted_hiding(obj) != hiding:
            tx.set_custom(obj, _NOTE, json.dumps(hiding))
        visibility.override_keys(tx, obj)
    freed = {obj: how for obj, how in before.items() if obj not in after and obj not in elsewhere}
    tx.on_commit(lambda: reveal(effect.scene, freed))
    effect.parts = [part for part in effect.parts if part.role != HIDDEN]
    effect.state["hidings"] = list(after.values())
    effect.state.pop("shows_sources", None)
    if while_apart:
        effect.state["shows_sources"] = True
    effect.parts += [Part(HIDDEN, None, obj) for obj in sources]


def hide_again(effect: AnyEffect) -> None:
    """After the effect was muted. The user may have changed their visibility since."""
    subjects = [part.subject for part in effect.parts if part.role == HIDDEN]
    hidings, elsewhere = effect.state.get("hidings", []), _hidden_by_others(effect)
    selected = set(evaluate(effect.scene).objects.selected)
    with Transaction() as tx:
        for index, obj in enumerate(subjects[: len(hidings)]):
            if obj:
                hiding = elsewhere.get(obj) or _hide(obj, effect.scene, is_selected=obj in selected)
                hidings[index], obj[_NOTE] = hiding, json.dumps(hiding)
                visibility.override_keys(tx, obj)


def _hide(obj: Object, scene: Scene, *, is_selected: bool) -> Hiding:
    # The source may itself be the result of a muted effect.
    with shown_meanwhile([obj], scene), Transaction() as tx:
        hiding: Hiding = {"selected": is_selected, "by": visibility.hide(obj)}
        visibility.override_keys(tx, obj)
    return hiding


def to_reveal(effect: AnyEffect) -> dict[Object, Hiding]:
    """A source returns with the last of its effects."""
    elsewhere = _hidden_by_others(effect)
    return {obj: how for obj, how in hidden(effect).items() if obj not in elsewhere}


def reveal(scene: Scene, hidings: dict[Object, Hiding]) -> None:
    if not hidings:
        return
    with shown_meanwhile(hidings, scene):
        for obj, hiding in hidings.items():
            # It may have been shown for editing.
            visibility.disable_again(obj)
            visibility.reveal(obj, hiding["by"])
            obj.pop(_NOTE, None)
    # Hiding them also deselected them.
    layer = evaluate(scene)
    for obj in set(layer.objects) & {obj for obj, how in hidings.items() if how["selected"]}:
        obj.select_set(True, view_layer=layer)


def leave_hidden(tx: Transaction, effect: AnyEffect) -> None:
    """For an effect that ends while its pieces stay."""
    for obj in to_reveal(effect):
        tx.set_custom(obj, _NOTE, None)


def hidden(effect: AnyEffect) -> dict[Object, Hiding]:
    """The hidden sources, each with what it takes to show it again."""
    if shows_sources(effect):
        return {}
    subjects = [part.subject for part in effect.parts if part.role == HIDDEN]
    stored = dict(zip(subjects, effect.state.get("hidings", ()), strict=False))
    found = {obj: stored.get(obj) or _noted_hiding(obj) for obj in subjects if obj}
    return {obj: hiding for obj, hiding in found.items() if hiding}


def abandoned(scene: Scene) -> dict[Object, Hiding]:
    """The sources that are still hidden for an effect whose owner has been deleted."""
    noted = [obj for obj in scene.objects if obj.hide_render and obj.get(_NOTE) and not obj.library]
    hosts = list(filter(record.has_record, bpy.data.objects if noted else ()))
    hosts = [h for h in hosts if not (record.is_host(h) and shows_sources(record.load(h, scene)))]
    claimed = {p.subject for host in hosts for p in record.of(host).parts if p.role == HIDDEN}
    found = {obj: _noted_hiding(obj) for obj in noted if obj not in claimed}
    return {obj: hiding for obj, hiding in found.items() if hiding}


def _noted_hiding(obj: Object) -> Hiding | None:
    try:
        noted = json.loads(obj[_NOTE])
        return {"selected": noted["selected"], "by": noted["by"]}
    except (KeyError, TypeError, ValueError):
        return None


def _hidden_by_others(effect: AnyEffect) -> dict[Object, Hiding]:
    hosts = [h for h in record.hosts() if record.of(h).kind == effect.kind.name]
    others = [record.load(host, effect.scene) for host in hosts if host != effect.host]
    playing = [other for other in others if not is_muted(other)]
    return {obj: hiding for other in playing for obj, hiding in hidden(other).items()}
