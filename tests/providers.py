"""A loopback server that speaks the four providers' streaming protocols, and says what it is scripted to."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Says:
    text: str = ""
    uses: tuple = ()  # a tool's name and its arguments
    breaks: bool = False  # the stream stops before its finish reason
    length: bool = False


@dataclass
class Fails:
    status: int
    message: str = "no"
    headers: dict = field(default_factory=dict)


def _openai(says):
    def chunk(delta, finish=None, **more):
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [choice], **more}

    yield chunk({"role": "assistant", "content": says.text})
    if says.uses:
        function = {"name": says.uses[0], "arguments": json.dumps(says.uses[1])}
        yield chunk({"tool_calls": [{"index": 0, "id": "c1", "type": "function", "function": function}]})
    if not says.breaks:
        usage = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
        yield chunk({}, "length" if says.length else "tool_calls" if says.uses else "stop", usage=usage)


def _anthropic(says):
    message = {"id": "1", "type": "message", "role": "assistant", "model": "m", "content": []}
    yield {"type": "message_start", "message": {**message, "usage": {"input_tokens": 1000, "output_tokens": 1}}}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": says.text}
    if says.uses:
        block = {"type": "tool_use", "id": "c1", "name": says.uses[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(says.uses[1])}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    if says.breaks:
        yield {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
        return
    yield {"type": "content_block_stop", "index": 0}
    reason = "max_tokens" if says.length else "tool_use" if says.uses else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 100}}
    yield {"type": "message_stop"}


def _google(says):
    call = says.uses and {"functionCall": {"name": says.uses[0], "args": says.uses[1]}, "thoughtSignature": "c2lnbmVk"}
    finish = {} if says.breaks else {"finishReason": "MAX_TOKENS" if says.length else "STOP"}
    candidate = {"content": {"role": "model", "parts": [call or {"text": says.text}]}, **finish}
    yield {"candidates": [candidate], "usageMetadata": {"promptTokenCount": 1000, "candidatesTokenCount": 100}}


def _ollama(says):
    calls = [{"function": {"name": says.uses[0], "arguments": says.uses[1]}}] if says.uses else []
    yield {"message": {"content": says.text, "tool_calls": calls}}
    if not says.breaks:
        yield {
            "done": True,
            "done_reason": "length" if says.length else "stop",
            "prompt_eval_count": 1000,
            "eval_count": 100,
        }


class Provider:
    def __init__(self):
        self.script, self.requests = [], []  # the last line of the script repeats
        self.answering = None  # or a function from a request to its line
        provider = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                provider.requests.append(request := json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                provider.headers = self.headers
                if provider.answering:
                    return self.answer(provider.answering(request))
                return self.answer(provider.script.pop(0) if len(provider.script) > 1 else provider.script[0])

            def answer(self, line):
                if isinstance(line, Fails):
                    return self.send(
                        line.status, "application/json", json.dumps({"error": {"message": line.message}}), line.headers
                    )
                if "/api/chat" in self.path:
                    return self.send(200, "application/x-ndjson", "".join(json.dumps(c) + "\n" for c in _ollama(line)))
                chunks = (_anthropic if "/messages" in self.path else _google if "/models/" in self.path else _openai)(
                    line
                )
                events = (
                    f"{'event: ' + c['type'] + chr(10) if 'type' in c else ''}data: {json.dumps(c)}\n\n" for c in chunks
                )
                return self.send(200, "text/event-stream", "".join(events))

            def send(self, status, kind, body, headers=None):
                self.send_response(status)
                for name, value in {
                    "Content-Type": kind,
                    "Content-Length": len(body.encode()),
                    **(headers or {}),
                }.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body.encode())

            def log_message(self, *arguments):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()
