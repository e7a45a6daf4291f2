"""The nodes that lead to a tree's output, in an order that only their links decide."""

from __future__ import annotations

import re
from typing import Any


class NodeGraph:
    def __init__(self, tree: Any) -> None:
        self._links: dict[Any, list[Any]] = {}
        for link in tree.links:
            if not link.is_muted and link.from_socket.enabled:
                self._links.setdefault(link.to_socket, []).append(link)
        for links in self._links.values():
            links.sort(key=lambda link: link.multi_input_sort_id)
        nodes = [node for node in tree.nodes if _is_output(node)]
        self.numbers = {node: number for number, node in enumerate(nodes)}
        for node in nodes:
            for source in [link.from_node for s in inputs(node) for link in self._links.get(s, ())]:
                if source not in self.numbers:
                    self.numbers[source] = len(nodes)
                    nodes.append(source)

    def sources(self, socket: Any) -> list[tuple[int, str]]:
        """The number of the node and the output of each link into a socket."""
        links = self._links.get(socket, ())
        return [(self.numbers[link.from_node], _output_of(link)) for link in links]


def inputs(node: Any) -> list[Any]:
    """Sorted, since versions show a node's sockets in different orders."""
    enabled = [socket for socket in node.inputs if socket.enabled]
    return sorted(enabled, key=lambda socket: socket.identifier)


def _output_of(link: Any) -> str:
    """Older versions have an output for each data type, as "Value_001", and enable one of them."""
    identifier: str = link.from_socket.identifier
    is_alone = sum(socket.enabled for socket in link.from_node.outputs) == 1
    return re.sub(r"_\d{3}$", "", identifier) if is_alone else identifier


def _is_output(node: Any) -> bool:
    # A zone's input node acts on its output node without a link.
    starts_a_zone = hasattr(node, "pair_with_output")
    return starts_a_zone or bool(node.inputs and not node.outputs and node.type != "VIEWER")
