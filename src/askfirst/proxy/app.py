"""The routes."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.resources import files

from prometheus_client import CONTENT_TYPE_LATEST
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from askfirst.clarifier import Clarifier
from askfirst.core.errors import InputError
from askfirst.proxy.access import admit, read_body
from askfirst.proxy.config import ProxyConfig
from askfirst.proxy.desk import Desk
from askfirst.proxy.errors import ProxyError
from askfirst.proxy.explain import wants_explanation
from askfirst.proxy.forwarding import Forwarding
from askfirst.proxy.outlet import Outlet
from askfirst.proxy.review.review import Review
from askfirst.proxy.review.routes import review_routes
from askfirst.proxy.service import Service
from askfirst.proxy.upstream import Line, Upstream

_ROOTS = ("v1", "openai", "anthropic")
"""Azure's clients put the last two where others put the first."""
_MEDIA_TYPES = {
    "html": "text/html",
    "js": "text/javascript",
    "css": "text/css",
    "json": "application/json",
    "svg": "image/svg+xml",
}
_PAGE_HEADERS = {
    "content-security-policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}


def create_app(clarifier: Clarifier, config: ProxyConfig, review: Review | None = None) -> Starlette:
    proxy = _Proxy(Service(clarifier, config))
    routes = [
        Route("/v1/check", proxy.check, methods=["POST"]),
        *(Route(f"/{root}/{{path:path}}", proxy) for root in _ROOTS),
        Route("/healthz", proxy.health),
        Route("/metrics", proxy.metrics),
        *review_routes(clarifier, config, review),
        Route("/", _page),
        Route("/page/{name}", _page),
    ]
    handlers = {ProxyError: _error, ClientDisconnect: _gone, 404: _no_route}
    return Starlette(routes=routes, lifespan=proxy.lifespan, exception_handlers=handlers)


class _Proxy:
    def __init__(self, service: Service) -> None:
        self.service, self.config = service, service.config
        self.upstream: Upstream | None = None

    @asynccontextmanager
    async def lifespan(self, _: Starlette) -> AsyncIterator[None]:
        await self.service.lanes.run(0, Desk.load)
        self.upstream = Upstream(self.config.upstream, self.config) if self.config.upstream else None
        yield
        await self.service.drain()
        if self.upstream:
            await self.upstream.close()
        self.service.lanes.close()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Any other route of an API."""
        request, outlet = Request(scope, receive), Outlet(send)
        admit(request.headers, self.config)
        if request.headers.get("upgrade", "").lower() == "websocket":
            raise ProxyError(
                426, "websocket_unsupported", "calls are checked over HTTP only; send the request that way"
            )
        if self.upstream is None:
            raise ProxyError(503, "no_upstream", "no upstream is set; start askfirst serve with --upstream URL")
        segments = [segment for segment in request.path_params["path"].split("/") if segment not in ("", ".")]
        if any(".." in segment.partition(";")[0].split("\\") for segment in segments):
            raise ProxyError(404, "not_found", "the path leaves /v1")
        line = Line(self.upstream, request, request.scope["path"].split("/")[1], "/".join(segments))
        with suppress(ClientDisconnect), self.service.capacity.place():
            body = await read_body(request, self.config.max_body_bytes)
            work = asyncio.create_task(Forwarding(self.service, line, outlet).run(body))
            # The body is read, so the only message left to come says that the client has gone.
            hang_up = asyncio.ensure_future(receive())
            hang_up.add_done_callback(lambda _: outlet.has_ended or work.cancel())
            try:
                await work
            except asyncio.CancelledError:
                if not hang_up.done():
                    raise
            finally:
                hang_up.cancel()

    async def check(self, request: Request) -> Response:
        admit(request.headers, self.config)
        body = await read_body(request, self.config.max_body_bytes)
        if body.startswith(b"\x1f\x8b"):  # it could unpack to far more than the limit
            raise ProxyError(415, "compressed_body", "the body must not be compressed")
        started = time.time_ns()
        try:
            checked = await self.service.lanes.run(len(body), Desk.check, body, wants_explanation(request))
        except InputError as error:
            raise ProxyError(400, "invalid_conversation", str(error)) from None
        for attempt in filter(None, (attempt for attempt, _ in checked)):
            self.service.count("check", attempt, started)
        decisions = [shown for _, shown in checked]
        if len(decisions) == 1:
            return Response(json.dumps(decisions[0]), media_type="application/json")
        return Response(
            "".join(f"{json.dumps(decision)}\n" for decision in decisions), media_type="application/x-ndjson"
        )

    async def health(self, _: Request) -> Response:
        has = {"upstream": self.upstream is not None, "access_key": bool(self.config.access_key)}
        return JSONResponse({"status": "ok", "shadow": self.service.shadow, **has})

    async def metrics(self, _: Request) -> Response:
        return Response(self.service.metrics.render(), media_type=CONTENT_TYPE_LATEST)


async def _page(request: Request) -> Response:
    name = request.path_params.get("name", "index.html")
    assets = {asset.name: asset for asset in files(__package__).joinpath("page").iterdir()}
    if name not in assets or (media_type := _MEDIA_TYPES.get(name.rpartition(".")[2])) is None:
        raise ProxyError(404, "not_found", "no such file")
    return Response(assets[name].read_bytes(), media_type=media_type, headers=_PAGE_HEADERS)


async def _no_route(_: Request, __: Exception) -> Response:
    return ProxyError(404, "not_found", "no such route; an OpenAI client's base URL must end in /v1").response()


async def _gone(_: Request, __: Exception) -> Response:
    return Response(status_code=400)


async def _error(_: Request, error: Exception) -> Response:
    assert isinstance(error, ProxyError)
    return error.response()
