"""Numbers with their nouns."""


def counted(count: int, noun: str, plural: str = "", *, separator: str = ",") -> str:
    """Put a number before its noun, as in "1 state" and "2,000 states"."""
    return f"{count:{separator}} {noun if count == 1 else plural or f'{noun}s'}"
