"""The summary's sentences on one run: which categories it is good at, and which of the user's classes it gets wrong."""

from collections.abc import Iterator, Sequence

import polars as pl

from sceneprobe.analysis.figures.intervals import ENOUGH_STATEMENTS
from sceneprobe.analysis.figures.results import OVERALL
from sceneprobe.analysis.findings.classes import COMMON
from sceneprobe.analysis.findings.notes import in_words
from sceneprobe.analysis.findings.standings import Standings

# A run "does well" on a category if its figure is at least WELL, and its whole interval lies above SURELY_ABOVE.
WELL, SURELY_ABOVE = 0.8, 0.7
# A run is "no better than guessing" only if its interval includes chance and also rules out a gain of this much.
USEFUL_GAIN = 0.15
# A bias is mentioned if the run's share of yeses is at least LEAN away from half. An error on a class is made "nearly
# always" if its rate is at least ALWAYS.
LEAN, ALWAYS = 0.25, 0.9
# Errors on one of the user's classes are worth a sentence when their whole interval lies above this share.
OFTEN = 0.15
MOST_CLASSES = 3  # the most classes that one sentence names
UNSORTED = "other"  # the category of a statement from a file that gave it none
_ONE_ANSWER = (
    ("misses", "miss_rate", "true_statements"),
    ("wrongly accepts", "false_alarm_rate", "false_statements"),
)


def abilities(standings: Standings, run: str) -> str:
    """Sentences that sort the categories by how well the run does. Empty if no category has enough statements."""
    value, low, high, chance = map(pl.col, ("value", "low", "high", "chance"))
    well, useful = (value >= WELL) & (low > SURELY_ABOVE), chance + USEFUL_GAIN
    enough = standings.split.filter(pl.col("statements") >= ENOUGH_STATEMENTS, run=run).sort("value", descending=True)
    kinds = {
        "does well on": well,
        "seems to do well, though the figure is rough, on": (value >= WELL) & ~well & (low > chance),
        "beats guessing, with many mistakes, on": (value < WELL) & (low > chance),
        "is no better than guessing on": (low <= chance) & (high >= chance) & (high < useful),
        "is worse than guessing on": high < chance,
        "would need more statements to be judged on": (low <= chance) & (high >= useful),
    }
    found = {words: enough.filter(condition).select("slice", "value").rows() for words, condition in kinds.items()}
    sentences = [f"{words} {_with_figures(rows)}." for words, rows in found.items() if rows]
    return f"{run} {' It '.join(sentences)}" if sentences else ""


def leanings(standings: Standings, runs: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yields (run, sentence) for each run that nearly always gives one answer, overall or for some classes.

    Paired accuracy hides this, since such a run can still put every pair in the right order.
    """
    rates = standings.results.of(runs).table(OVERALL, ["yes_rate"]).filter(pl.col("statements") >= ENOUGH_STATEMENTS)
    for run, yes in rates.select("run", "value").rows():
        if abs(yes - 0.5) >= LEAN:
            answer = f"yes to {yes:.0%}" if yes > 0.5 else f"no to {1 - yes:.0%}"
            yield run, f"Asked outright, {run} says {answer} of all statements, true or false."
            continue
        classes = standings.classes.filter(run=run)
        parts = [
            f"{verb} {_first_few(names)}"
            for verb, rate, count in _ONE_ANSWER
            if (names := classes.filter(pl.col(rate) >= ALWAYS, pl.col(count) >= COMMON)["class"].to_list())
        ]
        if parts:
            yield run, f"Asked outright, {run} nearly always {'; and '.join(parts)}."


def class_findings(standings: Standings, run: str) -> str:
    """Sentences on which of the user's classes the run confuses, misses and falsely reports, the worst first."""
    classes = standings.classes.filter(run=run)
    confused = [
        (other["wrong"] / other["pairs"], name, other["class"])
        for name, others in classes.select("class", "confused_with").rows()
        for other in others
        if other["wrong"] > OFTEN * other["pairs"]
    ]
    confused.sort(reverse=True)
    misses, alarms = (
        classes.filter(pl.col(f"{error}_low") > OFTEN).sort(f"{error}_rate", descending=True).to_dicts()
        for error in ("miss", "false_alarm")
    )
    by_size = classes.filter(pl.col("misses_below").is_not_null()).sort("miss_rate_below", descending=True).to_dicts()
    blind = classes.filter(pl.col("auc_low") <= 0.5, pl.col("auc_high") < 0.5 + USEFUL_GAIN).sort("auc").to_dicts()
    findings = {
        "takes {}": [f"{name} for {other} ({share:.0%} of frames)" for share, name, other in confused],
        "misses {}": [f"{row['class']} ({row['miss_rate']:.0%} of the frames with it)" for row in misses],
        "falsely reports {}": [
            f"{row['class']} ({row['false_alarm_rate']:.0%} of the frames without it)" for row in alarms
        ],
        "is no better than guessing on {}": [f"{row['class']} (AUC {row['auc']:.0%})" for row in blind],
        "starts to miss {}": [f"{row['class']} below {row['misses_below']:.0f} pixels" for row in by_size],
    }
    if sentences := [words.format(_first_few(found)) for words, found in findings.items() if found]:
        fitted = "" if standings.results.runs[run].manifest["decides"] else ", at thresholds fitted on other frames,"
        return f"{run}{fitted} {'. It '.join(sentences)}."
    if weakest := classes.filter(pl.col("auc").is_not_null()).sort("auc", "class").head(1).to_dicts():
        lowest = f"Its lowest AUC is {weakest[0]['auc']:.0%}, on {weakest[0]['class']}."
        return f"{run} has no class that it is shown to miss or confuse often. {lowest}"
    return ""


def _first_few(names: Sequence[str]) -> str:
    return in_words(names[:MOST_CLASSES]) + ", among others" * (len(names) > MOST_CLASSES)


def _with_figures(categories: list[tuple[str, float]]) -> str:
    """Lists categories, given best first, with their figures. More than three get one range, such as "(85% to
    100%)".
    """
    if [name for name, _ in categories] == [UNSORTED]:
        return f"the statements that have no category ({categories[0][1]:.0%})"
    if len(categories) <= 3:
        return in_words([f"{name} ({value:.0%})" for name, value in categories])
    span = dict.fromkeys(f"{categories[end][1]:.0%}" for end in (-1, 0))
    return f"{in_words([name for name, _ in categories])} ({' to '.join(span)})"
