"""What a skin's mesh was like when it was built, which tells the user's edits from the rest.

The mesh carries this itself: its positions in a hidden attribute, which follows the vertices
through Edit Mode, and checksums of its topology and its attributes in a custom property.
"""

from __future__ import annotations

import json
import zlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ....blender.data import armatures
from ....blender.data.bulk import read, write
from ....blender.geometry import meshes
from ....blender.transaction import Transaction
from ....core.errors import MotionError
from ....core.geometry.vectors import Array
from ..state import HoseData
from .look import Look

CHECKSUMS = "motion_baseline"
NORMALS = ".normals"
"""The key of the custom normals among the attributes' checksums."""
_POSITIONS = ".motion_baseline"
# Blender adds and drops these as it likes while all their values are zero.
_OPTIONAL = {"material_index", "sharp_edge", "sharp_face", "uv_seam"}


@dataclass(frozen=True)
class Baseline:
    positions: Array
    """For each present vertex. It is zero for those that the user has joined in."""
    topology: int
    attributes: dict[str, int]
    is_guess: bool = False
    """Whether the mesh is simply taken to be unedited, since there is no telling."""

    @classmethod
    def of_new(cls, mesh: Any) -> Baseline:
        return cls(read(mesh.vertices, "co", 3), topology_checksum(mesh), attribute_checksums(mesh))

    @classmethod
    def of_skin(cls, effect: HoseData, mesh: Any) -> Baseline:
        attribute = mesh.attributes.get(_POSITIONS)
        if attribute is None or CHECKSUMS not in mesh:
            return _rebuilt(effect, mesh)
        return cls(read(attribute.data, "vector", 3), *json.loads(mesh[CHECKSUMS]))

    def store(self, tx: Transaction, mesh: Any) -> None:
        def write_positions(positions: Array | None) -> None:
            if _POSITIONS in mesh.attributes:
                mesh.attributes.remove(mesh.attributes[_POSITIONS])
            if positions is not None:
                attribute = mesh.attributes.new(_POSITIONS, "FLOAT_VECTOR", "POINT")
                write(attribute.data, "vector", positions)

        attribute = mesh.attributes.get(_POSITIONS)
        old = read(attribute.data, "vector", 3) if attribute else None
        tx.on_rollback(lambda: write_positions(old))
        write_positions(self.positions)
        tx.set_custom(mesh, CHECKSUMS, json.dumps([self.topology, self.attributes]))


def topology_checksum(mesh: Any) -> int:
    checksum = zlib.crc32(f"{len(mesh.vertices)} {len(mesh.edges)}".encode())
    checksum = zlib.crc32(read(mesh.polygons, "loop_start", 1, np.int32).tobytes(), checksum)
    return zlib.crc32(read(mesh.loops, "vertex_index", 1, np.int32).tobytes(), checksum)


def attribute_checksums(mesh: Any) -> dict[str, int]:
    checksums = {
        attribute.name: zlib.crc32(attribute.values.tobytes())
        for attribute in meshes.attributes(mesh)
        if attribute.name != "position"
        and (attribute.name not in _OPTIONAL or attribute.values.any())
    }
    if mesh.has_custom_normals:
        # Normals change with the vertices, so only their presence is recorded.
        checksums[NORMALS] = 0
    return checksums


def _rebuilt(effect: HoseData, mesh: Any) -> Baseline:
    """For a skin from a release that stored no baseline. It is built again as it was then."""
    look, present = Look.baked(effect.state), Baseline.of_new(mesh)
    guess = replace(present, is_guess=True)
    if look.style == "LINKS" and effect.settings.link is None:
        return guess
    names = [armatures.segment_name(index) for index in range(look.segments)]
    try:
        with Transaction(is_scratch=True) as scratch:
            built = Baseline.of_new(look.new_mesh(scratch, effect, names)[0])
    except MotionError:
        return guess
    is_same = built.topology == present.topology
    if look.link_fingerprint in ("", Look.wanted(effect).link_fingerprint):
        return built if is_same else replace(built, positions=present.positions)
    if is_same:
        moved = np.abs(present.positions - built.positions).reshape(look.segments, -1).max(axis=1)
        if moved.min() < 1e-5 * look.length:
            return built
    # Every link differs, so it is probably the link's own mesh that has been edited since.
    from_link = {
        name: value for name, value in present.attributes.items() if name in built.attributes
    }
    return replace(guess, attributes=from_link)
