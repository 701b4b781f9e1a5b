#!/bin/sh
# Make spaCy's English model importable by a Python (default: this checkout's .venv).
# Usage: scripts/install_spacy_model.sh [PYTHON]
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
python=${1:-$root/.venv/bin/python}
prefix=$root/.cache/spacy

has_model() {
    "$python" -c 'import importlib.util, sys; sys.exit(importlib.util.find_spec("en_core_web_sm") is None)'
}

has_model && exit 0

# spaCy downloads from GitHub. Machines that can't reach it often have conda-forge, which holds the same model.
if ! command -v micromamba >/dev/null; then
    exec "$python" -m spacy download en_core_web_sm
fi
[ -d "$prefix/conda-meta" ] ||
    micromamba create --quiet --yes --no-deps --prefix "$prefix" --channel conda-forge spacy-model-en_core_web_sm
model=$(find "$prefix" -type d -name en_core_web_sm | head -n 1)
packages=$("$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
dirname "$model" >"$packages/en_core_web_sm.pth"
has_model
