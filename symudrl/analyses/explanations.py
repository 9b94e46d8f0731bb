"""How a finding about continuity shows in a terminal and in a notebook."""

from abc import ABC, abstractmethod

from symudrl.results import typeset
from symudrl.runtime.escaping import escape_math


class Explanation(ABC):
    """A headline, some named answers, and the reasons for them."""

    answers: tuple[object, ...]

    @abstractmethod
    def headline(self) -> str: ...

    @abstractmethod
    def _names(self) -> list[str]: ...

    @abstractmethod
    def reasons(self) -> list[str]: ...

    def __repr__(self) -> str:
        sides = [f"{name}: {x}" for name, x in zip(self._names(), self.answers)]
        return "\n".join([self.headline(), *sides, *self.reasons()])

    def _repr_latex_(self) -> str | None:
        sides = zip(self._names(), map(typeset.math_of, self.answers))
        lines = [rf"\text{{{name}: }} {x}" for name, x in sides]
        return typeset.displayed(*lines, *map(escape_math, self.reasons()), above=self.headline())
