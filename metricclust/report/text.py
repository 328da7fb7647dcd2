"""Users' items as text that can be shown: nothing hidden, nothing executed, nothing too wide."""


def safe(text: str) -> str:
    """The text on one line, with control codes, invisible characters and stray bytes spelled out."""
    return text if text.isprintable() else "".join(map(_visible, text))


def _visible(character: str) -> str:
    if character.isprintable():
        return character
    if "\udc80" <= character <= "\udcff":
        return f"\\x{ord(character) - 0xDC00:02x}"
    return character.encode("unicode_escape").decode()
