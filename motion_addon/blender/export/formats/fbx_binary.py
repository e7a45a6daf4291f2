"""The tree of records in a binary FBX 7.4 file, which is the version that Blender writes."""

from __future__ import annotations

import struct
import zlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np

_HEADER_SIZE = 27
_RECORD = struct.Struct("<IIIB")
"""The offset of its end, the number and the size of its values, and the length of its name."""
_END_OF_LIST = bytes(_RECORD.size)
_ARRAY = struct.Struct("<III")
"""Its length, whether it is compressed, and its size."""
_SCALAR_SIZES = {"B": 1, "C": 1, "Z": 1, "Y": 2, "I": 4, "F": 4, "D": 8, "L": 8}
_ARRAY_CODES = {"int32": b"i", "int64": b"l", "float32": b"f"}
_MIN_COMPRESSED_SIZE = 128
# The footer has padding to a multiple of 16 bytes between these two parts.
_FOOTER_HEAD, _FOOTER_TAIL = 20, 140


class Id(int):
    """A number that is stored in 64 bits, such as an object's identity or a time."""


@dataclass(slots=True)
class Record:
    name: str
    values: list[bytes] = field(default_factory=list)
    """Each still encoded, after the letter of its type."""
    children: list[Record] = field(default_factory=list)
    has_list: bool = False
    """Whether it ends a list of children even if it has none, as some records must."""

    def add(self, name: str, *values: Any, has_list: bool = False) -> Record:
        self.children.append(Record(name, list(map(encoded, values)), has_list=has_list))
        return self.children[-1]

    def child(self, name: str) -> Record:
        return next(child for child in self.children if child.name == name)

    def number(self, index: int) -> int:
        return int.from_bytes(self.values[index][1:], "little", signed=True)

    def text(self, index: int) -> str:
        return self.values[index][5:].decode(errors="surrogateescape")


def encoded(value: Any) -> bytes:
    if isinstance(value, str):
        data = value.encode(errors="surrogateescape")
        return b"S" + struct.pack("<I", len(data)) + data
    if isinstance(value, np.ndarray):
        is_compressed = value.nbytes > _MIN_COMPRESSED_SIZE
        data = zlib.compress(value.tobytes(), 1) if is_compressed else value.tobytes()
        header = _ARRAY.pack(len(value), is_compressed, len(data))
        return _ARRAY_CODES[value.dtype.name] + header + data
    if isinstance(value, Id):
        return b"L" + struct.pack("<q", value)
    return (
        b"I" + struct.pack("<i", value)
        if isinstance(value, int)
        else b"D" + struct.pack("<d", value)
    )


class File:
    def __init__(self, data: bytes) -> None:
        self._header = data[:_HEADER_SIZE]
        children, end = _read_list(data, _HEADER_SIZE)
        self.root = Record("", children=children)
        self._footer = data[end : end + _FOOTER_HEAD], data[-_FOOTER_TAIL:]

    def encoded(self) -> bytes:
        data = bytearray(self._header)
        _write_list(data, self.root.children)
        data += self._footer[0]
        data += bytes(16 - len(data) % 16) + self._footer[1]
        return bytes(data)


def _read_list(data: bytes, at: int) -> tuple[list[Record], int]:
    """The records up to the end of the list, and the offset after that."""
    records: list[Record] = []
    while True:
        end, count, _, name_size = _RECORD.unpack_from(data, at)
        at += _RECORD.size
        if not end:
            return records, at
        record = Record(data[at : at + name_size].decode())
        at += name_size
        for _ in range(count):
            record.values.append(data[at : at + _value_size(data, at)])
            at += len(record.values[-1])
        if at < end:
            record.has_list = True
            record.children, at = _read_list(data, at)
        records.append(record)


def _value_size(data: bytes, at: int) -> int:
    code = chr(data[at])
    if code in _SCALAR_SIZES:
        return 1 + _SCALAR_SIZES[code]
    if code in "RS":
        return 5 + int.from_bytes(data[at + 1 : at + 5], "little")
    return int(1 + _ARRAY.size + _ARRAY.unpack_from(data, at + 1)[2])


def _write_list(data: bytearray, records: list[Record]) -> None:
    for record in records:
        start, name, values = len(data), record.name.encode(), b"".join(record.values)
        data += _END_OF_LIST + name + values
        if record.children or record.has_list:
            _write_list(data, record.children)
        _RECORD.pack_into(data, start, len(data), len(record.values), len(values), len(name))
    data += _END_OF_LIST
