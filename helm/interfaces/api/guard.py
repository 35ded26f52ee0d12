"""What every request passes before any route sees it: the right host, no foreign page, a caller, a bounded body."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import cookie_parser
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from helm.home.browsers import is_signed_in, page_path
from helm.home.paths import Home
from helm.home.tokens import OPERATOR, identify
from helm.interfaces.api.plumbing import as_error
from helm.interfaces.hooks.connections import HOOK_CALLER
from helm.interfaces.hooks.relay import ROUTE as HOOKS

LARGEST_BODY = 4 << 20
ENTRANCE = "/enter"
WEBHOOK = "/api/inbox"
SIGNED_OUT = "This browser is not signed in. Run `helm open` for a new link."

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'self'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def cookie_name(port: int) -> str:
    return f"helm-{port}"


class Guard:
    def __init__(self, app: ASGIApp, home: Home, port: int) -> None:
        self.app, self.home, self.port = app, home, port
        self.hosts = {f"{host}:{port}" for host in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        headers = Headers(scope=scope)
        if (refusal := self._refusal(scope, headers)) is None:
            await self.app(scope, receive, guarded)
            return
        code, detail = refusal
        if code == 401 and "text/html" in headers.get("accept", ""):
            await PlainTextResponse(SIGNED_OUT, code)(scope, receive, guarded)
        else:
            await as_error(scope["path"], detail, code)(scope, receive, guarded)

    def _refusal(self, scope: Scope, headers: Headers) -> tuple[int, str] | None:
        host = headers.get("host", "").lower()
        if host not in self.hosts:  # a page can point its own name at 127.0.0.1, but cannot change this header
            return 403, "Helm answers only to 127.0.0.1 and localhost."
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return 403, "Helm does not answer other sites' pages."
        if (scope["method"], scope["path"]) == ("GET", ENTRANCE):
            return None
        pages = page_path(self.home)
        scope["browser"] = scope["path"].startswith(f"{pages}/")
        if refusal := self._as_browser(scope, headers, pages) if scope["browser"] else self._by_token(scope, headers):
            return refusal
        if "transfer-encoding" in headers:
            return 411, "Send the body with a Content-Length."
        if int(headers.get("content-length", 0)) > LARGEST_BODY:
            return 413, f"The body is larger than {LARGEST_BODY >> 20} MB."
        return None

    def _by_token(self, scope: Scope, headers: Headers) -> tuple[int, str] | None:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        scope["caller"] = identify(self.home, token.strip()) if scheme.lower() == "bearer" else None
        if scope["caller"] is None:
            return 401, "Send `Authorization: Bearer TOKEN`; `helm status` names the file that holds it."
        if scope["caller"].inbox and (scope["method"], scope["path"]) != ("POST", WEBHOOK):
            return 403, f"An inbox token can only `POST {WEBHOOK}`."
        if scope["caller"] == HOOK_CALLER and scope["path"] != HOOKS:
            return 403, "That token is only for Claude Code's hooks."
        return None

    def _as_browser(self, scope: Scope, headers: Headers, pages: str) -> tuple[int, str] | None:
        """To a cookie's SameSite rule, a page on another port of this host is the same site."""
        if not is_signed_in(self.home, cookie_parser(headers.get("cookie", "")).get(cookie_name(self.port), "")):
            return 401, SIGNED_OUT
        foreign = headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
        if foreign or (scope["method"] != "GET" and "origin" not in headers):
            return 403, "Helm does not answer other sites' pages."
        scope["caller"], scope["path"] = OPERATOR, scope["path"].removeprefix(pages)
        return None
