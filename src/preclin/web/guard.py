"""The data are unpublished: only this page, on this computer, may talk to the server."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"
HEADERS = {
    # Figures carry their own styles. Nothing may be fetched from, or sent to, anywhere else.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'self' 'unsafe-inline'; img-src 'self' data:; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Refuses a request that names another host, or a form that another site sent."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        self.app = app
        names = (HOST, "localhost")
        self.hosts = {f"{name}:{port}" for name in names} | set(names if port == 80 else ())
        self.address = f"http://{HOST}:{port}/"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> PlainTextResponse | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if host not in self.hosts:
            return PlainTextResponse(f"preclin answers only at {self.address}", 400)
        # Browsers say where a form came from. Other programs do not, and no site can drive them.
        own = f"http://{host}"
        foreign = (
            headers.get("origin", own) != own
            or headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
            or not headers.get("referer", f"{own}/").startswith(f"{own}/")
        )
        if foreign and scope["method"] not in ("GET", "HEAD"):
            return PlainTextResponse(f"preclin takes forms only from {self.address}", 403)
        return None
