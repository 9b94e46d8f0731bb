"""Training on recorded episodes: lists, Minari's datasets and CSV files."""

import json
import pickle
import random
import re
from fractions import Fraction
from itertools import pairwise, product
from types import SimpleNamespace

import numpy as np
import pytest

from symudrl import (
    MDP,
    Environment,
    ImportChange,
    InputError,
    Recursion,
    Task,
    TooLarge,
    budget,
    from_gymnasium,
    load,
    odt,
    offline,
    oo,
    save,
)
from symudrl.cli.main import main
from symudrl.datasets import counts

pytestmark = pytest.mark.filterwarnings("ignore::symudrl.ImportChange")

RULES = [
    "counts", "counts", "counts**2 + 1/7", "(policy + update)/2", "counts + marginal/3",
    "policy*counts/marginal", "counts*(action_value + value)",
]  # fmt: skip


def tossed(seed, kind):
    """A task in which every choice is a fair coin's, a behaviour, and the episode of every toss."""
    rng = random.Random(seed)
    horizon, pool = rng.randint(2, 3), [-1, 0, Fraction(1, 2)]
    table = {
        state: {
            action: [("1/2", rng.randrange(4), rng.choice(pool)) for _ in range(2)]
            for action in rng.sample("abc", rng.randint(2, 3))
        }
        for state in range(3)
    }
    plays = {state: rng.sample([*rows, *rows], 2) for state, rows in table.items()} | {3: "ab"}
    environment = Environment(table, {0: "1/2", 1: "1/2"}, [3])
    if kind == "returns":
        targets = [x.goal for x in environment.task(horizon, returns="all").commands]
        task = environment.task(horizon, returns=[targets[0], targets[-1]])
    else:
        lengths = [horizon, 1] if kind == "mixed" else [horizon]
        task = Task(environment.mdp, horizon, {1: 2}, [*product([0, 1], lengths, [2, 3])])
    episodes = []
    for (start, length, goal), tosses in product(
        task.commands, product([0, 1], repeat=2 * horizon)
    ):
        states, actions, rewards = [start[0] if kind == "returns" else start], [], []
        for first, second in [*zip(tosses[::2], tosses[1::2])][:length]:
            if states[-1] == 3 and seed % 2:
                break
            actions.append(plays[states[-1]][first])
            _, state, reward = (
                table[states[-1]][actions[-1]][second] if states[-1] < 3 else (1, 3, 0)
            )
            states.append(state)
            rewards.append(reward)
        episode = {"observations": states, "actions": actions, "rewards": rewards, "goal": goal}
        episodes.append(episode | {"horizon": length} if kind == "mixed" else episode)

    def behaviour(state, horizon, goal):
        own = plays[state[0] if kind == "returns" else state]
        return {action: Fraction(own.count(action), 2) for action in own}

    return task, behaviour, episodes


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("segments", ["all", "trailing", "diagonal"])
@pytest.mark.parametrize("kind", ["goals", "mixed", "returns"])
def test_every_trajectory_in_proportion_is_infinite_data(kind, segments, seed, monkeypatch):
    monkeypatch.setattr(counts, "STEPS_IN_A_BATCH", 150)
    task, behaviour, episodes = tossed(seed, kind)
    rng = random.Random(f"{kind} {segments} {seed}")
    rule = rng.choice(RULES)
    options = {
        "segments": segments,
        "rule": rule,
        "context": rng.choice([1, 1, 2]),
        "ignore_horizon": "value" not in rule and rng.random() < 0.3,
        "return_to_go": kind == "returns" and rng.random() < 0.7,
    }
    ideal = offline(task, behaviour, **options)
    trained = offline(task.replace(initial=behaviour), data=episodes, **options)
    assert trained.objective().at() == ideal.objective().at()
    seen = trained.task
    # An episode that stops in a terminal state shows no action there.
    commands = [x for x in trained.run.reachable_commands() if x.state not in seen.mdp.terminal]
    if not task.returns:
        commands = product(set(seen.states) - set(seen.mdp.terminal), [1, 2], seen.goals)
    for command in commands:
        assert trained.policy(*command).at() == ideal.policy(*command).at()
        expected = ideal.run.numerator(0, *command).at()
        for action, count in trained.counts(*command).items():
            assert Fraction(count, trained.episodes) == expected[action]
    if "value" not in rule:
        assert trained.run.objective(1).at() == ideal.run.objective(2).at()


