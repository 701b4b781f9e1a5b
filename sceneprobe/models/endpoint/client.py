"""An HTTP client for an OpenAI-compatible server. It retries failures, obeys rate limits, and hides secrets in
errors.
"""

import json
import os
import random
import re
import threading
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from sceneprobe.errors import SceneprobeError
from sceneprobe.terminal import first_line, printable

ATTEMPTS = 8
# In seconds: the pause before the first retry, and how long a rate limit may block all requests before the run stops.
FIRST_WAIT, LONGEST_WAIT = 0.5, 900.0
LONGEST_BACKOFF = 60.0  # the longest pause that we choose after a rate limit, in seconds. Limits are by the minute.
LONGEST_REPLY = 1200.0  # a request's timeout in seconds, enough for tens of thousands of tokens of reasoning
RATE_LIMITED = 429
# The statuses of a failure that is worth retrying, and those with which a server refuses this particular request.
TRANSIENT = {408, 409, 425, 500, 502, 503, 504, 520, 522, 524, 529}
REFUSING = {400, 403, 413, 415, 422, 451}
NO_CREDIT = re.compile(r"insufficient_quota|credit balance", re.IGNORECASE)


class Refusal(SceneprobeError):
    """The server understood the request, but refuses it in this form. Other settings or another image may pass."""

    def __init__(self, message: str, complaint: str) -> None:
        super().__init__(message)
        self.complaint = complaint  # the status, and the server's own words


class KeepsFailing(SceneprobeError):
    """The server failed on every attempt at one request."""


class Pace:
    """Decides when the next request may start. A rate limit applies to the API key, so all threads share one `Pace`."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._next_start = self._slowed_at = 0.0
        self._gap = self._backoff = 0.0
        self._limited_since: float | None = None

    def wait(self, cancelled: threading.Event) -> float:
        """Blocks until a request may start, and returns that time. Raises InterruptedError if `cancelled` is set."""
        while not cancelled.is_set():
            with self._lock:
                if (now := time.monotonic()) >= self._next_start:
                    self._next_start = now + self._gap
                    return now
            cancelled.wait(self._next_start - now)
        raise InterruptedError

    def slow_down(self, started: float, asked: float | None) -> float:
        """Pauses all threads after a rate limit, and spaces later requests further apart.

        `started` is when the refused request began, and `asked` the seconds that the server said to wait. Returns how
        long no request will have succeeded by the end of the pause, in seconds.
        """
        with self._lock:
            now = time.monotonic()
            self._limited_since = self._limited_since or now
            if started >= self._slowed_at:  # Requests that were in flight together met the same limit.
                self._slowed_at = now
                if not self._backoff:
                    self._gap = 2 * self._gap + FIRST_WAIT / 50
                self._backoff = min(2 * self._backoff or FIRST_WAIT, LONGEST_BACKOFF)
            self._next_start = max(self._next_start, now + (self._backoff if asked is None else max(asked, self._gap)))
            return self._next_start - self._limited_since

    def speed_up(self) -> None:
        """Ends the back-off after a success, and moves requests a little closer together."""
        with self._lock:
            self._limited_since, self._backoff, self._gap = None, 0.0, 0.9 * self._gap


class EndpointClient:
    """Sends requests to one server, from any number of threads. Setting `cancelled` interrupts those that are
    waiting.
    """

    def __init__(self, url: httpx.URL, connections: int, headers: Mapping[str, str]) -> None:
        if url.userinfo:
            raise SceneprobeError("The endpoint's address holds a password. Put the key in SCENEPROBE_API_KEY instead.")
        path = url.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        # The URL's query string may hold a key, so it is sent, but never shown or stored.
        self.address = str(url.copy_with(path=path, query=None, fragment=None))
        self._key = _key_for(url)
        sent = httpx.Headers({"Authorization": f"Bearer {self._key}"} if self._key else {})
        sent.update(headers)
        self._client = httpx.Client(
            params=url.params,
            headers=sent,
            timeout=httpx.Timeout(LONGEST_REPLY, connect=5),
            limits=httpx.Limits(max_connections=connections, max_keepalive_connections=connections),
        )
        # A server may quote a value whole, escaped as JSON, or without its scheme ("Bearer").
        values = [self._key, *url.params.values(), *headers.values()]
        forms = {form for value in values for form in (value, json.dumps(value)[1:-1], value.rpartition(" ")[2])}
        self._secrets = sorted((form for form in forms if len(form) > 3), key=len, reverse=True)
        self._has_answered = False
        self._pace = Pace()
        self.cancelled = threading.Event()

    def request(self, route: str, body: dict[str, Any] | None = None, attempts: int = ATTEMPTS) -> Any:
        """Sends `body` to the route, or a GET without one, and returns the response's JSON.

        A transient failure is tried up to `attempts` times. Waiting for a rate limit does not count as an attempt.
        """
        failures = 0
        while True:
            started = self._pace.wait(self.cancelled)
            try:
                response = self._client.request("POST" if body else "GET", f"{self.address}/{route}", json=body)
            except httpx.RequestError as error:
                status, problem, asked = 503, self.redacted(first_line(error)), None
                if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout) and not self._has_answered:
                    raise SceneprobeError(f"Can't reach {self.address}: {problem}. Is the server running?") from None
            else:
                self._has_answered = True
                content = self._json(response) if response.is_success else None
                if (status := _status_inside(content) if response.is_success else response.status_code) == 200:
                    self._pace.speed_up()
                    return content
                problem, asked = f"{status}: {self.redacted(response.text)}", _retry_after(response)
            if status not in (RATE_LIMITED, *TRANSIENT) or NO_CREDIT.search(problem):
                raise self._error(status, problem)
            if status != RATE_LIMITED and (failures := failures + 1) == attempts:
                raise KeepsFailing(f"{self.address} failed {attempts} times: {problem}. Run again to resume.")
            if status != RATE_LIMITED and asked is None:
                self.cancelled.wait(FIRST_WAIT * 2 ** (failures - 1) * random.uniform(0.5, 1))
            elif (waiting := self._pace.slow_down(started, asked)) > LONGEST_WAIT:
                raise SceneprobeError(
                    f"{self.address} takes no request for {waiting:.0f} s ({problem}). Run again later to resume."
                )

    def _json(self, response: httpx.Response) -> Any:
        try:
            return response.json()
        except ValueError:
            raise SceneprobeError(f"{self.address} did not answer in JSON. Does the address end in /v1?") from None

    def _error(self, status: int, problem: str) -> SceneprobeError:
        advice = f". {'Check' if self._key else 'Set'} SCENEPROBE_API_KEY." if status in (401, 403) else ""
        message = f"{self.address} answered {problem}{advice}"
        return Refusal(message, problem) if status in REFUSING else SceneprobeError(message)

    def redacted(self, text: str) -> str:
        """The server's text as one short line, with the key and the values of headers and URL parameters hidden."""
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return printable(" ".join(text.split()))[:400]


