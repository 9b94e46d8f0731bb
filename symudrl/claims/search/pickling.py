"""Users' functions as bytes, for other processes."""

from __future__ import annotations

import functools
import io
import pickle
import sys

import cloudpickle

from symudrl.errors import InputError, brief

_CACHED = type(functools.cache(abs))


def _is_of_a_script(function: object) -> bool:
    return function.__module__ == "__main__" or function.__module__ not in sys.modules


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, obj: object) -> object:
        # A cached function would go by its name, which means nothing outside its script.
        if isinstance(obj, _CACHED) and _is_of_a_script(obj):
            return functools.cache, (obj.__wrapped__,)
        return super().reducer_override(obj)


def pickled(given: object) -> bytes:
    try:
        _Pickler(stream := io.BytesIO()).dump(given)
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(
            f"the statement cannot be sent to another process ({brief(error)}); build "
            "that object inside it, or pass jobs=1"
        ) from None
    return stream.getvalue()
