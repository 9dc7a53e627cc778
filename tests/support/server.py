"""An HTTP server on loopback, whose subclass says what to answer."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Loopback:
    def respond(self, method, path, headers, body):
        """Return a status, a body of bytes or JSON, and headers."""
        raise NotImplementedError

    def __enter__(self):
        respond = self.respond

        class Handler(BaseHTTPRequestHandler):
            protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

            def handle_request(self):
                sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, body, headers = respond(self.command, self.path, self.headers, sent)
                if status is None:
                    self.close_connection = True
                    return
                if not isinstance(body, bytes):
                    body, headers = (
                        json.dumps(body).encode(),
                        {"Content-Type": "application/json"} | headers,
                    )
                with suppress(ConnectionError):  # some tests kill the client
                    self.send_response(status)
                    for name, value in (headers | {"Content-Length": len(body)}).items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    self.wfile.write(b"" if self.command == "HEAD" else body)

            do_GET = do_HEAD = do_POST = do_PUT = handle_request

            def log_message(self, *_):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 256

        self._server = Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
