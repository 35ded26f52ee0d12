"""The hook's whole process: `python -I -S relay.py HOME SECONDS` passes its input to the frontman and prints the answer.

It imports nothing of Helm's, so that it starts at once. Whatever happens it exits 0, since Claude Code reads other
codes as a fault or a veto.
"""

import fcntl
import os
import signal
import socket
import sys

ROUTE = "/api/hooks/claude-code"
TOKEN = "hooks.token"


def ask(home: str, payload: bytes, seconds: float) -> bytes:
    with open(f"{home}/run/url", "rb") as published:
        try:
            fcntl.flock(published, fcntl.LOCK_SH | fcntl.LOCK_NB)
            return b""  # Helm is down, and the port may be someone else's by now
        except BlockingIOError:
            port = int(published.read().rpartition(b":")[2])
    with open(f"{home}/{TOKEN}", encoding="ascii") as file:
        token = file.read().strip()
    head = f"POST {ROUTE} HTTP/1.0\r\nHost: 127.0.0.1:{port}\r\nAuthorization: Bearer {token}\r\n"
    head += f"Content-Type: application/json\r\nContent-Length: {len(payload)}\r\n\r\n"
    with socket.socket() as connection:
        connection.settimeout(seconds)
        connection.connect(("127.0.0.1", port))
        connection.sendall(head.encode() + payload)
        head_back, _, body = connection.makefile("rb").read().partition(b"\r\n\r\n")
    return body if head_back.split()[1:2] == [b"200"] else b""


if __name__ == "__main__":
    try:
        signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
        signal.setitimer(signal.ITIMER_REAL, deadline := float(sys.argv[2]))
        answer = ask(sys.argv[1], sys.stdin.buffer.read(), deadline)
        signal.setitimer(signal.ITIMER_REAL, 0)  # half an answer would lack its closing marker
        sys.stdout.buffer.write(answer)
        sys.stdout.flush()
    finally:
        os._exit(0)
