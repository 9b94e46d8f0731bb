"""Proved limits beside the certified J_40 of the grid: python benchmarks/long_run.py"""

from __future__ import annotations

from statistics import median

from common import certified_grid, in_new_process, report, seconds

from symudrl import Recursion, load, oo

CASES = [
    ("cycle", "0", "0.71472922263578096602630320990", 10),
    ("grid", "1/10", "0.49316777834237984531425773145", 50),
    ("grid", "0", "0.53149706126311405913046610253", 500),
]


def limit(model: str, epsilon: str, digits: str) -> None:
    box = Recursion(load(model), epsilon=epsilon).objective(oo).enclose(alpha="1/10", digits=30)
    assert box.decimals[0].startswith(digits)


if __name__ == "__main__":
    for model, epsilon, digits, most in CASES:
        unit = median(seconds(certified_grid) for _ in range(7))
        time, memory = in_new_process(limit, model, epsilon, digits)
        measured = f"{time:.2f} s, {time / unit:.1f} times J_40, {memory:.0f} MB"
        met = time <= most * unit and memory < 1000
        report(f"{model}, ε = {epsilon}, 30 digits", measured, f"at most {most}, under 1 GB", met)
