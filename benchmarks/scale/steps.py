"""What `benchmarks.scale.commands` times: each step as a command, and as the Python call that does the same."""

import json
import shlex
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import NamedTuple

import sceneprobe as sp
from benchmarks.data.labelled_images import write_layouts
from benchmarks.data.reading import yolo_folder
from benchmarks.scale.large_graph import large_file
from testbed.detections import import_detected

MEN = "MATCH (e:Entity {name: 'man'}) RETURN e"
COUNTS = "MATCH (e:Entity) RETURN e.name AS name, count(*) AS uses ORDER BY uses DESC LIMIT 10"
JUDGE = f"{__file__}:judge"
EDIT_PAGES = {
    "Results": ("?exam=exam", "Leaderboard"),
    "Compare": ("?exam=exam&tab=compare&baseline=a", "color"),
    "Breaking points": ("?exam=hard", "Breaking points"),
    "Failures, repainted": ("failures?exam=exam&run=a&category=color", "Reject label"),
    "Failures, hard": ("failures?exam=hard&run=a", "Reject label"),
    "Graph, by a phrase": ("graph?find=red+chairs", "Local level"),
}
LABEL_PAGES = {"Results": ("?exam=exam", "horse"), "Classes": ("?exam=exam&tab=classes", "horse")}


class Step(NamedTuple):
    title: str
    command: list[str]
    call: Callable[[], object] | None
    needed_for_graph: bool  # it opens the graph, or makes what such a step needs
    typed: str = ""  # at the command's prompts


class StepSet(NamedTuple):
    usual: int  # images
    steps: Callable[[int], Iterator[Step]]
    # The dashboard's pages to time after the steps: each title's URL, and a text that appears when it has been drawn.
    pages: Mapping[str, tuple[str, str]] = {}


def judge(image, statements):
    """Sure of itself, and right by chance."""
    return [zlib.crc32(text.encode()) / 2**26 - 32 for text in statements]


def on_graph(title, command, call):
    return Step(title, shlex.split(command), call, True)


def on_files(title, command, call):
    return Step(title, shlex.split(command), call, False)


def inner(module):
    """Imported inside the timed call, as the commands must."""
    return import_module(f"sceneprobe.{module}")


def write_answers(exam, file, weak_on="color"):
    """Right but for one statement in 16, and guessing on one category."""
    rows = sp.Exam(exam).table(["id", "label", "category"]).to_pylist()
    wrong = (row["id"] < ("8" if row["category"] == weak_on else "1") for row in rows)
    answers = ({"id": row["id"], "answer": row["label"] != errs} for row, errs in zip(rows, wrong, strict=True))
    Path(file).write_text("".join(json.dumps(answer) + "\n" for answer in answers))


@contextmanager
def endpoint_that_lists_a_model():
    """Yields its address. It answers nothing else, which is enough for a dry run."""
    Path("endpoint/v1").mkdir(parents=True)
    Path("endpoint/v1/models").write_text('{"data": [{"id": "model"}]}')
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory="endpoint")) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1#model"
        server.shutdown()


