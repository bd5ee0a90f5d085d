"""Ways through an ONNX graph and the bodies of its branches and loops."""

import onnx


def subgraphs(node: onnx.NodeProto) -> list[onnx.GraphProto]:
    return [attribute.g for attribute in node.attribute if attribute.HasField("g")]


def all_graphs(graph: onnx.GraphProto) -> list[onnx.GraphProto]:
    """The graph and all that lie within it, outer ones first."""
    graphs = [graph]
    for each in graphs:
        graphs += [subgraph for node in each.node for subgraph in subgraphs(node)]
    return graphs


def reads(graph: onnx.GraphProto) -> list[str]:
    """The names that its nodes read, at any depth."""
    return [name for each in all_graphs(graph) for node in each.node for name in node.input]


def needs(node: onnx.NodeProto) -> list[str]:
    """Its inputs, and what its bodies read."""
    return [*node.input, *(name for subgraph in subgraphs(node) for name in reads(subgraph))]


def replace_nodes(graph: onnx.GraphProto, nodes: list[onnx.NodeProto]) -> None:
    """`nodes` may be the graph's own."""
    copies = onnx.GraphProto(node=nodes).node
    graph.ClearField("node")
    graph.node.extend(copies)
