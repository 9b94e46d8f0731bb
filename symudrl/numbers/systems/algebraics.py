"""The field ℚ(θ), for running the recursion at an irrational point θ."""

from __future__ import annotations

from flint import arb, fmpq, fmpq_mat, fmpq_poly

from symudrl.numbers.functions import GCD_COST, RationalFunction, Values
from symudrl.numbers.polynomials import dense, product_bits
from symudrl.numbers.roots import Algebraic, all_real_roots
from symudrl.numbers.systems.base import Field
from symudrl.runtime.budget import charge_polynomials
from symudrl.runtime.precision import working_precision


class Residue:
    """A polynomial in θ, reduced by θ's minimal polynomial."""

    __slots__ = ("modulus", "polynomial")

    def __init__(self, polynomial: fmpq_poly, modulus: fmpq_poly) -> None:
        self.polynomial, self.modulus = polynomial % modulus, modulus

    def is_zero(self) -> bool:
        return not self.polynomial

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Residue) and self.polynomial == other.polynomial

    def __add__(self, other: Residue) -> Residue:
        return Residue(self.polynomial + other.polynomial, self.modulus)

    def __sub__(self, other: Residue) -> Residue:
        return Residue(self.polynomial - other.polynomial, self.modulus)

    def __mul__(self, other: Residue) -> Residue:
        charge_polynomials(
            GCD_COST, product_bits(self.polynomial.numer(), other.polynomial.numer())
        )
        return Residue(self.polynomial * other.polynomial, self.modulus)

    def __truediv__(self, other: Residue) -> Residue:
        if other.is_zero():
            raise ZeroDivisionError
        size = product_bits(other.polynomial.numer(), self.modulus.numer())
        charge_polynomials(GCD_COST, size * len(self.modulus))
        _, inverse, _ = other.polynomial.xgcd(self.modulus)
        return self * Residue(inverse, self.modulus)


class Algebraics(Field[Residue]):
    """The field ℚ(θ), where θ is `point`, for which the one parameter without a value stands."""

    weight = 100

    def __init__(self, values: Values, point: Algebraic) -> None:
        super().__init__(values)
        self.point, self._modulus = point, fmpq_poly(point.polynomial)
        self.zero, self.one = (Residue(fmpq_poly([k]), self._modulus) for k in (0, 1))

    def embed(self, function: RationalFunction) -> Residue:
        parts = function.numerator, function.denominator
        top, bottom = (Residue(fmpq_poly(dense(part)), self._modulus) for part in parts)
        return top / bottom

    def residue(self, polynomial: fmpq_poly) -> Residue:
        return Residue(polynomial, self._modulus)

    def number(self, value: fmpq) -> Residue:
        return self.residue(fmpq_poly([value]))

    def ball(self, scalar: Residue, bits: int) -> arb:
        """Enclose the scalar, with θ known to so many bits beyond those of its coefficients."""
        bits += scalar.polynomial.numer().height_bits()
        self.point.narrow(fmpq(1, 2) ** bits)
        with working_precision(bits + 64):
            root, total = arb(self.point.low).union(arb(self.point.high)), arb(0)
            for coefficient in reversed(scalar.polynomial.coeffs()):
                total = total * root + coefficient
        return total

    def export(self, scalar: Residue) -> fmpq | Algebraic:
        """Return the scalar as a fraction, or as a root of its minimal polynomial."""
        if scalar.polynomial.degree() < 1:
            return scalar.polynomial[0]
        degree = self._modulus.degree()
        multiples = (scalar.polynomial.left_shift(k) % self._modulus for k in range(degree))
        minimal = fmpq_mat([[x[k] for k in range(degree)] for x in multiples]).minpoly()
        return next(
            root
            for root in all_real_roots(minimal.numer())
            if self.sign(scalar - self.number(root.low)) > 0
            and self.sign(scalar - self.number(root.high)) < 0
        )

    def sign(self, scalar: Residue) -> int:
        return self.point.sign_of(scalar.polynomial.numer())

    def maximum(self, left: Residue, right: Residue) -> Residue:
        return left if self.sign(left - right) >= 0 else right
