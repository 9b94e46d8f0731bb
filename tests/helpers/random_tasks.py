"""Seeded small tasks with mixed horizons, sparse kernels, many-to-one goals and zeros in π_0."""

import random
from fractions import Fraction

from symudrl import MDP, Environment, Recursion, Task, alpha, with_history
from symudrl.evaluation.expression import Expression

SEGMENTS = ["all", "trailing", "diagonal"]


def weights(rng, keys):
    chosen = rng.sample(list(keys), rng.randint(1, min(3, len(keys))))
    sizes = [rng.randint(1, 3) for _ in chosen]
    return {key: Fraction(size, sum(sizes)) for key, size in zip(chosen, sizes)}


def ray(rng, keys):
    """A distribution that moves with alpha, at various orders, or not at all."""
    start, end = weights(rng, keys), weights(rng, keys)
    share = rng.choice([0, 0, alpha, alpha, alpha**2, alpha / (1 + alpha), (2 * alpha - 1) ** 2])
    return {key: (1 - share) * start.get(key, 0) + share * end.get(key, 0) for key in start | end}


def random_run(seed, longest=3):
    rng = random.Random(seed)
    states, actions = range(rng.randint(2, 3)), range(rng.randint(1, 2) + (seed % 5 > 0))
    horizon = rng.randint(1, longest if len(actions) < 3 else min(longest, 2))
    terminal = [states[-1]] if rng.random() < 0.3 else []
    mdp = MDP.from_function(
        states, actions, lambda s, a: ray(rng, states), terminal, {"alpha": [0, 1]}
    )
    goals = {state: rng.choice("xy") for state in states} if rng.random() < 0.5 else None
    commands = [
        (state, h, goal)
        for state in states
        for h in range(1, horizon + 1)
        for goal in Task(mdp, horizon, goals).goals
    ]
    task = Task(mdp, horizon, goals, ray(rng, commands) if rng.random() < 0.8 else None)
    initial = {x: rng.choice([weights, weights, ray])(rng, actions) for x in commands}
    epsilon = rng.choice([0, 0, 0, "1/3", "alpha/2"])
    return Recursion(task, SEGMENTS[seed % 3], epsilon, initial if rng.random() < 0.6 else None)


def dense_task(states, horizon):
    """Every command of a task whose three actions may each lead anywhere."""
    rng = random.Random(states)

    def row(state, action):
        sizes = [rng.randint(1, 9) for _ in range(states)]
        return {target: Fraction(size, sum(sizes)) for target, size in enumerate(sizes)}

    return Task(MDP.from_function(range(states), range(3), row), horizon)


def random_rule(rng, names, depth):
    if not depth:
        return rng.choice([*names, *names, rng.choice(["1/3", "alpha", "(1 - alpha)"])])
    left, right = (random_rule(rng, names, depth - 1) for _ in range(2))
    forms = "({} + {})", "{}*{}", "({})/({})", "({})**2", "sum({})*{}", "{0}/sum({0} + {1})"
    return rng.choice(forms).format(left, right)


def random_algorithm(seed, longest=3, depth=2):
    """With a random rule and view, on states that may lack actions; a third have returns."""
    rng = random.Random(seed)
    states, horizon = range(rng.randint(2, 3)), rng.randint(1, longest)
    table = {
        state: {action: ray(rng, states) for action in rng.sample("abc", rng.randint(1, 3))}
        for state in states
    }
    views = {"ignore_horizon": rng.random() < 0.3, "return_to_go": seed % 3 == 0}
    if views["return_to_go"]:
        paying = {
            state: {
                a: [(p, t, rng.randint(0, 1)) for t, p in row.items()] for a, row in own.items()
            }
            for state, own in table.items()
        }
        task = Environment(paying, 0, parameters={"alpha": [0, 1]}).task(
            min(horizon, 2), returns="all"
        )
        task = with_history(task, 1 + (seed % 4 == 0))
    else:
        commands = [(s, h, g) for s in states for h in range(1, horizon + 1) for g in states]
        task = Task(MDP(table, parameters={"alpha": [0, 1]}), horizon, None, ray(rng, commands))
    names = ["policy", "counts", "update", "marginal"]
    names += [] if views["ignore_horizon"] else ["action_value", "value"]
    rule = f"{rng.choice(names)}*{random_rule(rng, names, rng.randint(0, depth))}"
    rule = rng.choice([rule, rule, f"{rule} + {rng.choice(names)}/2", "counts"])

    def initial(state, horizon, goal):
        return rng.choice([weights, ray])(rng, task.mdp.actions_of(state))

    is_pooled = any(views.values()) and rule != "counts"
    segments, epsilon = rng.choice(SEGMENTS), rng.choice([0, 0, "1/3", "alpha/2"])
    return Recursion(task, segments, epsilon, None if is_pooled else initial, rule=rule, **views)


OPTIONS = {
    "buffer": [1, "1/2", "alpha", "1 - 1/n"],
    "length_discount": ["1/2", "1 - alpha", "alpha"],
    "epsilon": ["1/(n + 1)", "alpha/n", "(n - 1)/(n + alpha)"],
    "rule": ["{} + policy/n", "{} + (n - 1)*alpha*update", "{}*n + marginal"],
}


def with_options(run, seed, names=OPTIONS):
    """The same recursion with a buffer, a length discount, or a schedule in ε or in its rule."""
    rng = random.Random(seed)
    options = {name: rng.choice(OPTIONS[name]) for name in names}
    if "rule" in options:
        options["rule"] = options["rule"].format(f"({run.rule})")
    is_pooled = run.algorithm.views and "rule" in options
    return run.on(run.task, initial=None if is_pooled else run.algorithm.initial.given(), **options)


def everything(run, n):
    """Every entry of every quantity of iterate n."""
    tables = [run.policy, run.value, run.action_value, run.visits, run.numerator, run.denominator]
    return [run.objective(n), *(x for table in tables for x in table(n).values())]


def optimal(run):
    tables = run.optimal_value(), run.optimal_action_value()
    return [run.optimal_objective(), *(x for table in tables for x in table.values())]


def together(quantities):
    return Expression([quantity.node for quantity in quantities])
