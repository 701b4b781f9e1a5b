#!/bin/sh
# Prints the path of llama.cpp's server. Unless it is on the PATH, installs conda-forge's into .cache/llama-cpp, once.
# The tests speak to it as an endpoint.
. "$(dirname "$0")/environment.sh"
prefix=$root/.cache/llama-cpp

command -v llama-server && exit 0
[ -x "$prefix/bin/llama-server" ] || "$ours" "$root/scripts/conda_forge.py" "$prefix" "llama.cpp * cpu*" >&2
echo "$prefix/bin/llama-server"