def corridor():
    rows = {"go": lambda s: [("1/2", s + 1, 1), ("1/2", s, 0)], "stay": lambda s: [(1, s, 0)]}
    return Environment({s: {a: row(s) for a, row in rows.items()} for s in (0, 1)}, 0, [2])


def episode(states, actions, **more):
    rewards = [b - a for a, b in pairwise(states)]
    return {"observations": states, "actions": actions.split(), "rewards": rewards} | more


PLAYED = [
    episode([0, 1, 2], "go go"),
    episode([0, 0, 1, 2], "stay go go"),
    episode([0, 1, 2], "go go"),
]


def test_an_episode_that_ends_rests_until_the_horizon():
    trained = offline(corridor().task(3, goal=2), data=PLAYED)
    assert trained.counts(0, 3, 2) == {"go": 2, "stay": 1}
    assert trained.counts(0, 2, 2) == {"go": 1, "stay": 0}
    assert trained.policy(0, 3, 2, "go").at() == Fraction(2, 3)
    assert trained.objective().at() == Fraction(2, 3) * Fraction(1, 2) + Fraction(1, 3) / 4
    assert (trained.episodes, trained.steps, trained.task.changes) == (3, 7, ())


def test_a_truncated_episode_is_a_shorter_one_and_a_long_one_is_cut():
    data = [episode([0, 1], "go"), episode([0, 0, 0, 1, 2], "stay stay go go")]
    with pytest.warns(ImportChange, match="are cut there: 1; .* shorter ones: 1"):
        trained = offline(corridor().task(3), data=data)
    assert trained.counts(0, 1, 1) == {"go": 2, "stay": 0}
    assert trained.counts(0, 3, 1) == {"go": 0, "stay": 1}
    assert not any(sum(trained.counts(0, h, 2).values()) for h in (1, 2, 3))


def test_commands_that_the_data_never_show_are_uniform():
    trained = offline(corridor().task(3, goal=2), data=PLAYED)
    assert trained.unseen() == {(0, 1, 2)}
    assert (
        trained.policy(0, 1, 2, "go").at() == trained.policy(1, 3, 0, "go").at() == Fraction(1, 2)
    )


def test_data_are_pooled_by_the_return_to_go():
    pays = [("1/2", "s", 1), ("1/2", "s", 0)]
    task = Environment({"s": {"a": pays, "b": pays}}, "s").task(2, returns="all")
    data = [{"observations": ["s", "s", "s"], "actions": ["a", "b"], "rewards": [0, 1]}]
    assert offline(task, data=data).policy(("s", 1), 1, 2, "b").at() == 1
    apart = offline(task, data=data, return_to_go=False)
    assert apart.policy(("s", 1), 1, 2, "b").at() == Fraction(1, 2)


def test_iteration_goes_on_and_the_result_is_a_task(tmp_path):
    task = load("bandit")
    data = [{"observations": [0, t], "actions": [a]} for a, t in [(0, 0), (0, 0), (1, 0), (1, 1)]]
    trained = offline(task, data=data)
    rows = {(0, 1, 0): ["2/3", "1/3"], (0, 1, 1): [0, 1]}
    by_hand = odt(task, initial=rows, epsilon="1/10")
    tuned = odt(trained.task, epsilon="1/10")
    assert tuned.objective(2).formula() == by_hand.objective(2).formula()
    assert tuned.objective(oo).enclose(alpha=0.1) == by_hand.objective(oo).enclose(alpha=0.1)
    save(trained.task, tmp_path / "fit.toml")
    for copy in load(tmp_path / "fit.toml"), pickle.loads(pickle.dumps(trained.task)):
        assert Recursion(copy).objective(0).formula() == trained.objective().formula()