def graph_steps(images):
    file, size, few = large_file(images), 2 * images, images // 5
    importing = f"import {shlex.quote(str(file))} --dataset large", lambda: sp.import_scenes(file, dataset="large")
    yield on_files("--help", "--help", None)
    yield on_graph("import", *importing)
    yield on_graph("import again", *importing)
    yield on_graph("stats", "stats", lambda: sp.stats())
    yield on_graph("query", f'query "{COUNTS}"', lambda: sp.query(COUNTS))
    yield on_graph("build", f"build exam --size {size}", lambda: sp.build("exam", size=size))
    for name, kind in (("hops", "complexity"), ("crops", "clean")):
        command = f"build {name} --kind {kind} --size {few}"
        yield on_graph(f"build {kind}", command, lambda name=name, kind=kind: sp.build(name, kind=kind, size=few))
    command = f'build men --slice "{MEN}" --size {few}'
    yield on_graph("build --slice", command, lambda: sp.build("men", slice=MEN, size=few))
    yield on_files("audit", "audit exam", lambda: sp.audit("exam"))
    yield on_files("audit, complexity", "audit hops", lambda: sp.audit("hops"))
    command = f"score exam hops --blind --model {shlex.quote(JUDGE)} --name a"
    yield on_graph("score", command, lambda: sp.score(["exam", "hops"], JUDGE, blind=True, name="a"))
    command = f"score exam --blind --model {shlex.quote(JUDGE)} --within 5"
    yield on_files("score --within", command, lambda: sp.score_within("exam", JUDGE, 5, blind=True))
    yield on_files("export", "export exam exam.jsonl", lambda: sp.export("exam", "exam.jsonl"))
    write_answers("exam", "b.jsonl")
    yield on_files("score --from", "score exam --from b.jsonl", lambda: sp.import_answers("exam", "b.jsonl"))
    for step in (100, 200, 300):
        sp.import_answers("exam", "b.jsonl", name=f"checkpoint-{step}")
    yield on_files("list", "list", lambda: sp.list_runs())
    yield on_files("report", "report exam hops", lambda: (sp.summary(["exam", "hops"]), sp.report(["exam", "hops"])))
    yield on_files("report --weak-spots", "report exam --weak-spots", lambda: sp.weak_spots("exam"))
    yield on_files("report --suspects", "report exam --suspects", lambda: sp.suspect_labels("exam"))
    yield on_files("report --trend", "report exam --trend", lambda: sp.trend("exam"))
    yield on_files("report, limits", "report hops --metric paired_accuracy", lambda: sp.limits("hops"))
    yield on_graph("report --slice", f'report exam --slice "{MEN}"', lambda: sp.report("exam", slice=MEN))
    yield on_files("compare", "compare exam b checkpoint-300", lambda: sp.compare("exam", "b", "checkpoint-300"))
    last = "checkpoint-300"
    yield on_files("compare --best", f"compare exam {last} --best", lambda: sp.compare("exam", None, last))
    command = f"build test --split test --size {images}"
    yield on_graph("build --split", command, lambda: sp.build("test", split="test", size=images))
    write_answers("test", "c.jsonl")
    sp.import_answers("test", "c.jsonl")
    command = f"training-data lessons --for test --size {few}"
    yield on_graph("training-data", command, lambda: sp.build_training("lessons", "test", size=few))
    yield on_files("build --from", "build theirs --from exam.jsonl", lambda: sp.build_from("theirs", "exam.jsonl"))
    yield on_graph("graph backup", "graph backup graph.zip", lambda: inner("graphdb.backups").backup("graph.zip"))
    yield on_graph("graph bulk", "graph bulk bulk", lambda: inner("graphdb.bulk_files").write_bulk_files("bulk"))
    yield on_graph("graph remove", "graph remove large", lambda: inner("graphdb.maintenance").remove_dataset("large"))
    yield on_graph("graph restore", "graph restore graph.zip", lambda: inner("graphdb.backups").restore("graph.zip"))


def box_steps(images):
    folder, size = yolo_folder(10 * images), images
    command = f"import {shlex.quote(str(folder))} --exhaustive"
    yield on_graph("import, YOLO", command, lambda: sp.import_scenes(folder, exhaustive=True))
    yield on_graph("build, from boxes", f"build exam --size {size}", lambda: sp.build("exam", size=size))
    write_answers("exam", "a.jsonl")
    sp.import_answers("exam", "a.jsonl")
    yield on_files("report --classes", "report exam --classes", lambda: sp.classes("exam"))


