"""Write a Geometry Nodes group as short code, and lay it out so that people can read it."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Any

import bpy

from ...core.animation.formula import Maths, Operand
from ..transaction import Transaction, mark_generated

_OPERATIONS = {
    "+": "ADD",
    "-": "SUBTRACT",
    "*": "MULTIPLY",
    "/": "DIVIDE",
    "abs": "ABSOLUTE",
    "min": "MINIMUM",
    "max": "MAXIMUM",
    "sqrt": "SQRT",
    "pow": "POWER",
    "exp": "EXPONENT",
    "sin": "SINE",
    "cos": "COSINE",
    "floor": "FLOOR",
}
_COLUMN_WIDTH = 190
_ROW_HEIGHT = 190


@dataclass(frozen=True)
class Wire(Operand):
    """A node's output. Arithmetic on it adds nodes."""

    graph: Graph
    socket: Any

    @property
    def is_vector(self) -> bool:
        return bool(self.socket.type == "VECTOR")

    def combine(self, operator: str, left: Any, right: Any) -> Wire:
        graph = self.graph
        vectors = [value for value in (left, right) if getattr(value, "is_vector", False)]
        if not vectors:
            return graph.call(operator, left, right)
        if operator == "*" and len(vectors) == 1:
            factor = right if vectors[0] is left else left
            return graph.add("ShaderNodeVectorMath", {"operation": "SCALE"}, *vectors, Scale=factor)
        return graph.add("ShaderNodeVectorMath", {"operation": _OPERATIONS[operator]}, left, right)


class Graph(Maths):
    def __init__(self, tx: Transaction, name: str) -> None:
        groups: Any = bpy.data.node_groups
        self.tree = mark_generated(tx.new(groups.new(name, "GeometryNodeTree")))
        self.tree.is_modifier = True
        self.identifiers: dict[str, str] = {}
        """The socket identifier of each group input, by its name."""
        self._inputs = self.tree.nodes.new("NodeGroupInput")
        self._output = self.tree.nodes.new("NodeGroupOutput")
        self.tree.interface.new_socket(
            "Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry"
        )
        self.geometry = self.input("Geometry", "Geometry")

    def input(self, name: str, kind: str, **properties: Any) -> Wire:
        item = self.tree.interface.new_socket(name, in_out="INPUT", socket_type=f"NodeSocket{kind}")
        for key, value in properties.items():
            setattr(item, key, value)
        self.identifiers[name] = item.identifier
        return Wire(self, self._inputs.outputs[name])

    def add(self, kind: str, properties: dict[str, Any], *first: Any, **named: Any) -> Wire:
        """Add a node and return its first output. Its inputs are given in order, or by name."""
        node = self.tree.nodes.new(kind)
        for key, value in properties.items():
            setattr(node, key, value)
        sockets = [socket for socket in node.inputs if socket.enabled]
        by_name = {socket.name: socket for socket in sockets}
        pairs = list(zip(sockets, first, strict=False))
        pairs += [(by_name[name], value) for name, value in named.items()]
        for socket, value in pairs:
            if isinstance(value, Wire):
                self.tree.links.new(value.socket, socket)
            else:
                socket.default_value = value
        return Wire(self, next(socket for socket in node.outputs if socket.enabled))

    def output_of(self, wire: Wire, name: str) -> Wire:
        """Another output of the same node."""
        return Wire(self, wire.socket.node.outputs[name])

    def attribute(self, name: str, kind: str) -> Wire:
        return self.add("GeometryNodeInputNamedAttribute", {"data_type": kind}, name)

    def call(self, function: str, *values: Any) -> Wire:
        operation = _OPERATIONS.get(function, function)
        return self.add("ShaderNodeMath", {"operation": operation}, *values)

    def clamp(self, value: Any) -> Wire:
        return self.add("ShaderNodeClamp", {}, value)

    def keep(self, name: str, value: Any) -> Any:
        if isinstance(value, Wire) and value.socket.node != self._inputs:
            value.socket.node.label = name.replace("_", " ").title()
        return value

    def finish(self, geometry: Wire) -> Any:
        """Connect the group's output, lay the nodes out, and delete those that it does not use."""
        self.tree.links.new(geometry.socket, self._output.inputs[0])
        columns = self._columns()
        rows: Counter[int] = Counter()
        for node, column in columns.items():
            node.location = (-_COLUMN_WIDTH * column, -_ROW_HEIGHT * rows[column])
            node.select = False
            rows[column] += 1
        for node in [node for node in self.tree.nodes if node not in columns]:
            self.tree.nodes.remove(node)
        return self.tree

    def _columns(self) -> dict[Any, int]:
        """For each node that feeds the output, the number of links on its longest path there."""
        upstream: dict[Any, list[Any]] = {}
        for link in self.tree.links:
            upstream.setdefault(link.to_node, []).append(link.from_node)
        columns = {self._output: 0}
        frontier = [self._output]
        while frontier:
            column = columns[frontier[0]] + 1
            sources = (source for node in frontier for source in upstream.get(node, ()))
            frontier = list(dict.fromkeys(sources))
            columns |= dict.fromkeys(frontier, column)
        return columns
