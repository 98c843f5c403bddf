"""Checks of a request's Host and Origin, and the security headers of every response. Pure."""

from collections.abc import Collection

from moorage.protocol.access import WebSettings

HEADERS = {
    "Content-Security-Policy": "; ".join(
        (
            "default-src 'none'",
            "script-src 'self'",
            # xterm.js writes its colours and metrics into style elements.
            "style-src 'self' 'unsafe-inline'",
            "img-src 'self' blob: data:",
            "font-src 'self'",
            "connect-src 'self'",
            "manifest-src 'self'",
            "worker-src 'self'",
            # The preview of a local web page, which has an origin of its own.
            "frame-src http://localhost:* http://127.0.0.1:* https://localhost:*",
            "frame-ancestors 'none'",
            "base-uri 'none'",
            "form-action 'none'",
        )
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def loopback_origins(port: int) -> frozenset[str]:
    suffix = "" if port == 80 else f":{port}"
    return frozenset(f"http://{name}{suffix}" for name in ("127.0.0.1", "localhost"))


def public_origin(settings: WebSettings, machine: str) -> str | None:
    """The origin that other devices use, written as a browser writes it.

    If `web.origin` is not set, it is made from the address in `web.listen`.
    """
    origin = settings.origin.lower().removesuffix("/")
    if not origin and settings.address is not None:
        name, port = settings.address
        name = machine if name in ("0.0.0.0", "::") else f"[{name}]" if ":" in name else name
        origin = f"https://{name.lower()}:{port}"
    return origin.removesuffix(":443" if origin.startswith("https:") else ":80") or None


def refusal(host: str | None, origin: str | None, ours: Collection[str]) -> str | None:
    """The reason to refuse a request before its token is checked, or None.

    An unknown Host means that another site has pointed its name at this machine (DNS rebinding). A
    request with no Origin is a navigation or comes from a script, and still needs a token.
    """
    if host is None or host.lower() not in {known.partition("://")[2] for known in ours}:
        return "this server does not answer to that host name"
    if origin is not None and origin not in ours:
        return "requests from other sites are refused"
    return None
