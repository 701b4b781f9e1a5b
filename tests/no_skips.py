"""`--no-skips` fails a test that is skipped for want of Neo4j, a model, a browser or anything else installable."""

import pytest

UNINSTALLABLE = ("needs a GPU", "../shared/data")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail the tests that would be skipped")


def _failed_if_skipped(report, config):
    if (
        report.skipped
        and config.getoption("--no-skips")
        and not any(why in str(report.longrepr) for why in UNINSTALLABLE)
    ):
        report.outcome, report.longrepr = "failed", f"Skipped under --no-skips: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _failed_if_skipped((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _failed_if_skipped((yield), collector.config)
