"""The kinds of setting: how each checks a value, and which Blender property shows it."""

from __future__ import annotations

import itertools
import json
import numbers
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, TypeAlias

import bpy
import numpy as np
from bpy.types import ID, Object

from ...blender.data.objects import Place
from ...core.errors import MotionError

Position: TypeAlias = tuple[float, float, float]
Link: TypeAlias = Place | Position | ID

LAST_FRAME = 1_048_574
"""Blender's own limit."""
MAX_DISTANCE = 1e7
"""The largest coordinate or distance that a setting may have."""
_FLOAT32_TOLERANCE = 1e-7


@dataclass(frozen=True)
class Spec(ABC):
    label: str
    description: str
    _: KW_ONLY
    shown: Callable[[Any], bool] | None = None
    """Given all the settings, whether this one has any effect."""
    section: str = ""
    """The title of the collapsible section of the panel that shows it."""

    @abstractmethod
    def accepted_type(self) -> str:
        """The annotation of what `clean` takes. The API's types are generated from it."""

    @abstractmethod
    def stored_type(self) -> str:
        """The annotation of what `clean` returns."""

    @abstractmethod
    def clean(self, name: str, value: Any) -> Any:
        """The value as it is stored, or a `MotionError`."""


@dataclass(frozen=True)
class Plain(Spec):
    """A setting that one Blender property holds."""

    _: KW_ONLY
    keyable: bool = False
    is_plain_until_keyed: bool = False
    """Whether a keyable setting is in the fingerprint like any other while it has no keys."""

    has_widget: ClassVar[bool] = True
    holds_names: ClassVar[bool] = False

    @abstractmethod
    def property(self, **options: Any) -> Any: ...

    def item_properties(self, **options: Any) -> dict[str, Any]:
        """The properties of each entry, if the property is a collection."""
        return {}

    def store(self, entries: Any, value: Any) -> None:
        """Write the value into that collection, which already has the right length."""
        raise NotImplementedError

    def to_property(self, value: Any) -> Any:
        return value

    def from_property(self, value: Any) -> Any:
        return as_stored(value) if isinstance(value, float) else value


@dataclass(frozen=True)
class Number(Plain):
    low: float
    high: float
    soft: tuple[float, float] | None = None
    """The range of the slider, if that is narrower than the limits."""
    subtype: str = "NONE"
    whole: bool = False
    unit: str = ""

    def accepted_type(self) -> str:
        return "IntLike" if self.whole else "FloatLike"

    def stored_type(self) -> str:
        return "int" if self.whole else "float"

    def clean(self, name: str, value: Any) -> float:
        is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
        # Blender holds the limits as float32 too, which may lie just outside them.
        low = self.low - _FLOAT32_TOLERANCE * abs(self.low)
        high = self.high + _FLOAT32_TOLERANCE * abs(self.high)
        if not is_number or not low <= value <= high or (self.whole and value != int(value)):
            noun = "whole number" if self.whole else "number"
            raise MotionError(
                f"{name} must be a {noun} from {self.low:,.10g} to "
                f"{self.high:,.10g}, not {value!r}."
            )
        return int(value) if self.whole else as_stored(value)

    def property(self, **options: Any) -> Any:
        soft_min, soft_max = self.soft or (self.low, self.high)
        make: Any = bpy.props.IntProperty if self.whole else bpy.props.FloatProperty
        if self.unit:
            options["unit"] = self.unit
        return make(
            subtype=self.subtype,
            min=self.low,
            max=self.high,
            soft_min=soft_min,
            soft_max=soft_max,
            **options,
        )


@dataclass(frozen=True)
class Frame(Number):
    low: float = -LAST_FRAME
    high: float = LAST_FRAME
    whole: bool = True


