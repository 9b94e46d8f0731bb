"""Datasets, DRN files and the optimal return, in CPU time: python benchmarks/data.py"""

from __future__ import annotations

import csv
import random
import resource
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from common import report

from symudrl import ImportChange, from_drn, from_gymnasium, load, offline, optimal_return

MILLION = 1_000_000


def played(name: str, horizon: int, steps: int) -> Iterator[dict[str, list[Any]]]:
    """Episodes of uniform play, drawn from the table. Its outcomes are equally likely."""
    core: Any = gymnasium.make(name).unwrapped
    rng, starts = random.Random(0), core.initial_state_distrib.nonzero()[0].tolist()
    while steps > 0:
        states, actions, rewards, has_ended = [rng.choice(starts)], [], [], False
        while len(actions) < horizon and not has_ended:
            actions.append(rng.randrange(len(rows := core.P[states[-1]])))
            _, state, reward, has_ended = rng.choice(rows[actions[-1]])
            states.append(int(state))
            rewards.append(reward)
        steps -= len(actions)
        yield {"observations": states, "actions": actions, "rewards": rewards}


def write_steps(path: Path, name: str, horizon: int, steps: int) -> Path:
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["episode", "step", "state", "action", "reward", "next_state"])
        for number, episode in enumerate(played(name, horizon, steps)):
            states, actions, rewards = episode.values()
            rows = enumerate(zip(states, actions, rewards, states[1:]))
            writer.writerows((number, k, *row) for k, row in rows)
    return path


def lake(segments: str, path: Path | None, **commands: Any) -> Callable[[], object]:
    task = from_gymnasium("FrozenLake8x8-v1", horizon=100, **commands)
    data = path or [*played("FrozenLake8x8-v1", 100, MILLION)]
    return lambda: offline(task, data=data, segments=segments)


def lake_goal(segments: str, path: Path | None) -> Callable[[], object]:
    return lake(segments, path, goal=63)


# pandas is imported late, so that it does not count in the memory of the other jobs.
def lake_held(path: Path, is_frame: bool) -> Callable[[], object]:
    task, frame = (
        from_gymnasium("FrozenLake8x8-v1", horizon=100, goal=63),
        import_module("pandas").read_csv(path),
    )
    data = frame if is_frame else {name: frame[name].to_numpy() for name in frame}
    return lambda: offline(task, data=data)


def converted(path: Path) -> list[Path]:
    """Write the CSV file again in each other format."""
    frame = import_module("pandas").read_csv(path)
    np.savez_compressed(arrays := path.with_suffix(".npz"), **frame)
    frame.to_parquet(parquet := path.with_suffix(".parquet"))
    frame.to_csv(packed := path.with_suffix(".csv.gz"), index=False)
    return [packed, arrays, parquet]


def lake_returns(path: Path) -> Callable[[], object]:
    return lake("trailing", path, returns="all")


def taxi(segments: str, path: Path) -> Callable[[], object]:
    task = from_gymnasium("Taxi-v4", horizon=200, goal=[0, 85, 410, 475])
    return lambda: offline(task, data=path, segments=segments)


def bandit(path: Path) -> Callable[[], object]:
    return lambda: offline(load("bandit"), data=path)


def best_taxi() -> Callable[[], object]:
    return lambda: print("R* =", optimal_return("Taxi-v4", 200).at())


def ring(path: Path) -> Callable[[], object]:
    size = 25_000
    with path.open("w") as file:
        file.write(f"@type: MDP\n@nr_states\n{size}\n@model\n")
        for state in range(size):
            file.write(f"state {state} {'won' if state == 9 else '' if state else 'init'}\n")
            for jump in 1, 2:
                file.write(f"action {jump}\n{state} : 0.25\n{(state + jump) % size} : 0.75\n")
    return lambda: from_drn(path, horizon=20, goal="won")


def _measured(
    prepare: Callable[..., Callable[[], object]], *arguments: object
) -> tuple[float, float]:
    warnings.simplefilter("ignore", ImportChange)
    job, start = prepare(*arguments), time.process_time()
    job()
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def measure(what: str, target: float | None, *job: Any) -> None:
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        seconds, megabytes = pool.submit(_measured, *job).result()
    met = None if target is None else seconds < target
    report(what, f"{seconds:.1f} s, {megabytes:.0f} MB", f"{target} s", met)


def main(folder: Path) -> None:
    steps = write_steps(folder / "lake.csv", "FrozenLake8x8-v1", 100, MILLION)
    measure("8×8 lake, 1M steps in a list, trailing", 10, lake_goal, "trailing", None)
    for segments in "trailing", "all":
        measure(f"8×8 lake, 1M steps in a file, {segments}", 10, lake_goal, segments, steps)
    measure("8×8 lake, 1M steps in a file, returns", 10, lake_returns, steps)
    for path in converted(steps):
        measure(f"8×8 lake, 1M steps in {path.name}, trailing", 10, lake_goal, "trailing", path)
    for name, is_frame in ("a DataFrame", True), ("a mapping of arrays", False):
        measure(f"8×8 lake, 1M steps in {name}, trailing", 10, lake_held, steps, is_frame)
    more = write_steps(folder / "more.csv", "FrozenLake8x8-v1", 100, 4 * MILLION)
    measure("8×8 lake, 4M steps in a file, trailing", None, lake_goal, "trailing", more)
    rides = write_steps(folder / "taxi.csv", "Taxi-v4", 200, MILLION)
    for segments in "trailing", "all":
        measure(f"Taxi, 1M steps in a file, {segments}", 10, taxi, segments, rides)
    pulls = folder / "pulls.csv"
    rows = (f"{k},0,{k % 2},{k % 3 % 2}\n" for k in range(MILLION))
    pulls.write_text("episode,state,action,next_state\n" + "".join(rows))
    measure("A bandit, 1M episodes of one step in a file", 10, bandit, pulls)
    measure("Taxi's optimal return at horizon 200", 10, best_taxi)
    measure("A DRN file of 100,000 transitions", None, ring, folder / "ring.drn")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
