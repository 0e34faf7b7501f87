"""Serves the page for one log, on this machine alone."""

import os
import secrets
import sys
import threading
import webbrowser

import uvicorn

from askfirst.clarifier import Clarifier
from askfirst.proxy.app import create_app
from askfirst.proxy.config import ProxyConfig
from askfirst.proxy.review.review import Review
from askfirst.proxy.server import _listen


def serve_review(review: Review, clarifier: Clarifier, port: int, opens_browser: bool) -> None:
    # A new key each time keeps the log from other users of this machine. After the #, it is in no request line.
    config = ProxyConfig(access_key=secrets.token_urlsafe(24))
    listener = _listen(config.host, port)
    address = f"http://{config.host}:{listener.getsockname()[1]}/#key={config.access_key}"
    settings = uvicorn.Config(
        create_app(clarifier, config, review), log_level="warning", access_log=False, server_header=False, ws="none"
    )
    print(f"askfirst: the review is at {address}\nMarks are saved as you go. Ctrl+C ends it.", file=sys.stderr)
    if opens_browser and _has_a_screen():
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    try:
        uvicorn.Server(settings).run([listener])
    finally:
        review.close()


def _has_a_screen() -> bool:
    """Without one, a text browser would take over the terminal."""
    return sys.platform in ("darwin", "win32") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
