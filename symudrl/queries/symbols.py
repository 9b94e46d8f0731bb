"""The SymPy objects that formulas and requests are written with."""

from sympy import Symbol, oo

__all__ = ["alpha", "epsilon", "oo"]

alpha = Symbol("alpha")
epsilon = Symbol("epsilon")
