"""The paper's long-run bounds for a given task: whether each applies, its values and its reach.

They are Corollaries 27, 33 and 36 of Štrupl et al. The first and the last are repaired: α has
N(N+1) for N(N−1); in Corollary 36 it is Lemma 42's, and κ_h is taken at the fewest optimal actions
of any critical state.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Literal, Protocol, overload

from flint import fmpq

from symudrl.analyses.maps import h_root, peak, u, z_gap, z_root
from symudrl.errors import InputError, TooLarge, Undecided, brief, brief_repr
from symudrl.evaluation.precision import Certain, certified, decided
from symudrl.evaluation.recheck import fraction
from symudrl.evaluation.requests import point_of
from symudrl.long_run.flow import flow_bound
from symudrl.long_run.problem import Problem
from symudrl.models.commands import Triple
from symudrl.models.mdp import MDP
from symudrl.models.task import Task
from symudrl.numbers.assignments import Given, assignment
from symudrl.numbers.floats import as_decimal, as_decimals
from symudrl.numbers.functions import ONE, Values
from symudrl.numbers.parsing import to_rational
from symudrl.numbers.reals import Real, is_positive, shortened
from symudrl.queries.quantity import kernel_distance
from symudrl.queries.recursion import Recursion
from symudrl.results.conversion import to_sympy
from symudrl.results.enclosure import Enclosure, digit_count
from symudrl.results.exact import ExactRational
from symudrl.runtime.budget import metered
from symudrl.runtime.layout import html_card


@dataclass(frozen=True)
class Setting:
    """The numbers through which the corollaries depend on a task, its λ_0 and its recursion."""

    horizon: int
    actions: int
    epsilon: fmpq
    least_start: fmpq
    least_critical_start: fmpq
    fewest_optimal: int
    least_initial_mass: fmpq
    optimum: fmpq
    # Lemma 41's lower bound on the objective of the ε-regular optimal policies.
    regularised_optimum: fmpq


Constants = Mapping[str, Real | list[Real]]


class Corollary(Protocol):
    def __call__(self, setting: Setting, delta: fmpq, premises_only: bool = False) -> Constants: ...


@dataclass(frozen=True)
class Ladder:
    """The constants of Corollaries 27 and 36. Entry h − 1 of each list is for the horizon h."""

    alpha: fmpq
    beta: list[Real]
    gamma: list[Real]
    kappa: list[Real]
    action_value_error: Real
    value_error: Real
    objective_error: Real


class UnmetPremise(Exception):
    """A premise on δ fails. `is_threshold` says that δ is exactly where the premises end."""

    def __init__(self, premise: str, is_threshold: bool) -> None:
        self.premise, self.is_threshold = premise, is_threshold


def _require(premise: str, margin: Real, is_last: bool = False) -> None:
    if not is_positive(margin):
        raise UnmetPremise(premise, is_last and isinstance(margin, fmpq) and margin == 0)


def _ladder(setting: Setting, delta: fmpq, alpha: fmpq, gap: Callable[[Real], Real]) -> Ladder:
    """Compute β_h, γ_h and κ_h = 2 · gap(γ_h) for h = 1, …, N, and the errors that follow."""
    horizon, epsilon = setting.horizon, setting.epsilon
    _require("δ < 1", 1 - delta)
    stray, top = horizon * delta / 2, (1 - epsilon) ** horizon
    beta, gamma, kappa = list[Real]([max(delta, stray)]), list[Real](), list[Real]()
    for h in range(1, horizon + 1):
        if h > 1:
            beta.append(shortened(delta + kappa[-1] + beta[-1]))
        _require(f"β_{h} < {'(1 − ε)^N' if epsilon else 1}", top - beta[-1])
        gamma.append(stray / ((top - beta[-1]) * alpha))
        _require(f"γ_{h}{' + ε' if epsilon else ''} < 1", 1 - epsilon - gamma[-1], h == horizon)
        kappa.append(2 * gap(gamma[-1]))
    error = beta[-1] + kappa[-1]
    return Ladder(alpha, beta, gamma, kappa, beta[-1], error, stray + beta[-1] + kappa[-1])


def _segment_count(horizon: int) -> fmpq:
    return fmpq(horizon * (horizon + 1), 2)


def corollary_27(setting: Setting, delta: fmpq, premises_only: bool = False) -> Constants:
    alpha = setting.least_critical_start / _segment_count(setting.horizon)
    ladder = _ladder(setting, delta, alpha, lambda gamma: gamma)
    gamma, objective = ladder.gamma[-1], setting.optimum - ladder.objective_error
    return vars(ladder) | {"policy": 1 - gamma, "objective": objective, "rate": gamma}


def corollary_33(setting: Setting, delta: fmpq, premises_only: bool = False) -> Constants:
    horizon, start = setting.horizon, setting.least_initial_mass
    _require("δ < δ_0", 1 - delta)
    kept, stray = (1 - delta / 2) ** horizon, horizon * delta / 2
    b = stray * _segment_count(horizon) / (kept**2 * setting.least_start)
    _require("δ < δ_0", u(peak(horizon), horizon) - b, start >= peak(horizon))
    _require("π_0(O) > x_l", u(min(start, peak(horizon)), horizon) - b, True)
    if premises_only:
        return {}
    lower, upper = (h_root(b, horizon, end) for end in (0, 1))
    error = 1 - kept * upper**horizon
    return {
        "b": b,
        "x_l": lower,
        "x_u": upper,
        "policy": upper,
        "value_error": error,
        "objective_error": stray + error,
        "objective": setting.optimum - stray - error,
        "rate": 2 * horizon * (1 - upper),
    }


def corollary_36(setting: Setting, delta: fmpq, premises_only: bool = False) -> Constants:
    horizon, epsilon = setting.horizon, setting.epsilon
    share = fmpq(setting.fewest_optimal, setting.actions)
    step = epsilon / setting.actions * (1 - delta / 2)
    alpha = setting.least_start * step**horizon / _segment_count(horizon)
    ladder = _ladder(setting, delta, alpha, lambda gamma: z_gap(gamma, epsilon, share))
    gamma = ladder.gamma[-1]
    fixed = z_root(gamma, epsilon, share)
    return vars(ladder) | {
        "policy": fixed,
        "objective": setting.regularised_optimum - ladder.objective_error,
        "rate": (1 - epsilon) * gamma / (fixed + gamma) ** 2,
    }


COROLLARIES: dict[int, Corollary] = {27: corollary_27, 33: corollary_33, 36: corollary_36}


BoundValue = ExactRational | Enclosure


@dataclass(frozen=True, repr=False)
class Bound:
    """One corollary on one task, or the flow bound, whose `number` is None.

    Its numbers, such as `bound["policy"]`, are exact or enclosed."""

    number: int | None
    failed_premise: str | None
    numbers: Mapping[str, Certain | list[Certain]]
    _reach: Callable[[], Certain] | None = field(compare=False)

    @property
    def name(self) -> str:
        """As in "Corollary 27"."""
        return "The flow bound" if self.number is None else f"Corollary {self.number}"

    @property
    def applies(self) -> bool:
        """Whether every premise holds. If not, `failed_premise` names one that fails."""
        return self.failed_premise is None

    @cached_property
    def largest_delta(self) -> BoundValue | None:
        """The supremum of the δ at which it applies; None if it applies at none."""
        with metered():
            return to_sympy(self._reach()) if self._reach else None

    @overload
    def __getitem__(self, name: Literal["beta", "gamma", "kappa"]) -> list[BoundValue]: ...  # type: ignore[overload-overlap]
    @overload
    def __getitem__(self, name: str) -> BoundValue: ...
    def __getitem__(self, name: str) -> BoundValue | list[BoundValue]:
        if not self.applies:
            raise InputError(f"{self.name} does not apply: it needs {self.failed_premise}")
        if name not in self.numbers:
            raise InputError(f"{self.name} gives {', '.join(self.numbers)}")
        value = self.numbers[name]
        return [to_sympy(x) for x in value] if isinstance(value, list) else to_sympy(value)

    def _conclusion(self) -> str:
        if not self.applies:
            return f"does not apply: it needs {self.failed_premise}"
        key, what = ("policy", "min pi_n(O)") if self.number else ("objective", "J_n")
        return f"liminf of {what} >= {brief(self.numbers[key])}"

    def __repr__(self) -> str:
        return f"<{self.name}{':' if self.applies else ''} {self._conclusion()}>"


class Bounds(dict[int, Bound]):
    """The bounds by corollary, with the deterministic task `base` and the `delta` they are for."""

    base: Task
    delta: ExactRational
    _flow: Callable[[], Bound]

    @cached_property
    def flow(self) -> Bound:
        """The flow bound on the objective, for this very kernel, whatever `delta` is."""
        with metered():
            return self._flow()

    def _repr_html_(self) -> str:
        fields = {bound.name: bound._conclusion() for bound in self.values()}
        return html_card(f"Bounds at δ = {brief(self.delta)}", fields)


def bounds(
    run: Recursion,
    values: Given = None,
    /,
    *,
    base: Task | Given = None,
    delta: object = None,
    digits: int = 15,
    **named: object,
) -> Bounds:
    """Corollaries 27, 33 and 36 of Štrupl et al., repaired, for the recursion at a point.

    `base` gives λ_0, as parameter values or as a task; by default it is the nearest deterministic
    kernel. `delta` is by default the distance from it, and may be made larger.

    It gives a dictionary from each corollary's number to its `Bound`, whose irrational numbers are
    enclosed to so many `digits`. Its attribute `flow` is the flow bound.
    """
    if not isinstance(run, Recursion):
        raise InputError(f"expected a Recursion, not {brief_repr(run)}")
    with metered():
        point = point_of(run.objective(0).expression(), [as_decimals(values), as_decimals(named)])
        of_task = {name: x for name, x in point.items() if name in run.task.parameters}
        task = run.task.replace(initial=None) if not run.task.initial.is_uniform else run.task
        task = task.substitute({name: x for name, x in of_task.items() if name in task.parameters})
        results = Bounds()
        results.base = task.replace(mdp=_base_kernel(run.task, task, base, of_task))
        distance = to_rational(kernel_distance(task, results.base).at())
        radius = distance if delta is None else to_rational(as_decimal(delta))
        if radius < distance:
            raise InputError(f"delta is below the distance from the base kernel, {brief(distance)}")
        results.delta = to_sympy(radius)
        results._flow = partial(_flow, run, point, results.base, digit_count(digits))
        setting, obstacles = _setting(run, point, results.base)
        for number, corollary in COROLLARIES.items():
            if setting is None or obstacles[number]:
                results[number] = Bound(number, obstacles[number], {}, None)
            else:
                results[number] = _bound(number, corollary, setting, radius, digit_count(digits))
        return results


def _flow(run: Recursion, point: Values, base: Task, digits: int) -> Bound:
    kernel = base.mdp.kernel
    if any(len(row) > 1 for rows in kernel for row in rows):
        return Bound(None, "a deterministic base kernel", {}, None)
    if premise := run.algorithm.failed_premise:
        return Bound(None, premise, {}, None)
    try:
        bound = flow_bound(
            Problem(run.algorithm, point, True), lambda s, a: next(iter(kernel[s][a]))
        )
    except Undecided as refusal:
        return Bound(None, refusal.cause, {}, None)
    except TooLarge:
        return Bound(None, "a larger budget", {}, None)
    least = Enclosure(bound.objective, bound.objective, digits).ends[0]
    return Bound(None, None, {"objective": least}, None)


def _base_kernel(symbolic: Task, task: Task, base: Task | Given, values: Values) -> MDP:
    if base is None:
        table = {
            state: {a: {max(row, key=lambda t: row[t].rational()): 1} for a, row in rows.items()}
            for state, rows in task.mdp.transitions.items()
        }
        return MDP(table, task.mdp.terminal, actions=task.actions)
    if not isinstance(base, Task):
        moved = assignment(symbolic.parameters, base)
        base = symbolic.substitute({**values, **moved})
    if base.mdp.names or (base.states, base.coordinates.available, base.actions) != (
        task.states,
        task.coordinates.available,
        task.actions,
    ):
        raise InputError("the base needs the task's states and actions, and no free parameter")
    return MDP(base.mdp.transitions, base.mdp.terminal, actions=base.actions)


def _setting(
    run: Recursion, point: Values, base: Task
) -> tuple[Setting | None, dict[int, str | None]]:
    """Give the corollaries' constants, and for each a premise that fails at every δ, if any."""
    algorithm = run.algorithm
    algorithm.initial.require_valid(lambda polynomial: polynomial.substitute(point).is_zero())
    actions = range(len(base.actions))

    def initial_row(triple: Triple) -> list[fmpq]:
        row = algorithm.initial.row(triple)
        return [row[a].substitute(point).rational() if a in row else fmpq(0) for a in actions]

    unmet = None
    if algorithm.failed_premise:
        unmet = algorithm.failed_premise
    elif base.mdp.has_own_actions:
        unmet = "every action in every state"
    elif any(p != ONE for rows in base.mdp.kernel for row in rows for p in row.values()):
        unmet = "a deterministic base kernel"
    elif not (critical := run.critical_states(base)):
        unmet = "a critical state, and no command can succeed"
    elif zero := next((x for x in run.task.occurring() if not all(initial_row(x))), None):
        unmet = f"π_0 > 0, which fails at {base.coordinates.text(zero)}"
    if unmet:
        return None, dict.fromkeys(COROLLARIES, unmet)
    epsilon = algorithm.epsilon.substitute(point).rational()
    starts = {triple: p.rational() for triple, p in base.starts.items()}
    optimal = {
        triple: [*map(base.actions.position, run.optimal_actions(*command, base))]
        for triple, command in zip(critical.triples, critical)
    }
    setting = Setting(
        base.horizon,
        len(actions),
        epsilon,
        least_start=min(starts.values()),
        least_critical_start=min(starts.get(triple, fmpq(0)) for triple in optimal),
        fewest_optimal=min(map(len, optimal.values())),
        least_initial_mass=min(
            sum((initial_row(x)[a] for a in best), fmpq(0)) for x, best in optimal.items()
        ),
        optimum=sum((p for x, p in starts.items() if x in optimal), fmpq(0)),
        regularised_optimum=sum(
            (p * (1 - epsilon) ** x[1] for x, p in starts.items() if x in optimal), fmpq(0)
        ),
    )

    def everywhere(premise: str, holds: Callable[[Triple], bool]) -> str | None:
        lapse = next((triple for triple in optimal if not holds(triple)), None)
        return lapse and f"{premise}, which fails at {base.coordinates.text(lapse)}"

    plain = "ε = 0" if epsilon else None
    return setting, {
        27: plain
        or everywhere("every critical state to be an initial command", starts.__contains__),
        33: plain
        or everywhere("one optimal action at each critical state", lambda x: len(optimal[x]) == 1),
        36: None if 0 < epsilon < 1 else "0 < ε < 1",
    }


