"""A text in short."""


def shorten(text: str, characters: int) -> str:
    """On one line, and cut after a word where there is one."""
    line = " ".join(text[: 4 * characters + 100].split())
    if len(line) <= characters:
        return line
    space = line.rfind(" ", characters // 2, characters)
    return line[: space if space > 0 else characters].rstrip(",;:") + "…"
