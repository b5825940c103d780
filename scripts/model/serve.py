"""Serves one model for the evals, as OpenAI's chat completions API: serve.py NAME GGUF PORT THREADS.

It decodes greedily, does not stream, and ignores tool_choice.
"""

import json
import re
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import jinja2
from generator import Generator

# SmolLM3 puts each call between tags. Granite writes one tag and then a list.
CALLS = re.compile(r"<\|?tool_call\|?>(.*?)(?:</tool_call>|$)", re.DOTALL)


def render(template: jinja2.Template, request: dict) -> str:
    for message in request["messages"]:
        if isinstance(message.get("content"), list):
            message["content"] = "\n\n".join(part["text"].strip() for part in message["content"])
        for call in message.get("tool_calls") or []:
            call["function"]["arguments"] = json.loads(call["function"]["arguments"])
    return template.render(messages=request["messages"], tools=request.get("tools"), add_generation_prompt=True)


def read_message(text: str) -> dict:
    """A response with a call that does not parse stays text, as on other servers."""
    try:
        blocks = [json.loads(block) for block in CALLS.findall(text)]
        functions = [
            {"name": call["name"], "arguments": json.dumps(call.get("arguments", {}))}
            for block in blocks
            for call in (block if isinstance(block, list) else [block])
        ]
    except (ValueError, KeyError, TypeError):
        functions = []
    if not functions:
        return {"role": "assistant", "content": text.strip()}
    calls = [{"id": uuid.uuid4().hex, "type": "function", "function": function} for function in functions]
    return {"role": "assistant", "content": CALLS.sub("", text).strip(), "tool_calls": calls}


def complete(generator: Generator, template: jinja2.Template, request: dict) -> dict:
    limit = request.get("max_completion_tokens") or request.get("max_tokens") or 512
    text, read, written = generator.generate(render(template, request), limit)
    message = read_message(text)
    reason = "length" if written == limit else "tool_calls" if "tool_calls" in message else "stop"
    return {
        "id": uuid.uuid4().hex,
        "object": "chat.completion",
        "model": request["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
    }


def serve(name: str, generator: Generator, port: int) -> None:
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent))
    templates.filters["tojson"] = lambda value, indent=None: json.dumps(value, ensure_ascii=False, indent=indent)
    template = templates.get_template(f"{name}.jinja")

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            try:
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                if request["model"] != name:
                    raise ValueError(f"This server has only the model {name}.")
                status, body = 200, complete(generator, template, request)
            except (ValueError, KeyError) as error:
                status, body = 400, {"error": {"message": repr(error)}}
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    ThreadingHTTPServer.request_queue_size = 128
    server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(f"Serving {name} at http://127.0.0.1:{port}/v1", flush=True)
    generator.run()


if __name__ == "__main__":
    name, weights, port, threads = sys.argv[1:]
    serve(name, Generator(weights, int(threads)), int(port))