@dataclass(frozen=True)
class Triple(Plain):
    """A number for each of X, Y and Z."""

    low: float
    high: float
    subtype: str
    is_uniform: bool = False
    """Whether one number may stand for all three."""

    def accepted_type(self) -> str:
        return "VectorLike | FloatLike" if self.is_uniform else "VectorLike"

    def stored_type(self) -> str:
        return "Position"

    def clean(self, name: str, value: Any) -> Position:
        is_list = hasattr(value, "__len__") and getattr(value, "ndim", 1) == 1
        items = list(value) if is_list else [value] * 3 * self.is_uniform
        if len(items) != 3:
            forms = "a number, or 3 numbers" if self.is_uniform else "3 numbers"
            raise MotionError(f"{name} must be {forms} for X, Y and Z, not {value!r}.")
        each = Number(self.label, self.description, self.low, self.high)
        return as_position(each.clean(f"Each number of {name}", item) for item in items)

    def property(self, **options: Any) -> Any:
        make: Any = bpy.props.FloatVectorProperty
        return make(subtype=self.subtype, min=self.low, max=self.high, **options)

    def from_property(self, value: Any) -> Position:
        return as_position(value)


@dataclass(frozen=True)
class Toggle(Plain):
    def accepted_type(self) -> str:
        return "BoolLike"

    def stored_type(self) -> str:
        return "bool"

    def clean(self, name: str, value: Any) -> bool:
        if not isinstance(value, numbers.Integral | np.bool_) or value not in (0, 1):
            raise MotionError(f"{name} must be True or False, not {value!r}.")
        return bool(value)

    def property(self, **options: Any) -> Any:
        return bpy.props.BoolProperty(**options)


@dataclass(frozen=True)
class Choice(Plain):
    items: Mapping[str, tuple[str, str]]
    """Labels and descriptions. Files store an item's position, so only ever append."""

    def accepted_type(self) -> str:
        return f"Literal{json.dumps(list(self.items))}"

    def stored_type(self) -> str:
        return self.accepted_type()

    def clean(self, name: str, value: Any) -> str:
        if not isinstance(value, str) or value not in self.items:
            raise MotionError(f"{name} must be one of {', '.join(self.items)}, not {value!r}.")
        return value

    def property(self, **options: Any) -> Any:
        items = [(name, *texts) for name, texts in self.items.items()]
        return bpy.props.EnumProperty(items=items, **options)


@dataclass(frozen=True)
class Path(Plain):
    holds_names = True

    def accepted_type(self) -> str:
        return "str"

    def stored_type(self) -> str:
        return "str"

    def clean(self, name: str, value: Any) -> str:
        if not isinstance(value, str) or "\0" in value:
            raise MotionError(f"{name} must be a path such as data.lens, not {value!r}.")
        return value

    def property(self, **options: Any) -> Any:
        return bpy.props.StringProperty(**options)


@dataclass(frozen=True)
class Text(Path):
    def clean(self, name: str, value: Any) -> str:
        if not isinstance(value, str) or "\0" in value:
            raise MotionError(f"{name} must be text, not {value!r}.")
        return value


@dataclass(frozen=True)
class Folder(Text):
    def accepted_type(self) -> str:
        return "str | PathLike[str]"

    def clean(self, name: str, value: Any) -> str:
        return super().clean(name, os.fspath(value) if isinstance(value, os.PathLike) else value)

    def property(self, **options: Any) -> Any:
        return bpy.props.StringProperty(subtype="DIR_PATH", **options)


@dataclass(frozen=True)
class VertexGroup(Path):
    def accepted_type(self) -> str:
        return "str | VertexGroup"

    def clean(self, name: str, value: Any) -> str:
        value = value.name if isinstance(value, bpy.types.VertexGroup) else value
        if not isinstance(value, str) or "\0" in value:
            raise MotionError(f"{name} must be the name of a vertex group, not {value!r}.")
        return value

    def property(self, **options: Any) -> Any:
        return bpy.props.StringProperty(search=_group_names, **options)


def _group_names(_values: Any, context: Any, _text: str) -> list[str]:
    """The vertex groups of the active object and its parents, one of which is the source."""
    names: list[str] = []
    obj = context.active_object
    while obj:
        names.extend(obj.vertex_groups.keys())
        obj = obj.parent
    return names


