"""Downloads one file over HTTP, with retries, and resumes where an earlier attempt stopped."""

import time
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path

import httpx

from sceneprobe.errors import SceneprobeError

PAUSES = (0.2, 1, 3)  # seconds to wait after the first, second and third attempt in a row that got no further
Progress = Callable[[int, int | None], object]  # a callback that gets the bytes so far, and the total if known


class Absent(SceneprobeError):
    """The server does not have the file."""


class Interrupted(Exception):
    """A temporary fault, so the request is worth repeating."""


def fetch(client: httpx.Client, address: str, path: Path, progress: Progress = lambda done, total: None) -> None:
    """Downloads to a hidden file beside `path`, and renames that when it is whole. Does nothing if `path` exists."""
    partial = path.with_name(f".{path.name}.part")
    failures, furthest = 0, _size(partial)
    while not path.exists():
        try:
            _attempt(client, address, partial, progress)
            partial.replace(path)
            partial.with_suffix(".version").unlink(missing_ok=True)
        except (httpx.HTTPError, Interrupted) as error:
            failures, furthest = (0, _size(partial)) if _size(partial) > furthest else (failures, furthest)
            if failures == len(PAUSES):
                cause = str(error).rstrip(".") or "no answer in time"
                raise SceneprobeError(f"{redacted(address)}: {cause}. Run the command again to resume.") from None
            time.sleep(PAUSES[failures])
            failures += 1


def redacted(address: str) -> str:
    """The address for use in messages: without the password that a mirror's address may hold."""
    return str(httpx.URL(address).copy_with(userinfo=b""))


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _attempt(client: httpx.Client, address: str, partial: Path, progress: Progress) -> None:
    """Makes one request for the bytes that `partial` still lacks."""
    version = partial.with_suffix(".version")
    done, headers = _size(partial), {"Accept-Encoding": "identity"}
    if done and _size(version):
        # The server sends the whole file again if it has changed since.
        headers |= {"Range": f"bytes={done}-", "If-Range": version.read_text()}
    with client.stream("GET", address, headers=headers) as response:
        _check(response, address, partial)
        if response.status_code != HTTPStatus.PARTIAL_CONTENT:
            done = 0
            partial.write_bytes(b"")
            version.write_text(response.headers.get("ETag") or response.headers.get("Last-Modified", ""))
        length = response.headers.get("Content-Length", "")
        total = done + int(length) if length.isdigit() else None
        with partial.open("ab") as target:
            for chunk in response.iter_bytes():
                done += target.write(chunk)
                progress(done, total)


def _check(response: httpx.Response, address: str, partial: Path) -> None:
    """Raises `Interrupted` for a response that is worth a retry, and an error for the user for any other failure."""
    status = response.status_code
    answer = f"the server answers {status} {response.reason_phrase}"
    elsewhere = not response.headers.get("Content-Range", "").startswith(f"bytes {_size(partial)}-")
    if status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE or (status == HTTPStatus.PARTIAL_CONTENT and elsewhere):
        partial.unlink(missing_ok=True)
        raise Interrupted(answer)
    if response.is_server_error or status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.REQUEST_TIMEOUT):
        raise Interrupted(answer)
    if status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
        raise Absent(f"{redacted(address)}: {answer}. If the files have moved, name their new place with --mirror.")
    if not response.is_success:
        raise SceneprobeError(f"{redacted(address)}: {answer}.")
