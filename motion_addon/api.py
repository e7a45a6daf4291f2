"""The scripting interface. It needs no selection and no 3D view, so it works in background mode.

Positions are in world space, durations in seconds and angles in radians. A keyword that is left
out, or None, takes its default. The keywords' types are generated from the effects' settings, and
docs/settings.md lists them all.

Where one object is required, its type allows None so that `bpy.context.object` can be passed as it
is. None then raises a `MotionError`.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, Literal, Never, Unpack, cast, overload

import bpy
from bpy.types import ID, Action, Collection, Object, Scene

from .blender.body import fitting
from .blender.data.objects import Place, evaluate
from .blender.transaction import Transaction
from .core.errors import MotionError
from .core.jobs import Job, finish
from .effects.animate import presets
from .effects.animate.presets import AnimatePreset
from .effects.animate.settings_types import AnimateArguments, AnimateEffect, AnimateOptions
from .effects.burst.event_list import EventLike
from .effects.burst.settings_types import BurstArguments, BurstEffect, BurstOptions
from .effects.curve.settings_types import CurveArguments, CurveEffect, CurveOptions
from .effects.deal import deck
from .effects.deal.deck_types import DeckOptions
from .effects.deal.settings_types import DealArguments, DealEffect, DealOptions
from .effects.explode.settings_types import ExplodeArguments, ExplodeEffect, ExplodeOptions
from .effects.flip.settings_types import FlipArguments, FlipEffect, FlipOptions
from .effects.follow.settings_types import FollowArguments, FollowEffect, FollowOptions
from .effects.hose.settings_types import HoseArguments, HoseEffect, HoseOptions
from .effects.registry import KINDS
from .effects.shatter.settings_types import ShatterArguments, ShatterEffect, ShatterOptions
from .effects.split_text.settings_types import SplitTextArguments, SplitTextEffect, SplitTextOptions
from .effects.spring.settings_types import SpringArguments, SpringEffect, SpringOptions
from .effects.spring.setups import copying
from .effects.spring.setups.copying import CopiedSprings
from .effects.walk.settings_types import WalkArguments, WalkEffect, WalkOptions
from .framework import conversion, export, lifecycle
from .framework.base import Event
from .framework.clips import baking
from .framework.declarations.arguments import IntLike, Named, VectorLike
from .framework.declarations.specs import Names
from .framework.export import Clip
from .framework.export_types import ExportOptions
from .framework.handle import Effect
from .framework.libraries import inheriting
from .framework.results import leftovers

__all__ = [
    "Clip",
    "CopiedSprings",
    "Effect",
    "Event",
    "MotionError",
    "PartlyBaked",
    "add_burst",
    "add_curve",
    "add_deck",
    "add_hose",
    "add_in_steps",
    "add_spring",
    "animate_in",
    "animate_out",
    "bake_actions",
    "bake_all",
    "bake_all_in_steps",
    "clean_up",
    "copy_springs",
    "deal",
    "effects",
    "explode",
    "export_clip",
    "export_clip_in_steps",
    "fit_colliders",
    "flip",
    "follow_path",
    "mirror_springs",
    "restore_library_effects",
    "shatter",
    "split_text",
    "to_keyframes",
    "walk",
]

_BONES = Names("Bones", "The bones to fit colliders to", max_count=10_000)


class PartlyBaked(MotionError):
    """`bake_all` could not bake every effect. Those in `baked` are up to date."""

    def __init__(self, baked: list[Effect], failures: list[str]) -> None:
        super().__init__(" ".join(failures))
        self.baked = baked
        self.failures = failures


def add_curve(
    points: Iterable[Place | VectorLike],
    *,
    scene: Scene | None = None,
    **settings: Unpack[CurveOptions[None]],
) -> CurveEffect:
    """Make a Bezier curve from positions, objects and bones. It keeps following those that move."""
    return cast(CurveEffect, _add("CURVE", scene, points=points, **settings))


def add_hose(
    anchor: Place | VectorLike | None,
    target: Place | VectorLike | None,
    *,
    scene: Scene | None = None,
    **settings: Unpack[HoseOptions[None]],
) -> HoseEffect:
    """Make a hose between two ends.

    An end is an object, (armature, bone name), or a position at which an empty is made. A ROPE
    needs no target, and a TRAIL needs no anchor.
    """
    return cast(HoseEffect, _add("HOSE", scene, anchor=anchor, target=target, **settings))


def add_spring(
    obj: ID | None, *, scene: Scene | None = None, **settings: Unpack[SpringOptions[None]]
) -> SpringEffect:
    """Let an object, its `bones`, or the keyed number at `data_path` lag behind and overshoot.

    Describe the spring by a `preset`, by `duration` and `bounce`, or by `k`, `damping` and `mass`.
    """
    return cast(SpringEffect, _add("SPRING", scene, obj=obj, **settings))


def fit_colliders(
    rig: Object | None,
    *,
    bones: Iterable[str | Named] | None = None,
    replace_edited: bool | None = None,
    scene: Scene | None = None,
) -> list[Object]:
    """Fit spheres and capsules to a rig's skins, on these bones or else on the whole body.

    They are plain objects that do not render, for any effect's `colliders`. Fitting again reshapes
    the same objects, except for those that you have edited.
    """
    names = None if bones is None else _BONES.clean("bones", bones)
    return fitting.fit_colliders(_prepared(scene), rig, names, replace_edited=bool(replace_edited))


def copy_springs(
    source: Object | None,
    target: Object | None,
    *,
    bone_names: Mapping[str, str] | None = None,
    scene: Scene | None = None,
) -> CopiedSprings:
    """Give another rig all of a rig's springs and their colliders, sized to fit it.

    Bones are matched by name. `bone_names` maps those of `source` that have another in `target`.
    """
    if not isinstance(bone_names, Mapping | None):
        raise MotionError(f"bone_names must be a dict of names, not {bone_names!r}.")
    scene = _prepared(scene)
    with Transaction() as tx:
        return finish(copying.copy_springs(tx, scene, source, target, bone_names or {}))


def mirror_springs(
    rig: Object | None,
    *,
    side: Literal["LEFT", "RIGHT"] | None = None,
    scene: Scene | None = None,
) -> CopiedSprings:
    """Copy the springs and colliders of one `side` to the other, or else add what either lacks."""
    scene = _prepared(scene)
    with Transaction() as tx:
        return finish(copying.mirror_springs(tx, scene, rig, side))


def flip(
    objects: Iterable[Object] | Object,
    *,
    scene: Scene | None = None,
    **settings: Unpack[FlipOptions[None]],
) -> FlipEffect:
    """Turn each object over by half a turn, one after another."""
    return cast(FlipEffect, _add("FLIP", scene, objects=objects, **settings))


def deal(
    objects: Iterable[Object] | Object,
    *,
    scene: Scene | None = None,
    **settings: Unpack[DealOptions[None]],
) -> DealEffect:
    """Send the objects along arcs into a layout. A deal into a STACK gathers them."""
    return cast(DealEffect, _add("DEAL", scene, objects=objects, **settings))


def follow_path(
    objects: Iterable[Object] | Object,
    curve: Object | Effect | None,
    *,
    scene: Scene | None = None,
    **settings: Unpack[FollowOptions[None]],
) -> FollowEffect:
    """Send the objects along a curve object, or along the curve of an effect."""
    return cast(FollowEffect, _add("FOLLOW", scene, objects=objects, curve=curve, **settings))


def animate_in(
    objects: Iterable[Object] | Object,
    *,
    preset: AnimatePreset | None = None,
    scene: Scene | None = None,
    **settings: Unpack[AnimateOptions[None]],
) -> AnimateEffect:
    """Bring each object to where it stands, from a world `offset`, a `rotation` and a `scale`.

    Give an `action` to replay that on each object instead. With none of these, the objects drop.
    """
    return _animate("IN", objects, preset, scene, settings)


def animate_out(
    objects: Iterable[Object] | Object,
    *,
    preset: AnimatePreset | None = None,
    scene: Scene | None = None,
    **settings: Unpack[AnimateOptions[None]],
) -> AnimateEffect:
    """The opposite of `animate_in`: each object leaves from where it stands."""
    return _animate("OUT", objects, preset, scene, settings)


def split_text(
    obj: Object | None, *, scene: Scene | None = None, **settings: Unpack[SplitTextOptions[None]]
) -> SplitTextEffect:
    """Make an object for each character, word or line of a text. `effect.objects` lists them.

    After the text is retyped, a bake updates them, and the moves and springs on them.
    """
    return cast(SplitTextEffect, _add("SPLIT_TEXT", scene, obj=obj, **settings))


def add_burst(
    events: Iterable[EventLike] | Effect | None = (),
    *,
    scene: Scene | None = None,
    **settings: Unpack[BurstOptions[None]],
) -> BurstEffect:
    """Emit particles at each event: (frame, position) or (frame, position, normal).

    Given an effect instead, it emits at that effect's events, such as the landings of a deal.
    """
    given = {"source": events} if isinstance(events, Effect) else {"events": events}
    return cast(BurstEffect, _add("BURST", scene, **{**settings, **given}))


def add_deck(
    count: IntLike | None = None,
    *,
    scene: Scene | None = None,
    **settings: Unpack[DeckOptions[None]],
) -> list[Object]:
    """Make a stack of rounded cards, and return them from the top down.

    The cards are plain objects, and belong to no effect.
    """
    return finish(deck.add_deck(_prepared(scene), _without_none({"count": count, **settings})))


def explode(
    obj: Object | Collection | Iterable[Object] | None,
    *,
    scene: Scene | None = None,
    **settings: Unpack[ExplodeOptions[None]],
) -> ExplodeEffect:
    """Break an object into pieces that fly apart as `effect.owner["progress"]` goes from 0 to 1.

    A collection or a list of objects makes an exploded view of that assembly.
    """
    if isinstance(obj, Iterable) and not isinstance(obj, str | ID):
        members = list(obj)
        obj = members[0] if members else None
        more: Any = settings.get("others") or ()
        settings["others"] = [*members[1:], *([more] if isinstance(more, Object) else more)]
    return cast(ExplodeEffect, _add("EXPLODE", scene, obj=obj, **settings))


def shatter(
    obj: Object | None, *, scene: Scene | None = None, **settings: Unpack[ShatterOptions[None]]
) -> ShatterEffect:
    """Break an object into solid pieces that fall and pile up, as plain keys.

    It is whole until `frame_start`, or until the object `impact` touches it.
    """
    return cast(ShatterEffect, _add("SHATTER", scene, obj=obj, **settings))


def walk(
    obj: Object | None, *, scene: Scene | None = None, **settings: Unpack[WalkOptions[None]]
) -> WalkEffect:
    """Make a new take of a first-person walk, from a list of `inputs` or along a `path`.

    `obj` is the eye, usually a camera. Its other takes of the same frames are muted.
    """
    return cast(WalkEffect, _add("WALK", scene, obj=obj, **settings))


def export_clip(
    filepath: str | PathLike[str],
    *,
    scene: Scene | None = None,
    **settings: Unpack[ExportOptions[None]],
) -> Clip:
    """Write a .glb or an .fbx file with the scene as one clip, or with a clip for each action.

    The scene is left as it was.
    """
    return finish(export_clip_in_steps(filepath, scene=scene, **settings))


def bake_actions(
    rig: Object | None,
    *,
    actions: Iterable[Action | str] | Action | str | None = None,
    play_once: Iterable[Action | str] | Action | str | None = None,
    scene: Scene | None = None,
) -> list[Action]:
    """Copy each action, with the motion of the rig's springs as keys. The springs stay.

    `actions` lists actions or their names. By default it is "ALL" that fit the rig.
    """
    given = _without_none({"actions": actions, "play_once": play_once})
    return finish(baking.bake_actions(_prepared(scene), rig, given))


def effects(*, scene: Scene | None = None) -> list[Effect]:
    """The effects in the scene. Their kinds are not known to a type checker."""
    scene = _prepared(scene)
    return [Effect(effect, scene) for effect in lifecycle.in_scene(scene)]


def bake_all(*, scene: Scene | None = None) -> list[Effect]:
    """Bake the stale effects in dependency order, and return them.

    If some cannot be baked, the others still are, and `PartlyBaked` is then raised.
    """
    return finish(bake_all_in_steps(scene=scene))


def to_keyframes(obj: Object | None, *, scene: Scene | None = None) -> list[str]:
    """Convert all of an object's effects at once, into one action. Returns notes on the keys."""
    if not isinstance(obj, Object):
        raise MotionError(f"obj must be an object, not {obj!r}.")
    return finish(conversion.all_to_keyframes(_prepared(scene), obj))