def test_a_state_in_which_episodes_may_end():
    row = [(0.5, 1, 0, True), (0.5, 1, 0, False)]
    table = {0: {0: row, 1: row}, 1: {0: [(1, 0, 0, False)]}}
    task = from_gymnasium(table, start=0, horizon=2, goal=1)
    short = {"observations": [0, 1], "actions": [0]}
    assert offline(task, data=[short | {"terminations": [True]}]).counts(0, 2, 1)[0] == 1
    assert offline(task, data=[short | {"terminations": [False]}]).counts(0, 2, 1)[0] == 0
    with pytest.raises(InputError, match="may end or go on in 1"):
        offline(task, data=[short])


def test_arrays_tuples_and_narrow_floats():
    rows = {a: [("1/2", (0, 1), "1/10"), ("1/2", (0, 1), "1/3")] for a in (0, 1)}
    task = Environment({(0, 0): rows}, (0, 0), [(0, 1)]).task(1, returns="all")
    grid = np.array([[0, 0], [0, 1]])
    for observations in grid, grid * 1.0, [*grid], tuple(grid.T), ["(0, 0)", "[0 1]"]:
        given = {"actions": np.array([1]), "rewards": np.float32([0.1])}
        trained = offline(task, data=iter([SimpleNamespace(observations=observations, **given)]))
        assert trained.counts(((0, 0), 0), 1, "1/10") == {0: 0, 1: 1}


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (episode([0, 1, 7], "go go"), ", step 1: unknown state '7'"),
        (episode([0, 1, 0], "go go"), ", step 1: the kernel forbids the step from 1 by go to 0"),
        (episode([0, 1], "og"), ", step 0: unknown action 'og'"),
        (episode([0, 1], "go", rewards=[2]), ", step 0: this step pays 1, not 2"),
        (episode([0, 1], "go", rewards=[float("nan")]), ", step 0: expected a number"),
        (episode([0, 1], "go", rewards=None), ", step 0: .* need rewards"),
        (episode([1, 2], "go"), ", step 0: the task has no returns from the state 1"),
        (
            episode([0, 1], "go", terminations=[1]),
            ", step 0: .*terminated in 1, where the task goes",
        ),
        (episode([0, 1], "go go"), ": there are 2 observations for 2 actions"),
        (episode([0, 1], "go", rewards=[]), ": there are 0 rewards"),
        (episode([0, 1], "go", observations={"x": [0, 1]}), ": observations is a table"),
        (episode([0, 1], "go", observations=[{}, {}]), ", step 0: the label"),
        ((0, "go", 1), ": expected a mapping or an object"),
    ],
)
def test_errors_name_the_episode_and_the_step(bad, message):
    with pytest.raises(InputError, match=f"^data: episode 1{message}"):
        offline(corridor().task(3, returns="all"), data=[PLAYED[0], bad])


def test_what_cannot_be_fitted():
    task = corridor().task(3)
    for options, message in [
        ({"data": []}, "there is no step"),
        ({"data": PLAYED[0]}, "give a list of episodes"),
        ({"data": 3}, "expected a list of episodes"),
        ({"behaviour": {"go": 1}}, "give one of the two"),
        ({"rule": "(1 - eta)*policy + eta*update"}, "depend on eta"),
        ({"segments": "diagonal"}, "need the goal that was commanded"),
    ]:
        with pytest.raises(InputError, match=message):
            offline(task, **{"data": PLAYED} | options)
    with pytest.raises(InputError, match="with a discount"):
        offline(corridor().task(3, discount="1/2"), data=PLAYED)
    own = Task(MDP({0: {"a": {1: 1}}, 1: {"b": {0: 1}}}), 1)
    with pytest.raises(InputError, match="lacks the action b"):
        offline(own, data=[episode([0, 1], "b")])


