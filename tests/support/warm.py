"""Runs a test suite with the project's commands served by one process that has loaded them.

    python tests/support/warm.py pytest

Loading xDSL takes far longer than a test's own work. So each command becomes a small client, in
the folder that FMA_TEST_BIN names, and hands its arguments and streams to a fork of this process.
Without this wrapper, the tests run the commands as they are installed.
"""

import gc
import marshal
import os
import signal
import socket
import socketserver
import subprocess
import sys
import tempfile
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path

COMMANDS = ("fma-opt", "fma-check", "fma-report", "filecheck")
MODULES = (
    *(f"fma_tools.{name}" for name in ("opt", "check", "report")),
    *(
        f"xdsl.dialects.{name}"
        for name in ("func", "math", "scf", "memref", "vector", "linalg", "llvm")
    ),
    *(f"fma_passes.{name}" for name in ("fuse_fma", "fuse_rsqrt", "reassociate_fma", "unfuse_fma")),
)
CLIENT = """#!{python} -IS
import _socket, marshal, os, sys
server = _socket.socket(_socket.AF_UNIX)
server.connect({address!r})
streams = b"".join(number.to_bytes(4, sys.byteorder) for number in range(3))
server.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
server.sendall(marshal.dumps((sys.argv, os.getcwd(), dict(os.environ))))
server.shutdown(_socket.SHUT_WR)
os._exit(server.recv(1)[0])
"""


class Command(socketserver.StreamRequestHandler):
    def handle(self):
        _, streams, _, _ = socket.recv_fds(self.request, 1, 3)
        request = marshal.loads(self.rfile.read())
        if (child := os.fork()) == 0:
            self.become(streams, *request)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        self.wfile.write(bytes([status if status >= 0 else 128 - status]))

    def become(self, streams, argv, folder, environment):
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
        sys.stdin, sys.stdout = os.fdopen(0), os.fdopen(1, "w")
        sys.stderr = os.fdopen(2, "w", buffering=1, errors="backslashreplace")
        sys.argv = argv
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        try:
            status = self.server.mains[Path(argv[0]).name]()
        except SystemExit as stop:
            status = stop.code
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status or 0)


class Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    request_queue_size = 128
    timeout = 0.1


def main():
    # A background job inherits these signals as ignored, and some tests stop a command with them.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    with tempfile.TemporaryDirectory() as folder, Server(f"{folder}/socket", Command) as server:
        scripts = entry_points(group="console_scripts")
        server.mains = {name: scripts[name].load() for name in COMMANDS}
        for name in MODULES:
            import_module(name)
        gc.freeze()
        for name in COMMANDS:
            client = Path(folder, name)
            client.write_text(CLIENT.format(python=sys.executable, address=server.server_address))
            client.chmod(0o755)
        suite = subprocess.Popen(sys.argv[1:], env=os.environ | {"FMA_TEST_BIN": folder})
        while suite.poll() is None:
            server.handle_request()
            server.service_actions()
    return suite.returncode


if __name__ == "__main__":
    sys.exit(main())
