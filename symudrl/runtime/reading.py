"""Open users' files, compressed or not, within a limit on their size."""

from __future__ import annotations

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from tokenize import TokenError
from typing import IO, cast

from symudrl.errors import InputError, SymudrlError, brief
from symudrl.runtime.budget import require_within

BLOCK = 1_000_000
MOST_ARRAY_BYTES = 1_000_000_000
UNPACKERS: dict[str, Callable[[IO[bytes]], BufferedIOBase]] = {
    ".gz": gzip.open,
    ".xz": lzma.open,
    ".bz2": bz2.open,
}
# What the libraries raise for a file that is damaged, or is of another format.
_DAMAGE = (
    OSError, EOFError, ValueError, MemoryError, RuntimeError, TokenError, lzma.LZMAError,
    zipfile.BadZipFile, zlib.error,
)  # fmt: skip


def inner_suffix(path: Path) -> str:
    """Return the suffix that tells the format, which is ".drn" for "robot.drn.gz" too."""
    return Path(path.stem if path.suffix.lower() in UNPACKERS else path).suffix.lower()


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """Open a file, unpacked as its suffix says. A failure to read it becomes an InputError."""
    suffix = path.suffix.lower()
    try:
        if not path.is_file():
            raise InputError("is not a file" if path.exists() else "no such file")
        with path.open("rb") as file:
            yield cast(IO[bytes], UNPACKERS[suffix](file)) if suffix in UNPACKERS else file
    except SymudrlError:
        raise
    except UnicodeDecodeError:
        raise InputError("this is not UTF-8 text; save the file as UTF-8") from None
    except _DAMAGE as error:
        cause = f"this cannot be read as a {suffix} file: {brief(error, 100)}"
        raise InputError(getattr(error, "strerror", None) or cause) from None


def blocks(path: Path, most_bytes: int) -> Iterator[bytes]:
    """Yield the unpacked file in blocks, and refuse it as soon as it exceeds the limit."""
    with opened(path) as file:
        require_within(path.stat().st_size, most_bytes, "bytes")
        while block := file.read(BLOCK):
            require_within(file.tell(), most_bytes, "or more bytes when it is unpacked")
            yield block


@contextmanager
def archived_arrays(path: Path) -> Iterator[Mapping[str, object]]:
    """Open a .npz file, whose arrays are read when they are asked for. Nothing is unpickled."""
    from numpy.lib.npyio import NpzFile

    with opened(path) as file, NpzFile(file, allow_pickle=False) as archive:
        size = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
        require_within(size, MOST_ARRAY_BYTES, "bytes when it is unpacked")
        yield archive
