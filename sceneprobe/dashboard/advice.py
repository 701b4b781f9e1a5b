"""Tells the user which commands to run when the workspace lacks an exam or a run that a page needs."""

import re
from functools import partial
from itertools import count

import polars as pl

from sceneprobe.analysis.figures.results import Results
from sceneprobe.dashboard.ui import cache, panel
from sceneprobe.discovery.advice import steps_before_building
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import Exam
from sceneprobe.generators import can_build
from sceneprobe.generators.building.options import DEFAULT_SIZE
from sceneprobe.workspace import Workspace

# The name that is suggested for a new exam of each kind.
USUAL_NAMES = {"capabilities": "exam", "complexity": "hops", "clean": "crops"}
# For each kind of exam, the values of --hops to try, the default first.
HOPS_TO_TRY = {"complexity": (None, "1-3", "1-2")}
# A build is only suggested after a trial on at most this many images. Trying all of them would be slow when the answer
# is no.
TRIAL_IMAGES = 300
# For each kind of exam, the end of the message "There is no way to measure ... here: it takes".
_LACKS = {
    "complexity": "longer statements, and these annotations have too few phrases about one thing to make any",
    "clean": "tight crops, and these annotations have no box that a statement could be cropped to",
    "capabilities": "statements of one phrase, and these annotations support none",
}
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def on_no_exam() -> None:
    nothing = f"There is no exam in {Workspace().folder} yet."
    commands = "sceneprobe build exam\nsceneprobe score exam --model NAME"
    try:
        stamp = cache.graph_stamp()
    except SceneprobeError:
        own = f"{nothing} Import your annotations, build an exam and score a model:"
        panel.message(own, f"sceneprobe import PATH\n{commands}")
        panel.message("Or, with no data of your own:", "sceneprobe demo")
        return
    if cache.cached(("can build", stamp), can_build):
        panel.message(f"{nothing} Build one from its graph, and score a model:", commands)
        return
    steps = list(steps_before_building(Workspace())) or ["Import more annotations, or add some under Discovery."]
    panel.message(f"{nothing} Its graph supports no statement so far.")
    for step in steps:
        panel.message(step)


def on_no_run(results: Results) -> None:
    name = results.exam.name
    reasons = "".join(f" {run} is left out. {reason}" for run, reason in sorted(results.left_out.items()))
    elsewhere = _simplest_first(cache.listing()).head(1).to_dicts()
    command = _score_command([name], elsewhere[0]) if elsewhere else f"sceneprobe score {name} --model NAME"
    panel.message(f'There are no scores to show for "{name}" yet.{reasons}', command)


def on_missing(what: str, kinds: list[str], results: Results) -> None:
    """Show the commands that measure `what`, such as "the lower limit".

    That takes one of the runs in `results`, scored on an exam of each of the `kinds`. `build` is suggested only where
    there is no exam of a kind, and only if a trial shows that the graph supports one.
    """
    listing, exam = cache.listing(), results.exam
    if not exam.is_from_graph:
        panel.message(f'For {what}, exams must be built from the graph, and "{exam.name}" came from a file.')
        return
    run = _example_run(results)
    builds, unscored = [], []
    for kind in kinds:
        of_kind = listing.filter(kind=kind)
        if of_kind.is_empty():
            try:
                options = cache.cached(
                    ("can build", cache.graph_stamp(), cache.exam_stamp(exam.name), kind),
                    partial(options_that_build, kind, exam),
                )
            except SceneprobeError as error:
                panel.message(f"For {what}, another exam must be built from the graph. {error}")
                return
            if options is None:
                panel.message(f"There is no way to measure {what} here: it takes {_LACKS[kind]}.")
                return
            unscored.append(_free_name(USUAL_NAMES[kind], listing))
            builds.append(f"sceneprobe build {unscored[-1]} {options}")
        elif run["run"] not in of_kind["run"]:
            unscored.append(of_kind["exam"][0])
    if unscored:
        panel.message(f"For {what}, run:", "\n".join([*builds, _score_command(unscored, run)]))
    else:
        panel.message(f"For {what}, the exams must share quartets, and these share none that {run['run']} answered.")


def options_that_build(kind: str, exam: Exam) -> str | None:
    """The options for `build` that make an exam of this kind to compare with `exam`.

    Returns None if the first `TRIAL_IMAGES` images of `exam` support no such exam.
    """
    images = set(exam.scan().select(pl.col("image").unique(maintain_order=True).head(TRIAL_IMAGES)).collect()["image"])
    for hops in HOPS_TO_TRY.get(kind, [None]):
        if can_build(kind, hops, images, workspace=exam.workspace):
            return f"--kind {kind}{f' --hops {hops}' if hops else ''}{_matching_options(exam)}"
    return None


def on_no_shots(results: Results) -> None:
    run = _example_run(results)
    if run["family"] in ("chat", "endpoint"):
        command = f"sceneprobe score {results.exam.name} --model {_model_argument(run)} --shots 2"
        panel.message("For the curve over answered examples that a model is shown first, run:", command)
    else:
        panel.message("The curve over answered examples takes a chat model, and none of these runs is of one.")


def _matching_options(exam: Exam) -> str:
    """The seed, split and size of `exam` as options, so that a new exam shares its quartets and is no larger."""
    options, defaults = exam.manifest["options"], {"seed": 0, "split": None, "size": DEFAULT_SIZE}
    return "".join(f" --{key} {options[key]}" for key, usual in defaults.items() if options.get(key, usual) != usual)


def _simplest_first(listing: pl.DataFrame) -> pl.DataFrame:
    """The runs that are not probes: those that see the images first, then by fewest shots, then chat models first."""
    runs = listing.filter(~pl.col("probe"))
    return runs.sort("blind", "shots", ~pl.col("family").is_in(["chat", "endpoint"]), maintain_order=True)


def _example_run(results: Results) -> dict:
    """The run to use in a suggested command, as a row of `cache.listing()`."""
    runs = cache.listing().filter(pl.col("run").is_in(list(results.runs)), exam=results.exam.name)
    return _simplest_first(runs).row(0, named=True)


def _score_command(exams: list[str], run: dict) -> str:
    """The command that scores the same model on other exams. It keeps the run's name, by which exams are compared."""
    source = "--from FILE" if run["family"] == "answers" else f"--model {_model_argument(run)}"
    settings = f" --shots {run['shots']}" * bool(run["shots"]) + " --blind" * run["blind"]
    return f"sceneprobe score {' '.join(exams)} {source}{settings} --name {run['run']}"


def _model_argument(run: dict) -> str:
    """The value for --model: the run's Hugging Face name, or else "NAME", since a run stores no path or URL."""
    return (
        run["model"] if run["family"] not in ("function", "endpoint") and _HUB_NAME.fullmatch(run["model"]) else "NAME"
    )


def _free_name(usual: str, listing: pl.DataFrame) -> str:
    return next(name for number in count(1) if (name := f"{usual}-{number}".removesuffix("-1")) not in listing["exam"])
