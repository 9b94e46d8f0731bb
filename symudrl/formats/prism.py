"""The Markov chain of one policy, in the language of the model checker PRISM."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from flint import fmpz, fmpz_mpoly

from symudrl.evaluation.evaluators import free_names
from symudrl.evaluation.exclusions import exclusions
from symudrl.evaluation.expression import Expression, Source, leaf
from symudrl.evaluation.requests import Formula
from symudrl.models.commands import Triple, triples_of
from symudrl.models.distributions import collected
from symudrl.models.task import Task
from symudrl.numbers.assignments import Given, assignment
from symudrl.numbers.functions import RationalFunction, Values
from symudrl.numbers.parsing import to_count
from symudrl.queries.recursion import Recursion, recursion_of
from symudrl.runtime.budget import metered

SUFFIXES = (".prism", ".pm")
# The keywords and functions of PRISM and of Storm, and the names that the export itself uses.
RESERVED = frozenset(
    """A C E F G I P Pmax Pmaxmax Pmaxmin Pmin Pminmax Pminmin R Rmax Rmaxmax Rmaxmin Rmin Rminmax
    Rminmin S U W X atLeastOneOf atMostOneOf bool ceil chain clock const csg ctmc ctmdp double
    dtmc endinit endinvariant endobservables endplayer endrewards endsystem exactlyOneOf false
    filter floor formula func g global h init int invariant label log lts ma max mdp min mod module
    nondeterministic observable observables of player pomdp popta pow prob probabilistic pta rate
    rewards round s smg stochastic success system tptg true""".split()  # noqa: SIM905
)
# A double ends at 10^308, and sums of literals need some room.
LONGEST_WHOLE_PART = 250

# The probability of each next state.
Moves = dict[int, RationalFunction]


def to_prism(run: Recursion | Task, n: object = 0, values: Given = None, /, **named: object) -> str:
    """Return π_n's chain on the commands (s, h, g). Its `P=? [F "success"]` is J_n, exactly.

    `run` is a recursion or a task. Gives the text of a PRISM model, which Storm reads too.
    Parameters get values by name or in `values`, and the others become undefined constants.
    """
    run, n = recursion_of(run), to_count(n, "n")
    task, fixed = run.task, assignment(run.parameters, values, named)
    free = free_names(run.iterates.names, fixed)
    spelled = _spellings(free)
    with metered():
        rows = _chain(run, n, fixed)
        excluded = exclusions(run.objective(n).expression(), [fixed]).texts() if free else []
    issued = collected((triple, p.substitute(fixed)) for triple, p in task.starts.items())
    start = len(task.states)
    lines = [
        f'// The chain of pi_{n}. J_{n} is P=? [F "success"].',
        *(f"// This may differ from the recursion at {point}." for point in excluded),
        *(f"// {spelled[name]} is {name}." for name in free if spelled[name] != name),
        *(f"// s={k}: {state!a}" for k, state in enumerate(task.states.texts)),
        *(f"// g={k}: {goal!a}" for k, goal in enumerate(task.goals.texts)),
        "dtmc",
        *("const double {}; // in [{}, {}]".format(spelled[x], *run.parameters[x]) for x in free),
        "module chain",
        f"  s : [0..{start}] init {start};",
        f"  h : [0..{task.horizon}] init 0;",
        f"  g : [0..{max(1, len(task.goals) - 1)}] init 0;",
    ]

    def command(guard: str, updates: Iterable[tuple[str, RationalFunction]]) -> str:
        return f"  [] {guard} -> {' + '.join(f'{_text(p, spelled)} : {x}' for x, p in updates)};"

    begin = ((f"(s'={s}) & (h'={h}) & (g'={g})", p) for (s, h, g), p in issued.items())
    lines.append(command(f"s={start}", begin))
    for state, goal, low, high, row in _runs(rows):
        moves = ((f"(s'={target}) & (h'=h-1)", p) for target, p in row.items())
        lines.append(command(f"s={state} & g={goal} & h>={low} & h<={high}", moves))
    commanded = {goal for _, goal in task.layers}
    arrived = [f"s={s} & g={g}" for s, g in enumerate(task.goal_of) if g in commanded]
    lines += [f"  [] h=0 & s<{start} -> true;", "endmodule"]
    return "\n".join([*lines, f'label "success" = h=0 & ({" | ".join(arrived)});\n'])


def _spellings(names: Sequence[str]) -> dict[str, str]:
    """Return a name for each parameter that PRISM and Storm accept."""
    spelled: dict[str, str] = {}
    for name in names:
        # Storm keeps two leading underscores for itself, and sees `endmodule` within any name.
        spelling = re.sub(r"^(?=__)", "p", name).replace("endmodule", "end_module")
        while (
            spelling in RESERVED
            or spelling in spelled.values()
            or (spelling != name and spelling in names)
        ):
            spelling += "_"
        spelled[name] = spelling
    return spelled


def _chain(run: Recursion, n: int, fixed: Values) -> dict[Triple, Moves]:
    task, source = run.task, Source(run.iterates, "policy", n)
    triples = sorted(triples_of(task.layers), key=lambda x: (x[0], x[2], x[1]))
    actions = range(len(task.actions))
    leaves = Expression([leaf(source, (*triple, a)) for triple in triples for a in actions])
    entries = iter(Formula([fixed]).answer(leaves).values)
    known: dict[tuple[int, tuple[RationalFunction, ...]], Moves] = {}

    def row(state: int, policy: tuple[RationalFunction, ...]) -> Moves:
        if (state, policy) not in known:
            pairs = zip(policy, task.mdp.kernel[state])
            moves = ((t, x * p.substitute(fixed)) for x, to in pairs for t, p in to.items())
            known[state, policy] = collected(moves)
        return known[state, policy]

    return {x: row(x[0], tuple(next(entries).pieces[0] for _ in actions)) for x in triples}


def _runs(rows: Mapping[Triple, Moves]) -> Iterator[tuple[int, int, int, int, Moves]]:
    """Yield (state, goal, first horizon, last horizon, moves) for horizons that move alike."""
    for (state, goal, row), group in groupby(rows, lambda x: (x[0], x[2], rows[x])):
        horizons = [horizon for _, horizon, _ in group]
        yield state, goal, horizons[0], horizons[-1], row


def _text(function: RationalFunction, spelled: Mapping[str, str]) -> str:
    # Both parts are divided by one power of ten, which keeps the quotient exact.
    largest = max(map(abs, [*function.numerator.coeffs(), *function.denominator.coeffs()]))
    places = max(0, len(str(largest)) - LONGEST_WHOLE_PART)

    def literal(value: fmpz) -> str:
        # Always with a point: PRISM's integers have 32 bits, and Storm divides them as integers.
        digits = str(abs(value)).zfill(places + 1)
        point = len(digits) - places
        return f"{digits[:point]}.{digits[point:].rstrip('0') or '0'}"

    def polynomial(given: fmpz_mpoly) -> str:
        text = ""
        for powers, coefficient in given.terms():
            named = [(spelled[x], k) for x, k in zip(given.context().names(), powers) if k]
            factors = [x if k == 1 else f"pow({x},{k})" for x, k in named]
            text += ("+" if coefficient > 0 else "-") + "*".join([literal(coefficient), *factors])
        return f"({text.removeprefix('+')})"

    top = polynomial(function.numerator)
    is_whole = function.denominator.is_one() and not places
    return top if is_whole else f"{top}/{polynomial(function.denominator)}"
