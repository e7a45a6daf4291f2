"""Turn a formula of `core.animation.formula` into driver expressions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ...core.animation.formula import Maths, Operand
from .drivers import number

_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2}
_ATOM_PRECEDENCE = 3


@dataclass(frozen=True)
class Expression(Operand):
    text: str
    precedence: int = _ATOM_PRECEDENCE
    """Used to leave out needless brackets, since an expression holds only 255 characters."""

    def combine(self, operator: str, left: Any, right: Any) -> Expression:
        precedence = _PRECEDENCE[operator]
        # Subtraction and division are not associative: a-(b-c) keeps its brackets.
        right_precedence = precedence + 1 if operator in "-/" else precedence
        text = f"{text_of(left, precedence)}{operator}{text_of(right, right_precedence)}"
        return Expression(text, precedence)


def text_of(value: Any, precedence: int = 0) -> str:
    if not isinstance(value, Expression):
        return number(value)
    return value.text if value.precedence >= precedence else f"({value.text})"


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
