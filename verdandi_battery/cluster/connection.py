"""Join a Ray cluster, or start one that only this machine can reach."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from urllib.parse import urlsplit

from ..errors import VerdandiError

CONNECT_SECONDS = 10


@contextmanager
def connected(address: str) -> Iterator[None]:
    if not find_spec("ray"):
        raise VerdandiError("--ray needs Ray. Install verdandi-battery with its `ray` extra, here and on the cluster.")
    if address == "local":
        # Despite its name, this keeps Ray on loopback on any system. It is read on import.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    import ray

    if ray.is_initialized():
        yield
        return
    try:
        if address not in ("local", "auto"):
            # Ray itself would try a wrong address for many minutes.
            head = urlsplit(address if "://" in address else f"//{address}")
            socket.create_connection((head.hostname, head.port or 0), CONNECT_SECONDS).close()
        own = {"include_dashboard": False} if address == "local" else {}
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR, **own)
    except (OSError, ValueError) as error:
        raise VerdandiError(
            f"There is no Ray cluster at {address!r} ({error}). Pass its head's HOST:PORT, `auto` or `local`."
        ) from error
    try:
        yield
    finally:
        ray.shutdown()
