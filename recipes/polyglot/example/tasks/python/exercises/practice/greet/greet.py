def greet(name: str) -> str:
    raise NotImplementedError
