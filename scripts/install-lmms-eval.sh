#!/bin/sh
# Installs lmms-eval into .cache/lmms-eval, once, and prints the path of that environment's Python.
# It uses our torch and transformers, so that benchmarks compare the harnesses and not their libraries.
. "$(dirname "$0")/environment.sh"
version=0.7.3

fill() {
    borrow_our_packages
    printf '%s\n' torch torchvision transformers tokenizers huggingface-hub numpy scipy scikit-learn >"$venv/ours.txt"
    add --excludes "$venv/ours.txt" "lmms-eval==$version" "filelock<3.21" num2words
}
environment lmms-eval $version
