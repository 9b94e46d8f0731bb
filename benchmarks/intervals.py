"""CPU time of proofs and bands on intervals of α: python benchmarks/intervals.py"""

import time

from symudrl import Recursion, band, load, oo, plot, prove

NORMALISED = "policy*counts/marginal"


def objective(model, **settings):
    return Recursion(load(model), **settings).objective


CASES = {
    **{
        f"cycle: J_{n} > {level} on [1/10, 1/5]": lambda n=n, level=level: prove(
            objective("cycle")(n) > level, on=("1/10", "1/5")
        )
        for level in ("1/2", "0.6")
        for n in (4, 40, oo)
    },
    "cycle: J_4 > 1/2 on (0, 1/10]": lambda: prove(objective("cycle")(4) > "1/2", on="(0, 1/10]"),
    "cycle: J_40 > 1/2 on (0, 1/10]": lambda: prove(objective("cycle")(40) > "1/2", on="(0, 1/10]"),
    "cycle: J_oo > 1/2 on (0, 1/10]": lambda: prove(objective("cycle")(oo) > "1/2", on="(0, 1/10]"),
    "cycle, ε = 1/10: a band for J_oo on [1/50, 2/5], 1/100 wide": lambda: band(
        objective("cycle", epsilon="1/10")(oo), ("1/50", "2/5"), width="1/100"
    ),
    "boundary-a, normalised: a band for J_oo on (0, 2/5], 1/100 wide": lambda: band(
        objective("boundary-a", rule=NORMALISED)(oo), "(0, 2/5]", width="1/100"
    ),
    "cycle, ε = 1/10: J_oo at 1/100 to 100 digits, the floor of the next": lambda: objective(
        "cycle", epsilon="1/10"
    )(oo).enclose(alpha="1/100", digits=100),
    "cycle, ε = 1/10: the limit of J_oo at 0+ to 100 digits": lambda: objective(
        "cycle", epsilon="1/10"
    )(oo).limit(digits=100),
    **{
        f"cycle: a plot of J_oo under two rules, {name}": lambda width=width: plot(
            {rule: objective("cycle", rule=rule)(oo) for rule in ("counts", NORMALISED)}, band=width
        )
        for name, width in [("points alone", False), ("by default", None)]
    },
    "grid: J_3 > 1/4 on (0, 1/10]": lambda: prove(objective("grid")(3) > "1/4", on="(0, 1/10]"),
    "grid, ε = 1/10: J_oo > 1/4 on [1/10, 11/100], budget 10": lambda: prove(
        objective("grid", epsilon="1/10")(oo) > "1/4", on=("1/10", "11/100"), budget=10
    ),
}

if __name__ == "__main__":
    for name, case in CASES.items():
        start = time.process_time()
        answer = case()
        print(f"{time.process_time() - start:6.1f} s  {name}\n          {answer!r}", flush=True)
