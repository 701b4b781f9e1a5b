#!/bin/sh
# Installs Inspect AI into .cache/inspect, once, and prints the path of that environment's Python.
. "$(dirname "$0")/environment.sh"

fill() {
    add "inspect-ai>=0.3.150,<0.4"
}
environment inspect 0.3
