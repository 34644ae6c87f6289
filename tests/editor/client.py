"""A bare client of the language server, and a typist who makes random edits."""

import json
import random
import subprocess
from pathlib import Path

FRAGMENTS = [
    *"( ) [ ] { } , . : = -> \\ ` ' \" #[ ??? -- |> + _ x f32 f32. 0 1.5 é 😀 #a *".split(),
    *"def let in if then else loop for do match case module type open import with".split(),
    *[" ", "\n", "\r\n", "\r", "\t", "\0", "\ndef ", "\nmodule m = {\n", "\n-- >>> 1\n"],
]
REQUESTS = """hover definition references documentHighlight prepareRename rename completion
    inlayHint codeAction documentSymbol formatting codeLens""".split()


def position(text, offset):
    """In UTF-16, with the protocol's three ends of lines."""
    before = text[:offset].replace("\r\n", "\n").replace("\r", "\n")
    column = len(before.rpartition("\n")[2].encode("utf-16-le")) // 2
    return {"line": before.count("\n"), "character": column}


class Client:
    def __init__(self, kenaz, root=None, **options):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([kenaz, "lsp"], stdin=pipe, stdout=pipe)
        self.texts, self.published, self.log, self.count = {}, {}, [], 0
        root = root and Path(root).as_uri()
        self.request("initialize", rootUri=root, capabilities={}, initializationOptions=options)

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def send(self, *messages):
        bodies = [m if isinstance(m, bytes) else json.dumps(m).encode() for m in messages]
        self.write(b"".join(b"Content-Length: %d\r\n\r\n%s" % (len(b), b) for b in bodies))

    def receive(self):
        length = int(self.process.stdout.readline().split(b":")[1])
        message = json.loads(self.process.stdout.read(length + 2))
        if message.get("method") == "textDocument/publishDiagnostics":
            self.published[message["params"]["uri"]] = message["params"]
        if message.get("method") == "window/logMessage":
            self.log.append(message["params"]["message"])
        return message

    def notify(self, method, **params):
        self.send({"jsonrpc": "2.0", "method": method, "params": params})

    def request(self, method, **params):
        self.count += 1
        self.send({"jsonrpc": "2.0", "id": self.count, "method": method, "params": params})
        while "method" in (message := self.receive()) or message["id"] != self.count:
            pass
        return message

    def ask(self, method, uri, offset, **params):
        at = position(self.texts[uri], offset)
        where = {"position": at}
        if method in ("inlayHint", "codeAction"):
            where = {"range": {"start": at, "end": at}}
        return self.request(f"textDocument/{method}", textDocument={"uri": uri}, **where | params)

    def open(self, path, text):
        uri = Path(path).as_uri()
        self.texts[uri] = text
        self.published.pop(uri, None)
        self.notify("textDocument/didOpen", textDocument={"uri": uri, "version": 0, "text": text})
        return uri

    def edit(self, uri, start, end, new):
        text = self.texts[uri]
        self.texts[uri] = text[:start] + new + text[end:]
        self.count += 1
        change = {"range": {"start": position(text, start), "end": position(text, end)}}
        self.notify(
            "textDocument/didChange",
            textDocument={"uri": uri, "version": self.count},
            contentChanges=[change | {"text": new}],
        )
        return self.count

    def diagnostics(self, uri, version=0):
        while self.published.get(uri, {}).get("version") != version:
            self.receive()
        return self.published[uri]["diagnostics"]

    def close(self):
        self.request("shutdown")
        self.notify("exit")
        self.process.communicate()
        return self.process.returncode


def splits_line_end(text, offset):
    return text[offset - 1 : offset + 1] == "\r\n"


def random_edits(client, uri, seed):
    """Gives each edit's version. Every few edits the text goes back to what it was."""
    chance, original = random.Random(seed), client.texts[uri]
    while True:
        text = client.texts[uri]
        start = chance.randrange(len(text) + 1)
        end = min(len(text), start + chance.choice([0, 0, 1, 1, 3, 20]))
        copied = chance.randrange(len(text) + 1)
        new = chance.choice(["", chance.choice(FRAGMENTS), text[copied : copied + 9]])
        if text != original and chance.random() < 0.4:
            yield client.edit(uri, 0, len(text), original)
        elif not splits_line_end(text, start) and not splits_line_end(text, end):
            yield client.edit(uri, start, end, new)


def random_request(client, uri, chance):
    """Gives its message if the server finds a fault in itself."""
    offset = chance.randrange(len(client.texts[uri]) + 1)
    answer = client.ask(chance.choice(REQUESTS), uri, offset, newName="renamed")
    return answer["error"]["message"] if answer.get("error", {}).get("code") == -32603 else None
