"""Lays an `Audit` out as a one-line verdict and as tables."""

from collections.abc import Iterator
from operator import itemgetter
from typing import Any

from sceneprobe.analysis.audit.findings import LEVEL, RULES, Audit
from sceneprobe.analysis.display.tables import NO_DATA, Table, percent, with_interval
from sceneprobe.analysis.figures.intervals import ENOUGH_STATEMENTS
from sceneprobe.analysis.figures.results import APART, OVERALL
from sceneprobe.exams.ladders import CONTROL, LADDERS

MOST_NAMED = 4  # the most classes, or rules of `build`, that one line names
RULE_NOTES = {
    "color": "The color in the middle of a view is often the subject's own, so that rule is no leak.",
    "histogram": "A histogram can pass single colors. On swapped colors it leaks if it is clearly above 60.",
    "crowding": "The rule on marks takes the more crowded view of a class for true. It leaks if clearly above 60.",
    "first_phrase": "Knowing only the first of n phrases should score 50 + 50/n.",
}


def verdict(audit: Audit) -> str:
    """One line that names the audit's leaks or says that there are none.

    It also mentions duplicate statements, and the classes that `crowding.py` flags.
    """
    duplicates = sum(row["duplicates"] for row in _rows(audit.make_up) if row["by"] == "category")
    besides = f" {duplicates:,} statements repeat an image, view and text." if duplicates else ""
    if names := list(dict.fromkeys(row["class"] for row in _rows(audit.unmatched))):
        more = f" and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)
        besides += f" Could not be matched on the number of marks: {', '.join(names[:MOST_NAMED])}{more}."
    figures = _rows(audit.blind)
    if all(percent(row["low"]) == NO_DATA for row in figures):
        return f"Too few statements or photos to tell whether the exam can be passed blind.{besides}"
    leaks: dict[str, str] = {}  # for each rule, the text for its first leak
    for row in filter(itemgetter("leak"), figures):
        place = _place(row["by"], row["slice"])
        leaks.setdefault(row["rule"], f"{RULES[row['rule']]} {percent(row['accuracy'])}% ({place})")
    return (f"Leaks: {'; '.join(leaks.values())}." if leaks else "No blind rule is clearly off chance.") + besides


def audit_tables(audit: Audit) -> Iterator[Table]:
    yield blind_table(audit)
    yield make_up_table(audit)
    if len(audit.unmatched):
        yield unmatched_table(audit)
    if len(audit.thin):
        rows = [
            [row["category"], why_thin(row["dropped"], row["statements"]), f"{row['statements']:,}"]
            for row in _rows(audit.thin)
        ]
        title = f"Thin categories: under {ENOUGH_STATEMENTS} statements"
        notes = ["The exam stopped at its --size, so a larger one may have more of these."] * audit.full
        yield Table(title, ["category", "why", "statements"], rows, notes, text_columns=2)


def unmatched_table(audit: Audit) -> Table:
    rows = [
        [row["class"], row["view_kind"], f"{row['statements']:,}", percent(row["auc"])]
        for row in _rows(audit.unmatched)
    ]
    notes = [
        "Views with these classes have more marks, or fewer, than any without them, so a model can do well by noticing "
        "a crowd. Add frames that are as crowded and lack the class."
    ]
    header = ["class", "views", "statements", "AUC of the number of marks"]
    return Table("Classes that could not be matched", header, rows, notes, text_columns=2)


def why_thin(dropped: dict[str, int], statements: int) -> str:
    if not dropped:
        return "few such phrases" if statements else "no such phrases"
    rules = sorted(dropped.items(), key=lambda entry: -entry[1])[:MOST_NAMED]
    return "dropped: " + "; ".join(f"{rule} ({count:,})" for rule, count in rules)


def blind_table(audit: Audit) -> Table:
    """Each blind rule's accuracy: a row for each slice, and a column for each rule. Leaks have an asterisk."""
    figures = _rows(audit.blind)
    rules = [rule for rule in RULES if any(row["rule"] == rule for row in figures)]
    cells: dict[tuple, str] = {
        (row["by"], row["slice"], row["rule"]): _figure(row["accuracy"], row["low"], row["high"]) + " *" * row["leak"]
        for row in figures
    }
    places = [(OVERALL, OVERALL), *map(itemgetter("by", "slice"), _rows(audit.make_up))]
    places += [(LEVEL, f"{name} {level}") for name, ladder in LADDERS.items() for level in (CONTROL, *ladder.levels)]
    places += dict.fromkeys((by, name) for by, name, _ in cells if by == APART)
    rows = [[_place(*place), *(cells.get((*place, rule), NO_DATA) for rule in rules)] for place in places]
    notes = ["* clearly off chance, on either side, corrected for the number of figures."] * any(
        row["leak"] for row in figures
    )
    notes += [note for rule, note in RULE_NOTES.items() if rule in rules]
    if guess := audit.focus_guessed:
        notes.append(
            f"From its words, a classifier finds the phrase that decides a long statement {percent(guess.right)}% of "
            f"the time (chance {percent(guess.chance)})."
        )
    if audit.from_nouns:
        notes.append(
            f"{audit.from_nouns:,} statements on scene and room have labels derived from the nouns in the image, so "
            "spotting a noun answers them. Labels that the data states are taken first."
        )
    if audit.sampled < audit.statements:
        notes.append(f"Measured on a sample of {audit.sampled:,} statements.")
    title = f"{audit.exam}: accuracy without the image on {audit.statements:,} statements, in % (chance 50.0)"
    filled = [row for row in rows if set(row[1:]) - {NO_DATA}]
    return Table(title, ["slice", *(RULES[rule] for rule in rules)], filled, notes)


def make_up_table(audit: Audit) -> Table:
    """What each category is made of: its statements, photographs, duplicates and balance."""
    shares = ["true_share", "balanced_share", "commonest_text_share", "commonest_photo_share"]
    rows = [
        [
            _place(row["by"], row["slice"]),
            *(f"{row[count]:,}" for count in ("statements", "photos", "duplicates")),
            *(percent(row[share]) for share in shares),
        ]
        for row in _rows(audit.make_up)
    ]
    header = ["slice", "statements", "photos", "duplicates", "true %", "balanced %", "top text %", "top photo %"]
    notes = ["Balanced: statements whose text is true exactly as often as false."]
    if total := audit.annotated_phrases:
        tested = audit.tested_phrases
        notes.append(
            f"{tested:,} of the graph's {total:,} annotated phrases ({percent(tested / total)}%) decide a statement."
        )
    return Table("Make-up", header, rows, notes)


def _rows(table: Any) -> list[dict[str, Any]]:
    """The rows of one of an `Audit`'s tables, which are in pandas because the Python API returns them."""
    return table.to_dict("records")


def _figure(accuracy: float, low: float, high: float) -> str:
    return f"{percent(accuracy)} exactly" if low == high else with_interval(accuracy, low, high)


def _place(by: str, name: str) -> str:
    return {"hops": f"{name} hop{'s' * (name != '1')}", APART: f"{name}, apart"}.get(by, name)
