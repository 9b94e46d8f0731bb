"""Write docs/api.md from the signatures and docstrings of the public names, grouped by task."""

import re
import textwrap
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import griffe

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "api.md"
INTRODUCTION = """\
# API reference

Every public name, with its signature and its docstring. The examples assume that the names of
`symudrl` and of their own package are imported. Start with the [tutorial](tutorial.md).

<!-- Written by tools/api_reference.py. Edit the docstrings, and run it again. -->
"""
HIDDEN_REWARDS = "Study hidden rewards, in symudrl.instrumental"
# Each public name of `symudrl` stands under one task; what most programs need comes first.
TASKS = {
    "Build a task": """load save MDP Task Command Environment with_noise with_history generic_task
        random_policy POMDP""",
    "Import a task or data": """from_gymnasium from_arrays from_cassandra from_drn offline
        ImportChange""",
    "Choose an algorithm": "Recursion gcsl odt rwr",
    "Ask for values, formulas and limits": """Quantity QuantityTable alpha epsilon oo maximum
        minimum kernel_distance optimal_return continuity Trajectory""",
    "Read the answers": "Enclosure Table Region Exact ExactRational same_value",
    "Study the long run": "certify check_certificate Certificate bounds Bound f_map h_map z_map",
    "Prove a statement about one task": """prove Relation Evidence Verdict Witness Scope band
        Band""",
    "Prove a statement about many tasks": """search Family Instance sample prove_identity
        PolynomialTask prove_polynomial Polynomial Comparison prove_row Row prove_supports AnyTask
        SupportRecursion SupportSet prove_scalar Shape doublings saving_queries""",
    "Check a paper's claims": """claim Claim printed cross_check unchecked LeanProof check_claims
        claims_of Paper Item Flaw""",
    "Sweep, plot and export": """sweep Steps plot Plot Math save_result load_result to_latex
        to_prism to_lean escape_markdown""",
    "Handle errors and refusals": """budget SymudrlError InputError Refusal TooLarge Undecided
        Rejected""",
}


class Entry(NamedTuple):
    name: str
    signature: str
    docstring: str
    is_member: bool = False


def _signature(name: str, function: griffe.Function, is_constructor: bool = False) -> str:
    """The function's heading as it is written, without `self`, and wrapped if it is long."""
    kinds = griffe.ParameterKind
    stars = {kinds.var_positional: "*", kinds.var_keyword: "**"}
    parameters = [x for x in function.parameters if x.name not in ("self", "cls")]
    parts, previous = [], None
    for kind, run in groupby(parameters, lambda x: x.kind):
        if kind is kinds.keyword_only and previous is not kinds.var_positional:
            parts.append("*")
        for parameter in run:
            text = f"{stars.get(kind, '')}{parameter.name}: {parameter.annotation}"
            has_default = parameter.default is not None and kind not in stars
            parts.append(f"{text} = {parameter.default}" if has_default else text)
        if kind is kinds.positional_only:
            parts.append("/")
        previous = kind
    end = ")" if is_constructor else f") -> {function.returns}"
    if len(line := f"{name}({', '.join(parts)}{end}") <= 100:
        return line
    return "\n".join([f"{name}(", *(f"    {part}," for part in parts), end])


def _assignment(attribute: griffe.Attribute) -> str:
    text = f"{attribute.name}: {attribute.annotation}" if attribute.annotation else attribute.name
    if attribute.value is None or str(attribute.value).startswith("field("):
        return text
    return f"{text} = {attribute.value}"


def _docstring(*definitions: griffe.Object) -> str:
    """The first docstring that there is, as a method may leave its own to the one it overrides."""
    return next((x.docstring.value for x in definitions if x.docstring), "")


def _is_method(member: griffe.Object) -> bool:
    return member.is_function or "property" in member.labels


