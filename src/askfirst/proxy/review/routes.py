"""The review's routes. They serve the page, and are not a public interface."""

import asyncio
import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import pydantic
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from askfirst.clarifier import Clarifier
from askfirst.core.errors import InputError
from askfirst.formats.marks import Mark
from askfirst.formats.validation import describe
from askfirst.proxy.access import admit, read_body
from askfirst.proxy.config import ACCESS_KEY_VARIABLE, ProxyConfig
from askfirst.proxy.errors import ProxyError
from askfirst.proxy.review.changes import Change
from askfirst.proxy.review.listing import Filters
from askfirst.proxy.review.review import Review

_MAX_BODY_BYTES = 200_000
_PRIVATE = {"cache-control": "no-store", "x-content-type-options": "nosniff"}
_Digest = Annotated[str, pydantic.Field(pattern=r"^[0-9a-f]{1,64}$")]


class _Overview(pydantic.BaseModel):
    filters: Filters = Filters()
    start: pydantic.NonNegativeInt = 0
    limit: Annotated[int, pydantic.Field(ge=0, le=200)] = 50


class _Stop(pydantic.BaseModel):
    number: pydantic.NonNegativeInt
    digest: _Digest


class _Mark(pydantic.BaseModel):
    digest: _Digest
    mark: Mark | None


class _Preview(pydantic.BaseModel):
    changes: list[Change]


class _Write(_Preview):
    seal: str


_WORK: dict[str, tuple[type[pydantic.BaseModel] | None, Callable[..., Any]]] = {
    "overview": (_Overview, Review.overview),
    "stop": (_Stop, Review.stop),
    "mark": (_Mark, Review.mark),
    "reread": (None, Review.reread),
    "proposals": (None, Review.proposals),
    "preview": (_Preview, Review.preview),
    "write": (_Write, Review.write),
}


def review_routes(clarifier: Clarifier, config: ProxyConfig, local: Review | None = None) -> list[Route]:
    """For the proxy's own log or, where it is given, for the one that `askfirst review` opened."""
    review = local or (Review(Path(log), lambda: clarifier) if (log := clarifier.settings.log) else None)

    async def about(_: Request) -> Response:
        return JSONResponse({"has_log": review is not None, "is_local": local is not None})

    async def work(request: Request) -> Response:
        admit(request.headers, config)
        if review is None or request.path_params["name"] not in _WORK:
            raise ProxyError(404, "not_found", "there is no such thing to review")
        if not config.access_key:  # only the log's owner may read it, and anyone on this machine can reach a port
            raise ProxyError(403, "no_access_key", f"the log is shown only where {ACCESS_KEY_VARIABLE} is set")
        form, method = _WORK[request.path_params["name"]]
        body = await read_body(request, _MAX_BODY_BYTES)
        try:
            answer = await asyncio.to_thread(method, review, **dict(form.model_validate_json(body) if form else ()))
        except pydantic.ValidationError as error:
            raise ProxyError(400, "invalid_request", describe(error)) from None
        except InputError as error:
            raise ProxyError(409, "review_failed", str(error)) from None
        return Response(json.dumps(answer), media_type="application/json", headers=_PRIVATE)

    return [Route("/review", about), Route("/review/{name}", work, methods=["POST"])]
