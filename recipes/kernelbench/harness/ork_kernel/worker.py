"""Calls a model whenever the judge says so. It has no clock, and sees no answer."""

from __future__ import annotations

import os
import traceback

import torch
from torch import Tensor

from .channel import Channel, Message
from .device import open_device
from .problem import Problem, construct, tensors


def main(channel: Channel) -> None:
    serve(channel, os.environ["ORK_INPUT"], os.environ.get("ORK_SOLUTION"))


def serve(channel: Channel, problem: str, solution: str | None) -> None:
    """With no solution, the problem's own Model takes its place."""
    try:
        _serve(channel, Problem(problem), solution)
    except EOFError:
        pass  # the judge has seen enough
    except Exception:  # noqa: BLE001 - whatever a solution raises
        channel.send({"error": traceback.format_exc(limit=-3)[-2000:]})


def describe(t: Tensor) -> str:
    return f"{t.dtype} {list(t.shape)} on {t.device.type}"


def _serve(channel: Channel, problem: Problem, solution: str | None) -> None:
    setup, _ = channel.receive()
    device = open_device(setup["device"], setup["threads"])
    shelf = device.shelf(setup["size"])
    module = problem.load(setup["sizes"])
    kind = (
        problem.load_solution(solution, setup["sizes"]).ModelNew
        if solution
        else module.Model
    )
    model = construct(module, kind, setup["seed"]).to(setup["device"])
    channel.send({}, shelf.fd)
    while True:
        call, (fd,) = channel.receive()
        region = device.region(fd, call["size"])
        memory = region.tensor()
        outputs = tensors(model(*[_argument(memory, a) for a in call["inputs"]]))
        if (got := [describe(t) for t in outputs]) != setup["outputs"]:
            raise TypeError(f"forward returned {got}, not {setup['outputs']}")
        channel.send({"at": shelf.show(outputs)})

        channel.receive()  # the outputs have been read
        region.close()
        del outputs, memory, region
        channel.send({})


def _argument(memory: Tensor, a: Message) -> object:
    if "value" in a:
        return a["value"]
    return memory[a["at"] : a["end"]].view(getattr(torch, a["dtype"])).view(a["shape"])
