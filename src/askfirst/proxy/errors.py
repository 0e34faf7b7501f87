"""The proxy's own errors, in a shape that both OpenAI's and Anthropic's SDKs read."""

from starlette.responses import JSONResponse

from askfirst.relay.events import Json

_TYPES = {401: "authentication_error", 403: "permission_error", 404: "not_found_error", 413: "request_too_large"}


class ProxyError(Exception):
    def __init__(self, status: int, code: str, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.status, self.code, self.headers = status, code, headers

    def body(self) -> Json:
        kind = _TYPES.get(self.status, "invalid_request_error" if self.status < 500 else "api_error")
        message = f"askfirst: {self}".encode(errors="replace").decode()
        return {"type": "error", "error": {"type": kind, "code": self.code, "message": message}}

    def response(self) -> JSONResponse:
        return JSONResponse(self.body(), self.status, self.headers)


def overloaded(cause: str) -> ProxyError:
    """The SDKs wait, and try again."""
    return ProxyError(503, "overloaded", cause, {"retry-after": "1", "connection": "close"})
