"""llama.cpp's server as a peer: a model converted for it, and statements put to it view by view."""

import base64
import io
import json
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import httpx
import pandas as pd
import psutil

from sceneprobe.exams.exam import Exam
from sceneprobe.models.options import RunOptions
from sceneprobe.models.prompts import choose_prompt
from sceneprobe.models.run.plan import FileViewFinder, plan
from testbed.servers import free_port


class Server(NamedTuple):
    client: httpx.Client
    process: psutil.Process

    def cpu_seconds(self) -> float:
        return sum(self.process.cpu_times()[:2])


def converted(source: Path, model: Path, folder: Path, precision: str) -> list[Path]:
    """The language model and the vision tower as GGUF files. `source` is llama.cpp's source tree."""
    settings = shutil.copytree(model, folder) / "preprocessor_config.json"
    # With llama_cpp.patch, this switches tiling off.
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"size": {"longest_edge": 0}}))
    files = [folder / "text.gguf", folder / "mmproj-tower.gguf"]
    for file, flags in zip(files, ([], ["--mmproj"]), strict=True):
        command = [sys.executable, source / "convert_hf_to_gguf.py", folder, "--outtype", precision, "--outfile", file]
        subprocess.run([*command, *flags], check=True, capture_output=True)
    return files


@contextmanager
def serving(source: Path, text: Path, tower: Path) -> Iterator[Server]:
    port = free_port()
    # With one slot, each statement finds its view in the prefix cache.
    options = f"--host 127.0.0.1 --port {port} --offline -c 1024 -np 1 -t 1 --cache-ram 0 --log-disable"
    command = [source / "build/bin/llama-server", "-m", text, "--mmproj", tower, *options.split()]
    with psutil.Popen(command) as server, httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=300) as client:
        try:
            while not _is_ready(client):
                if server.poll() is not None:
                    raise SystemExit("llama-server did not start.")
                time.sleep(0.1)
            yield Server(client, server)
        finally:
            server.kill()


def _is_ready(client: httpx.Client) -> bool:
    with suppress(httpx.RequestError):
        return client.get("/health").is_success
    return False


def answers(server: Server, exam: Exam) -> pd.DataFrame:
    """One token for each statement, view by view, with the server's CPU time and the tokens that it found cached."""
    prompt, rows = choose_prompt("chat", None), []
    planned = pd.DataFrame(plan(exam, RunOptions(), FileViewFinder()).to_dicts())
    for picture, asked in planned.groupby("picture", sort=False):
        picture.load().save(file := io.BytesIO(), "JPEG", quality=95)
        image = {"url": f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"}
        for row in asked.itertuples():
            content = [{"type": "image_url", "image_url": image}, {"type": "text", "text": prompt.around(row.text)}]
            body = {"messages": [{"role": "user", "content": content}], "max_tokens": 1, "temperature": 0}
            start = server.cpu_seconds()
            reply = server.client.post("/v1/chat/completions", json=body).raise_for_status().json()
            said, tokens = reply["choices"][0]["message"]["content"], reply["timings"]
            rows.append((row.id, said, server.cpu_seconds() - start, tokens["prompt_n"], tokens["cache_n"]))
    return pd.DataFrame(rows, columns=["id", "reply", "seconds", "computed", "cached"])
