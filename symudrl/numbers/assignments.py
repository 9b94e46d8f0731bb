"""Values that users give to parameters, checked against the box."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from symudrl.errors import InputError, brief, brief_repr, place
from symudrl.numbers.box import Box
from symudrl.numbers.functions import ONE, RationalFunction, Values
from symudrl.numbers.parsing import divisors_of, to_function
from symudrl.numbers.signs import require_between, require_pole_free

if TYPE_CHECKING:
    from sympy import Symbol

# A table by parameter, whose keys are names or SymPy's symbols.
Given = Mapping["str | Symbol", object] | None


def read_values(box: Box, *tables: Given) -> dict[str, RationalFunction]:
    """Read values, each a number or an expression in the parameters that stay free."""
    values: dict[str, RationalFunction] = {}
    for table in tables:
        if not isinstance(table, Mapping | None):
            raise InputError(f'give values by name, as in alpha="1/10", not {brief_repr(table)}')
        for key, value in (table or {}).items():
            name = box.name(key)
            with place(name):
                if name in values:
                    raise InputError("is given two values")
                values[name] = to_function(value)
                box.require_declared(values[name])
    return values


def resolved(values: Values) -> dict[str, RationalFunction]:
    """Put the given numbers into the given expressions."""
    numbers = {name: value for name, value in values.items() if not value.names}
    result = {}
    for name, value in values.items():
        with place(name):
            try:
                result[name] = value.substitute(numbers)
            except ZeroDivisionError:
                raise InputError(f"{brief(value)} divides by zero") from None
            if any(other in values for other in result[name].names):
                raise InputError(f"{brief(value)} uses a parameter that is itself replaced")
    return result


def assignment(box: Box, *tables: Given) -> dict[str, RationalFunction]:
    """Read values, and require that they are defined and in their ranges all over the box."""
    written = read_values(box, *tables)
    values = resolved(written)
    for name, value in values.items():
        with place(name):
            require_between(value, *box[name], box)
            require_defined(written[name], values, box)
    return values


def require_defined(written: RationalFunction, values: Values, box: Box) -> None:
    """Refuse a value whose pole the other values cancel, as gamma = 0 does in gamma/alpha."""
    for divisor in divisors_of(written):
        with place(brief(written)):
            require_pole_free(ONE / divisor.substitute(values), box)
