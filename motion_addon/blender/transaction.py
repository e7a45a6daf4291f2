"""All-or-nothing changes to a file."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from types import TracebackType
from typing import Any, TypeVar

import bpy
from bpy.types import ID
from mathutils import Euler, Matrix, Quaternion, Vector

from ..core.errors import MotionError, WouldLoseWork
from ..core.jobs import unpausable
from ..core.remarks import remark

AnyID = TypeVar("AnyID", bound=ID)

_GENERATED = "motion_generated"


def mark_generated(data: AnyID) -> AnyID:
    """Note that an effect made this data, and so may delete it."""
    data[_GENERATED] = True
    return data


def is_generated(data: ID) -> bool:
    return bool(data.get(_GENERATED))


def unmark_generated(data: ID) -> None:
    data.pop(_GENERATED, None)


def exists(data: ID) -> bool:
    """Whether it has not been deleted since this reference to it was taken."""
    try:
        return bool(data.session_uid)
    except ReferenceError:
        return False


def delete_unused(data: Iterable[ID | None]) -> None:
    """Delete the generated data that nothing uses. A duplicate may still share some."""
    unused = {item for item in data if item and exists(item)}
    unused = {item for item in unused if item.users == 0 and is_generated(item)}
    if unused:
        bpy.data.batch_remove(unused)


def _name_shape_keys(data: Any, name: str) -> None:
    if exists(data) and data.shape_keys and name not in bpy.data.shape_keys:
        data.shape_keys.name = name


class Transaction:
    """Undoes its changes on an error or a cancel. Nothing is deleted until it has succeeded.

    From its first change to its end, the job that it is part of cannot be paused.
    """

    def __init__(
        self, *, is_trial: bool = False, is_scratch: bool = False, keeps_work: bool = False
    ) -> None:
        """A trial is always rolled back, even when it succeeds.

        A scratch transaction changes only data that it created. It deletes that data at the end,
        and runs no callbacks. One that keeps work fails rather than discard any of the user's.
        """
        self.keeps_work = keeps_work
        self._is_trial, self._is_scratch = is_trial, is_scratch
        self._new: list[ID] = []
        self._rollbacks: list[Callable[[], object]] = []
        self._commits: list[Callable[[], object]] = []
        self._until_exit = ExitStack()
        self._awaits_first_change = False

    def __enter__(self) -> Transaction:
        self._awaits_first_change = True
        return self

    def __exit__(
        self, error_type: type[BaseException] | None, error: object, traceback: TracebackType | None
    ) -> None:
        self._awaits_first_change = False
        self._until_exit.close()
        is_undone = bool(error_type) or self._is_trial or self._is_scratch
        if not self._is_scratch:
            callbacks = self._rollbacks[::-1] if is_undone else self._commits
            for callback in callbacks:
                callback()
        if is_undone and self._new:
            bpy.data.batch_remove(self._new)

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """On a `MotionError`, undo only what was done inside, so that the rest can go on."""
        new, rollbacks, commits = len(self._new), len(self._rollbacks), self._commits.copy()
        try:
            yield
        except MotionError:
            while len(self._rollbacks) > rollbacks:
                self._rollbacks.pop()()
            bpy.data.batch_remove(self._new[new:])
            del self._new[new:]
            self._commits = commits
            raise

    def discard(self, what: str) -> None:
        """Say that a bake drops something of the user's, such as 'your paint on "Skin"'."""
        if self.keeps_work:
            raise WouldLoseWork(f"A bake would discard {what}. Click Bake to go ahead.")
        remark(f"The last bake discarded {what}.")

    def new(self, data: AnyID) -> AnyID:
        """Register a newly created data-block, so that a rollback deletes it."""
        self._note_change()
        self._new.append(data)
        return data

    def set(self, struct: Any, name: str, value: object) -> None:
        old = getattr(struct, name)
        if isinstance(old, Vector | Matrix | Quaternion | Euler):
            old = old.copy()
        setattr(struct, name, value)
        self.on_rollback(lambda: setattr(struct, name, old))

    def set_custom(self, owner: Any, name: str, value: object) -> None:
        """Set a custom property, or delete it if `value` is None."""
        old = owner.get(name)
        if old is None and value is None:
            return
        if old is None:
            self.on_rollback(lambda: owner.pop(name, None))
        else:
            kept = old.to_list() if hasattr(old, "to_list") else old
            self.on_rollback(lambda: owner.__setitem__(name, kept))
        if value is None:
            del owner[name]
        else:
            owner[name] = value

    def supersede(self, old: ID | None, new: ID | None) -> None:
        """On commit, delete `old` if it is generated and unused, and give its name to `new`."""
        if old is None:
            return

        def retire() -> None:
            # Linked duplicates may each replace the same data.
            if not exists(old):
                return
            name = old.name
            unused = old.users == 0 and is_generated(old)
            delete_unused([old])
            if new and unused and exists(new):
                new.name = name

        self.on_commit(retire)

    def replace_data(self, obj: Any, data: ID) -> None:
        keys = getattr(obj.data, "shape_keys", None)
        self.supersede(obj.data, data)
        if keys:
            self.on_commit(functools.partial(_name_shape_keys, data, keys.name))
        self.set(obj, "data", data)

    def on_rollback(self, action: Callable[[], object]) -> None:
        self._note_change()
        self._rollbacks.append(action)

    def on_commit(self, action: Callable[[], object], *, first: bool = False) -> None:
        self._note_change()
        self._commits.insert(0 if first else len(self._commits), action)

    def _note_change(self) -> None:
        if self._awaits_first_change:
            self._awaits_first_change = False
            self._until_exit.enter_context(unpausable())
