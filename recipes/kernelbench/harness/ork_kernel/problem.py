"""Loads a problem or a solution as it is written, but with other sizes."""

from __future__ import annotations

import ast
import codecs
import random
import sys
from collections.abc import Sequence
from pathlib import Path
from types import CodeType, ModuleType

import torch

Size = int | Sequence[int]
Sizes = dict[str, Size]

HOOK = "__ork_size__"


class UnfitError(Exception):
    """The problem cannot tell a right solution from a wrong one, or does not run."""


def numbers(size: Size) -> list[int]:
    return [size] if isinstance(size, int) else list(size)


def seed_all(seed: int) -> None:
    random.seed(seed)
    torch.manual_seed(seed)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(seed % (1 << 32))


class Problem:
    """A problem's sizes are its globals that are set to literal whole numbers."""

    def __init__(self, path: str) -> None:
        self._path, self._code = path, compiled(path)
        self.written: Sizes = {}
        self.load({})

    def load(self, sizes: Sizes) -> ModuleType:
        def resize(name: str, value: object) -> object:
            if (size := _size(value)) is not None:
                self.written[name] = size
            return self._resized(sizes, name, value)

        module = ModuleType("problem")
        vars(module).update({"__file__": self._path, HOOK: resize})
        return _run(self._code, module)

    def load_solution(self, path: str, sizes: Sizes) -> ModuleType:
        """As in KernelBench, a solution starts with the problem's globals."""
        module = ModuleType("solution")
        inherited = vars(self.load(sizes)).items()
        vars(module).update({k: v for k, v in inherited if not k.startswith("__")})
        hook = {HOOK: lambda name, value: self._resized(sizes, name, value)}
        vars(module).update(hook, __file__=path)
        sys.path.insert(0, str(Path(path).parent))
        return _run(compiled(path), module)

    def _resized(self, sizes: Sizes, name: str, value: object) -> object:
        # A solution's copy of a size follows it. Its own constant of that name does not.
        if name not in sizes or _size(value) != self.written.get(name):
            return value
        new = numbers(sizes[name])
        return type(value)(new) if isinstance(value, tuple | list) else new[0]


def construct(problem: ModuleType, model: type, seed: int) -> torch.nn.Module:
    """As in KernelBench, parameters are equal because they come from one seed."""
    seed_all(seed)
    arguments = problem.get_init_inputs()
    seed_all(seed)
    made: torch.nn.Module = model(*arguments)
    return made


def tensors(result: object) -> list[torch.Tensor]:
    """Lists what forward returned, with the values of each in order in memory."""
    if isinstance(result, tuple | list):
        return [t for part in result for t in tensors(part)]
    if not isinstance(result, torch.Tensor) or type(result) is not torch.Tensor:
        raise TypeError(
            f"forward returned a {type(result).__name__}, not a plain tensor"
        )
    return [result.contiguous()]


def _size(value: object) -> Size | None:
    if type(value) is int:
        return value
    if isinstance(value, tuple | list) and all(type(n) is int for n in value):
        return list(value)
    return None


def _run(code: CodeType, module: ModuleType) -> ModuleType:
    sys.modules[module.__name__] = module  # where Triton and dataclasses look for it
    exec(code, vars(module))  # noqa: S102
    return module


def compiled(path: str) -> CodeType:
    """Reads a file, and has each global that may be a size pass through HOOK."""
    tree = ast.parse(_decode(Path(path).read_bytes()), path)
    body = []
    for statement in tree.body:
        body.append(statement)
        for name in _literals(statement):
            body += ast.parse(f"{name} = {HOOK}({name!r}, {name})").body
    tree.body = body
    return compile(tree, path, "exec", dont_inherit=True)


def _literals(statement: ast.stmt) -> list[str]:
    """Names what a statement sets without reading any other name."""
    if not isinstance(statement, ast.Assign | ast.AnnAssign) or not statement.value:
        return []
    if any(isinstance(node, ast.Name) for node in ast.walk(statement.value)):
        return []
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return [name.id for name in names if isinstance(name.ctx, ast.Store)]


def _decode(source: bytes) -> str:
    if source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return source.decode("utf-16")
    try:
        return source.decode("utf-8-sig")
    except UnicodeDecodeError:
        return source.decode("cp1252", "replace")