@dataclass(frozen=True)
class Listing(Plain):
    """A list, stored as JSON."""

    has_widget = False

    def property(self, **options: Any) -> Any:
        options["options"] = options["options"] | {"HIDDEN"}
        return bpy.props.StringProperty(**options)

    def to_property(self, value: Any) -> str:
        return json.dumps(value) if value else ""

    def from_property(self, value: Any) -> Any:
        return tuple(tuple(v) if isinstance(v, list) else v for v in json.loads(value or "[]"))


@dataclass(frozen=True)
class Names(Listing):
    max_count: int

    holds_names = True

    def accepted_type(self) -> str:
        return "Iterable[str | Named]"

    def stored_type(self) -> str:
        return "tuple[str, ...]"

    def clean(self, name: str, value: Any) -> tuple[str, ...]:
        items = listed(name, [value] if isinstance(value, str) else value, self.max_count)
        names = [getattr(item, "name", item) for item in items]
        if wrong := [item for item in names if not isinstance(item, str)]:
            raise MotionError(f"{name} must be a list of names, but it holds {wrong[0]!r}.")
        return tuple(dict.fromkeys(names))


@dataclass(frozen=True)
class Rows(Listing):
    """Rows of numbers, which must be sorted by their first column."""

    columns: tuple[str, ...]
    max_count: int

    def accepted_type(self) -> str:
        return "Iterable[VectorLike]"

    def stored_type(self) -> str:
        return "tuple[tuple[float, ...], ...]"

    def clean(self, name: str, value: Any) -> tuple[tuple[float, ...], ...]:
        items = listed(name, value, self.max_count)
        try:
            rows = np.array(items, dtype=float).reshape(len(items), len(self.columns))
        except (TypeError, ValueError):
            rows = np.full((1, 1), np.nan)
        if not np.all(np.abs(rows) <= LAST_FRAME) or np.any(np.diff(rows[:, 0]) < 0):
            raise MotionError(
                f"{name} must be rows of ({', '.join(self.columns)}), in order of "
                f"{self.columns[0]}, with no number beyond {LAST_FRAME:,}."
            )
        return tuple(map(tuple, rows.round(6).tolist()))


