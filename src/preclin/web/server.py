"""Starting the server, on loopback only."""

import errno
import socket
import threading
import warnings
import webbrowser

import uvicorn

from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.web.app import application
from preclin.web.guard import HOST

ANOTHER_PORT = f"another with {mention('port')}, or take any free one with {mention('port', 0)}"


def serve(port: int, show: bool) -> None:
    """Serve until interrupted. With `show`, the page is opened in the browser."""
    # After a large study a worker is replaced, as it should be.
    warnings.filterwarnings("ignore", "A worker was restarted")
    with _listen(port) as listener:
        port = listener.getsockname()[1]
        config = uvicorn.Config(
            application(port),
            ws="none",
            lifespan="on",
            log_level="warning",  # a log of requests would give away the results' addresses
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=3,
        )
        address = f"http://{HOST}:{port}/"
        print(f"preclin is at {address}\nLeave this window open. Ctrl-C stops it.", flush=True)
        if show:  # some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        uvicorn.Server(config).run([listener])


def _listen(port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise InputError(f"{mention('port')} needs a number from 0 to 65535, not {port}.")
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(
                f"Port {port} is in use. If preclin is already running, open http://{HOST}:{port}/. "
                f"Otherwise choose {ANOTHER_PORT}."
            ) from error
        raise InputError(
            f"This computer does not allow port {port}. Choose {ANOTHER_PORT}."
        ) from error