def test_too_many_steps_are_refused_before_they_are_read(tmp_path):
    task = corridor().task(3)
    with pytest.raises(TooLarge, match="steps"):
        offline(task, data=SimpleNamespace(total_steps=10**9))
    with pytest.raises(TooLarge, match="steps"):
        offline(task, data=[{"actions": range(10**9)}])
    (path := tmp_path / "long.csv").write_text("\n" * 30_000)
    with pytest.raises(TooLarge, match="steps"), budget(1e-3):
        offline(task, data=path)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_minari(tmp_path, monkeypatch):
    minari, gymnasium = pytest.importorskip("minari"), pytest.importorskip("gymnasium")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env, rng, buffers = gymnasium.make("FrozenLake-v1", max_episode_steps=6), random.Random(0), []
    for seed in range(30):
        states, steps, is_over = [env.reset(seed=seed)[0]], [], False
        while not is_over:
            state, reward, ended, stopped, _ = env.step(action := rng.randrange(4))
            states.append(state)
            steps.append((action, reward, ended, stopped))
            is_over = ended or stopped
        keys = "actions", "rewards", "terminations", "truncations"
        columns = dict(zip(keys, map(list, zip(*steps))))
        buffers.append(minari.data_collector.EpisodeBuffer(observations=states, **columns))
    minari.create_dataset_from_buffers("lake/random-v0", buffers, env=env)
    dataset = minari.load_dataset("lake/random-v0")
    trained = offline(from_gymnasium(env, horizon=6, goal=5), data=dataset)
    firsts = [x.actions[0] for x in buffers if x.observations[-1] == 5]
    assert firsts
    assert trained.counts(0, 6, 5) == {action: firsts.count(action) for action in range(4)}
    assert trained.steps == dataset.total_steps


CSV = """episode,step,state,action,reward,next_state,terminated
a,0,0,go,1,1,false
a,1,1,go,1,2,true
b,0,0,stay,0,0,false
b,1,0,go,1,1,false
b,2,1,go,1,2,true
c,0,0,go,1,1,false
c,1,1,go,1,2,true
"""
HEADER = CSV.partition("\n")[0]


