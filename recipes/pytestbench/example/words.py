"""Slower than it need be."""


def distinct(words: list[str]) -> int:
    """Counts the different words."""
    seen: list[str] = []
    for word in words:
        if word not in seen:
            seen.append(word)
    return len(seen)