def clean_up(*, scene: Scene | None = None) -> list[str]:
    """Take out what effects have left after their owners were deleted, and say what that was."""
    return leftovers.clean_up(_prepared(scene))


def restore_library_effects(obj: ID | None, *, scene: Scene | None = None) -> list[Effect]:
    """Bring back the effects of a library override that were removed in this file, unbaked."""
    if not isinstance(obj, ID):
        raise MotionError(f"obj must be an object, not {obj!r}.")
    scene = _prepared(scene)
    before = effects(scene=scene)
    inheriting.forget_removals(e for e in inheriting.removed_in_shot(scene) if e.subject == obj)
    return [effect for effect in effects(scene=scene) if effect not in before]


@overload
def add_in_steps(
    effect: Literal["ANIMATE"],
    /,
    *,
    scene: Scene | None = None,
    **settings: Unpack[AnimateArguments],
) -> Job[AnimateEffect]: ...
@overload
def add_in_steps(
    effect: Literal["BURST"], /, *, scene: Scene | None = None, **settings: Unpack[BurstArguments]
) -> Job[BurstEffect]: ...
@overload
def add_in_steps(
    effect: Literal["CURVE"], /, *, scene: Scene | None = None, **settings: Unpack[CurveArguments]
) -> Job[CurveEffect]: ...
@overload
def add_in_steps(
    effect: Literal["DEAL"], /, *, scene: Scene | None = None, **settings: Unpack[DealArguments]
) -> Job[DealEffect]: ...
@overload
def add_in_steps(
    effect: Literal["EXPLODE"],
    /,
    *,
    scene: Scene | None = None,
    **settings: Unpack[ExplodeArguments],
) -> Job[ExplodeEffect]: ...
@overload
def add_in_steps(
    effect: Literal["FLIP"], /, *, scene: Scene | None = None, **settings: Unpack[FlipArguments]
) -> Job[FlipEffect]: ...
@overload
def add_in_steps(
    effect: Literal["FOLLOW"], /, *, scene: Scene | None = None, **settings: Unpack[FollowArguments]
) -> Job[FollowEffect]: ...
@overload
def add_in_steps(
    effect: Literal["HOSE"], /, *, scene: Scene | None = None, **settings: Unpack[HoseArguments]
) -> Job[HoseEffect]: ...
@overload
def add_in_steps(
    effect: Literal["SHATTER"],
    /,
    *,
    scene: Scene | None = None,
    **settings: Unpack[ShatterArguments],
) -> Job[ShatterEffect]: ...
@overload
def add_in_steps(
    effect: Literal["SPLIT_TEXT"],
    /,
    *,
    scene: Scene | None = None,
    **settings: Unpack[SplitTextArguments],
) -> Job[SplitTextEffect]: ...
@overload
def add_in_steps(
    effect: Literal["SPRING"], /, *, scene: Scene | None = None, **settings: Unpack[SpringArguments]
) -> Job[SpringEffect]: ...
@overload
def add_in_steps(
    effect: Literal["WALK"], /, *, scene: Scene | None = None, **settings: Unpack[WalkArguments]
) -> Job[WalkEffect]: ...
# For a kind that is known only at run time, the settings come as `**dict[str, Any]`. With Any in
# place of Never, this overload would also accept every mistake that those above refuse.
@overload
def add_in_steps(
    effect: str, /, *, scene: Scene | None = None, **settings: Never
) -> Job[Effect]: ...
def add_in_steps(effect: str, /, *, scene: Scene | None = None, **settings: Any) -> Job[Effect]:
    """Make an effect of this kind as a generator of progress. Closing it early changes nothing."""
    if effect not in KINDS:
        raise MotionError(f"The kind of effect must be one of {', '.join(KINDS)}, not {effect!r}.")
    known = KINDS[effect].settings_type.specs()
    # An unknown name is kept even if its value is None, so that it is reported.
    given = {name: v for name, v in settings.items() if v is not None or name not in known}
    return Effect((yield from lifecycle.create(KINDS[effect], _prepared(scene), given)))


