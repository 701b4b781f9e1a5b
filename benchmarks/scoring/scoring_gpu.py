"""Statements a second on a GPU, through `score`, for two 7B architectures with random weights.

    sceneprobe export capabilities statements.jsonl
    python -m benchmarks.scoring.scoring_gpu statements.jsonl ../shared/data/visual-genome/images

Random weights cost what trained ones do, and need no download. Both models borrow SmolVLM's tokenizer.
"""

import argparse
import gc
import tempfile
import time
from pathlib import Path

import torch
import transformers as T

from benchmarks.scoring.dense_exams import dense_exam, read_twins
from sceneprobe.exams.views import load_image
from sceneprobe.models import score
from sceneprobe.models.families.chat import ChatScorer
from sceneprobe.models.families.checkpoint import find_checkpoint
from sceneprobe.models.options import ModelOptions
from sceneprobe.models.prompts import conversation
from sceneprobe.models.scorer import Query
from sceneprobe.workspace import Workspace

PARTS = "{% for part in message.content %}"
PARTS += "{% if part.type == 'image' %}IMAGE{% else %}{{ part.text }}{% endif %}{% endfor %}"


def llava(tokenizer):
    turns = "{% for message in messages %}{{ message.role | upper }}: " + PARTS + " {% endfor %}ASSISTANT:"
    images = T.CLIPImageProcessor(size={"shortest_edge": 336}, crop_size={"height": 336, "width": 336})
    processor = T.LlavaProcessor(
        images, tokenizer, 14, "default", turns.replace("IMAGE", "<image>{{ '\\n' }}"), num_additional_image_tokens=1
    )
    # LlavaConfig's defaults are LLaVA-1.5-7B: CLIP ViT-L/14 at 336 pixels, and Llama-7B.
    text = {"model_type": "llama", "vocab_size": len(tokenizer)}
    return T.LlavaConfig(text_config=text, image_token_index=processor.image_token_id), processor


def qwen(tokenizer):
    marks = ["<|image_pad|>", "<|video_pad|>", "<|vision_start|>", "<|vision_end|>"]
    tokenizer.add_tokens(marks, special_tokens=True)
    turns = "<|im_start|>system\nYou are a helpful assistant.<|im_end|>\n{% for message in messages %}"
    turns += (
        "<|im_start|>{{ message.role + '\\n' }}" + PARTS + "<|im_end|>\n{% endfor %}<|im_start|>assistant{{ '\\n' }}"
    )
    template = turns.replace("IMAGE", "<|vision_start|><|image_pad|><|vision_end|>")
    processor = T.Qwen2_5_VLProcessor(T.Qwen2VLImageProcessor(), tokenizer, T.Qwen2VLVideoProcessor(), template)
    text = {"hidden_size": 3584, "intermediate_size": 18944, "num_hidden_layers": 28, "num_attention_heads": 28}
    text |= {
        "num_key_value_heads": 4,
        "rope_parameters": {"rope_type": "default", "rope_theta": 1e6, "mrope_section": [16, 24, 24]},
    }
    vision = {"depth": 32, "hidden_size": 1280, "intermediate_size": 3420, "num_heads": 16, "out_hidden_size": 3584}
    names = ["image_token_id", "video_token_id", "vision_start_token_id", "vision_end_token_id"]
    ids = dict(zip(names, tokenizer.convert_tokens_to_ids(marks), strict=True))
    return T.Qwen2_5_VLConfig(text_config=text, vision_config=vision, **ids), processor


class RandomWeights(ChatScorer):
    def _load_model(self):
        config = T.AutoConfig.from_pretrained(self.checkpoint.source)
        with torch.device(self.device):
            return self._model_class().from_config(config, dtype=getattr(torch, self.precision))


def one_by_one(scorer, image, twins) -> float:
    image, texts = load_image(image), [text for pair in twins[:16] for text in pair]
    start = time.perf_counter()
    for text in texts:
        scorer.plain_margin(image, conversation(Query(text), scorer.prompt, True))
    return len(texts) / (time.perf_counter() - start)


def measure(folder, images, twins, compiled, densities) -> None:
    scorer = RandomWeights(find_checkpoint(str(folder)), ModelOptions(compile=compiled))
    scorer.load()
    workspace = Workspace(tempfile.mkdtemp(dir=folder.parent))
    start = time.perf_counter()
    score(dense_exam("warm-up", images[:40], twins, 32, workspace).name, scorer, workspace=workspace)
    warm_up, plain = time.perf_counter() - start, one_by_one(scorer, images[0], twins)
    print(f"{folder.name}, {'compiled' if compiled else 'default'}: warm-up {warm_up:.1f} s, one by one {plain:.1f}/s")
    for per_image in densities:
        exam = dense_exam(f"dense-{per_image}", images[40:], twins, per_image, workspace)
        start = time.perf_counter()
        (run,) = score(exam.name, scorer, workspace=workspace)
        rate = run.scores().num_rows / (time.perf_counter() - start)
        assert scorer.packed is not None, "the run fell back on the plain path"
        print(f"  {per_image:2} an image: {rate:7,.0f} statements/s, {rate / plain:5.1f}x one by one", flush=True)
        for part in (workspace.folder / "scores").glob("*/*.parquet"):
            part.unlink()  # The next exam must reuse nothing.


def main() -> None:
    architectures = {"llava-1.5-7b": llava, "qwen2.5-vl-7b": qwen}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("statements", type=Path)
    parser.add_argument("images", type=Path)
    parser.add_argument("--count", type=int, default=320, help="images")
    parser.add_argument("--tokenizer", default="HuggingFaceTB/SmolVLM-256M-Instruct")
    parser.add_argument("--models", nargs="+", choices=architectures, default=list(architectures))
    parser.add_argument("--densities", nargs="+", type=int, default=[4, 16, 32])
    parser.add_argument("--compile", action="store_true")
    arguments = parser.parse_args()
    images, twins = sorted(arguments.images.glob("*.jpg"))[: arguments.count], read_twins(arguments.statements)
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}, transformers {T.__version__}")
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.models:
            tokenizer = T.AutoTokenizer.from_pretrained(arguments.tokenizer)
            for part in architectures[name](
                T.PreTrainedTokenizerFast(tokenizer_object=tokenizer.backend_tokenizer, pad_token="<|im_end|>")
            ):
                part.save_pretrained(Path(scratch) / name)
            measure(Path(scratch) / name, images, twins, arguments.compile, arguments.densities)
            gc.collect()
            torch.cuda.empty_cache()


if __name__ == "__main__":
    main()
