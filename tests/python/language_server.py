"""The language server, given what no editor would send. Neovim tests its features."""

import itertools
import os
import random
import shutil
import sys
import tempfile
from pathlib import Path

from harness import ROOT, Case, main

sys.path.append(str(ROOT / "tests/editor"))
from client import Client, random_edits, random_request

KENAZ = os.environ["KENAZ"]


class Serving(Case):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name in ["main.fut", "shapes.fut"]:
            shutil.copy(ROOT / "tests/editor" / name, self.folder)
        self.client = Client(KENAZ, self.folder, remarks=False)

    def tearDown(self):
        self.assertEqual(self.client.close(), 0)

    def open(self, name):
        return self.client.open(self.folder / name, (self.folder / name).read_text())

    def test_malformed_messages_are_refused(self):
        for body, code in [
            (b"{", -32700),
            (b'"\xff"', -32700),
            (b"[" * 100000, -32700),
            (b"[]", -32600),
            (b'{"id": 1, "method": 2}', -32600),
            (b'{"id": 1, "method": "nothing"}', -32601),
            (b'{"id": 1, "method": "initialize"}', -32600),
            (b'{"id": 1, "method": "textDocument/hover", "params": []}', -32803),
        ]:
            self.client.send(body)
            self.assertEqual(self.client.receive()["error"]["code"], code, body[:60])
        for header in [b"Content-Length: -5", b"Content-Length: 99999999999999999999", b"\0"]:
            self.client.write(header + b"\r\n\r\n")
            self.assertEqual(self.client.receive()["error"]["code"], -32700)

    def test_positions_out_of_range_are_clamped_or_refused(self):
        uri = self.open("main.fut")
        far = self.client.ask("hover", uri, 0, position={"line": 2**40, "character": 2**40})
        self.assertIsNone(far["result"])
        wrong = self.client.ask("hover", uri, 0, position={"line": -1, "character": 0})
        self.assertIn("`line` must be", wrong["error"]["message"])

    def test_line_ends_and_marks_move_no_error(self):
        for mark, end in [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")]:
            uri = self.client.open(self.folder / "a.fut", f"{mark}def a = 1i8{end}def b = c{end}")
            [error] = self.client.diagnostics(uri)
            self.assertEqual(error["range"]["start"], {"line": 1, "character": 8})

    def test_a_parameter_has_its_type_though_the_body_does_not_parse(self):
        uri = self.client.open(self.folder / "a.fut", "def f (x: i8): []i8 = (")
        self.assertIn("x: i8", self.client.ask("hover", uri, 7)["result"]["contents"]["value"])

    def test_an_import_that_changes_on_disk_is_read_again(self):
        uri = self.open("main.fut")
        self.assertEqual(self.client.diagnostics(uri), [])
        shapes = self.folder / "shapes.fut"
        shapes.write_text(shapes.read_text().replace("gap", "gop"))
        [error] = self.client.diagnostics(uri, self.client.edit(uri, 0, 0, " "))
        self.assertIn("did you mean `gop`", error["message"])

    def rename(self, uri, word, name):
        """The edits as (file, line, character), or the refusal."""
        answer = self.client.ask("rename", uri, self.client.texts[uri].index(word), newName=name)
        if "error" in answer:
            return answer["error"]["message"]
        changes = answer["result"]["changes"]
        starts = [(uri, edit["range"]["start"]) for uri in changes for edit in changes[uri]]
        return sorted((Path(uri).name, at["line"], at["character"]) for uri, at in starts)

    def test_renaming_sees_an_import_as_it_is_now(self):
        uri = self.open("main.fut")
        self.client.diagnostics(uri)
        shapes = self.folder / "shapes.fut"
        shapes.write_text("\n" + shapes.read_text())
        self.assertEqual(self.rename(uri, "gap", "g"), [("main.fut", 9, 18), ("shapes.fut", 14, 6)])

    def test_a_file_behind_a_link_is_the_same_file(self):
        (self.folder / "lib").symlink_to(".")
        user = self.client.open(self.folder / "user.fut", 'import "lib/l"\ndef b = a')
        (self.folder / "l.fut").write_text("")
        library = self.client.open(self.folder / "l.fut", "def a = true")
        self.assertEqual(self.rename(library, "a", "c"), [("l.fut", 0, 4), ("user.fut", 1, 8)])
        self.assertEqual(self.client.diagnostics(user, self.client.edit(user, 0, 0, "")), [])

    def test_names_that_attributes_or_the_prelude_rely_on_are_not_renamed(self):
        text = """module m : real with t = f32 = {open f32 def sqrt (_: f32) = 1f32}
entry make (_: i64) (_: u64) = 1i8
#[prop(gen(make))] entry holds (x: i8) = x == x"""
        uri = self.client.open(self.folder / "a.fut", text)
        self.assertIn("prelude", self.rename(uri, "sqrt", "root"))
        self.assertIn("attribute", self.rename(uri, "make", "other"))

    def test_a_type_is_not_written_where_its_name_means_another(self):
        text = "type f64 = f16 def main = let y = 0.123456789 in y"
        uri = self.client.open(self.folder / "a.fut", text)
        self.assertEqual(self.client.ask("codeAction", uri, text.index("y ="))["result"], [])

    def test_random_edits_give_what_a_fresh_server_would(self):
        client, chance = self.client, random.Random(1)
        uris = [self.open("shapes.fut"), self.open("main.fut")]
        for seed in range(30):
            uri = uris[seed % 2]
            for _ in itertools.islice(random_edits(client, uri, seed), 20):
                self.assertIsNone(random_request(client, chance.choice(uris), chance))
            kept = client.diagnostics(uris[1], client.edit(uris[1], 0, 0, ""))
            fresh = Client(KENAZ, remarks=False)
            for name, each in zip(["shapes.fut", "main.fut"], uris, strict=True):
                fresh.open(self.folder / name, client.texts[each])
            messages = [
                [each["message"] for each in found] for found in (kept, fresh.diagnostics(uris[1]))
            ]
            self.assertEqual(*messages)
            fresh.close()
            self.open(Path(uri).name)
        self.assertEqual(client.log, [])


main()
