"""The language server, given faulty programs and messages. Neovim tests its features."""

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

    def pointed(self, method, text, **params):
        """The answer at the `§` in the text."""
        uri = self.client.open(self.folder / "a.fut", text.replace("§", ""))
        return self.client.ask(method, uri, text.index("§"), **params)

    def refusal(self, text, name):
        return self.pointed("rename", text, newName=name).get("error", {}).get("message", "")

    def test_names_are_completed_in_a_function_that_does_not_check(self):
        for text, first in [
            ("def main (xs: []i32) = length x§", "xs"),
            ("def main (x: f32) = f3§2.sqrt x", "x"),
            ("def main (x: i32) = let y = x + true in §y", "x"),
        ]:
            self.assertEqual(self.pointed("completion", text)["result"][0]["label"], first)
        self.assertIn("result", self.pointed("hover", "def f (x: i32) = §f (x + true)"))

    def test_renaming_waits_for_errors_that_may_hide_a_use(self):
        for text in [
            "module type s = {val a: i32 val §f: i32} module m: s = {def f = 1i32}",
            "module type s = {val §f: i8} module m = {def f = 1i8}\n"
            "module F (_: s) (_: s) = {} module n = F oops m",
            "def main (y: i32) = let §x = 2 in x + oops + y",
            "def y = 1i8 module m = {def §x = 2i8 def z = (oops, y)}",
        ]:
            self.assertIn("may hide a use", self.refusal(text, "y"), text)
        for start in ['import "missing"', "open oops"]:
            (self.folder / "b.fut").write_text(f'{start} import "a" def main = f')
            self.assertIn("b.fut", self.refusal("def §f = 1i32", "g"))

    def test_renaming_ignores_errors_where_the_name_is_not_seen(self):
        (self.folder / "b.fut").write_text("def main = f")
        self.assertEqual(self.refusal("def §f = 1i32", "g"), "")
        self.assertEqual(self.refusal("def a = oops def f (§x: i8) = x", "y"), "")

    def test_an_entry_point_keeps_its_role_and_its_tests(self):
        self.assertIn("entry point", self.refusal("def §main (x: i8) = x", "go"))
        self.assertIn("entry point", self.refusal("def §f (x: i8) = x", "main"))
        self.assertIn("script", self.refusal("-- ==\n-- script input { f }\nentry §f = 1i8", "g"))
        uri = self.client.open(self.folder / "a.fut", "-- ==\n-- entry: ff f\nentry f (x: i8) = x")
        self.assertEqual(self.rename(uri, "f (", "g"), [("a.fut", 1, 13), ("a.fut", 2, 6)])

    def test_only_space_is_removed_before_an_index(self):
        head = "def f (xs: []i32) (g: i8 -> []i32) = (g 0, "
        for tail, removed in [
            ("(reverse xs)§ [0])", [" "]),
            ("xs§ -- the array\n  [0])", []),
            ("g 1§ [0])", []),
        ]:
            text = (head + tail).replace("§", "")
            actions = self.pointed("codeAction", head + tail)["result"]
            changes = [each["edit"]["changes"] for each in actions if "space" in each["title"]]
            ranges = [edit["range"] for each in changes for [edit] in each.values()]
            found = [text[at["start"]["character"] : at["end"]["character"]] for at in ranges]
            self.assertEqual(found, removed, tail)

    def hover(self, text):
        return self.pointed("hover", text)["result"]["contents"]["value"]

    def test_one_name_is_not_shown_for_two_types(self):
        v, w = (f"{{type t = {{{name}: i8}} def mk: t = {{{name} = 1}}}}" for name in "xy")
        modules = f"module v = {v} module w = {w} "
        self.assertIn(": (v.t, w.t)", self.hover(modules + "def §both = (v.mk, w.mk)"))
        self.assertIn(": (v.t, w.t)", self.hover(modules + "def a = let §b = (v.mk, w.mk) in b"))
        hidden = f"open {v} def x = mk open {w} def §both = (x, mk)"
        self.assertIn(": ({x: i8}, t)", self.hover(hidden))

    def test_an_abstract_that_stands_apart_documents_no_definition(self):
        self.assertNotIn("Words", self.hover("-- | Words.\n\ndef §a = true"))
        self.assertIn("Words", self.hover("-- | Words.\ndef §a = true"))

    def test_formatting_keeps_a_test_block_after_a_mark(self):
        [edit] = self.pointed("formatting", "\ufeff-- ==\ndef §a=true")["result"]
        self.assertEqual(edit["newText"], "-- ==\ndef a = true\n")

    def lenses(self, text):
        return [lens["command"] for lens in self.pointed("codeLens", "§" + text)["result"]]

    def awaited(self, method):
        while (message := self.client.receive()).get("method") != method:
            pass
        return message["params"]

    def lens_edit(self):
        [[edit]] = self.awaited("workspace/applyEdit")["edit"]["changes"].values()
        return edit["range"]["end"]["line"], edit["newText"]

    def test_a_result_keeps_test_blocks_and_line_ends(self):
        for opener, end in [("-- == ", "\n"), ("--  ==", "\r\n")]:
            [lens] = self.lenses(end.join(["-- >>> 1 + 1", "-- 3", opener, "-- tags { a }"]))
            self.client.request("workspace/executeCommand", **lens)
            self.assertEqual(self.lens_edit(), (1, end + "-- 2"))

    def test_only_comments_at_the_top_level_are_evaluated(self):
        [lens] = self.lenses("def h = 1\nmodule m = { def h = 3\n-- >>> h\n}\n-- >>> h")
        self.assertEqual(lens["arguments"][0]["line"], 5)

    def run_then(self, lens, method, **params):
        """In one write, so that the server reads the notification before any result."""
        messages = [
            {"id": 0, "method": "workspace/executeCommand", "params": lens},
            {"method": method, "params": params},
        ]
        self.client.send(*messages)

    def test_an_evaluation_outlasts_a_save_and_an_edit_stops_it_aloud(self):
        [lens] = self.lenses("-- >>> 1 + 1")
        self.run_then(lens, "textDocument/didSave")
        self.assertEqual(self.lens_edit(), (0, "\n-- 2"))
        document = lens["arguments"][0]["textDocument"]
        self.run_then(lens, "textDocument/didChange", textDocument=document, contentChanges=[])
        self.assertIn("stopped", self.awaited("window/showMessage")["message"])

    def test_a_new_file_behind_a_link_is_forgotten_when_it_is_gone(self):
        link = self.folder / "link"
        link.symlink_to(".")
        user = self.client.open(link / "user.fut", 'import "new"')
        new = self.client.open(link / "new.fut", "")
        self.assertEqual(self.client.diagnostics(user, self.client.edit(user, 0, 0, "")), [])
        (link / "new.fut").touch()
        self.client.notify("textDocument/didClose", textDocument={"uri": new})
        self.client.ask("hover", user, 0)
        (link / "new.fut").unlink()
        self.assertEqual(len(self.client.diagnostics(user, self.client.edit(user, 0, 0, ""))), 1)

    def test_a_library_gets_the_remarks_of_every_open_program_once(self):
        self.client.notify(
            "workspace/didChangeConfiguration", settings={"kenaz": {"remarks": True}}
        )
        text = "def g (xs: []i8) = xs[0]\ndef h (xs: []i8) = xs[1]"
        library = self.client.open(self.folder / "l.fut", text)
        for name, used in [("a", "h"), ("b", "g"), ("c", "g")]:
            self.client.open(self.folder / f"{name}.fut", f'import "l" def main xs = {used} xs')
        lines = []
        while 1 not in lines:
            published = self.awaited("textDocument/publishDiagnostics")
            if published["uri"] == library:
                lines = [each["range"]["start"]["line"] for each in published["diagnostics"]]
        self.assertEqual(sorted(lines), [0, 1])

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
