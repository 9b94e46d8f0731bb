"""The built-in models.

They are Examples 1 to 7 of Štrupl et al., "On the Convergence and Stability of Upside-Down
Reinforcement Learning, Goal-Conditioned Supervised Learning, and Online Decision Transformers", two
earlier counterexamples, tasks for its open problems, and POMDPs for Kosoy, "Reinforcement learning
with imperceptible rewards".
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from symudrl.models.environment import Environment
from symudrl.models.mdp import MDP
from symudrl.models.pomdp import POMDP
from symudrl.models.task import Task
from symudrl.models.transforms import with_history
from symudrl.numbers.functions import ONE
from symudrl.numbers.parsing import to_function

Cell = tuple[int, int]
MOVES = {"right": (0, 1), "left": (0, -1), "up": (-1, 0), "down": (1, 0)}
WALL, TARGET = (1, 2), (0, 2)


def _one_step(goals: list[int], *rows: str, names: str = "α") -> Task:
    """Return a task that leaves only state 0. The paper has no other rows; here they absorb."""
    transitions = {0: {a: dict(enumerate(row.split(","))) for a, row in enumerate(rows)}}
    mdp = MDP(transitions, [1, 2], dict.fromkeys(names, (0, 1)))
    return Task(mdp, 1, commands=[(0, 1, goal) for goal in goals])


def _walk(size: int) -> MDP:
    def transition(state: int, action: int) -> dict[int, str]:
        return {(state + action) % size: "1 - alpha", (state + 1 - action) % size: "alpha"}

    return MDP.from_function(range(size), range(2), transition)


def _grid() -> MDP:
    cells = [(row, column) for row in range(3) for column in range(3) if (row, column) != WALL]

    def move(cell: Cell, action: str) -> Cell:
        target = cell[0] + MOVES[action][0], cell[1] + MOVES[action][1]
        return target if target in cells else cell

    def transition(cell: Cell, action: str) -> dict[Cell, str]:
        others = sorted({move(cell, other) for other in MOVES} - {move(cell, action)})
        return {move(cell, action): "1 - alpha"} | dict.fromkeys(others, f"alpha/{len(others)}")

    return MDP.from_function(cells, list(MOVES), transition)


def _odt_grid(start: Cell) -> Task:
    task = Task(_grid(), 4, goals=lambda cell: int(cell == TARGET), commands=[(start, 4, 1)])
    return with_history(task, 3)


def _two_arms() -> Task:
    arms = {"a1": {"s1": "p", "s2": "1 - p"}, "a2": {"s1": "1 - p", "s2": "p"}}
    mdp = MDP({"s0": arms}, ["s1", "s2"], {"p": (0, 1)})
    return Task(mdp, 1, commands=[("s0", 1, "s1"), ("s0", 1, "s2")])


def _starved_branch() -> Task:
    rows = {
        "fork": {"a": {"safe": 1}, "b": {"ledge": 1}},
        "safe": {"a": {"win": 1}, "b": {"win": 1}},
        "ledge": {"a": {"win": 1}, "b": {"lose": "1 - alpha", "win": "alpha"}},
    }
    return Task(MDP(rows, ["win", "lose"]), 2, commands=[("fork", 2, "win"), ("ledge", 1, "lose")])


def _gamble() -> Task:
    payoffs = [(5, -15), (1, -6), (1, 1)]
    bets = {a: [("1/2", "end", reward) for reward in pair] for a, pair in enumerate(payoffs)}
    return Environment({"start": bets}, "start", ["end"]).task(1, returns="all")


def _nine_cycle() -> Task:
    transitions = {
        0: {"a": {0: "1/10", 2: "9/10"}, "b": {0: "1/10000", 1: "9999/10000"}},
        1: {"a": {0: "1/20", 1: "19/20"}, "b": {1: 1}},
        2: {"a": {0: 1}, "b": {0: "1/200", 1: "199/200"}},
    }
    weights = {(2, 1, 1): 5_000_000_000, (0, 2, 0): 10_000_000, (0, 2, 2): 1}
    return _with_weighted_commands(MDP(transitions), weights)


def _learn_and_forget() -> Task:
    transitions = {
        0: {"a": {1: 1}, "b": {2: 1}},
        1: {"a": {0: "2/5", 1: "3/5"}, "b": {0: "1/20", 2: "19/20"}},
        2: {"a": {0: 1}, "b": {0: "1/50", 1: "49/50"}},
    }
    weights = {(1, 2, 0): 4, (1, 2, 1): 28, (0, 2, 1): 11, (0, 3, 1): 2, (1, 3, 0): 15}
    return _with_weighted_commands(MDP(transitions), weights)


def _with_weighted_commands(mdp: MDP, weights: dict[tuple[int, int, int], int]) -> Task:
    commands = {command: f"{k}/{sum(weights.values())}" for command, k in weights.items()}
    return Task(mdp, max(horizon for _, horizon, _ in weights), commands=commands)


def tiger(accuracy: object = "17/20") -> POMDP:
    """Listening names the tiger's side with this probability. Opening a door starts afresh.

    The reward is 1 while the tiger is on the left. A name in `accuracy` ranges over [0, 1].
    """
    right, sides = to_function(accuracy), ["left", "right"]
    afresh = {f"tiger-{side}": {f"hear-{sound}": "1/4" for sound in sides} for side in sides}

    def rows(side: str) -> dict[str, object]:
        heard = {f"hear-{sound}": right if sound == side else ONE - right for sound in sides}
        return {"listen": {f"tiger-{side}": heard}, "open-left": afresh, "open-right": afresh}

    return POMDP(
        {f"tiger-{side}": rows(side) for side in sides},
        ["hear-left", "hear-right"],
        {"tiger-left": 1},
        dict.fromkeys(afresh, "1/2"),
        dict.fromkeys(right.names, (0, 1)),
    )


def unlearnable(good: str) -> POMDP:
    """Return Kosoy's Example 1, if the action `good` leads to the rewarding state."""
    rows = {action: {"s+" if action == good else "s-": {"nothing": 1}} for action in ("a-", "a+")}
    return POMDP(dict.fromkeys(["s0", "s-", "s+"], rows), ["nothing"], {"s0": "1/2", "s+": 1}, "s0")