def _bound(number: int, corollary: Corollary, setting: Setting, delta: fmpq, digits: int) -> Bound:
    reach = partial(_largest_delta, corollary, setting, digits)
    try:
        numbers = certified(lambda: corollary(setting, delta), digits)
    except UnmetPremise as unmet:
        return Bound(number, unmet.premise, {}, reach)
    return Bound(number, None, numbers, reach)


def _largest_delta(corollary: Corollary, setting: Setting, digits: int) -> fmpq | Enclosure:
    """Bisect for the greatest δ that meets the premises, which only get harder as δ grows."""

    def failure(delta: fmpq) -> UnmetPremise | None:
        try:
            decided(lambda: corollary(setting, delta, premises_only=True), 4 * digits + 64)
        except UnmetPremise as unmet:
            return unmet
        return None

    failing, holding = 0, 1
    while failure(fmpq(1, 10) ** holding):
        failing, holding = holding, 2 * holding
    while holding - failing > 1:
        middle = (holding + failing) // 2
        if failure(fmpq(1, 10) ** middle):
            failing = middle
        else:
            holding = middle
    places = holding + digits
    low, high = fmpq(1, 10) ** holding, fmpq(1, 10) ** failing
    while high - low > fmpq(1, 10) ** places:
        centre = (low + high) / 2
        low, high = (low, centre) if failure(centre) else (centre, high)
    simple = to_rational(fraction(high).limit_denominator(math.isqrt(10**places)))
    if simple and (unmet := failure(simple)) and unmet.is_threshold:
        return simple
    return Enclosure(low, high, places)
