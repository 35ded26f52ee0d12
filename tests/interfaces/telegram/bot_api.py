"""A loopback server that behaves as the Bot API is documented to, with a phone on the other side."""

import itertools
import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "4242:stand-in-token-of-no-real-bot"
BOT, OWNER, STRANGER = 4242, 5_000_000_001, 77


class BotApi:
    def __init__(self, hold=0.0):
        self.hold = hold  # the longest that a poll is held
        self.updates, self.sent, self.calls = [], [], []
        self.faults = {}  # for a method, what its next calls meet: None, "drop", an error code, or (429, seconds)
        self._numbers, self._arrived = itertools.count(100), threading.Condition()
        api = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                fields = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                if answer := api._answer(self.path, fields):
                    with suppress(ConnectionError):
                        self.send_response(answer.get("error_code", 200))
                        self.end_headers()
                        self.wfile.write(json.dumps(answer).encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    @property
    def texts(self):
        return [message["text"] for message in self.sent]

    def write(self, text, by=OWNER, kind="message", **more):
        message = {"message_id": next(self._numbers), "date": int(time.time()), "from": _user(by), "chat": _chat(by)}
        return self.push({kind: message | ({"text": text} if text else {}) | more})

    def press(self, message, label, by=OWNER):
        [data] = [b["callback_data"] for b in message["reply_markup"]["inline_keyboard"][0] if b["text"] == label]
        shown = {"message_id": message["message_id"], "date": 1, "chat": _chat(message["chat_id"])}
        press = {"id": str(next(self._numbers)), "from": _user(by), "message": shown, "data": data}
        return self.push({"callback_query": press})

    def push(self, update):
        with self._arrived:
            self.updates.append({"update_id": next(self._numbers)} | update)
            self._arrived.notify_all()
            return self.updates[-1]

    def _answer(self, path, fields):
        token, _, method = path.removeprefix("/bot").partition("/")
        self.calls.append(method)
        fault = 401 if token != TOKEN else (self.faults.get(method) or [None]).pop(0)
        if isinstance(fault, tuple):
            return _error(429) | {"parameters": {"retry_after": fault[1]}}
        if fault:
            return None if fault == "drop" else _error(fault)
        if method == "sendMessage":
            buttons = fields.get("reply_markup", {}).get("inline_keyboard", [[]])[0]
            too_long = len(fields["text"].encode("utf-16-le")) > 8192
            if too_long or not fields["text"].strip() or any(len(b["callback_data"].encode()) > 64 for b in buttons):
                return _error(400)
            self.sent.append(fields | {"message_id": next(self._numbers)})
            return {"ok": True, "result": self.sent[-1]}
        if method == "getUpdates":
            with self._arrived:
                self.updates[:] = [each for each in self.updates if each["update_id"] >= fields.get("offset", 0)]
                self._arrived.wait_for(lambda: self.updates, min(self.hold, fields.get("timeout", 0)))
                return {"ok": True, "result": self.updates[:100]}
        if method == "getMe":
            return {"ok": True, "result": _user(BOT) | {"is_bot": True, "username": "stand_in_bot"}}
        known = method in ("answerCallbackQuery", "editMessageReplyMarkup")
        return {"ok": True, "result": True} if known else _error(404)


def _error(code):
    return {"ok": False, "error_code": code, "description": "Failed"}


def _user(account):
    return {"id": account, "is_bot": False, "first_name": "Someone"}


def _chat(account):
    return {"id": account, "type": "private"}
