def gap(a: int, b: int) -> int:
    raise NotImplementedError
