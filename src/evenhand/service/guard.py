"""What every request passes before it reaches a route."""

from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from evenhand.service import limits
from evenhand.service.access import Access
from evenhand.service.replies import refusal

OPEN_PATHS = ("/", "/healthz", "/livez", "/openapi.json")
"""They hold nobody's data, so they need no token. Nor do the page's files."""

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app, self.access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        answer: ASGIApp | None = self._refusal(scope)
        if answer is None and scope["method"] == "POST":
            body = await _body(receive)
            if body is None:
                return None
            answer = _too_large() if len(body) > limits.BODY_BYTES else None
            receive = _replaying(body, receive)
        return await (answer or self.app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers: dict[bytes, bytes] = dict(scope["headers"])
        host, origin = headers.get(b"host", b"").decode("latin-1"), headers.get(b"origin")
        if not self.access.knows_host(host):
            return refusal(400, "That Host is not this service's. See --allow-host.")
        if origin is not None and not self.access.knows_origin(origin.decode("latin-1"), host):
            return refusal(403, "Pages of other sites may not call this service.")
        is_open = scope["path"] in OPEN_PATHS or scope["path"].startswith("/static/")
        if not is_open and not self.access.admits(headers.get(b"authorization", b"")):
            challenge = {"WWW-Authenticate": "Bearer"}
            return refusal(401, "Send the token as Authorization: Bearer TOKEN.", challenge)
        if int(headers.get(b"content-length", 0)) > limits.BODY_BYTES:
            return _too_large()
        return None


def _too_large() -> Response:
    return refusal(413, f"A request's body is at most {limits.BODY_BYTES:,} bytes.")


async def _body(receive: Receive) -> bytes | None:
    """The body, up to just past the limit; None if the caller left before sending it all."""
    body = bytearray()
    while (message := await receive())["type"] == "http.request":
        body += message.get("body", b"")
        if len(body) > limits.BODY_BYTES or not message.get("more_body"):
            return bytes(body)
    return None


def _replaying(body: bytes, receive: Receive) -> Receive:
    waiting: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return waiting.pop() if waiting else await receive()

    return replay
