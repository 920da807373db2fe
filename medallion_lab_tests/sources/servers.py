"""Small servers on loopback, for sources to read from."""

import socket
import threading
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from socketserver import BaseRequestHandler, ThreadingTCPServer


@contextmanager
def serving(server):
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    with server:
        yield server
        server.shutdown()


class Folder(SimpleHTTPRequestHandler):
    def send_head(self):
        if self.server.errors:
            return self.send_error(self.server.errors.pop())
        return super().send_head()

    def log_message(self, *_):
        pass


def web_server(folder):
    """Serves a folder, after answering with each status in `errors`."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Folder, directory=folder))
    server.errors = []
    return serving(server)


class Relay(BaseRequestHandler):
    def handle(self):
        budget = self.server.cuts.pop() if self.server.cuts else float("inf")
        with socket.create_connection(self.server.target) as upstream:
            threading.Thread(target=copy, args=(self.request, upstream, float("inf")), daemon=True).start()
            copy(upstream, self.request, budget)


def copy(source, sink, budget):
    with suppress(OSError):
        while budget > 0 and (data := source.recv(8192)):
            sink.sendall(data)
            budget -= len(data)
        sink.shutdown(socket.SHUT_RDWR)


def relay(port):
    """Relays to a local port. Each number in `cuts` drops one connection after so many bytes of answers."""
    server = ThreadingTCPServer(("127.0.0.1", 0), Relay)
    server.target, server.cuts = ("127.0.0.1", port), []
    return serving(server)
