"""What `benchmarks.commands` times: each step as a command, and as the Python call that does the same."""

import json
import shlex
import zlib
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import sceneprobe as sp
from benchmarks.large_graph import large_file

MEN = "MATCH (e:Entity {name: 'man'}) RETURN e"
COUNTS = "MATCH (e:Entity) RETURN e.name AS name, count(*) AS uses ORDER BY uses DESC LIMIT 10"
JUDGE = f"{__file__}:judge"


class Step(NamedTuple):
    title: str
    command: list[str]
    call: Callable[[], object] | None
    needed_for_graph: bool  # it opens the graph, or makes what such a step needs


class StepSet(NamedTuple):
    usual: int  # images
    steps: Callable[[int], Iterator[Step]]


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


def graph_steps(images):
    file, size = large_file(images), 5 * images
    importing = f"import {shlex.quote(str(file))} --dataset large", lambda: sp.import_scenes(file, dataset="large")
    yield on_files("--help", "--help", None)
    yield on_graph("import", *importing)
    yield on_graph("import again", *importing)
    yield on_graph("stats", "stats", lambda: sp.stats())
    yield on_graph("query", f'query "{COUNTS}"', lambda: sp.query(COUNTS))
    yield on_graph("build", f"build exam --size {size}", lambda: sp.build("exam", size=size))
    for name, kind in (("hops", "complexity"), ("crops", "clean")):
        command = f"build {name} --kind {kind} --size {size}"
        yield on_graph(f"build {kind}", command, lambda name=name, kind=kind: sp.build(name, kind=kind, size=size))
    yield on_graph("build --slice", f'build men --slice "{MEN}"', lambda: sp.build("men", slice=MEN))
    yield on_files("audit", "audit exam", lambda: sp.audit("exam"))
    command = f"score exam hops --blind --model {shlex.quote(JUDGE)} --name a"
    yield on_graph("score", command, lambda: sp.score(["exam", "hops"], JUDGE, blind=True, name="a"))
    yield on_files("export", "export exam exam.jsonl", lambda: sp.export("exam", "exam.jsonl"))
    ids = sp.Exam("exam").table(["id"])["id"].to_pylist()
    Path("b.jsonl").write_text("".join(json.dumps({"id": id, "answer": id < "8"}) + "\n" for id in ids))
    yield on_files("score --from", "score exam --from b.jsonl", lambda: sp.import_answers("exam", "b.jsonl"))
    yield on_files("report", "report exam hops", lambda: sp.report(["exam", "hops"]))
    yield on_files("report --weak-spots", "report exam --weak-spots", lambda: sp.weak_spots("exam"))
    yield on_files("report --suspects", "report exam --suspects", lambda: sp.suspect_labels("exam"))
    yield on_files("report, limits", "report hops --metric paired_accuracy", lambda: sp.limits("hops"))
    yield on_graph("report --slice", f'report exam --slice "{MEN}"', lambda: sp.report("exam", slice=MEN))
    yield on_files("compare", "compare exam a b --tolerance 50", lambda: sp.compare("exam", "a", "b"))
    yield on_files("build --from", "build theirs --from exam.jsonl", lambda: sp.build_from("theirs", "exam.jsonl"))
    yield on_graph("graph backup", "graph backup graph.zip", lambda: inner("graphdb.backups").backup("graph.zip"))
    yield on_graph("graph bulk", "graph bulk bulk", lambda: inner("graphdb.bulk").write_bulk_files("bulk"))
    yield on_graph("graph remove", "graph remove large", lambda: inner("graphdb.removing").remove_dataset("large"))
    yield on_graph("graph restore", "graph restore graph.zip", lambda: inner("graphdb.backups").restore("graph.zip"))


def picture_steps(images):
    size, questions = 10 * images, 2 * images
    yield on_graph("render", f"render scenes --count {images}", lambda: sp.render("scenes", images))
    yield on_graph("import, with files", "import scenes", lambda: sp.import_scenes("scenes"))
    yield on_graph("build, rendered", f"build exam --size {size}", lambda: sp.build("exam", size=size))
    Path("scenes/images").rename("moved")
    yield on_graph("graph relink", "graph relink scenes moved", lambda: inner("relinking").relink("scenes", "moved"))
    yield on_files("score, with pixels", f"score exam --model {shlex.quote(JUDGE)}", lambda: sp.score("exam", JUDGE))
    yield on_files("report --html", "report exam --html report.html", None)
    yield on_files("audit --sheet", "audit exam --sheet sheets", None)
    for to in ("parquet", "lmms-eval"):
        yield on_files(f"export --to {to}", f"export exam {to} --to {to}", lambda to=to: sp.export("exam", to, to))
    yield on_graph("vqg train, one epoch", "vqg train --epochs 1", lambda: inner("discovery.vqg").train(epochs=1))
    yield on_files("vqg evaluate", "vqg evaluate", lambda: inner("discovery.vqg").evaluate())
    picture = min(Path("moved").iterdir())
    yield on_files("vqg ask", f"vqg ask {picture}", lambda: inner("discovery.vqg").ask(picture))
    command = f"discover --model {shlex.quote(JUDGE)} --limit {questions}"
    yield on_graph("discover", command, lambda: inner("discovery.loop").discover(JUDGE, limit=questions))
    review = inner("discovery.review")
    yield on_graph("review list", "review list", review.proposals)
    yield on_graph("review confirm", "review confirm --all", lambda: review.confirm(review.proposals()["key"]))
    row = sp.Exam("exam").table(["id"])["id"][0].as_py()
    yield on_graph("review reject", f"review reject --exam exam {row}", lambda: review.reject_row("exam", row))
    yield on_graph("review undo", "review undo --round 1", lambda: review.undo_round(1))


SETS = {"graphs": StepSet(1000, graph_steps), "pictures": StepSet(50, picture_steps)}
