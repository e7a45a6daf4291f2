"""The types of the values that scripts may pass as settings."""

from __future__ import annotations

from typing import Any, Protocol, TypeAlias, TypeVar

import numpy as np

FloatLike: TypeAlias = float | np.floating[Any] | np.integer[Any]
IntLike: TypeAlias = int | np.integer[Any]
BoolLike: TypeAlias = bool | np.bool_

Default = TypeVar("Default")
"""What a keyword takes to ask for its default: None when creating, and Never when updating."""


class VectorLike(Protocol):
    """Numbers in a tuple, a list, a `mathutils.Vector` or a numpy array."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> FloatLike: ...


class Named(Protocol):
    """Blender data that stands for its name, such as a bone."""

    @property
    def name(self) -> str: ...