def _class_heading(cls: griffe.Class) -> str:
    """The constructor if one is written, and otherwise the bases and the fields."""
    members = [x for base in [cls, *cls.mro()] for x in base.members.values()]
    for member in members:
        if member.name == "__init__" and member.lineno:
            return _signature(cls.name, member, is_constructor=True)
    public = [x for x in members if not x.name.startswith("_") and x.is_attribute]
    heading = f"{cls.name}({', '.join(map(str, cls.bases))})" if cls.bases else cls.name
    fields = [_assignment(x) for x in public if not _is_method(x)]
    return "\n    ".join([f"class {heading}", *fields])


def _class_entries(cls: griffe.Class, first_owners: dict[str, str]) -> list[Entry]:
    """The class and its public methods. One that an earlier class has too is only named."""
    definitions: dict[str, list[griffe.Object]] = {}
    for base in [cls, *cls.mro()]:
        for name, member in base.members.items():
            if not name.startswith("_") and _is_method(member):
                definitions.setdefault(name, []).append(member)
    methods, shared = [], dict[str, list[str]]()
    for name, (method, *overridden) in definitions.items():
        if (owner := first_owners.setdefault(method.path, cls.name)) != cls.name:
            shared.setdefault(owner, []).append(f"`{name}`")
            continue
        heading = _signature(name, method) if method.is_function else _assignment(method)
        methods.append(Entry(f"{cls.name}.{name}", heading, _docstring(method, *overridden), True))
    paragraphs = [_docstring(cls)]
    if cls.docstring:
        paragraphs += (f"As in `{owner}`: {', '.join(names)}." for owner, names in shared.items())
    return [Entry(cls.name, _class_heading(cls), "\n\n".join(paragraphs)), *methods]


def _entries(module: griffe.Module, names: list[str], owners: dict[str, str]) -> Iterator[Entry]:
    for name in names:
        thing = module[name].final_target
        if thing.is_class:
            yield from _class_entries(thing, owners)
        else:
            heading = _signature(name, thing) if thing.is_function else _assignment(thing)
            yield Entry(name, heading, _docstring(thing))


@cache
def entries() -> dict[str, list[Entry]]:
    """The entries under each task."""
    package, owners = griffe.load("symudrl", search_paths=[ROOT]), dict[str, str]()
    by_task = {task: [*_entries(package, names.split(), owners)] for task, names in TASKS.items()}
    instrumental = package["instrumental"]
    names = sorted({*instrumental.exports} - {*package.members}, key=lambda x: (x.lower(), x))
    return by_task | {HIDDEN_REWARDS: [*_entries(instrumental, names, owners)]}


def _markdown(docstring: str) -> str:
    """Examples are fenced. In prose, the stars of J* and the like are no emphasis."""
    parts = []
    for is_example, run in groupby(docstring.split("\n\n"), lambda x: x.lstrip().startswith(">>>")):
        text = "\n\n".join(run)
        if is_example:
            parts.append(f"```pycon\n{textwrap.dedent(text)}\n```")
        else:
            special = r"(^    .*|`[^`]*`)|([*<]|(?<!\w)_)"
            parts.append(re.sub(special, lambda x: x[1] or f"\\{x[2]}", text, flags=re.MULTILINE))
    return "\n\n".join(parts)


def page() -> str:
    index, sections, anchors = ["| To | Use |", "|---|---|"], [], dict[str, int]()
    for task, listed in entries().items():
        links = []
        sections.append(f"## {task}\n")
        for name, signature, docstring, is_member in listed:
            sections.append(f"{'####' if is_member else '###'} `{name}`\n")
            sections.append(f"```text\n{signature}\n```\n\n{_markdown(docstring)}\n")
            if not is_member:
                # A repeated heading gets a number on GitHub, where case does not count.
                count = anchors[name.lower()] = anchors.get(name.lower(), -1) + 1
                links.append(f"[`{name}`](#{name.lower()}{f'-{count}' if count else ''})")
        index.append(f"| {task} | {', '.join(links)} |")
    return "\n".join([INTRODUCTION, *index, "", *sections])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
