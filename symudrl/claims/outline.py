"""A paper's outline: its items in order, which claims belong to each, and what each one uses."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field

from symudrl.errors import InputError, brief_repr, place, unknown
from symudrl.models.commands import reached


@dataclass(frozen=True)
class Item:
    """A numbered item of a `Paper`, such as a lemma. It gets one line of the summary.

    `name` is as in the paper. The claims of "Lemma 3" have the id `lemma-3` after the paper's
    prefix, or continue it with a dot or a colon; `id` gives another stem. `uses` names the items
    on which its proof rests, and `main` marks a main result. If its claims cover less than the item
    says, `only` says what they cover; it lapses once Lean has proved them all. `flaw_in` says where
    in the item its known refutations lie. `proviso` is a premise that the paper leaves tacit, and
    that its claims add.
    """

    name: str
    _: KW_ONLY
    id: str = ""
    uses: Sequence[str] = ()
    main: bool = False
    only: str = ""
    flaw_in: str = ""
    proviso: str = ""

    def __post_init__(self) -> None:
        for text in self.name, self.id, self.only, self.flaw_in, self.proviso:
            _require_text(text)
        object.__setattr__(self, "id", self.id or "-".join(self.name.lower().split()))
        object.__setattr__(self, "uses", _texts(self.uses))


@dataclass(frozen=True)
class Flaw:
    """What a `Paper` says of a claim that is refuted as printed. Its `id` leaves out the prefix.

    `used_by` names the items, or points such as "Lemma 3.1", whose proofs take the flawed part
    itself. A flaw `in_proof` leaves the statement of its item as printed. One that matters has a
    `gist`, which is a line for the first screen of the summary.

    >>> flaw = Flaw("lemma-1.remark", used_by=[])
    >>> items = ["Lemma 1", Item("Theorem 2", uses=["Lemma 1"])]
    >>> Paper("mine", "My paper", items, flaws=[flaw]).users_of_flaw("mine/lemma-1.remark")
    []
    """

    id: str
    _: KW_ONLY
    used_by: Sequence[str]
    in_proof: bool = False
    gist: str = ""

    def __post_init__(self) -> None:
        for text in self.id, self.gist:
            _require_text(text)
        object.__setattr__(self, "used_by", _texts(self.used_by))


@dataclass(frozen=True, eq=False)
class Paper:
    """The outline from which `proofs-check` writes its summary. Give it a name in a file of claims.

    It covers the claims whose ids start with `prefix` and a slash. `authors` and `title` head its
    `items`, which are in the paper's order; a plain name stands for an `Item`. `numbers` opens the
    summary: each caption has a claim's id and the labels of the `printed` numbers to show. `beyond`
    lists claims that have the prefix but are not the paper's own results. These ids leave out the
    prefix.

    `flaws` has a `Flaw` for some of the refuted claims. `sequel` is the outline of your own results
    on the subject, under another prefix, which the first screen lists.

    >>> paper = Paper("mine", "My paper", ["Lemma 1", Item("Theorem 2", uses=["Lemma 1"])])
    >>> paper.item_of("mine/lemma-1.b").name, paper.users_of("Lemma 1")
    ('Lemma 1', ['Theorem 2'])
    """

    prefix: str
    title: str
    items: Sequence[Item | str]
    _: KW_ONLY
    authors: str = ""
    numbers: Mapping[str, Sequence[str]] = field(default_factory=dict)
    beyond: Sequence[str] = ()
    flaws: Sequence[Flaw] = ()
    sequel: Paper | None = None
    _named: Mapping[str, Item] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        for text in self.title, self.authors:
            _require_text(text)
        if not _require_text(self.prefix) or "/" in self.prefix:
            raise InputError(f"a paper's prefix is what precedes the slash, not {self.prefix!r}")
        with place(self.prefix):
            if isinstance(self.items, str) or not isinstance(self.items, Iterable):
                raise InputError(f"expected a list of items, not {brief_repr(self.items)}")
            items = tuple(x if isinstance(x, Item) else Item(x) for x in self.items)
            for keys in [x.name for x in items], [x.id for x in items]:
                for key, count in Counter(keys).items():
                    if count > 1:
                        raise InputError(f"two items are {key!r}")
            named = {item.name: item for item in items}
            for name in (name for item in items for name in item.uses if name not in named):
                raise unknown("item", name, named)
            if not isinstance(self.sequel, Paper | None):
                raise InputError(f"a sequel is a Paper, not {brief_repr(self.sequel)}")
            object.__setattr__(self, "items", items)
            object.__setattr__(self, "numbers", _numbers(self.numbers))
            object.__setattr__(self, "flaws", _flaws(self.flaws, named))
            object.__setattr__(self, "beyond", _texts(self.beyond))
            object.__setattr__(self, "_named", named)

    @property
    def opening_claims(self) -> list[str]:
        """The ids of the claims whose `numbers` open the summary. They run first."""
        return [f"{self.prefix}/{name}" for name, *_ in self.numbers.values()]

    def item_of(self, id: str) -> Item | None:
        """The item of the claim with this `id`, or None if that is not one of the paper's results.

        A claim that the outline does not foresee is an item by itself, so that none is hidden.
        """
        prefix, slash, rest = id.partition("/")
        if not slash or prefix != self.prefix or any(_within(rest, x) for x in self.beyond):
            return None
        matching = (item for item in self._named.values() if _within(rest, item.id))
        stem = rest.partition(":")[0]
        return max(
            matching, key=lambda item: len(item.id), default=Item(f"{prefix}/{stem}", id=stem)
        )

    def users_of(self, name: str) -> list[str]:
        """The items that rest on the one with this `name`, also through others, in order."""
        users = reached([name], lambda used: (k for k, x in self._named.items() if used in x.uses))
        return [other for other in self._named if other in users and other != name]

    def flaw_of(self, id: str) -> Flaw | None:
        """What the outline says of the refuted claim with this `id`, if anything."""
        return next((flaw for flaw in self.flaws if id == f"{self.prefix}/{flaw.id}"), None)

    def users_of_flaw(self, id: str) -> list[str]:
        """What rests on the refuted claim with this `id`. Without a `Flaw`, its item's users do."""
        if flaw := self.flaw_of(id):
            return list(flaw.used_by)
        item = self.item_of(id)
        return self.users_of(item.name) if item else []


def _numbers(given: object) -> dict[str, tuple[str, ...]]:
    if not (isinstance(given, Mapping) and all(given.values())):
        raise InputError("numbers gives each caption a claim's id and some labels")
    return {_require_text(caption): _texts(x) for caption, x in given.items()}


def _flaws(given: object, named: Mapping[str, Item]) -> tuple[Flaw, ...]:
    flaws = tuple(given) if isinstance(given, Iterable) else (given,)
    for flaw in flaws:
        if not isinstance(flaw, Flaw):
            raise InputError(f"expected a list of Flaw, not {brief_repr(given)}")
        for name in flaw.used_by:
            if not any(_within(name, item) for item in named):
                raise unknown("item", name, named)
    return flaws


def _within(id: str, stem: str) -> bool:
    return id == stem or id.startswith((f"{stem}.", f"{stem}:"))


def _require_text(text: object) -> str:
    if not isinstance(text, str):
        raise InputError(f"expected text, not {brief_repr(text)}")
    return text


def _texts(given: object) -> tuple[str, ...]:
    several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return tuple(map(_require_text, several))
