"""What only a terminal shows: line editing, Ctrl-C, and the progress of a build."""

import os
import pty
import select
import tempfile
import termios
import time
from pathlib import Path

from harness import Case, main

KENAZ = os.environ["KENAZ"]
UP, CTRL_C, CTRL_D = "\x1b[A", "\x03", "\x04"


class OnATerminal(Case):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "tmp").mkdir()

    def start(self, *arguments, **variables):
        variables |= {"TERM": "xterm", "XDG_STATE_HOME": self.folder, "TMPDIR": self.folder / "tmp"}
        self.child, self.terminal = pty.fork()
        if self.child == 0:
            os.chdir(self.folder)
            os.execve(KENAZ, [KENAZ, *arguments], os.environ | variables)
        self.unread = b""

    def expect(self, text):
        while text.encode() not in self.unread:
            self.assertTrue(select.select([self.terminal], [], [], 60)[0], (text, self.unread))
            self.unread += os.read(self.terminal, 4096)
        self.unread = self.unread.partition(text.encode())[2]

    def type(self, keys, answer="\n"):
        self.expect("]> ")
        while termios.tcgetattr(self.terminal)[3] & termios.ICANON:
            time.sleep(0.005)
        os.write(self.terminal, keys.encode())
        self.expect(answer)

    def finish(self):
        self.assertEqual(os.waitpid(self.child, 0)[1], 0)
        os.close(self.terminal)
        self.assertEqual(os.listdir(self.folder / "tmp"), [])

    def test_completion_and_history(self):
        self.start("repl")
        self.type("let place = {northing = 9f32}\n")
        self.type("f32.sqr\t pla\t.n\t\n", "\n3.0\r")
        self.type("replicate 999 (replicate 999 (iota 0))\n", "[[[], [], [], ..., [], [], []], ")
        self.type("iota 5000\n", "[0, 1, 2, ..., 4997, 4998, 4999]")
        self.type(CTRL_D)
        self.finish()
        self.start("repl")
        self.type(UP + "\n", "4999]")
        self.type(":q\n")
        self.finish()

    def test_ctrl_c_stops_only_the_expression(self):
        self.start("repl")
        self.type("let kept = 41\n")
        self.type("loop x = 0u64 while x != 1 do x * 3 + 2\n", "compiling and running")
        os.write(self.terminal, CTRL_C.encode())
        self.expect("interrupted")
        self.type("half typed", "typed")
        os.write(self.terminal, CTRL_C.encode())
        self.type("kept + 1\n", "\n42\r")
        self.type(CTRL_D)
        self.finish()

    def test_a_long_build_says_what_it_is_doing(self):
        compiler = self.folder / "held"
        compiler.write_text(
            '#!/bin/sh\ncase $* in *-c*) until [ -e go ]; do sleep .1; done;; esac\nexec cc "$@"\n'
        )
        compiler.chmod(0o755)
        (self.folder / "a.fut").write_text("def main = 1i32")
        self.start("c", "a.fut", CC=compiler, CFLAGS="-O0", XDG_CACHE_HOME=self.folder)
        self.expect("s] a.fut: in the C compiler: 0 of ")
        (self.folder / "go").touch()
        self.finish()


main()
