"""The learner of Kosoy, Theorem 2, for a finite class of MDPs, and its exact regret."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

from flint import arb, fmpq

from symudrl.errors import InputError, TooLarge, Undecided, brief, place
from symudrl.evaluation import precision
from symudrl.instrumental.experiments import Experiment
from symudrl.instrumental.laws import probability
from symudrl.instrumental.operators import operators_at
from symudrl.instrumental.regret import planning
from symudrl.instrumental.regret.confidence import independent_length
from symudrl.instrumental.regret.sampling_chain import Chain, Design, Moment
from symudrl.models.labels import ByLabel, Label
from symudrl.models.mdp import MDP
from symudrl.models.pomdp import POMDP
from symudrl.models.reading import members
from symudrl.numbers.box import Box
from symudrl.numbers.chains import totals
from symudrl.numbers.functions import ONE, RationalFunction
from symudrl.numbers.parsing import to_count, to_function, to_rational
from symudrl.numbers.systems.balls import endpoints
from symudrl.numbers.systems.germs import Approach, NearbyFormulas
from symudrl.results.conversion import Infinite, to_sympy
from symudrl.results.enclosure import Enclosure
from symudrl.results.exact import Exact, ExactRational
from symudrl.runtime.budget import RAISE_IT, meter, metered, report_progress, require_within
from symudrl.runtime.precision import working_precision
from symudrl.solver.linear_programs import dot

MOST_NODES = 300_000
# With more posteriors than this, or longer ones, they are taken to be endless.
MOST_EXACT_POSTERIORS = 300

Scalar = TypeVar("Scalar", fmpq, arb)
Gain = Callable[[Moment[int]], fmpq]


class Comparison(NamedTuple):
    """A learner's `regret` at one `gamma`, beside the `rate` of Kosoy, Theorem 2.

    `mean_length` is the T that the proof chooses, and `ratio` encloses the regret over the rate.
    """

    gamma: ExactRational
    mean_length: int
    regret: ExactRational | Enclosure
    rate: Enclosure
    ratio: Enclosure


def _enclose(compute: Callable[[], arb], digits: object) -> Enclosure:
    count = precision.digit_count(digits)
    return precision.decided(lambda: precision.enclosure(compute(), count), 4 * count + 32)


def _discount(gamma: object) -> fmpq:
    if not 0 < (discount := to_rational(gamma)) < 1:
        raise InputError("gamma must lie strictly between 0 and 1")
    return discount


class Learner:
    """Posterior sampling with an experiment after each episode (Kosoy, Theorem 2).

    `hypotheses` are MDPs without parameters, with the same states and actions. `experiment`
    observes the states, and is one for all states or a table by state. Its mean payoff under a
    hypothesis is the reward there, so it must be terminable and pay within [0, 1]. `start` is a
    state. `prior` has a weight for each hypothesis, and is uniform by default. States and actions
    are reported as text, and values are normalised by 1 − γ.

    >>> from symudrl.instrumental import doors
    >>> doors().regret(gamma="1/2", mean_length=1)
    5/24
    """

    def __init__(
        self, hypotheses: Sequence[MDP], experiment: object, start: object, prior: object = None
    ) -> None:
        listed = members(hypotheses, "[first, second]")
        self.hypotheses = [x for x in listed if isinstance(x, MDP) and not x.names]
        shapes = {(x.states.texts, x.actions.texts) for x in self.hypotheses}
        if len(self.hypotheses) < len(listed) or len(shapes) != 1:
            raise InputError(
                "expected MDPs without parameters, with the same states and actions in order"
            )
        self._models = [operators_at(POMDP.observed(mdp)) for mdp in self.hypotheses]
        self.states, self.actions = self._models[0].model.states, self._models[0].model.actions
        self._start = self.states.position(start)
        count = len(self.hypotheses)
        given = [fmpq(1, count)] * count if prior is None else members(prior, '["1/2", "1/2"]')
        self._prior = [probability(p, "a prior weight") for p in given]
        if len(self._prior) != count or sum(self._prior) != 1:
            raise InputError(
                "the prior needs one weight for each hypothesis, and they must sum to 1"
            )
        table = experiment
        if not isinstance(table, Mapping):
            table = dict.fromkeys(self.states, experiment)
        self._experiments: list[Experiment] = []
        for state, probe in zip(self.states, self.states.for_each(table, "{ state: experiment }")):
            with place(f"the experiment at {brief(state)}"):
                if not isinstance(probe, Experiment) or not probe.is_terminable:
                    raise InputError("it must be a terminable Experiment")
                low, high = probe.payoff_range
                if low < 0 or high > 1:
                    raise InputError(
                        f"its payoffs span [{low}, {high}]; bring them into [0, 1] with `rescaled`"
                    )
            self._experiments.append(probe)
        self._kernels = [
            [[{t: p.rational() for t, p in row.items()} for row in rows] for rows in x.kernel]
            for x in self.hypotheses
        ]
        means = {
            probe: [probe.controller.column(model) for model in self._models]
            for probe in dict.fromkeys(self._experiments)
        }
        self._rewards = [
            [means[probe][k][s] for s, probe in enumerate(self._experiments)] for k in range(count)
        ]

    @property
    def start(self) -> str:
        """The state in which it starts."""
        return self.states.texts[self._start]

    @property
    def prior(self) -> list[ExactRational]:
        """The prior weight of each hypothesis."""
        return [*map(to_sympy, self._prior)]

    @property
    def experiments(self) -> ByLabel[Experiment]:
        """The experiment that follows an episode, by the state in which that ends."""
        return ByLabel(zip(self.states, self._experiments))

    @property
    def rewards(self) -> list[ByLabel[ExactRational]]:
        """R_T for each hypothesis T: the experiment's mean payoff, by state."""
        return [self._models[0].by_state(reward) for reward in self._rewards]

    def _optimal(self, gamma: object) -> tuple[fmpq, list[tuple[list[int], list[fmpq]]]]:
        discount = _discount(gamma)
        pairs = zip(self._kernels, self._rewards)
        return discount, [
            planning.optimal(*pair, discount, fmpq(1), lambda x: x > 0) for pair in pairs
        ]

    def optimal_values(self, gamma: object) -> list[ByLabel[ExactRational]]:
        """V* by state for each hypothesis, at the discount `gamma`."""
        return [self._models[0].by_state(values) for _, values in self._optimal(gamma)[1]]

    def optimal_policies(self, gamma: object) -> list[ByLabel[str]]:
        """An optimal action by state for each hypothesis, at `gamma`. Ties go to the first."""
        return [
            ByLabel(zip(self.states, map(self.actions.texts.__getitem__, policy)))
            for policy, _ in self._optimal(gamma)[1]
        ]

    def _plan(self, gamma: object, mean_length: object) -> tuple[Design, fmpq]:
        """Return what the learner does at this discount, and the prior mean of V*(start)."""
        discount, optima = self._optimal(gamma)
        length = to_count(mean_length, "the mean length of an episode", 1)
        require_within(2 * length * len(optima) ** 2, MOST_NODES, "or more nodes")
        policies = [policy for policy, _ in optima]
        controllers = [probe.controller for probe in self._experiments]
        best = dot(self._prior, [values[self._start] for _, values in optima])
        return Design(self._models, self._kernels, policies, controllers, discount, length), best

    def _whole_chain(self, plan: Design) -> Chain | None:
        """Return the learner's whole chain, or None if it has too many posteriors or nodes."""
        chain = Chain(plan, self._prior, self._start, fmpq(0))
        most = MOST_EXACT_POSTERIORS * meter().budget
        is_whole = chain.grow(
            lambda: len(chain.posteriors) > most or len(chain.nodes) > MOST_NODES * meter().budget
        )
        return chain if is_whole else None

    def _total_gain(
        self, chain: Chain, gain: Gain, number: Callable[[fmpq], Scalar], unknown: Scalar
    ) -> Scalar:
        """Solve for the expected total gain. A node that is not expanded is worth `unknown`."""
        rows = {
            node: {t: number(p) for t, p in chain.rows.get(node, {}).items()}
            for node in chain.nodes
        }
        gains = {
            node: number(sum((p * gain(moment) for moment, p in chain.moments[node]), fmpq(0)))
            if node in chain.rows
            else unknown
            for node in chain.nodes
        }
        by_node = totals(rows, gains, number(fmpq(1)))
        return sum((number(p) * by_node[node] for node, p in chain.roots.items()), number(fmpq(0)))

    def total(
        self,
        gain: Callable[[Moment[Label]], object],
        gamma: object,
        mean_length: object,
        at_start: Callable[[Moment[Label]], object] = lambda moment: 0,
    ) -> ExactRational:
        """E Σ γ^n · `gain`(step n), exactly, where few posteriors are reachable.

        `gain` maps a `Moment`, with the model's own labels, to a number. `at_start` is added
        likewise whenever an episode starts, which takes no time. `gamma` and `mean_length` are as
        in `regret`.
        """

        def by_label(moment: Moment[int]) -> fmpq:
            phase, truth, sampled, state, taken, length = moment
            action = None if taken is None else self.actions.objects[taken]
            labelled = Moment(phase, truth, sampled, self.states.objects[state], action, length)
            return to_rational((at_start if action is None else gain)(labelled))

        with metered():
            if (chain := self._whole_chain(self._plan(gamma, mean_length)[0])) is None:
                raise TooLarge(f"too many posteriors are reachable for an exact total; {RAISE_IT}")
            return to_sympy(self._total_gain(chain, by_label, fmpq, fmpq(0)))

    def regret(
        self, gamma: object, mean_length: object, digits: int = 9
    ) -> ExactRational | Enclosure:
        """The Bayesian regret at the discount `gamma`.

        Episodes have 1 to 2T − 1 steps, where T is `mean_length`. Gives an exact fraction where few
        posteriors are reachable, and else an `Enclosure` to so many `digits`.
        """
        with metered():
            plan, best = self._plan(gamma, mean_length)

            def gain(moment: Moment[int]) -> fmpq:
                if moment.action is None:
                    return fmpq(0)
                return (1 - plan.gamma) * self._rewards[moment.truth][moment.state]

            if chain := self._whole_chain(plan):
                return to_sympy(best - self._total_gain(chain, gain, fmpq, fmpq(0)))
            return self._enclosed(plan, best, gain, precision.digit_count(digits))

    def _enclosed(self, plan: Design, best: fmpq, gain: Gain, digits: int) -> Enclosure:
        """Enclose the regret from a finite part of the chain; other nodes have values in [0, 1].

        Under the truth, a rival's ratio is a supermartingale. So once it is below η, each later
        episode samples it with probability below η, and dropping it changes the value by less than
        η/(1 − γ).
        """
        target, rivals = fmpq(1, 10) ** digits, len(self._prior)
        negligible = target * (1 - plan.gamma) / (16 * rivals)
        chain, size = Chain(plan, self._prior, self._start, negligible), 2000
        bits = 4 * digits + 4 * (1 / (1 - plan.gamma)).ceil().bit_length() + 64
        while True:
            is_whole = chain.grow(lambda: len(chain.rows) >= size)  # noqa: B023
            report_progress("posteriors", len(chain.rows), MOST_NODES * meter().budget)
            with working_precision(bits), metered():
                low, high = endpoints(self._total_gain(chain, gain, arb, arb(0.5, 0.5)), bits)
            slack = rivals * negligible / (1 - plan.gamma)
            regret = Enclosure(best - high - slack, best - low + slack, digits + 1)
            if regret.ends[1] - regret.ends[0] <= target:
                return regret
            size, bits = 4 * size, bits * (2 if is_whole else 1)
            if size > 2 * MOST_NODES * meter().budget:
                raise Undecided(
                    f"with {len(chain.posteriors):,} posteriors, the regret is only known "
                    f"to lie in {regret}; ask for fewer digits, or {RAISE_IT}"
                )

    @cached_property
    def estimation_time(self) -> Exact:
        """t_est: the longest mean length of the experiment, in any environment."""
        return max(probe.longest_mean_length() for probe in dict.fromkeys(self._experiments))

    @cached_property
    def bias_span(self) -> Exact:
        """τ: the limit of the span of V*, over 1 − γ. It is oo if some hypothesis has a trap."""
        gamma, approach = RationalFunction.variable("gamma"), Approach("gamma", fmpq(1), -1)
        nearby, spans = NearbyFormulas({}, approach, Box()), []
        with metered():
            for mdp, rewards in zip(self.hypotheses, self._rewards):
                paid = [*map(to_function, rewards)]
                _, values = planning.optimal(
                    mdp.kernel, paid, gamma, ONE, lambda x: nearby.sign(x) > 0
                )
                try:
                    biases = [
                        ((x - values[0]) / (ONE - gamma)).substitute({"gamma": ONE}).rational()
                        for x in values
                    ]
                except ZeroDivisionError:
                    return to_sympy(Infinite(1))
                spans.append(max(biases) - min(biases))
        return to_sympy(max(spans))

    @cached_property
    def dimension(self) -> int:
        """`independent_length` of the class of rewards: a lower bound on its RVO dimension."""
        return independent_length(self._rewards)

    def compare(self, gamma: object, digits: int = 6) -> Comparison:
        """The regret at `gamma` beside Theorem 2's rate, as a `Comparison` to so many `digits`.

        The rate is the cube root of (τ + t_est)(D + 1)(1 − γ) ln(1/(1 − γ)), where D is
        `dimension`. The mean length is the proof's, rounded to the nearest.
        """
        discount, delay = _discount(gamma), self.bias_span + self.estimation_time
        if not (delay.is_finite and delay > 0):
            raise InputError(f"the theorem's rate needs 0 < τ + t_est < oo, and it is {delay}")
        time = to_rational(delay)

        def scale() -> arb:
            return (self.dimension + 1) * (1 - discount) * -arb(1 - discount).log()

        nearest = _enclose(lambda: (time**2 / scale()).root(3), 30).ends[0] + fmpq(1, 2)
        length = max(1, int(nearest.floor()))
        rate = _enclose(lambda: (time * scale()).root(3), digits)
        regret = self.regret(discount, length, digits)
        low, high = regret.ends if isinstance(regret, Enclosure) else [to_rational(regret)] * 2
        fine = _enclose(lambda: 1 / (time * scale()).root(3), digits + 10).ends
        ratio = Enclosure(min(low * x for x in fine), high * fine[1], digits + 1)
        return Comparison(to_sympy(discount), length, regret, rate, ratio)


def doors(accuracy: object = 1, prior: object = None) -> Learner:
    """A small `Learner` to try: two rooms L and R, of which one is rewarding.

    The actions l and r move to the room that they name. Only the action w tells which room is
    rewarding: with the probability `accuracy`, it leads to L from that room and to R from the
    other. `prior` weighs the hypotheses that it is L and that it is R.
    """
    q = probability(accuracy, "the accuracy")

    def hypothesis(good: str) -> MDP:
        def rows(room: str) -> dict[str, dict[str, int | fmpq]]:
            chance = q if room == good else 1 - q
            return {"l": {"L": 1}, "r": {"R": 1}, "w": {"L": chance, "R": 1 - chance}}

        return MDP({room: rows(room) for room in "LR"})

    probe = Experiment(
        ["L", "R"], {"ask": "w"}, {"ask": {"w": {"L": "L", "R": "R"}}}, {"L": 1, "R": 0}, "ask"
    )
    return Learner([hypothesis("L"), hypothesis("R")], probe, "L", prior)
