"""Puts the routes, the guard and the page together, and listens."""

import socket
import threading
import webbrowser
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from pathlib import Path

import uvicorn
from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles

from whosin.errors import LibraryError, MediaError, UsageError, WhosinError
from whosin.models.pack import Models
from whosin.web.desk import Desk
from whosin.web.guard import Guard, Keys
from whosin.web.routes import decisions, files, people, scanning, sharing, uploads


def create_app(desk: Desk, keys: Keys, host: str = "127.0.0.1") -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with desk:
            yield

    # FastAPI's own documentation pages load scripts from another site.
    app = FastAPI(
        title="whosin",
        version=version("whosin"),
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
    )
    app.state.desk = desk
    # The guard checks the token; this only tells the OpenAPI document.
    documented = [Depends(HTTPBearer(auto_error=False))]
    for module in (people, decisions, files, sharing, uploads, scanning):
        app.include_router(module.router, prefix="/api", dependencies=documented)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    app.add_middleware(Guard, keys=keys, host=host)

    @app.exception_handler(WhosinError)
    def explain(_: Request, error: WhosinError) -> JSONResponse:
        status = (
            422
            if isinstance(error, MediaError)
            else 503
            if isinstance(error, LibraryError)
            else 400
        )
        return _refusal(str(error), status)

    @app.exception_handler(RequestValidationError)
    def explain_fields(_: Request, error: RequestValidationError) -> JSONResponse:
        faults = (f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())
        return _refusal("; ".join(faults), 422)

    return app


def _refusal(message: str, status: int) -> JSONResponse:
    return JSONResponse({"detail": message.encode(errors="backslashreplace").decode()}, status)


def serve(
    file: Path | None,
    models: Models | None,
    host: str,
    port: int,
    token: str,
    announce: Callable[[str], None],
    *,
    open_browser: bool,
    detector: str | None = None,
) -> None:
    keys, is_six = Keys(token), ":" in host
    app = create_app(Desk(file, models, detector), keys, host)
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if is_six else socket.AF_INET
        )
    except OSError as error:
        raise UsageError(
            f"{host} port {port} cannot be used ({error.strerror}); try --port."
        ) from error
    # Without this, each small answer waits for the client's delayed acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    name = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if is_six else host
    address = f"http://{name}:{listener.getsockname()[1]}/"
    announce(address)
    if open_browser:
        # Other users can read a command line, so the browser's holds a ticket that works once.
        link = f"{address}#ticket={keys.new_ticket()}"
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
    # An access log would hold the token of each picture's address.
    settings = uvicorn.Config(
        app, log_level="warning", access_log=False, timeout_graceful_shutdown=3
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(settings).run([listener])
