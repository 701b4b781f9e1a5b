"""The options for loading and asking a model, which `score` and `probe` share. `tune` takes the loading options."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import click

from sceneprobe.cli.options import Command

MODEL_HELP = "A model's or a LoRA adapter's hub name or folder, http://HOST:PORT/v1#NAME, or FILE.py:FUNCTION."
PROMPT_HELP = "Your own wording, with {statement} where the statement goes."
REVISION_HELP = "A hub model's branch or commit. For an endpoint or a function, any label for its present weights."
REQUEST_HELP = "A further field for an endpoint's requests, such as reasoning_effort=low, or a JSON object. Repeatable."
PRICE_HELP = "An endpoint's dollars for a million tokens of prompts and of replies, and optionally of cached prompts."
PYTHON_WORDS = {"True": True, "False": False, "None": None}


def _request_fields(_context: click.Context, _option: click.Parameter, given: Sequence[str]) -> dict[str, Any] | None:
    """Parses each --request, which is FIELD=VALUE or a JSON object.

    A value is JSON or else text, and a.b=1 is {"a": {"b": 1}}.
    """
    fields: dict[str, Any] = {}
    for text in given:
        if text.lstrip().startswith("{"):
            fields |= _request_value(text)
            continue
        path, _, value = (part.strip() for part in text.partition("="))
        if not value or not all(path.split(".")):
            raise click.BadParameter(f"{text!r} is not FIELD=VALUE.")
        *outer, name = path.split(".")
        inner = fields
        for part in outer:
            if not isinstance(inner := inner.setdefault(part, {}), dict):
                raise click.BadParameter(f'"{part}" has a value already, so it can\'t hold "{name}".')
        inner[name] = _request_value(value)
    return fields or None


def _request_value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        if text.lstrip().startswith(("{", "[")):
            raise click.BadParameter(f"{text!r} is not JSON: {error}.") from None
        return PYTHON_WORDS.get(text, text)


def _headers(_context: click.Context, _option: click.Parameter, given: Sequence[str]) -> dict[str, str] | None:
    # The message doesn't quote the header, which may be a secret.
    if not all(":" in text for text in given):
        raise click.BadParameter("Write it as 'NAME: VALUE'.")
    return {name.strip(): value.strip() for name, _, value in (text.partition(":") for text in given)} or None


_RUN_OPTIONS = (
    click.option("--name", metavar="RUN", help="What reports call this run. [default: from the model and the options]"),
    click.option(
        "--replace", is_flag=True, help="If another model's run has this name, remove that run and take its name."
    ),
    click.option(
        "--shots",
        type=int,
        default=0,
        metavar="K",
        help="Show the model K example statements with their answers first, half of them true.",
    ),
    click.option(
        "--shots-from",
        type=click.Choice(["other", "same", "text"]),
        help="Which images the examples come with: other ones, the same one as the tested statement, or none "
        "(text). [default: text]",
    ),
)
_LOADING_OPTIONS = (
    click.option("--prompt", metavar="TEXT", help=PROMPT_HELP),
    click.option("--precision", metavar="TYPE", help="float32, mixed, bfloat16 or float16. [default: by the device]"),
    click.option(
        "--tiling/--no-tiling", default=None, help="Cut images into tiles, if the model can. [default: on GPUs]"
    ),
    click.option(
        "--device", help="cpu, mps, cuda, cuda:N, or auto to spread one model over all GPUs. [default: the best]"
    ),
    click.option("--revision", help=REVISION_HELP),
    click.option("--processor", metavar="NAME", help="The model to take the tokenizer from, if a checkpoint has none."),
    click.option("--trust-remote-code", is_flag=True, help="Run the code that comes with the model."),
    click.option(
        "--cache-gb",
        type=float,
        metavar="X",
        help="Gigabytes of disk for caching encoded images, on a CPU. [default: 4]",
    ),
)
_ASKING_OPTIONS = (
    click.option(
        "--compile", is_flag=True, help="Compile a chat model's layers: a slower start, for long runs on a GPU."
    ),
    click.option(
        "--batch-tokens", type=int, metavar="N", help="The size of a batch, in tokens. It shrinks if memory runs out."
    ),
    click.option(
        "--concurrency", type=int, metavar="N", help="How many requests to send to an endpoint at once. [default: 16]"
    ),
    click.option("--request", metavar="FIELD=VALUE", multiple=True, callback=_request_fields, help=REQUEST_HELP),
    click.option(
        "--header",
        "headers",
        metavar="'NAME: VALUE'",
        multiple=True,
        callback=_headers,
        help="A header for an endpoint's requests. Its value is never stored or shown. Repeatable.",
    ),
    click.option("--price", metavar="IN,OUT", help=PRICE_HELP),
    click.option(
        "--max-cost", type=float, metavar="DOLLARS", help="Stop before spending more. The run can be resumed."
    ),
    click.option(
        "--ray", metavar="ADDRESS", help='Spread the work over a Ray cluster, or "auto" for the one on this machine.'
    ),
)


def model_options(command: Command) -> Command:
    """Adds all of this module's options to a command."""
    return _with(command, (*_RUN_OPTIONS, *_LOADING_OPTIONS, *_ASKING_OPTIONS))


def loading_options(command: Command) -> Command:
    """Adds only the options that say how a model's weights are loaded and how it is prompted."""
    return _with(command, _LOADING_OPTIONS)


def _with(command: Command, options: Sequence[Callable[[Command], Command]]) -> Command:
    for option in reversed(options):
        command = option(command)
    return command


def given_flags(flags: dict[str, Any]) -> dict[str, Any]:
    """The flags that are not None or False, so that the API's defaults apply to those. --no-tiling's False is kept."""
    return {
        flag: value for flag, value in flags.items() if value is not None and (value is not False or flag == "tiling")
    }
