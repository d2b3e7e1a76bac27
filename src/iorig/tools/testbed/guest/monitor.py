"""Commands to a running QEMU, over the socket that speaks its machine protocol (QMP)."""

import json
import socket
from pathlib import Path
from typing import Any

from iorig.model.errors import InputError

_TIMEOUT_S = 120


def ask(path: Path, command: str, **arguments: str | int) -> Any:
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(_TIMEOUT_S)
            connection.connect(str(path))
            _exchange(connection, {"execute": "qmp_capabilities"})
            return _exchange(connection, {"execute": command, "arguments": arguments})
    except OSError as error:
        raise InputError(
            f"the guest's QEMU does not answer at {path}: {error}. "
            "Run `iorig testbed down`, and start it again."
        ) from error


def _exchange(connection: socket.socket, request: dict[str, object]) -> Any:
    connection.sendall(json.dumps(request).encode())
    # Unbuffered, so that nothing of the next reply is lost with this reader.
    with connection.makefile("rb", buffering=0) as lines:
        # The greeting and events come on the same stream.
        for reply in map(json.loads, lines):
            if "error" in reply:
                raise InputError(f"QEMU refused {request['execute']}: {reply['error']['desc']}")
            if "return" in reply:
                return reply["return"]
    raise ConnectionError("it closed the connection")