def picture_steps(images):
    size, questions, model = 5 * images, 2 * images, f"--model {shlex.quote(JUDGE)}"
    yield on_graph("render", f"render scenes --count {images}", lambda: sp.render("scenes", images))
    yield on_graph("import, with files", "import scenes", lambda: sp.import_scenes("scenes"))
    yield on_graph("build, rendered", f"build exam --size {size}", lambda: sp.build("exam", size=size))
    Path("scenes/images").rename("moved")
    relink = "graph relink scenes moved", lambda: inner("graphdb.maintenance").relink("scenes", "moved")
    yield on_graph("graph relink", *relink)
    yield on_files("probe", f"probe exam {model} --budget {size // 2}", lambda: sp.probe("exam", JUDGE, size // 2))
    yield on_files("score, with pixels", f"score exam {model}", lambda: sp.score("exam", JUDGE))
    yield on_files("report --html", "report exam --html report.html", None)
    yield on_files("audit --sheet", "audit exam --sheet sheets", None)
    for to in ("parquet", "lmms-eval"):
        yield on_files(f"export --to {to}", f"export exam {to} --to {to}", lambda to=to: sp.export("exam", to, to))
    command = f"discover {model} --limit {questions}"
    yield on_graph("discover", command, lambda: inner("discovery.loop").discover(JUDGE, limit=questions))
    review = inner("discovery.review")
    yield on_graph("review list", "review list", review.proposals)
    yield on_graph("review confirm", "review confirm --all", lambda: review.confirm(review.proposals()["key"]))
    row = sp.Exam("exam").table(["id"])["id"][0].as_py()
    yield on_graph("review reject", f"review reject --exam exam {row}", lambda: review.reject_row("exam", row))
    checks = images // 5
    checking = f"review check exam --limit {checks}", lambda: review.check(lambda *_: "true", "exam", checks)
    yield on_graph("review check", *checking)._replace(typed="t\n" * checks)
    yield on_graph("review list --decisions", "review list --decisions", review.decisions)
    yield on_graph("review undo", "review undo --round 1", lambda: review.undo_round(1))
    import_detected(Path(), sp.Workspace(), images)
    yield on_graph("review accept", "review accept --all", review.accept_photographs)
    sp.render("chains", images, pixels=False, chains=True)
    sp.import_scenes("chains")
    yield on_graph("build chains", "build chains --kind chains", lambda: sp.build("chains", kind="chains"))


def edit_steps(images):
    size, model = 8 * images, f"--model {shlex.quote(JUDGE)}"
    sp.render("scenes", images, seed=7)
    yield on_graph("import, with masks", "import scenes", lambda: sp.import_scenes("scenes"))
    command = f"build plain --no-edits --size {size}"
    yield on_graph("build --no-edits", command, lambda: sp.build("plain", edits=False, size=size))
    yield on_graph("build, repainted", f"build exam --size {size}", lambda: sp.build("exam", size=size))
    command = f"build hard --kind hard --size {size}"
    yield on_graph("build hard", command, lambda: sp.build("hard", kind="hard", size=size))
    yield on_files("score, repainted", f"score exam {model}", lambda: sp.score("exam", JUDGE))
    yield on_files("score hard", f"score hard {model}", lambda: sp.score("hard", JUDGE))
    command = f"score hard {model} --within 10"
    yield on_files("score hard --within", command, lambda: sp.score_within("hard", JUDGE, 10))
    with endpoint_that_lists_a_model() as url:
        yield on_files("score --dry-run", f"score exam --model {url} --dry-run", lambda: sp.dry_run("exam", url))
    yield on_files("report, hard", "report hard --breaking-points", lambda: sp.breaking_points("hard"))
    yield on_files("audit, with pixels", "audit exam", lambda: sp.audit("exam"))
    yield on_files("export, repainted", "export exam exam.jsonl", lambda: sp.export("exam", "exam.jsonl"))
    file = "exam.parquet"
    yield on_files(
        "export --to parquet", f"export exam {file} --to parquet", lambda: sp.export("exam", file, "parquet")
    )
    yield on_files("build --from parquet", f"build theirs --from {file}", lambda: sp.build_from("theirs", file))
    for exam, run in ("exam", "a"), ("exam", "b"), ("hard", "a"):
        write_answers(exam, "answers.jsonl", weak_on="color" if run == "a" else "spatial")
        sp.import_answers(exam, "answers.jsonl", name=run)


def label_steps(images):
    write_layouts(Path(), images)
    for layout in ("label-table", "parquet", "class-folders"):
        command = f"import {layout} --dataset labels"
        yield on_graph(f"import, {layout}", command, lambda layout=layout: sp.import_scenes(layout, dataset="labels"))
    yield on_graph("build, by class", f"build exam --size {images}", lambda: sp.build("exam", size=images))
    write_answers("exam", "a.jsonl")
    sp.import_answers("exam", "a.jsonl")
    yield on_files("report --classes", "report exam --classes", lambda: sp.classes("exam"))


def question_steps(images):
    sp.render("scenes", images)
    sp.import_scenes("scenes")
    yield on_graph("vqg train, one epoch", "vqg train --epochs 1", lambda: inner("discovery.vqg").train(epochs=1))
    yield on_files("vqg evaluate", "vqg evaluate", lambda: inner("discovery.vqg").evaluate())
    picture = min(Path("scenes/images").iterdir())
    yield on_files("vqg ask", f"vqg ask {picture}", lambda: inner("discovery.vqg").ask(picture))
    limit = images // 10
    asking = f"discover --open --limit {limit}", lambda: inner("discovery.loop").discover(limit=limit, open=True)
    yield on_graph("discover --open", *asking)


SETS = {
    "graphs": StepSet(1000, graph_steps),
    "boxes": StepSet(1000, box_steps),
    "pictures": StepSet(50, picture_steps),
    "edits": StepSet(50, edit_steps, EDIT_PAGES),
    "labels": StepSet(1000, label_steps, LABEL_PAGES),
    "questions": StepSet(50, question_steps),
}
