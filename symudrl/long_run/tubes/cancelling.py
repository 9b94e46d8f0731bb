"""Cancel the common factors of each quotient in a circuit, so that fewer denominators die out.

Both operands are expanded as polynomials in the leaves and the earlier quotients. If an action's
share m tends to 0, then m·p / (m·p + m·q) has no model near the limit, but p / (p + q) has one.
Only the quotients that cancel are written anew, as an expansion is longer than its circuit.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from symudrl.errors import TooLarge
from symudrl.long_run.check.ratios import Ratio, Ratios, polynomial_writer
from symudrl.long_run.circuit import Circuit, RationalMap, Recorder, Sum, map_to
from symudrl.runtime.budget import meter, metered

# The share of the budget for one circuit. Quotients that it does not reach stay as they are.
GLANCE = 0.02
MOST_SYMBOLS = 400


def cancelled(circuit: Circuit, leaves: Sequence[int], outputs: Sequence[int]) -> RationalMap:
    """Give a map whose variables are the leaves, with the same outputs for positive leaves."""
    recorder, symbols = Recorder({}, len(leaves)), [*range(len(leaves))]
    new = dict(zip(leaves, symbols))
    new |= {node: recorder.constant(x) for node, x in circuit.constants.items()}
    polynomial, lowest = polynomial_writer(recorder, symbols), _lowest_terms(circuit, leaves)
    for node, gate in circuit.gates:
        if isinstance(gate, Sum):
            new[node] = recorder.dot(*([new[k] for k in side] for side in gate))
            continue
        pair = new[gate[0]], new[gate[1]]
        if node in lowest:
            with suppress(TooLarge), metered():
                pair = polynomial(lowest[node].top), polynomial(lowest[node].bottom)
        new[node] = len(recorder.nodes)
        recorder.nodes.append(type(gate)(*pair))
        symbols.append(new[node])
    return map_to([new[x] for x in outputs], recorder.nodes, len(leaves))


def _lowest_terms(circuit: Circuit, leaves: Sequence[int]) -> dict[int, Ratio]:
    """Give the ratio of the two operands, for each division or share in which it cancels."""
    symbols = [*leaves, *(node for node, gate in circuit.gates if not isinstance(gate, Sum))]
    lowest: dict[int, Ratio] = {}
    if not 0 < len(symbols) <= MOST_SYMBOLS * meter().budget:
        return lowest
    ratios = Ratios({}, len(symbols))
    expanded = dict(zip(symbols, ratios.variables))
    expanded |= {node: ratios.number(x) for node, x in circuit.constants.items()}
    with suppress(TooLarge), metered(GLANCE * meter().budget):
        for node, gate in circuit.gates:
            if isinstance(gate, Sum):
                terms = (expanded[x] * expanded[y] for x, y in zip(*gate))
                expanded[node] = sum(terms, ratios.zero)
                continue
            ratio = expanded[gate[0]] / expanded[gate[1]]
            if ratio.bottom.total_degree() < expanded[gate[1]].top.total_degree():
                lowest[node] = ratio
    return lowest
