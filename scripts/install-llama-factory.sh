#!/bin/sh
# Installs LLaMA-Factory's data loader into .cache/llama-factory, once, and prints the path of that environment's Python.
# It leaves out the web interface and the servers, which the loader doesn't import.
. "$(dirname "$0")/environment.sh"
version=0.9.5

fill() {
    borrow_our_packages
    add --no-deps "llamafactory==$version" peft==0.18.1 trl==0.24.0 accelerate==1.11.0 torchaudio
    add "transformers[kernels]==5.6.0" datasets==4.0.0 "pandas<3" av omegaconf
}
environment llama-factory $version
