import json
import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import sceneprobe
from sceneprobe.analysis.weakness.search import BudgetedSearch
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import exam_names
from sceneprobe.models import load_scorer
from sceneprobe.models.tuning.examples import examples_of
from tests.models.conftest import noise
from tests.models.conftest import tiny_model as tiny_model
from tests.running import run

pytestmark = pytest.mark.slow

INSTALL = Path(__file__).parents[3] / "scripts" / "install-llama-factory.sh"


def test_training_data_is_of_the_weak_spot_and_of_other_categories_and_is_balanced(tested):
    assert "category color" in run("training-data", "training", "--for", "test", "--size", 400, "--others", 0.25)
    rows, test = (sceneprobe.Exam(name, tested).frame() for name in ("training", "test"))
    assert (len(rows), (rows["category"] == "color").sum(), rows["id"].nunique()) == (400, 300, 400)
    assert rows["category"].nunique() > 3 and (rows.groupby("group")["label"].mean() == 0.5).all()
    assert not set(rows["image"]) & set(test["image"])
    assert exam_names(tested) == ["test", "training"]


def test_data_sets_share_the_other_statements_and_copies_of_the_tests_photographs_are_left_out(tested, tmp_path):
    shown = set(sceneprobe.Exam("test", tested).frame()["image_path"])
    copies = sceneprobe.render(tmp_path / "copies", 150).parent  # the same seed, so the same scenes
    graphs = next(copies.glob("*.json"))
    graphs.write_text(json.dumps({f"copy-{name}": graph for name, graph in json.loads(graphs.read_text()).items()}))
    for file in list(copies.glob("images/*")):
        Image.open(file).save(file.with_name(f"copy-{file.stem}.jpg"), quality=90)
        file.unlink()
    sceneprobe.import_scenes(copies, workspace=tested)
    rows = sceneprobe.build_training("training", "test", size=600, workspace=tested).frame()
    stems = {Path(path).stem for path in rows["image_path"]}
    others = rows[rows["category"] != "color"]["dataset"].value_counts()
    assert len(others) == 2 and others.max() - others.min() <= 4
    assert any(stem.startswith("copy-") for stem in stems)
    assert not {stem.removeprefix("copy-") for stem in stems} & {Path(path).stem for path in shown}


def test_an_unconfirmed_suspect_is_trained_on_only_when_asked(tested, monkeypatch):
    def confirm_nothing(search, budget):
        search.sample.score(search.sample.pairs_in(np.arange(8)))
        search.likeliest = {"category": "shape"}
        return []

    monkeypatch.setattr(BudgetedSearch, "run", confirm_nothing)
    name = sceneprobe.probe("test", lambda image, texts: [2.0] * len(texts), name="p", workspace=tested).run.name
    with pytest.raises(SceneprobeError, match="category shape, add --unconfirmed"):
        sceneprobe.build_training("training", "test", name, workspace=tested)
    printed = run(
        "training-data", "training", "--for", "test", "--run", name, "--size", 8, "--others", 0, "--unconfirmed"
    )
    assert "8 category shape (not confirmed)" in printed


def test_training_data_that_overlaps_its_test_is_not_exported(tested, tmp_path):
    with pytest.raises(SceneprobeError, match="must not be trained on"):
        sceneprobe.export("test", tmp_path / "out", "trl", workspace=tested)
    sceneprobe.build("everything", size=400, workspace=tested)
    with pytest.raises(SceneprobeError, match='photographs that the test "test" shows too'):
        sceneprobe.export("everything", tmp_path / "out", "llama-factory", workspace=tested)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("test", {}, "is the test"),
        ("t", {"others": 1}, "from 0 to below 1"),
        ("t", {"run": "none"}, "No run"),
        ("t", {"on": "color"}, "a split and its value"),
        ("t", {"on": "category=colour"}, 'no category "colour". Found: .*color'),
        ("t", {"on": "category=color", "run": "x"}, "neither --run"),
    ],
)
def test_bad_options_are_refused(tested, name, options, cause):
    with pytest.raises(SceneprobeError, match=cause):
        sceneprobe.build_training(name, "test", workspace=tested, **options)


