"""What the manual names exists: pages, options, functions, columns and benchmarks."""

import re
import shlex
from pathlib import Path

import click
import pytest

import sceneprobe
from sceneprobe.cli.main import sceneprobe as main
from sceneprobe.exams.statement import SCHEMA

ROOT = Path(__file__).resolve().parents[1]
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", [*MANUAL, ROOT / "CHANGELOG.md"], ids=lambda page: page.stem)
OTHER_PROGRAMS_OPTIONS = {"--admin"}
REMOVED_OPTIONS = {"--templates"}  # which only the changelog may name


def blocks(page):
    """Each fenced block's language and text."""
    return re.findall(r"```(\w*)\n(.*?)```", page.read_text(), re.DOTALL)


def commands_in(block):
    return [re.sub(r"\s+#\s.*", "", part) for line in block.splitlines() for part in line.split(" && ")]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def quoted(page):
    return re.findall(r"`(.*?)`", prose(page), re.DOTALL)


def links(page):
    found = re.findall(r'(?:\]\(|src=")(?!http)([^)#"]*)#?([^)"]*)', re.sub(r"`.*?`", "", prose(page)))
    return [((page.parent / target).resolve() if target else page, anchor) for target, anchor in found]


def options_of(command):
    context = click.Context(command)
    options = {name for each in command.get_params(context) for name in (*each.opts, *each.secondary_opts)}
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        options |= options_of(command.get_command(context, name))
    return options


@each_page
def test_every_command_and_option_is_real(page):
    lines = [line for language, block in blocks(page) if language == "sh" for line in commands_in(block)]
    for line in filter(lambda line: line.startswith("sceneprobe "), lines + quoted(page)):
        command, context, arguments = main, None, shlex.split(line)[1:]
        while isinstance(command, click.Group):
            context = click.Context(command, context)
            _, arguments, _ = command.make_parser(context).parse_args(arguments)
            _, command, arguments = command.resolve_command(context, arguments)
        _, left_over, _ = command.make_parser(click.Context(command, context)).parse_args(arguments)
        assert left_over == []
    named = {option for text in quoted(page) if "run.py" not in text for option in re.findall(r"--\w[\w-]*", text)}
    named -= REMOVED_OPTIONS if page.name == "CHANGELOG.md" else set()
    assert named - OTHER_PROGRAMS_OPTIONS <= options_of(main)


@each_page
def test_every_link_leads_somewhere(page):
    for path, anchor in links(page):
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(path), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readme_leads_to_every_page_and_every_picture_is_shown():
    assert set(MANUAL[1:]) <= {path for path, _ in links(MANUAL[0])}
    assert set((ROOT / "docs" / "images").iterdir()) <= {path for page in MANUAL for path, _ in links(page)}


def test_every_function_and_exported_column_is_documented():
    python = (ROOT / "docs" / "python.md").read_text()
    assert [name for name in sceneprobe.__all__ if not re.search(rf"\b{name}[(`]", python)] == []
    assert set(SCHEMA.names) <= set(quoted(ROOT / "docs" / "exports.md"))


def test_every_benchmark_that_a_figure_cites_exists():
    cited = re.findall(r"\(`([\w.]+)", prose(ROOT / "docs" / "measurements.md"))
    assert len(cited) > 10
    assert {name for name in cited if not (ROOT / "benchmarks" / f"{name.replace('.', '/')}.py").exists()} <= set(
        main.list_commands(None)
    )
