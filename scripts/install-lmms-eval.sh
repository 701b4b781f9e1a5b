#!/bin/sh
# Installs lmms-eval into .cache/lmms-eval, once, and prints the path of that environment's Python.
# It is a separate environment because lmms-eval's pins conflict with ours. It borrows torch and transformers from
# .venv, which saves gigabytes and makes benchmarks compare the harnesses, not their libraries.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
ours=${PYTHON:-$root/.venv/bin/python}
venv=$root/.cache/lmms-eval
version=0.7.3

if [ ! -e "$venv/installed-$version" ]; then
    "$ours" -m venv --clear "$venv"
    site='import sysconfig; print(sysconfig.get_path("purelib"))'
    "$ours" -c "$site" > "$("$venv/bin/python" -c "$site")/borrowed.pth"
    "$ours" -c 'from importlib.metadata import version
for name in "torch", "torchvision", "transformers": print(f"{name}=={version(name)}")' > "$venv/constraints.txt"
    "$venv/bin/python" -m pip install --quiet --no-compile --constraint "$venv/constraints.txt" \
        "lmms-eval==$version" "filelock<3.21" num2words >&2
    touch "$venv/installed-$version"
fi
echo "$venv/bin/python"
