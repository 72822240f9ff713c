"""The command line. It imports the rest only when a command runs."""

import functools
import inspect
import json
import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

import verdandi_battery as verdandi

from .errors import VerdandiError

COULD_NOT_JUDGE = 2

app = typer.Typer(
    help="Is a fine-tuned model still the same model, and did it learn? "
    "`gate` exits 0 to promote, 1 to reject, 3 when inconclusive and 2 when it could not judge.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Model = Annotated[str, typer.Argument(help="A folder, a hub name (org/name, org/name@revision) or a PEFT adapter.")]
Out = Annotated[Path, typer.Option(help="The folder for the results.")]
Revision = Annotated[str | None, typer.Option(help="The hub revision of MODEL or BASE.")]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]


def _shared_options(
    config: Annotated[str, typer.Option(help="A preset (default, loose) or a TOML file.")] = "default",
    battery: Annotated[
        list[str] | None, typer.Option(help="A battery file, or `default`. Repeat it to combine.")
    ] = None,
    device: Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")] = "auto",
    dtype: Annotated[str, typer.Option(help="auto, float32, bfloat16 or float16.")] = "auto",
    max_batch: Annotated[int | None, typer.Option(help="The most sequences at once. It changes no byte.")] = None,
    system_prompt: Annotated[str, typer.Option(help="For every prompt that has none of its own.")] = "",
    chat_template: Annotated[Path | None, typer.Option(help="A Jinja file that replaces the model's.")] = None,
    template_arg: Annotated[
        list[str] | None, typer.Option(help="KEY=VALUE for the chat template, such as enable_thinking=false.")
    ] = None,
    trust_remote_code: Annotated[bool, typer.Option("--trust-remote-code", help="Run a model's own code.")] = False,
) -> dict[str, Any]:
    return {
        "config": config,
        "battery": battery or "default",
        "device": device,
        "dtype": dtype,
        "max_batch": max_batch,
        "system_prompt": system_prompt,
        "chat_template": chat_template,
        "template_arguments": dict(map(_template_argument, template_arg or [])),
        "trust_remote_code": trust_remote_code,
        "progress": True,
    }


def _template_argument(pair: str) -> tuple[str, Any]:
    key, equals, value = pair.partition("=")
    if not equals:
        raise VerdandiError(f"--template-arg {pair} has no value. Write it as KEY=VALUE.")
    try:
        return key, json.loads(value.lower() if value in ("True", "False") else value)
    except ValueError:
        return key, value


def measuring_command(command: Callable[..., None]) -> Callable[..., None]:
    """Register a command whose `options` parameter stands for all the shared options."""
    shared = inspect.signature(_shared_options).parameters
    own = [each for each in inspect.signature(command).parameters.values() if each.name != "options"]

    @functools.wraps(command)
    def wrapper(**given: Any) -> None:
        command(options=_shared_options(**{name: given.pop(name) for name in shared}), **given)

    vars(wrapper)["__signature__"] = inspect.Signature([*own, *shared.values()])
    wrapper.__annotations__ = {each.name: each.annotation for each in (*own, *shared.values())}
    return app.command()(wrapper)


@measuring_command
def demo(options: dict[str, Any], out: Out = Path("out/demo"), as_json: Json = False) -> None:
    """Train one real night on the bundled episodes, gate it, and write the report."""
    _finish(lambda: verdandi.demo(out, **options), out, as_json)


@measuring_command
def gate(
    options: dict[str, Any],
    base: Model,
    candidate: Model,
    out: Out,
    episodes: Annotated[Path | None, typer.Option(help="What the candidate was trained on.")] = None,
    holdout: Annotated[Path | None, typer.Option(help="A validation split, for episodes with no probes.")] = None,
    identity_only: Annotated[
        bool, typer.Option("--identity-only", help="For a merge or a quantised copy, which learns nothing.")
    ] = False,
    revision: Revision = None,
    as_json: Json = False,
) -> None:
    """Judge CANDIDATE against BASE."""
    extra = {"holdout": holdout, "identity_only": identity_only, **options}
    _finish(lambda: verdandi.gate(_at(base, revision), candidate, episodes, out, **extra), out, as_json)


@measuring_command
def run(options: dict[str, Any], model: Model, out: Out, revision: Revision = None, as_json: Json = False) -> None:
    """Measure one checkpoint, with the determinism check."""
    from .report.terminal import print_run

    _show(lambda: verdandi.run(_at(model, revision), out, **options), print_run, out, as_json)


@measuring_command
def calibrate(
    options: dict[str, Any],
    model: Model,
    out: Out,
    more_good: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    expect: Annotated[Path | None, typer.Option(help="An earlier calibration. Exits 1 if the bytes differ.")] = None,
    good: Annotated[
        list[str] | None,
        typer.Option(metavar="CHECKPOINT...", help="Good fine-tunes of MODEL, to propose budgets from."),
    ] = None,
    trials: Annotated[int, typer.Option(help="Resampled trials of the style check.")] = 1000,
    revision: Revision = None,
    as_json: Json = False,
) -> None:
    """Report MODEL's determinism and noise, and what the gate can detect on it."""
    from .report.calibration import print_calibration

    if more_good and not good:
        raise VerdandiError(f"calibrate takes one MODEL, so {more_good[0]} is one too many. Put --good before it.")
    extra = {"expect": expect, "good": [*(good or []), *(more_good or [])], "trials": trials, **options}
    result = _show(lambda: verdandi.calibrate(_at(model, revision), out, **extra), print_calibration, out, as_json)
    raise _Judged(1 if result["expected"] and not result["expected"]["same"] else 0)


@app.command()
def check(file: Annotated[str, typer.Argument(help="A battery or episode file.")]) -> None:
    """Validate a file without loading a model."""
    from .report.terminal import print_text

    print_text(verdandi.check(file))


def _at(model: str, revision: str | None) -> str:
    return f"{model}@{revision}" if revision else model


def _show(work: Callable[[], Any], print_result: Callable[[Any, Path], None], out: Path, as_json: bool) -> Any:
    # Whatever a library prints must not mix with the result.
    with redirect_stdout(sys.stderr):
        result = work()
    if as_json:
        print(json.dumps(result), flush=True)
    else:
        print_result(result, out)
    return result


def _finish(work: Callable[[], Any], out: Path, as_json: bool) -> None:
    from .report.terminal import print_verdict
    from .verdict import EXIT_CODES

    raise _Judged(EXIT_CODES[_show(work, print_verdict, out, as_json)["verdict"]])


class _Judged(Exception):
    """Carries a verdict's exit code past typer, whose own codes for a broken pipe or an abort include 1."""


def main() -> None:
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    try:
        app()
    except _Judged as judged:
        sys.exit(judged.args[0])
    except SystemExit as stop:
        sys.exit(COULD_NOT_JUDGE if stop.code else 0)
    except Exception as error:
        if os.environ.get("VERDANDI_TRACEBACK"):
            sys.excepthook(type(error), error, error.__traceback__)
        from .report.terminal import print_error

        crash = f"Crashed with {type(error).__name__}: {error}. Set VERDANDI_TRACEBACK=1 to see where."
        try:
            print_error(str(error) if isinstance(error, VerdandiError) else crash)
        finally:
            sys.exit(COULD_NOT_JUDGE)
