"""Messages between the judge and a worker: JSON objects, some with a descriptor."""

from __future__ import annotations

import json
import os
import socket
from typing import Any

Message = dict[str, Any]

LONGEST = 1 << 16


class Channel:
    def __init__(self, end: socket.socket) -> None:
        self._end = end

    @classmethod
    def from_ork(cls, path: str) -> Channel:
        """Takes this box's end of the socket that ork has put between two boxes."""
        folder = os.open(os.path.dirname(path), os.O_PATH)  # the path may be too long
        with socket.socket(socket.AF_UNIX) as door:
            door.connect(f"/proc/self/fd/{folder}/{os.path.basename(path)}")
            _, fds, _, _ = socket.recv_fds(door, 1, 1)
        os.close(folder)
        os.set_inheritable(fds[0], False)
        return cls(socket.socket(fileno=fds[0]))

    @classmethod
    def pair(cls) -> tuple[Channel, Channel]:
        one, other = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        return cls(one), cls(other)

    def send(self, message: Message, *fds: int) -> None:
        socket.send_fds(self._end, [json.dumps(message).encode()], fds)

    def receive(self) -> tuple[Message, list[int]]:
        """Raises EOFError if the other side is gone, and ValueError for nonsense."""
        data, fds, _, _ = socket.recv_fds(self._end, LONGEST, 1)
        if not data:
            raise EOFError
        message = json.loads(data)
        if not isinstance(message, dict):
            raise ValueError("the message is not an object")  # noqa: TRY004
        return message, fds

    def close(self) -> None:
        self._end.close()
