"""The command line, run inside the test's own process."""

from click.testing import CliRunner

from sceneprobe.cli.main import sceneprobe


def run(*arguments, input=None):
    result = CliRunner().invoke(sceneprobe, list(map(str, arguments)), input, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout
