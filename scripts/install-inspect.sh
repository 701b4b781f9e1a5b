#!/bin/sh
# Installs Inspect AI into .cache/inspect, once, and prints the path of that environment's Python.
# The tests load our exports with it. It is a separate environment because its pins conflict with ours.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
venv=$root/.cache/inspect

if [ ! -e "$venv/installed" ]; then
    "${PYTHON:-$root/.venv/bin/python}" -m venv --clear "$venv"
    "$venv/bin/python" -m pip install --quiet --no-compile "inspect-ai>=0.3.150,<0.4" >&2
    touch "$venv/installed"
fi
echo "$venv/bin/python"