def test_only_the_other_statements_are_marked_as_held(tested):
    exam = sceneprobe.build_training("training", "test", size=80, workspace=tested)
    rows = exam.frame()
    assert set(exam.manifest["training"]["held"]) == set(rows[rows["category"] != "color"]["group"]) != set()


def test_a_data_sets_untaught_classes_are_held_on_the_views_of_a_taught_one(workspace, tmp_path):
    (folder := tmp_path / "pets").mkdir()
    (folder / "classes.txt").write_text("cat\ndog\nrabbit\n")
    for number in range(60):
        noise(number, (96, 96)).save(folder / f"{number}x.png")
        (folder / f"{number}x.txt").write_text(f"{number % 3} 0.5 0.5 0.4 0.4\n")
    sceneprobe.import_scenes(folder, exhaustive=True, workspace=workspace)
    sceneprobe.build("test", split="test", categories="presence", workspace=workspace)
    exam = sceneprobe.build_training("training", "test", on="class=cat", size=20, others=0, workspace=workspace)
    examples = examples_of(exam, 0)
    assert {row.input.query.text for example in examples for row in example.rows} == {"There is a cat."}
    for example in examples:
        held = {each.query.text for each in example.held()}
        assert {"There is a dog.", "There is a rabbit."} <= held and "There is a cat." not in held


def test_quartets_without_an_image_file_are_not_drawn(tested, tmp_path):
    graphs = sceneprobe.render(tmp_path / "bare", 60, seed=1)
    for file in list(graphs.parent.glob("images/*"))[1:]:
        file.unlink()
    sceneprobe.import_scenes(graphs.parent, workspace=tested)
    rows = sceneprobe.build_training("training", "test", size=200, workspace=tested).frame()
    assert len(rows) == 200 and rows["image_path"].notna().all()


def test_further_seeds_give_more_quartets_than_one_build_has(tested):
    once = sceneprobe.build("once", split="train", categories="shape", workspace=tested).manifest["statements"]
    exam = sceneprobe.build_training(
        "training", "test", on="category=shape", size=once + 40, others=0, workspace=tested
    )
    rows = exam.frame()
    assert len(rows) == rows["id"].nunique() == once + 40 and set(rows["category"]) == {"shape"}


@pytest.mark.programs
def test_the_real_trl_trains_on_the_export_as_its_card_says(tested, tmp_path, tiny_model, monkeypatch):
    import datasets
    import peft
    import trl

    rows = sceneprobe.build_training("training", "test", size=12, others=0, workspace=tested).frame()
    sceneprobe.export("training", tmp_path / "data", "trl", workspace=tested)
    assert "Overlap with the test exam test: none." in (tmp_path / "data/README.md").read_text()
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    data = datasets.load_dataset("imagefolder", data_dir=str(tmp_path / "data"), split="train")
    order = {"train_sampling_strategy": "sequential", "per_device_train_batch_size": 4}
    settings = trl.SFTConfig(tmp_path / "tuned", max_length=None, num_train_epochs=1, use_cpu=True, **order)
    lora = peft.LoraConfig(target_modules=r".*language_model.*\.[qv]_proj")
    trainer = trl.SFTTrainer(str(tiny_model("llava")), settings, train_dataset=data, peft_config=lora)
    trainer.train()

    base, batches = load_scorer(tiny_model("llava")), list(trainer.get_train_dataloader())
    decode = base.tokenizer.decode
    for batch, (_, quartet) in zip(batches, rows.groupby("group", sort=False), strict=True):
        for tokens, labels, row in zip(batch["input_ids"], batch["labels"], quartet.itertuples(), strict=True):
            assert f"<image>\n{base.prompt.around(row.text)}</s>" in decode(tokens)
            assert re.findall("Yes|No|true", decode(labels[labels >= 0])) == ["Yes" if row.label else "No"]
    before, after = (
        sceneprobe.score("test", model, limit=8, workspace=tested)[0]
        for model in (base, tmp_path / "tuned/checkpoint-3")
    )
    assert after.manifest["step"] == 3 and after.scores()["margin"] != before.scores()["margin"]


