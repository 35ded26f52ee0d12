"""What every request passes before any route sees it: the right host, no foreign page, a token, a bounded body."""

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from helm.home.paths import Home
from helm.home.tokens import identify

LARGEST_BODY = 4 << 20


class Guard:
    def __init__(self, app: ASGIApp, home: Home, port: int) -> None:
        self.app = app
        self.home = home
        self.hosts = {f"{host}:{port}" for host in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope)
        if refusal is None:
            await self.app(scope, receive, send)
            return
        headers = {"WWW-Authenticate": "Bearer"} if refusal[0] == 401 else None
        await JSONResponse({"detail": refusal[1]}, refusal[0], headers)(scope, receive, send)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if host not in self.hosts:  # a page can point its own name at 127.0.0.1, but cannot change this header
            return 403, "Helm answers only to 127.0.0.1 and localhost."
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return 403, "Helm does not answer other sites' pages."
        scheme, _, token = headers.get("authorization", "").partition(" ")
        scope["caller"] = identify(self.home, token.strip()) if scheme.lower() == "bearer" else None
        if scope["caller"] is None:
            return 401, "Send `Authorization: Bearer TOKEN`; `helm status` names the file that holds it."
        if "transfer-encoding" in headers:
            return 411, "Send the body with a Content-Length."
        if int(headers.get("content-length", 0)) > LARGEST_BODY:
            return 413, f"The body is larger than {LARGEST_BODY >> 20} MB."
        return None