def bake_all_in_steps(*, scene: Scene | None = None) -> Job[list[Effect]]:
    """`bake_all` as a generator of progress."""
    scene = _prepared(scene)
    baked, failures = yield from lifecycle.bake_stale(scene)
    handles = [Effect(effect, scene) for effect in baked]
    if failures:
        raise PartlyBaked(handles, failures)
    return handles


def export_clip_in_steps(
    filepath: str | PathLike[str],
    *,
    scene: Scene | None = None,
    **settings: Unpack[ExportOptions[None]],
) -> Job[Clip]:
    """`export_clip` as a generator of progress."""
    return export.export_clip(_prepared(scene), filepath, _without_none(settings))


def _add(kind: str, scene: Scene | None, /, **settings: Any) -> Effect:
    return finish(add_in_steps(kind, scene=scene, **settings))


def _animate(
    direction: str, objects: Any, preset: Any, scene: Scene | None, settings: Mapping[str, Any]
) -> AnimateEffect:
    given = {"objects": objects, "direction": direction} | _without_none(settings)
    if preset is not None:
        evaluate(_prepared(scene))
        given = KINDS["ANIMATE"].settings_type.clean(given)
        given = presets.values_of(preset, given["direction"], given["objects"]) | given
    return cast(AnimateEffect, _add("ANIMATE", scene, **given))


def _without_none(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def _prepared(scene: Scene | None) -> Scene:
    scene = bpy.context.scene if scene is None else scene
    if not isinstance(scene, Scene):
        raise MotionError(f"scene must be a scene, not {scene!r}.")
    lifecycle.prepare(scene)
    return scene