def _status_inside(content: Any) -> int:
    """The status of an error that is reported in the body of a 200 response, as gateways do. 200 if there is none."""
    content = content[0] if isinstance(content, list) and content else content
    if not isinstance(content, dict):
        return 200
    choices = content.get("choices")
    choice = choices[0] if isinstance(choices, list) and choices and isinstance(choices[0], dict) else {}
    error = content.get("error") or choice.get("error") or (content.get("object") == "error" and content)
    if not error and str(choice.get("finish_reason")).lower() not in ("error", "abort"):
        return 200
    code = str(error.get("code")) if isinstance(error, dict) else ""
    return int(code) if re.fullmatch(r"[45]\d\d", code) else 502


def _key_for(url: httpx.URL) -> str:
    """The API key for this server. OPENAI_API_KEY is often set for other programs, so it is sent only to OpenAI."""
    is_openai = (url.scheme, url.host) == ("https", "api.openai.com")
    key = (os.environ.get("SCENEPROBE_API_KEY") or (os.environ.get("OPENAI_API_KEY", "") if is_openai else "")).strip()
    if not (key.isascii() and key.isprintable()):
        raise SceneprobeError("The API key holds a character that no key has. Copy it again.")
    return key


def _retry_after(response: httpx.Response) -> float | None:
    """The seconds to wait according to the Retry-After header, which holds a number or a date. None if it has
    neither.
    """
    header = response.headers.get("Retry-After", "")
    try:
        return (
            float(header)
            if header.replace(".", "", 1).isdigit()
            else parsedate_to_datetime(header).timestamp() - time.time()
        )
    except ValueError:
        return None
