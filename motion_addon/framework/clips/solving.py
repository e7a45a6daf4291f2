"""Play each clip in the user's scene, with the effects that follow it baked for it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from bpy.types import ID, Scene

from ...blender.actions import playing
from ...blender.actions.casting import Cast, Part
from ...blender.actions.playing import Repertoire
from ...blender.evaluation.dependencies import Aspect
from ...blender.transaction import Transaction
from ...core.errors import MotionError
from ...core.jobs import Job, nth_of
from .. import health, lifecycle, ordering, staleness
from ..base import AnyEffect
from ..notes import seam_notes
from ..protocols import FollowsClips, is_muted
from .choice import ActionClip

T = TypeVar("T")

_NOTHING: set[tuple[ID, Aspect]] = set()


class Performance(NamedTuple):
    """A clip as the scene plays it for the moment."""

    clip: ActionClip
    parts: Sequence[Part]
    start: float
    end: float


class ClipSolver:
    def __init__(
        self, scene: Scene, cast: Cast, clips: Sequence[ActionClip], wanted: Sequence[AnyEffect]
    ) -> None:
        """`wanted` are the effects whose result matters."""
        self.clips = clips
        self.notes: list[str] = []
        self._scene = scene
        parts = [part for clip in clips for part in clip.parts]
        owners = {part.owner for part in parts}
        rigs = owners.intersection(cast.rigs)
        # All of a rig's actions count, so that a clip is the same whichever others are chosen.
        kin = [cast.parts(action) for action in cast.fitting()]
        kin = [group for group in kin if any(part.owner in rigs for part in group)]
        self._repertoire = Repertoire([*(part for group in kin for part in group), *parts])
        followers = _followers(scene, owners | {p.owner for group in kin for p in group}, wanted)
        self.solved = [effect for effect in followers if isinstance(effect.kind, FollowsClips)]
        self._others = [effect for effect in followers if effect not in self.solved]

    def unsolved(self) -> list[AnyEffect]:
        """The other effects that a clip makes stale. Many follow a rig without any bake."""

        def stale() -> list[bool]:
            return [health.status(effect).is_stale for effect in self._others]

        by_clip = self.ask_each(stale) if self._others else []
        return [e for e, *is_stale in zip(self._others, *by_clip, strict=True) if any(is_stale)]

    def ask_each(self, question: Callable[[], T]) -> list[T]:
        """The answers while each clip is assigned. Nothing is baked or evaluated for that."""
        answers = []
        with self._repertoire.kept(self._scene):
            for clip in self.clips:
                with Transaction(is_trial=True) as tx:
                    self._repertoire.play(tx, clip.parts)
                    answers.append(question())
        return answers

    def each(
        self, use: Callable[[Performance], Job[None]], *, in_copies: bool = False
    ) -> Job[None]:
        """Run `use` on each clip. With `in_copies`, it may write to the actions that play."""
        steps = 2 * len(self.clips)
        with self._repertoire.kept(self._scene):
            for index, clip in enumerate(self.clips):
                with Transaction(is_trial=True) as tx:
                    performance = self._play(tx, clip, in_copies)
                    yield from nth_of(self.solve(tx, clip), 2 * index, steps)
                    yield from nth_of(use(performance), 2 * index + 1, steps)

    def _play(self, tx: Transaction, clip: ActionClip, in_copies: bool) -> Performance:
        scene, own, whole = self._scene, (clip.start, clip.end), clip.whole_frames
        is_retimed = bool(self.solved) and clip.is_cycle and own != whole
        parts = playing.copied(tx, clip.parts) if is_retimed or in_copies else clip.parts
        if is_retimed:
            for action in {part.action for part in parts}:
                playing.retime(action, own, whole)
            # The cycle lasts as many seconds as before.
            slowing = (own[1] - own[0]) / (whole[1] - whole[0])
            tx.set(scene.render, "fps_base", scene.render.fps_base * slowing)
        self._repertoire.play(tx, parts)
        # A bake may cover the scene's range as well as its own.
        for name, frame in (("frame_start", 0), ("frame_end", whole[1]), ("frame_start", whole[0])):
            tx.set(scene, name, max(frame, 0))
        return Performance(clip, parts, *(whole if is_retimed else own))

    def solve(self, tx: Transaction, clip: ActionClip) -> Job[None]:
        """Bake the effects for a clip that is playing."""
        for index, listed in enumerate(self.solved):
            effect = lifecycle.reloaded(listed)
            name = f'"{effect.host.name}" in "{clip.name}"'
            assert isinstance(effect.kind, FollowsClips)
            changes = effect.kind.changes_for_clip(*clip.whole_frames, is_cycle=clip.is_cycle)
            try:
                yield from nth_of(lifecycle.rebake(tx, effect, changes), index, len(self.solved))
            except MotionError as error:
                raise MotionError(f"{name} cannot be baked. {error}") from error
            # This bake is undone, and so discards nothing.
            remarks = [remark for remark in effect.remarks if "discarded" not in remark]
            self.notes += [f"{name}: {note}" for note in [*seam_notes(effect.report), *remarks]]


def _followers(scene: Scene, owners: set[object], wanted: Sequence[AnyEffect]) -> list[AnyEffect]:
    """In the order of baking, the playing effects that read these owners and reach the wanted."""
    effects = [e for e in lifecycle.in_scene(scene) if not health.ask(is_muted, e, False)]
    reads = {effect.id: _data_read_by(effect) for effect in effects}
    makers = {
        output: effect.id for effect in effects for output in health.ask(_outputs, effect, _NOTHING)
    }
    needs = {key: {makers[r] for r in read if r in makers} - {key} for key, read in reads.items()}
    ordered, cycles = ordering.sorted_by(effects, needs)
    needed = {effect.id for effect in wanted}
    for key in needed & cycles.keys():
        raise MotionError(cycles[key])
    for effect in reversed(ordered):
        needed |= needs[effect.id] if effect.id in needed else set()
    following: set[str] = set()
    for effect in ordered:
        read = {effect.owner, *(data for data, _ in reads[effect.id])}
        if read & owners or needs[effect.id] & following:
            following.add(effect.id)
    return [effect for effect in ordered if effect.id in following & needed]


def _outputs(effect: AnyEffect) -> set[tuple[ID, Aspect]]:
    return effect.kind.outputs(effect)


def _data_read_by(effect: AnyEffect) -> set[tuple[ID, Aspect]]:
    if staleness.missing_inputs(effect):
        return set()
    return health.ask(lambda known: known.kind.trace(known).reads, effect, set())
