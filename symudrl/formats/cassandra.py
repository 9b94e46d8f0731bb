"""Cassandra's `.pomdp` and `.mdp` files. Without observations, the next state is observed.

The text is parsed into statements, which then fill the tables T, O and R in the file's order.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence, Set
from functools import cache
from itertools import product
from math import prod
from typing import TYPE_CHECKING, NamedTuple, cast

from flint import fmpq

from symudrl.errors import InputError, brief, place, unknown
from symudrl.formats.repairs import Repairs
from symudrl.models.labels import Labels, spelled
from symudrl.models.pomdp import POMDP
from symudrl.runtime.budget import require_within
from symudrl.runtime.plurals import counted

if TYPE_CHECKING:
    import lark

SUFFIXES = (".pomdp", ".mdp")
MOST_ENTRIES = 5_000_000
MOST_LABELS = 100_000
SIGNS = {"reward": 1, "rewards": 1, "cost": -1, "costs": -1}
_NUMBER = re.compile(r"[-+.\d][-+.,/%\deE]*")
# A keyword includes its colon, and no keyword can follow a colon. So a state may be named R.
GRAMMAR = r"""
start: statement*
statement: HEADER (word word*)? -> header
         | TABLE NAME (":" NAME)* word* -> table
?word: NUMBERS | NAME
HEADER.3: (PREAMBLE | "start"i [GAP+ /(in|ex)clude/i]) GAP* ":"
PREAMBLE: /(discount|values|states|actions|observations)/i
TABLE.3: /[TOR]/i GAP* ":"
GAP: /(\s|#[^\n]*\n)/
NUMBERS.2: /[-+.\d][^\s:#]*([ \t]+[-+.\d][^\s:#]*)*/
NAME: /[^\s:#]+/
%ignore /\s+/
%ignore /#[^\n]*/
"""
NAMING = ("states", "actions", "observations")
# A field and what follows need no space between them in `*-1`, `0-1` and `left+1`.
_JOINED = re.compile(r"(\*|\d+(?=[-+])|[A-Za-z][\w-]*(?=\+))(.+)")

SparseRow = dict[int, fmpq]
# The action, state, next state and observation.
Move = tuple[int, int, int, int]
# By state, action, next state and observation.
ByStep = dict[Hashable, dict[Hashable, dict[Hashable, dict[Hashable, fmpq]]]]


class _Word(NamedTuple):
    text: str
    line: int


class _Statement(NamedTuple):
    """`T: a : s 0.5 0.5` has the keyword "t", the fields a and s, and two words."""

    keyword: str
    line: int
    fields: list[_Word]
    words: list[_Word]


@cache
def _parser() -> lark.Lark:
    from lark import Lark

    return Lark(GRAMMAR, parser="lalr", keep_all_tokens=True)


def _statements(text: str) -> list[_Statement]:
    """Return the statements with one word for each number, however signs and colons are spaced."""
    listed = list(_as_written(text))
    names = {word.text for x in listed if x.keyword in NAMING for word in x.words}
    is_mdp = all(x.keyword != "observations" for x in listed)
    return [_normalised(x, names, 4 if x.keyword == "r" and not is_mdp else 3) for x in listed]


def _normalised(statement: _Statement, names: Set[str], entry_fields: int) -> _Statement:
    keyword, line, fields, words = statement
    if keyword == "discount" or (keyword == "start" and any(x.text not in names for x in words)):
        return _Statement(keyword, line, fields, _split_at_signs(words))
    if not fields:
        return statement
    *first, last = fields
    if last.text not in names and (joined := _JOINED.fullmatch(last.text)):
        last, words = _Word(joined[1], last.line), [_Word(joined[2], last.line), *words]
    # POMDPFiles.jl puts a colon before the number of a single entry.
    may_be_number = len(first) >= entry_fields and not (words and last.text in names)
    if may_be_number and len(number := _split_at_signs([last, *words])) == 1:
        return _Statement(keyword, line, first, number)
    return _Statement(keyword, line, [*first, last], _split_at_signs(words))


def _split_at_signs(words: Iterable[_Word]) -> list[_Word]:
    """Return one word for each number, which a sign begins: `- 1` is one, and `1-1` is two."""
    numbers: list[_Word] = []
    for word in words:
        if numbers and numbers[-1].text in ("+", "-") and word.text[0] in ".0123456789":
            word = _Word(numbers.pop().text + word.text, word.line)
        if "-" in word.text or "+" in word.text:
            numbers += [_Word(x, word.line) for x in re.split(r"(?<=[\d.])(?=[-+])", word.text)]
        else:
            numbers.append(word)
    return numbers


def _as_written(text: str) -> Iterator[_Statement]:
    from lark import UnexpectedInput

    try:
        tree = _parser().parse(text)
    except UnexpectedInput as error:
        line = error.line if error.line > 0 else text.count("\n") + 1
        near = brief(text.split("\n", line)[line - 1].strip())
        raise InputError(
            f"line {line}: cannot read {near!r}; a statement starts with discount:, values:, "
            "states:, actions:, observations:, start:, T:, O: or R:"
        ) from None
    # The grammar has statements below the root, and only tokens below those.
    for node in cast("list[lark.Tree[lark.Token]]", tree.children):
        head, *rest = cast("list[lark.Token]", node.children)
        count = 2 * [*map(str, rest)].count(":") + 1 if node.data == "table" else 0
        fields = [_Word(str(token), token.line or 0) for token in rest[:count:2]]
        words = [_Word(text, token.line or 0) for token in rest[count:] for text in token.split()]
        keyword = " ".join(re.sub(r"#.*", "", head[:-1]).lower().split())
        yield _Statement(keyword, head.line or 0, fields, words)


def _is_whole(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 18


def _texts(statement: _Statement) -> list[str]:
    return [word.text for word in statement.words]


def _uniform(keys: Sequence[int]) -> SparseRow:
    return dict.fromkeys(keys, fmpq(1, len(keys)))


class _Reader:
    def __init__(self, text: str) -> None:
        self.repairs, self.written = Repairs(), 0
        self.listed = _statements(text)
        self.headers = self._headers()
        self.states, self.actions = self._labels("state"), self._labels("action")
        self.is_mdp = "observations" not in self.headers
        self.observations = self.states if self.is_mdp else self._labels("observation")
        require_within(len(self.states) * len(self.actions), MOST_ENTRIES / 10, "rows")
        self.start = self._start(self.headers.get("start"))
        self.rows: dict[str, dict[tuple[int, int], SparseRow]] = {"t": {}, "o": {}}
        self.lines: dict[tuple[str, int, int], int] = {}
        # A pattern, with None for *, to the order of its rule and its reward.
        self.rewards: dict[tuple[int | None, ...], tuple[int, fmpq]] = {}
        self.sign = self._sign()

    def _headers(self) -> dict[str, _Statement]:
        """Return the headers. A later discount wins, and so does `values:` before the tables."""
        headers: dict[str, _Statement] = {}
        is_preamble = True
        for statement in self.listed:
            if statement.fields:
                is_preamble = False
                continue
            key = statement.keyword.split()[0]
            earlier = headers.get(key, statement)
            if (earlier.keyword, _texts(earlier)) != (statement.keyword, _texts(statement)):
                if not (key == "discount" or (key == "values" and is_preamble)):
                    raise InputError(
                        f"line {statement.line}: {key} is given twice, and differs from line "
                        f"{earlier.line}"
                    )
                self.repairs.note(f"line {statement.line}: {key} replaces line {earlier.line}")
            headers[key] = statement
        return headers

    def _labels(self, kind: str) -> Labels:
        if f"{kind}s" not in self.headers:
            raise InputError(f"there is no line that starts with {kind}s:")
        statement = self.headers[f"{kind}s"]
        names = _texts(statement)
        with place(f"line {statement.line}"):
            if len(names) == 1 and _is_whole(names[0]):
                require_within(int(names[0]), MOST_LABELS, f"{kind}s")
                names = [str(k) for k in range(int(names[0]))]
            if not names:
                raise InputError(f"there is no {kind}")
            for position, name in enumerate(names):
                if name == "*" or (_is_whole(name) and int(name) != position):
                    raise InputError(f"the name {brief(name)!r} could be read as an index or as *")
            return Labels(kind, map(spelled, names))

    def single(self, key: str) -> _Word | None:
        if statement := self.headers.get(key):
            if len(statement.words) != 1:
                raise InputError(f"line {statement.line}: {key} takes one value")
            return statement.words[0]
        return None

    def _sign(self) -> int:
        word = self.single("values")
        if word and word.text.lower() not in SIGNS:
            with place(f"line {word.line}"):
                raise unknown("kind of values", word.text, ["reward", "cost"])
        return SIGNS[word.text.lower()] if word else 1

    def number(self, word: _Word) -> fmpq:
        try:
            return self.repairs.number(word.text)
        except InputError as error:
            error.places.insert(0, f"line {word.line}")
            raise

    def index(self, labels: Labels, word: _Word) -> int | None:
        if word.text == "*":
            return None
        with place(f"line {word.line}"):
            if not _is_whole(word.text):
                return labels.position(word.text)
            if int(word.text) >= len(labels):
                raise InputError(
                    f"the last {labels.kind} has the index {len(labels) - 1}, not {word.text}"
                )
            return int(word.text)

    def _start(self, statement: _Statement | None) -> SparseRow:
        everywhere = range(len(self.states))
        if statement is None:
            return _uniform(everywhere)
        words, where = statement.words, f"line {statement.line}: start"
        if statement.keyword == "start":
            texts = _texts(statement)
            are_names = set(texts) <= set(_texts(self.headers["states"]))
            if [text.lower() for text in texts] == ["uniform"]:
                if not are_names:
                    return _uniform(everywhere)
                self.repairs.note(f"{where}: {texts[0]} is read as the state of that name")
            is_index = len(texts) == 1 < len(self.states) or texts == ["0"]
            if all(map(_NUMBER.fullmatch, texts)) and not is_index:
                if are_names and len(texts) > 1 and not all(map(_is_whole, texts)):
                    raise InputError(
                        f"{where} could list states or probabilities; write start include: for "
                        "states, or fractions for probabilities"
                    )
                numbers = self._numbers(statement, len(self.states))
                return self.repairs.row(dict(enumerate(numbers)), where)
        named = {self.index(self.states, word) for word in words}
        excludes = statement.keyword.endswith("exclude")
        chosen = [s for s in everywhere if (s in named or None in named) != excludes]
        if not chosen:
            raise InputError(f"{where} leaves no state")
        return _uniform(chosen)

    def _numbers(self, statement: _Statement, count: int) -> list[fmpq]:
        numbers = [self.number(word) for word in statement.words[: count + 1]]
        if len(statement.words) != count:
            expected, given = counted(count, "number"), len(statement.words)
            raise InputError(f"line {statement.line}: expected {expected} here, not {given:,}")
        return numbers

    def _block(self, statement: _Statement, height: int, width: int) -> list[SparseRow]:
        """Return the rows that follow a statement of T or O."""
        keyword = statement.words[0].text.lower() if len(statement.words) == 1 else ""
        if keyword == "uniform":
            return [_uniform(range(width))] * height
        if keyword == "identity" and height == width and len(statement.fields) == 1:
            return [{k: fmpq(1)} for k in range(height)]
        if keyword == "reset" and statement.keyword == "t":
            return [self.start] * height
        numbers = self._numbers(statement, height * width)
        return [
            {k: p for k, p in enumerate(numbers[i * width : (i + 1) * width]) if p}
            for i in range(height)
        ]

    def _each(self, labels: Labels, word: _Word | None) -> Sequence[int]:
        index = word and self.index(labels, word)
        return range(len(labels)) if index is None else [index]

    def probabilities(self, statement: _Statement) -> None:
        """Write into T or O. Later entries overwrite, so rows are checked only at the end."""
        kind, fields = statement.keyword, statement.fields
        if len(fields) > 3 or (kind == "o" and self.is_mdp):
            cause = "has too many fields" if len(fields) > 3 else "needs a line observations:"
            raise InputError(f"line {statement.line}: {kind.upper()} {cause}")
        columns = self.states if kind == "t" else self.observations
        sources = self._each(self.states, fields[1] if len(fields) > 1 else None)
        if len(fields) == 3:
            entries = dict.fromkeys(self._each(columns, fields[2]), self._numbers(statement, 1)[0])
        else:
            height = len(self.states) if len(fields) == 1 else 1
            block = self._block(statement, height, len(columns))
        for action, state in product(self._each(self.actions, fields[0]), sources):
            line = statement.line
            if len(fields) == 3 and (fields[2].text != "*" or any(entries.values())):
                row = self.rows[kind].setdefault((action, state), {})
                row.update(entries)
                self.written += len(entries)
            else:
                k = state if len(fields) == 1 else 0
                row = {} if len(fields) == 3 else block[k]
                if len(statement.words) > 1:
                    line = statement.words[k * len(columns)].line
                self.rows[kind][action, state] = dict(row)
                self.written += len(row) + 1
            self.lines[kind, action, state] = line
            require_within(self.written, MOST_ENTRIES, "or more entries")

    def reward(self, statement: _Statement, order: int) -> None:
        axes = [self.actions, self.states, self.states, self.observations]
        if self.is_mdp and len(statement.fields) < 4:
            axes.pop()
        if not len(axes) - 2 <= len(statement.fields) <= len(axes):
            raise InputError(
                f"line {statement.line}: R takes {len(axes) - 2} to {len(axes)} fields"
            )
        given = [self.index(labels, word) for labels, word in zip(axes, statement.fields)]
        rest = [range(len(labels)) for labels in axes[len(given) :]]
        for cell, value in zip(product(*rest), self._numbers(statement, prod(map(len, rest)))):
            self.rewards[(*given, *cell, None)[:4]] = order, self.sign * value

    def checked(self, kind: str) -> dict[tuple[int, int], SparseRow]:
        rows = {}
        for action, state in product(range(len(self.actions)), range(len(self.states))):
            names = self.actions.texts[action], self.states.texts[state]
            where = f"{kind.upper()}: {' : '.join(map(brief, names))}"
            if (kind, action, state) not in self.lines:
                raise InputError(f"no line gives {where}")
            where = f"line {self.lines[kind, action, state]}: {where}"
            rows[action, state] = self.repairs.row(self.rows[kind][action, state], where)
        return rows

    def steps(self) -> Iterator[tuple[Move, fmpq]]:
        moves, sensor = self.checked("t"), None if self.is_mdp else self.checked("o")
        sizes = (len(sensor[a, t]) if sensor else 1 for (a, _), row in moves.items() for t in row)
        require_within(sum(sizes), MOST_ENTRIES, "pairs of a transition and an observation")
        for (action, state), row in sorted(moves.items(), key=lambda item: item[0][::-1]):
            for target, p in sorted(row.items()):
                for seen, q in sorted(sensor[action, target].items()) if sensor else [(target, 1)]:
                    yield (action, state, target, seen), p * q

    def paid(self, steps: Sequence[Move]) -> list[fmpq]:
        """Return the reward of each step, which the last rule that matches it gives."""
        masks = {tuple(x is not None for x in pattern) for pattern in self.rewards}
        nothing = -1, fmpq(0)

        def last(step: Move) -> fmpq:
            patterns = (tuple(x if kept else None for x, kept in zip(step, mask)) for mask in masks)
            return max((self.rewards.get(x, nothing) for x in patterns), default=nothing)[1]

        return [*map(last, steps)]

    def on_states(self, steps: Sequence[Move], paid: Sequence[fmpq]) -> list[fmpq] | None:
        """Return a reward on states, if it depends only on the state left or the one entered."""
        if not self.rewards:
            return None
        left, entered = (_by_state(steps, paid, axis) for axis in (1, 2))
        if entered and len(entered) < len(self.states):
            # The other reading needs no reward that is never paid.
            entered = None if left else self._never_entered(entered)
        # Where both readings fit, the file's own wording says which is meant.
        names_left = any(pattern[1] is not None for pattern in self.rewards)
        reading = (left or entered) if names_left else (entered or left)
        if left and entered and left != entered:
            which = "left" if reading is left else "entered"
            self.repairs.note(f"the reward fits two readings; it is on the state that is {which}")
        return [reading[state] for state in range(len(self.states))] if reading else None

    def _never_entered(self, known: dict[int, fmpq]) -> dict[int, fmpq] | None:
        """Give each state that is never entered what the file would pay for entering it."""
        rewards, actions = dict(known), range(len(self.actions))
        for state in set(range(len(self.states))) - known.keys():
            # Only lines with a wildcard for the state that is left match -1.
            arrivals = [(a, -1, state, o) for a in actions for o in self._seen(a, state)]
            if len(values := set(self.paid(arrivals))) > 1:
                return None
            rewards[state] = values.pop()
        self.repairs.note("a state that is never entered has the reward that entering would pay")
        return rewards

    def _seen(self, action: int, state: int) -> list[int]:
        if self.is_mdp:
            return [state]
        return [o for o, p in self.rows["o"][action, state].items() if p]

    def nested(self, steps: Sequence[Move], values: Sequence[fmpq]) -> ByStep:
        table: ByStep = {}
        for (action, state, target, seen), value in zip(steps, values):
            if value:
                row = table.setdefault(self.states[state], {}).setdefault(self.actions[action], {})
                row.setdefault(self.states[target], {})[self.observations[seen]] = value
        return table


def _by_state(steps: Sequence[Move], paid: Sequence[fmpq], axis: int) -> dict[int, fmpq] | None:
    rewards: dict[int, fmpq] = {}
    fits = all(rewards.setdefault(step[axis], value) == value for step, value in zip(steps, paid))
    return rewards if fits else None


def read_pomdp(text: str) -> POMDP:
    reader = _Reader(text)
    for order, statement in enumerate(reader.listed):
        if statement.keyword == "r":
            reader.reward(statement, order)
        elif statement.fields:
            reader.probabilities(statement)
    steps, probabilities = zip(*reader.steps())
    paid, word = reader.paid(steps), reader.single("discount")
    discount = word and reader.number(word)
    if word and not 0 <= reader.number(word) <= 1:
        raise InputError(f"line {word.line}: the discount lies outside [0, 1]")
    if reader.sign < 0:
        reader.repairs.note("costs are read as negative rewards")
    return POMDP(
        reader.nested(steps, probabilities),
        reader.observations,
        reader.on_states(steps, paid),
        {reader.states[state]: p for state, p in reader.start.items()},
        step_rewards=reader.nested(steps, paid),
        discount=discount,
        changes=reader.repairs.report(),
    )
