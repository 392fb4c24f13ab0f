"""Lays a graph out as one column of rows, with the arrows that pass other rows in lanes beside it.

One column fits a phone and breaks between any two rows on paper, which a free layout does not.
"""

from collections.abc import Mapping, Sequence

import networkx as nx

MAX_LANES = 6

Arrow = tuple[str, str]


def row_order(graph: nx.DiGraph) -> list[str]:
    """The nodes from top to bottom: each branch in one piece, and else in the graph's own order.

    >>> row_order(nx.DiGraph(["ab", "ax", "bc", "xy", "cz", "yz", "za"]))
    ['a', 'b', 'c', 'x', 'y', 'z']
    """
    rank = {node: number for number, node in enumerate(graph)}
    loop = {node: n for n, nodes in enumerate(nx.strongly_connected_components(graph)) for node in nodes}

    def rooted(arrows: Sequence[Arrow], sign: int) -> nx.DiGraph:
        """A search takes a node's arrows as they were added: a loop's own before those that leave it."""
        ranked = sorted(arrows, key=lambda arrow: (loop[arrow[0]] != loop[arrow[1]], rank[arrow[1]]))
        entered = {head for _, head in arrows}
        roots = sorted(graph, key=lambda node: (node in entered, sign * rank[node]))
        search = nx.DiGraph({(): roots})
        search.add_edges_from(ranked[::sign])
        return search

    left = {node: n for n, node in enumerate(nx.dfs_postorder_nodes(rooted(list(graph.edges), 1), ()))}
    onward = [(tail, head) for tail, head in graph.edges if left[tail] > left[head]]
    return list(nx.dfs_postorder_nodes(rooted(onward, -1), ()))[-2::-1]


def assign_lanes(rows: Sequence[str], weights: Mapping[Arrow, int]) -> dict[Arrow, int]:
    """Each arrow's lane, from 1 beside the rows; 0 straight down. Where lanes run out, the lightest get none.

    >>> assign_lanes("abcd", {("a", "b"): 5, ("a", "c"): 1, ("a", "d"): 2})
    {('a', 'b'): 0, ('a', 'c'): 1, ('a', 'd'): 2}
    """
    row = {node: number for number, node in enumerate(rows)}

    def passed(arrow: Arrow) -> int:
        """As bits. An arrow leaves a row at its foot and enters at its head."""
        low, high = sorted((2 * row[arrow[0]] + 1, 2 * row[arrow[1]]))
        return (2 << high) - (1 << low)

    def pack(arrows: Sequence[Arrow]) -> dict[Arrow, int]:
        taken, lanes = [0] * MAX_LANES, {}
        for arrow in arrows:
            if (
                free := next((n for n, bits in enumerate(taken) if not bits & passed(arrow)), None)
            ) is not None:
                taken[free] |= passed(arrow)
                lanes[arrow] = free + 1
        return lanes

    straight = {arrow: 0 for arrow in weights if row[arrow[1]] == row[arrow[0]] + 1}
    chosen = pack(sorted((arrow for arrow in weights if arrow not in straight), key=lambda a: -weights[a]))
    # With the shortest innermost, the fewest cross.
    nested = pack(sorted(chosen, key=lambda arrow: passed(arrow).bit_count()))
    return straight | (nested if len(nested) == len(chosen) else chosen)