def fit(path, text, horizon=3):
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return offline(corridor().task(horizon, returns="all"), data=path)


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        "\ufeff" + CSV.replace("\n", "\r\n"),
        CSV.replace("\n", "\r").strip(),
        "sep=;\n" + CSV.replace(",", ";").replace("go;1;", "go;1,00;"),
        CSV.replace(",", "\t"),
        "```csv\n" + CSV.replace("go,1,", "go,１．０,") + "# a, b, c, d, e\n```\n",
        "# " + CSV.replace(",", "  "),
        CSV.upper().replace("NEXT_STATE", "Next State").replace(",", " , "),
        "State and action log,,\n\n" + CSV.replace("\nb", "\n,,,\n\nb").replace("e\n", "e,,\n"),
        CSV.replace(",1,1,f", ",+1e0,1.0,f").replace("true", "1").replace("false", ""),
        CSV.replace("\nc,0", f"\n# again\n{HEADER}\nc,0"),
        re.sub(r"\n[abc],([12])", r"\n,\1", CSV),
        "obs,act,rew,next_obs,done\n0,go,1,1,0\n1,go,1,2,1\n0,stay,0,0,0\n0,go,1,1,0\n"
        "1,go,1,2,1\n0,go,1,1,0\n1,go,1,2,1\n",
        "episode,state,action,reward\n1,0,go,1\n1,1,go,1\n1,2\n2,0,stay,0\n2,0,go,1\n2,1,go,1\n"
        "2,2,NaN,NaN\n3,0,go,1\n3,1,go,1\n3,2,,\n",
    ],
)
@pytest.mark.parametrize("horizon", [1, 3])
def test_files_as_people_save_them(tmp_path, text, horizon):
    listed = offline(corridor().task(horizon, returns="all"), data=PLAYED)
    found = fit(tmp_path / "steps.csv", text, horizon)
    assert (found.task, found.steps, found.episodes) == (listed.task, listed.steps, 3)
    assert found.task.changes == listed.task.changes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CSV.replace("b,1,0,go,1,1", "b,1,0,go,1,2"), r"episode b, step 1 \(line 5\): the kernel"),
        (CSV.replace("b,1,0,", "b,1,1,"), r"episode b, step 1 \(line 5\): .* is a row missing"),
        (CSV.replace("b,1,0,go", "b,1,0,"), r"episode b, step 1 \(line 5\): the action is missing"),
        (CSV.replace("b,1,0,go,1", "b,1,0,go,2-1"), r"episode b, step 1 .*: expected a number"),
        (CSV.replace("true", "maybe"), "line 3: expected true or false"),
        (CSV.replace("b,1,", "b,4,"), "line 5: step '4' follows step '0'"),
        (CSV.replace("\nc,", "\na,"), "line 7: episode a is taken up again"),
        (CSV.replace("b,1,0,go,1", "b,1,0,go,1,0"), "line 5 has 8 cells"),
        (CSV.replace("next_state", "obs"), "line 1: 'state' and 'obs' both name the state"),
        (
            CSV.replace("next_state,terminated", "then,over"),
            "line 3: an episode ends with an action.* not read: then, over",
        ),
        (
            "episode,state,action,reward\n1,0,go,0\n1,1,,1\n",
            "line 3: there is a reward and no action",
        ),
        ("state,action,next_state\n0,go,1\n", "line 1: no column parts the episodes"),
        (CSV.partition("\n")[2], "line 1: no column names the state"),
        (HEADER, "there is no step"),
        (CSV.encode("utf-16"), "this is not UTF-8"),
    ],
)
def test_errors_in_files_have_their_line(tmp_path, text, message):
    with pytest.raises(InputError, match=f"steps.csv: {message}"):
        fit(tmp_path / "steps.csv", text)


def test_a_number_that_may_be_two_is_settled_by_the_model_or_refused(tmp_path):
    (path := tmp_path / "steps.csv").write_text("done;state;action;reward;next\n1;s;a;1,000;s\n")

    def task(*rewards):
        row = [("1/2", "s", reward) for reward in rewards]
        return Environment({"s": {"a": row}}, "s").task(1, returns="all")

    for reward in 1, 1000:
        assert offline(task(0, reward), data=path).counts(("s", 0), 1, reward) == {"a": 1}
    with pytest.raises(InputError, match="may be 1 or 1000"):
        offline(task(1, 1000), data=path)
    for negative in "(2)", "2-", "−2":
        path.write_text(f"done;state;action;reward;next\n1;s;a;{negative};s\n", encoding="utf-8")
        assert offline(task(2, -2), data=path).counts(("s", 0), 1, -2) == {"a": 1}


def test_the_command_line(tmp_path, capsys):
    model, steps = str(tmp_path / "corridor.toml"), tmp_path / "steps.csv"
    save(task := corridor().task(3, returns=[1, 2]), model)
    steps.write_text(CSV)
    common = [model, "--data", str(steps), "--segments", "trailing", "--context", "2"]
    tuned = odt(offline(task, data=PLAYED, context=2).task, return_to_go=True, epsilon="1/5")
    for n in 0, 2:
        assert not main(["at", *common, "--epsilon", "1/5", "-n", str(n), "--json"])
        found = json.loads(capsys.readouterr().out)
        assert (found["value"], found["return-to-go"]) == (str(tuned.objective(n).at()), "yes")
    assert not main(["export", *common, str(tmp_path / "fit.toml")])
    assert load(tmp_path / "fit.toml") == tuned.task
    assert main(["at", *common, "-n", "0", "--save", str(steps)]) == 2
    assert main(["sweep", *common, "-n", "0", "--seeds", "2", "--out", str(tmp_path / "o")]) == 2
    assert steps.read_text() == CSV