LOADING = """
import json, sys
from llamafactory.data import get_dataset, get_template_and_fix_tokenizer
from llamafactory.hparams import get_train_args
from llamafactory.model import load_tokenizer

model, data, training, *_ = get_train_args(json.loads(sys.argv[1]))
parts = load_tokenizer(model)
template = get_template_and_fix_tokenizer(parts["tokenizer"], data)
rows = get_dataset(template, model, data, training, "sft", **parts)["train_dataset"]
decode = parts["tokenizer"].decode
read = [[row["images"], decode(row["input_ids"]), decode([n for n in row["labels"] if n >= 0])] for row in rows]
json.dump(read, open("read.json", "w"))
"""


@pytest.mark.programs
def test_llama_factorys_own_loader_reads_the_export(tested, tmp_path, tiny_model):
    installed = subprocess.run([INSTALL], capture_output=True, text=True)
    if installed.returncode:
        pytest.skip(f"needs LLaMA-Factory: {installed.stderr}")
    rows = sceneprobe.build_training("training", "test", size=24, workspace=tested).frame()
    sceneprobe.export("training", tmp_path / "data", "llama-factory", workspace=tested)
    arguments = {"model_name_or_path": str(tiny_model("llava")), "template": "llava", "output_dir": "out"}
    arguments |= {"dataset_dir": "data", "dataset": "sceneprobe_training", "cache_dir": "cache", "use_cpu": True}
    done = subprocess.run(
        [installed.stdout.strip(), "-c", LOADING, json.dumps(arguments)], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    read = json.loads((tmp_path / "read.json").read_text())
    for row, ((image,), text, answer) in zip(rows.itertuples(), read, strict=True):
        assert (
            tmp_path / image
        ).is_file() and f"<image>Is this statement true of the image? Answer yes or no.\n{row.text}" in text
        assert answer.strip().startswith("Yes" if row.label else "No")


def test_training_data_needs_an_earlier_exam_on_all_photographs_moved_to_the_test_split(tested):
    sceneprobe.build("first", workspace=tested, categories="color")
    sceneprobe.score("first", lambda image, texts: [2.0] * len(texts), limit=4, workspace=tested)
    with pytest.raises(SceneprobeError, match='Outside the tests \\("test", "first"\\)') as refusal:
        sceneprobe.build_training("training", "test", size=40, workspace=tested)
    run(*str(refusal.value).splitlines()[-1].split()[1:])
    rows = sceneprobe.build_training("training", "test", size=40, workspace=tested).frame()
    assert len(rows) == 40 and set(rows["image"]).isdisjoint(sceneprobe.Exam("first", tested).frame()["image"])


def test_tune_refuses_a_tests_photographs_and_its_advice_leads_to_an_adapter(tested, tmp_path, tiny_model):
    model, out = tiny_model("siglip"), tmp_path / "tuned"
    with pytest.raises(SceneprobeError, match="must not be trained on"):
        sceneprobe.tune("test", model, out, workspace=tested)
    sceneprobe.build("everything", size=120, workspace=tested)
    with pytest.raises(SceneprobeError, match='photographs that the test "test" shows too') as refusal:
        sceneprobe.tune("everything", model, out, workspace=tested)
    assert not out.exists()
    build, tune = (shlex.split(line)[1:] for line in str(refusal.value).splitlines()[-2:])
    run(*build)
    assert "Trained on" in run(*tune, "--epochs", 1) and (out / "adapter_config.json").exists()