@dataclass(frozen=True)
class Input(Spec):
    """An object, a bone or a position that an effect reads, or a list of them."""

    _: KW_ONLY
    max_count: int | None = None
    """The longest list, or None for a single value."""
    objects: bool = True
    bones: bool = False
    positions: bool = False
    fixed: bool = False
    """Whether it can only be given when the effect is made."""
    optional: bool = False
    any_data: bool = False
    """Whether it may be a world, a material or any other data."""
    effects: bool = False
    """Whether an `Effect` may be given in place of its owner."""
    pulls: bool = True
    """Whether the result follows this input around, as it does not follow a collider."""
    among: str = ""
    """The collection of `bpy.data` that it must come from, if that is not the objects."""

    def accepted_type(self) -> str:
        types = self._link_types()
        if self.positions:
            types.append("VectorLike")
        if self.effects:
            types.append("Effect")
        accepted = " | ".join(types)
        if self.max_count:
            accepted = f"Iterable[{accepted}]"
            if self.objects:
                accepted += " | Object"
        return f"{accepted} | None" if self.optional else accepted

    def stored_type(self) -> str:
        types = self._link_types()
        if self.positions:
            types.append("Position")
        stored = " | ".join(types)
        if self.max_count:
            return f"tuple[{stored}, ...]"
        return f"{stored} | None" if self.optional else stored

    def clean(self, name: str, value: Any) -> Any:
        if self.optional and value is None:
            return () if self.max_count else None
        if self.max_count is None:
            return self._link(name, value)
        items = listed(name, [value] if isinstance(value, Object) else value, self.max_count)
        return tuple(self._link(f"{name}[{i}]", item) for i, item in enumerate(items))

    def _link_types(self) -> list[str]:
        """The types of one link that is Blender data."""
        if self.among:
            collection: Any = bpy.data.bl_rna.properties[self.among]
            return [collection.fixed_type.identifier]
        types = []
        if self.objects:
            types.append("ID" if self.any_data else "Object")
        if self.bones:
            types.append("tuple[Object, str]")
        return types

    def _link(self, name: str, value: Any) -> Any:
        if self.effects and not isinstance(value, ID):
            value = getattr(value, "owner", value)
        if self.among:
            if isinstance(value, ID) and _original(name, value) in getattr(bpy.data, self.among)[:]:
                return value.original
            raise MotionError(f"{name} must be one of the file's {self.among}, not {value!r}.")
        if self.objects and isinstance(value, ID if self.any_data else Object):
            return _original(name, value)
        items = list(value) if hasattr(value, "__len__") and not isinstance(value, str) else []
        if self.bones and len(items) == 2 and isinstance(items[0], Object):
            armature, bone = _original(name, items[0]), items[1]
            if bone not in [known.name for known in getattr(armature.data, "bones", ())]:
                raise MotionError(
                    f'{name}: "{armature.name}" has no bone {bone!r}. Choose another.'
                )
            return armature, bone
        if self.positions and len(items) == 3 and all(isinstance(i, numbers.Real) for i in items):
            if not all(abs(item) <= MAX_DISTANCE for item in items):
                raise MotionError(
                    f"{name} must be finite and within {MAX_DISTANCE:,.0f} of the origin."
                )
            return as_position(items)
        forms = {
            "an object": self.objects,
            "(armature, bone name)": self.bones,
            "a vector of 3 numbers": self.positions,
        }
        allowed = " or ".join(form for form, accepted in forms.items() if accepted)
        raise MotionError(f"{name} must be {allowed}, not {value!r}.")


def fraction(label: str, description: str, **options: Any) -> Number:
    return Number(label, description, low=0, high=1, subtype="FACTOR", **options)


def distance(label: str, description: str, **options: Any) -> Number:
    return Number(
        label, description, low=0, high=MAX_DISTANCE, soft=(0, 10), subtype="DISTANCE", **options
    )


def seconds(
    label: str, description: str, minimum: float, soft: tuple[float, float], **options: Any
) -> Number:
    return Number(
        label, description, low=minimum, high=600, soft=soft, subtype="TIME_ABSOLUTE", **options
    )


def seed_spec(**options: Any) -> Number:
    return Number(
        "Seed",
        "Each seed gives a different random variation",
        low=0,
        high=2**31 - 1,
        whole=True,
        **options,
    )


def where(name: str, *values: Any) -> Callable[[Any], bool]:
    """A condition for `shown` that holds while the named setting has one of these values."""
    return lambda settings: getattr(settings, name) in values


def as_stored(value: Any) -> float:
    """The shortest number that Blender stores as the same float32, so that 0.2 stays 0.2."""
    return float(str(np.float32(value)))


def as_position(values: Iterable[Any]) -> Position:
    x, y, z = map(as_stored, values)
    return x, y, z


def object_of(link: Link | None) -> Object | None:
    first = link[0] if isinstance(link, tuple) else link
    return first if isinstance(first, Object) else None


def listed(name: str, value: Any, max_count: int) -> list[Any]:
    if isinstance(value, str) or not isinstance(value, Iterable):
        raise MotionError(f"{name} must be a list, not {value!r}.")
    items = list(itertools.islice(value, max_count + 1))
    if len(items) > max_count:
        raise MotionError(f"{name} may hold at most {max_count:,}. Split it over effects.")
    return items


def _original(name: str, obj: ID) -> Any:
    """The original of evaluated data, or a `MotionError` if the data has been deleted."""
    try:
        return obj.original
    except ReferenceError:
        raise MotionError(f"{name} is an object that has been deleted. Choose another.") from None
