"""Users' names and labels, fit to be written and shown."""

import re

_UNDECODED = re.compile("[\udc80-\udcff]+")


def printable(text: str) -> str:
    """Return a user's text on one line, without the characters that XML and terminals refuse."""
    # In an ASCII locale, Python leaves the UTF-8 of arguments and file names undecoded.
    text = _UNDECODED.sub(
        lambda run: run[0].encode(errors="surrogateescape").decode(errors="replace"), text
    )
    return "".join(letter if letter.isprintable() else " " for letter in text)
