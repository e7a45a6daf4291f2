"""Turn a formula of `core.maths` into driver expressions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ...core.animation.formula import Maths, Operand
from .drivers import number

_STRENGTHS = {"+": 1, "-": 1, "*": 2, "/": 2}
_ATOM = 3


@dataclass(frozen=True)
class Expression(Operand):
    text: str
    strength: int = _ATOM
    """How tightly it binds. Brackets are scarce, since an expression holds 255 characters."""

    def combine(self, operator: str, left: Any, right: Any) -> Expression:
        strength = _STRENGTHS[operator]
        tighter = strength + (operator in "-/")
        return Expression(f"{text_of(left, strength)}{operator}{text_of(right, tighter)}", strength)


def text_of(value: Any, strength: int = 0) -> str:
    if not isinstance(value, Expression):
        return number(value)
    return value.text if value.strength >= strength else f"({value.text})"


class Formulas(Maths):
    def __init__(self) -> None:
        self.kept: dict[str, str] = {}
        """The expressions that need a driven property of their own, by their variable's name."""

    def call(self, function: str, *values: Any) -> Expression:
        return Expression(f"{function}({','.join(map(text_of, values))})")

    def clamp(self, value: Any) -> Expression:
        return self.call("clamp", value)

    def keep(self, name: str, value: Any) -> Expression:
        self.kept[name] = text_of(value)
        return Expression(name)
