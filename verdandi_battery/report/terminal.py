from typing import Any


def print_verdict(verdict: dict[str, Any], out: Any) -> None:
    print(verdict["verdict"], verdict["reason"], verdict["notes"])
    for name, check in verdict["checks"].items():
        print(name, check["status"], check["summary"], check["notes"])


def print_run(summary: dict[str, Any], out: Any) -> None:
    print(summary)


def print_error(message: str) -> None:
    import sys

    print(message, file=sys.stderr)
