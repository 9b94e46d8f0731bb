"""The script of the stored search bound.jsonl. Its statement reads a model file."""

from symudrl import Family, Recursion, load, search


def statement(instance):
    instance.require(instance.critical)
    return instance.run.objective(1) <= Recursion(load("sure.toml")).objective(0)


family = Family(horizon=1, rule="(policy + update)/2")
print(search(statement, family, instances=30, file="bound.jsonl", jobs=1))
