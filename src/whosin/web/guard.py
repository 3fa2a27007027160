"""Keeps other users, other sites and oversized requests out."""

import ipaddress
import secrets
import socket

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_UPLOAD_BYTES = 200_000_000
_TOO_LARGE = f"The request is larger than the limit of {MAX_UPLOAD_BYTES // 10**6} MB."
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    # A forgotten face must not live on in the browser's cache.
    "Cache-Control": "no-store",
}


class Keys:
    def __init__(self, token: str) -> None:
        self.token, self._tickets = token, set[str]()

    def new_ticket(self) -> str:
        self._tickets.add(ticket := secrets.token_urlsafe(24))
        return ticket

    def redeem(self, ticket: str) -> bool:
        is_good = ticket in self._tickets
        self._tickets.discard(ticket)
        return is_good

    def admit(self, request: Request) -> bool:
        """A picture or a download cannot send a header, so a GET may have it in its address."""
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            given = request.query_params.get("token", "") if request.method == "GET" else ""
        return secrets.compare_digest(given.encode(), self.token.encode())


class Guard:
    def __init__(self, app: ASGIApp, keys: Keys, host: str) -> None:
        self._app, self._keys = app, keys
        self._is_open = host != "localhost" and not ((own := _address(host)) and own.is_loopback)
        machine = socket.gethostname().lower()
        self._names = {"localhost", host.lower(), *[machine, f"{machine}.local"] * self._is_open}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_UPLOAD_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._own_answer(Request(scope)) or self._app
        return await answer(scope, receive_within_limit, send_guarded)

    def _own_answer(self, request: Request) -> JSONResponse | None:
        host, path = request.headers.get("host", ""), request.scope["path"]
        if not self._is_ours(host):
            return JSONResponse({"detail": "This server does not go by that name."}, 403)
        if request.headers.get("origin", f"//{host}").partition("//")[2] != host:
            return JSONResponse({"detail": "Other sites may not use this server."}, 403)
        if path == "/ticket" and self._keys.redeem(request.headers.get("ticket", "")):
            return JSONResponse({"token": self._keys.token})
        if path.startswith("/api/") and not self._keys.admit(request):
            needs = {"detail": "This needs the token that `whosin serve` printed."}
            return JSONResponse(needs, 401, {"WWW-Authenticate": "Bearer"})
        length = request.headers.get("content-length", "")
        if length.isdecimal() and int(length) > MAX_UPLOAD_BYTES:
            return JSONResponse({"detail": _TOO_LARGE}, 413)
        return None

    def _is_ours(self, host: str) -> bool:
        """Another site can point its own name at this machine, but not an address."""
        name = (host if host.endswith("]") else host.rsplit(":", 1)[0]).strip("[]").lower()
        address = _address(name)
        return name in self._names or bool(address and (address.is_loopback or self._is_open))


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None
