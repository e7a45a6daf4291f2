"""Write a formula once, and get numbers, driver expressions or nodes from it.

A formula uses + - * / on its values, and takes all else from a `Maths`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

_NUMPY_NAMES = {"min": "minimum", "max": "maximum", "pow": "power"}


class Maths:
    """The functions of a formula, on numbers and arrays. Subclasses serve other kinds of value."""

    def call(self, function: str, *values: Any) -> Any:
        """`function` is one of min, max, sqrt, pow, exp, sin, cos and floor."""
        return getattr(np, _NUMPY_NAMES.get(function, function))(*values)

    def clamp(self, value: Any) -> Any:
        return np.clip(value, 0.0, 1.0)

    def keep(self, name: str, value: Any) -> Any:
        """Name an intermediate result, so that drivers and nodes compute it only once."""
        return value


NUMBERS = Maths()


class Operand(ABC):
    """A symbolic value that records arithmetic. Operations such as + 0 and * 1 are folded away."""

    # Makes numpy's numbers hand their operators over to this class.
    __array_ufunc__ = None

    @abstractmethod
    def combine(self, operator: str, left: Any, right: Any) -> Any: ...

    def __add__(self, other: Any) -> Any:
        return self if _is_constant(other, 0) else self.combine("+", self, other)

    def __sub__(self, other: Any) -> Any:
        return self if _is_constant(other, 0) else self.combine("-", self, other)

    def __mul__(self, other: Any) -> Any:
        if _is_constant(other, 0):
            return 0.0
        return self if _is_constant(other, 1) else self.combine("*", self, other)

    def __truediv__(self, other: Any) -> Any:
        return self if _is_constant(other, 1) else self.combine("/", self, other)

    def __rsub__(self, other: Any) -> Any:
        return self.combine("-", other, self)

    __radd__, __rmul__ = __add__, __mul__


def _is_constant(value: Any, number: float) -> bool:
    return not isinstance(value, Operand) and bool(value == number)
