# Sourced by the install-*.sh scripts. The tests run our exports in other people's tools, whose pins conflict with ours,
# so each gets an environment of its own in .cache/.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
ours=$root/.venv/bin/python

# Usage: environment NAME VERSION. Calls the script's `fill` once, and prints the path of the environment's Python.
environment() {
    venv=$root/.cache/$1
    # An environment holds absolute paths, so one that was filled for a project elsewhere is filled again.
    if [ "$(cat "$venv/installed-$2" 2>/dev/null)" != "$root" ]; then
        "$ours" -m venv --clear --without-pip "$venv"
        fill >&2
        echo "$root" >"$venv/installed-$2"
    fi
    echo "$venv/bin/python"
}

add() {
    "$ours" -m uv pip install --quiet --python "$venv/bin/python" "$@"
}

# What the environment lacks is then imported from .venv, which saves gigabytes.
borrow_our_packages() {
    site='import sysconfig; print(sysconfig.get_path("purelib"))'
    "$ours" -c "$site" >"$("$venv/bin/python" -c "$site")/borrowed.pth"
}
