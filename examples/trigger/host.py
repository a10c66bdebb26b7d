"""Serves the function as Lambda's Invoke call, on a free port, and prints its address."""

import json
import logging
from http.server import BaseHTTPRequestHandler, HTTPServer

from function import handler


class Invoke(BaseHTTPRequestHandler):
    def do_POST(self):
        event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        try:
            result = handler(event, None)
        except Exception as error:
            self.send_header("X-Amz-Function-Error", "Unhandled")
            result = {"errorType": type(error).__name__, "errorMessage": str(error)}
        self.end_headers()
        self.wfile.write(json.dumps(result).encode())

    def log_request(self, *arguments):
        pass


logging.basicConfig(format="function: %(message)s")
server = HTTPServer(("127.0.0.1", 0), Invoke)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
