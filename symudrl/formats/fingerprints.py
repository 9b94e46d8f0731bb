"""Digests that tell whether stored work belongs to a recursion or a quantity."""

from __future__ import annotations

import hashlib
import json
from functools import cache
from typing import Any

from symudrl.formats.model_files import to_document
from symudrl.queries.engine import Engine
from symudrl.queries.expression import Expression, Source


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:32]


def of_expressions(expressions: list[Expression]) -> str:
    @cache
    def of_engine(engine: Engine) -> str:
        algorithm = engine.algorithm
        return digest(to_document(algorithm.task), algorithm.settings(), algorithm.initial.rules())

    def described(part: Any) -> Any:
        if isinstance(part, Source):
            return of_engine(part.engine), part.kind, part.n
        if isinstance(part, Expression):
            return described(part.flattened())
        return [*map(described, part)] if isinstance(part, tuple | list) else repr(part)

    return digest(described(expressions))
