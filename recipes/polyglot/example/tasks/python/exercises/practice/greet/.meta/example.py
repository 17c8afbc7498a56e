def greet(name: str) -> str:
    return "Hello, " + (name or "world") + "!"
