"""What every request passes before it is routed, and the headers that every reply carries."""

from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from evenhand.service.access import Access
from evenhand.service.replies import refusal

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src {}; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app, self.access = app, access
        policy = _POLICY.format(" ".join(["'self'", "data:", *access.image_hosts]))
        self.headers = [(b"content-security-policy", policy.encode()), *_HEADERS]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *self.headers]
            await send(message)

        # Routes match the path as it was sent. Decoded, the id "a%2Fkeys" would be a's keys.
        path = scope["raw_path"].partition(b"?")[0].decode(errors="replace")
        # A proxy may pass the public URL's prefix on, or strip it.
        prefix = self.access.public[1]
        scope["path"] = path.removeprefix(prefix) if path.startswith(f"{prefix}/") else path
        answer = self._refusal(scope)
        if answer is None and path == prefix:
            # The page's links are relative, so its own address has to end in a slash.
            answer = RedirectResponse(f"{prefix}/")
        return await (answer or self.app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers: dict[bytes, bytes] = dict(scope["headers"])
        host, origin = headers.get(b"host", b"").decode("latin-1"), headers.get(b"origin")
        if not self.access.knows_host(host):
            return refusal(400, "That Host is not this service's. Its operator can allow it.")
        if origin is not None and not self.access.knows_origin(origin.decode("latin-1"), host):
            return refusal(
                403,
                "Pages of other sites may not call this service. "
                "Behind a proxy, its operator has to give it its public URL.",
            )
        return None
