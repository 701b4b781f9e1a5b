"""Controls who can reach the dashboard, which shows private images and lets its user change labels."""

import secrets
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

LOOPBACK = ("127.0.0.1", "localhost", "::1")


class Guard:
    """ASGI middleware that refuses requests from another site's page, and requests without the `token`.

    The token is given once in the URL, and is then kept in a cookie. `token` is None when the server listens on
    localhost only. Then the Host header must name localhost, since a web page could otherwise reach the dashboard by
    pointing its own domain name at 127.0.0.1 (DNS rebinding).
    """

    def __init__(self, app: ASGIApp, token: str | None, port: int) -> None:
        self._app, self._token = app, token
        # The cookie's name has the port in it, since browsers share a host's cookies among all its ports.
        self._cookie = f"sceneprobe-{port}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        reply = None if scope["type"] == "lifespan" else self._own_reply(HTTPConnection(scope))
        if reply is None:
            await self._app(scope, receive, send)
        else:
            await (WebSocketClose(1008) if scope["type"] == "websocket" else reply)(scope, receive, send)

    def _own_reply(self, request: HTTPConnection) -> Response | None:
        """The refusal or redirect to send, or None to let the request through."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if origin is not None and origin.partition("://")[2] != host:
            return PlainTextResponse("The dashboard takes no requests from another site's page.", 403)
        if self._token is None:
            named = host.rpartition(":")[0] if host.rpartition(":")[2].isdecimal() else host
            return None if named.strip("[]") in LOOPBACK else PlainTextResponse("Open it as localhost.", 403)
        if self._is_token(request.query_params.get("token", "")):
            # Redirect to the same URL without the token, so that the URL can be shared safely.
            rest = urlsplit(str(request.url.remove_query_params("token")))
            reply = RedirectResponse(f"/{rest.path.strip('/')}{'?' * bool(rest.query)}{rest.query}", 303)
            reply.set_cookie(self._cookie, self._token, httponly=True, samesite="lax")
            return reply
        if self._is_token(request.cookies.get(self._cookie, "")):
            return None
        return PlainTextResponse("Open the address with the token, which `sceneprobe dashboard` printed.", 401)

    def _is_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(), str(self._token).encode())