@dataclass(frozen=True)
class Example:
    source: str
    description: str
    build: Callable[[], Task | POMDP]


EXAMPLES = {
    "boundary-a": Example(
        "Example 1, ray A",
        "one step; J_2 jumps at a boundary kernel",
        partial(_one_step, [0, 2], "1-α, α/4, 3α/4", "3α/4, 1-α, α/4", "1/2, 1/2, 0"),
    ),
    "boundary-c": Example(
        "Example 1, ray C",
        "another ray to the same kernel",
        partial(_one_step, [0, 2], "1-α, 3α/4, α/4", "α/4, 1-α, 3α/4", "1/2, 1/2, 0"),
    ),
    "boundary-rays": Example(
        "Example 1, more rays",
        "a ray for each t in [0, 1]; A is t = 3/4 and C is t = 1/4",
        partial(
            _one_step, [0, 2], "1-α, (1-t)*α, t*α", "t*α, 1-α, (1-t)*α", "1/2, 1/2, 0", names="αt"
        ),
    ),
    "deterministic-a": Example(
        "Example 2, ray A",
        "one step; π_2 jumps at a deterministic kernel",
        partial(_one_step, [0, 1, 2], "1-α, α, 0", "0, 1-α, α", "α, 1-α, 0"),
    ),
    "deterministic-c": Example(
        "Example 2, ray C",
        "another ray to the same kernel",
        partial(_one_step, [0, 1, 2], "1-α, 0, α", "α, 1-α, 0", "0, 1-α, α"),
    ),
    "cycle": Example("Example 3", "a walk on three states, horizon 8", lambda: Task(_walk(3), 8)),
    "bandit": Example(
        "Example 4",
        "two arms that slip with probability α",
        lambda: Task(_walk(2), 1, commands=[(0, 1, 0), (0, 1, 1)]),
    ),
    "grid": Example(
        "Example 5", "3×3 cells (row, column), a wall at (1,2), horizon 4", lambda: Task(_grid(), 4)
    ),
    "odt-grid": Example(
        "Example 6",
        "the grid's last 3 cells, from (2,2); the paper uses trailing segments",
        partial(_odt_grid, (2, 2)),
    ),
    "odt-grid-tied": Example(
        "Example 7",
        "the same from (2,0); the paper uses trailing segments and ε = 1/10",
        partial(_odt_grid, (2, 0)),
    ),
    "two-arms": Example(
        "Štrupl et al. 2022", "two arms that succeed with probability p", _two_arms
    ),
    "gamble": Example("Paster et al. 2022", "three bets, conditioned on the return", _gamble),
    "starved-branch": Example(
        "The open problem", "the long run of π jumps at a deterministic kernel", _starved_branch
    ),
    "nine-cycle": Example("No limit", "three states; π_n falls onto a cycle of 9", _nine_cycle),
    "learn-and-forget": Example(
        "No limit in sight", "three states; J_n keeps rising and falling", _learn_and_forget
    ),
    "tiger": Example("POMDP", "listening is right with probability 17/20", tiger),
    "tiger-p": Example("POMDP", "the same with the accuracy p", partial(tiger, "p")),
    "unlearnable-plus": Example(
        "Kosoy, Example 1", "the hypothesis T+", partial(unlearnable, "a+")
    ),
    "unlearnable-minus": Example(
        "Kosoy, Example 1", "the hypothesis T-", partial(unlearnable, "a-")
    ),
}
