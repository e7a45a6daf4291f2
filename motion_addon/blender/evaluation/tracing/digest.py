"""A hash of traced values that can also be compared across Blender versions.

Versions differ in which properties they have, and in the defaults that they report. So values are
kept in tables, with a row for each struct and a column for each property. Within one version, one
exact hash of everything is compared. Across versions, a checksum of each column is.
"""

from __future__ import annotations

import base64
import functools
import hashlib
import marshal
import struct
import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ... import compat

# The last format whose bytes depend on the values alone, and not on which of them are shared.
_MARSHAL_FORMAT = 2
_PACKED_COLUMN = struct.Struct("<II?")


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    columns: tuple[str, ...]
    neutral: Mapping[str, object] = field(default_factory=dict)
    """For a column, the value with which Blender acts like a version that lacks the property.

    A column that is not listed is taken to make no difference to such a version.
    """


class _Column(NamedTuple):
    checksum: int
    is_neutral: bool


class Digest:
    def __init__(self) -> None:
        self.rows: defaultdict[Table, list[Any]] = defaultdict(list)
        self._common = hashlib.blake2b(digest_size=16)
        self._write: Callable[[bytes], None] = self._common.update
        self._recorded: dict[Hashable, bytes] = {}

    def add(self, *values: object) -> None:
        """Hash values that are the same in every version."""
        for value in values:
            if not isinstance(value, np.ndarray):
                self._write(repr(value).encode())
            elif value.dtype.char == "d":
                # numpy reads Blender's vectors in double precision before 5.0, and single after.
                self._write(value.astype(np.float32).tobytes())
            else:
                self._write(value.tobytes())

    def add_as_before(self, key: Hashable, adding: Callable[[], None]) -> None:
        """Call `adding`, which may only `add`. For a known key, repeat what it added instead."""
        if key not in self._recorded:
            chunks: list[bytes] = []
            self._write = chunks.append
            try:
                adding()
            finally:
                self._write = self._common.update
            self._recorded[key] = b"".join(chunks)
        self._write(self._recorded[key])

    def add_optional(self, owner: str, name: str, value: object) -> None:
        """Hash a plain value that another version may not have."""
        self.rows[_one_column(owner, name)].append([value])

    @property
    def exact(self) -> str:
        whole = self._common.copy()
        for table, rows in self.rows.items():
            whole.update(marshal.dumps((table.name, rows), _MARSHAL_FORMAT))
        return whole.hexdigest()

    @property
    def stamp(self) -> str:
        """The text to store, for `matches`."""
        packed = b"".join(_PACKED_COLUMN.pack(key, *c) for key, c in self._columns().items())
        columns = base64.b64encode(packed).decode()
        return " ".join([compat.VERSION, self.exact, self._common.hexdigest(), columns])

    def matches(self, stamp: str) -> bool:
        """Whether the values are those from which the stamp was made, in whichever version."""
        try:
            version, exact, common, packed = stamp.split(" ")
            if version == compat.VERSION:
                return exact == self.exact
            unpacked = _PACKED_COLUMN.iter_unpack(base64.b64decode(packed))
        except (ValueError, struct.error):
            return False
        then, now = {key: _Column(*column) for key, *column in unpacked}, self._columns()
        return (
            common == self._common.hexdigest()
            and all(then[key].checksum == now[key].checksum for key in then.keys() & now.keys())
            and all((then.get(key) or now[key]).is_neutral for key in then.keys() ^ now.keys())
        )

    def _columns(self) -> dict[int, _Column]:
        columns: dict[int, _Column] = {}
        for table, rows in self.rows.items():
            for name, values in zip(table.columns, zip(*rows, strict=True), strict=True):
                key = zlib.crc32(f"{table.name}.{name}".encode())
                checksum, is_neutral = columns.get(key, (0, True))
                if name in table.neutral:
                    is_neutral &= values.count(table.neutral[name]) == len(values)
                portable = compat.portable_values(table.name, name, values)
                checksum = zlib.crc32(marshal.dumps(portable, _MARSHAL_FORMAT), checksum)
                columns[key] = _Column(checksum, is_neutral)
        return columns


@functools.cache
def _one_column(owner: str, name: str) -> Table:
    return Table(f"{owner} {name}", ("",))


def is_from_this_version(stamp: str) -> bool:
    return stamp.partition(" ")[0] == compat.VERSION
