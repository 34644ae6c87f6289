"""The PyPI packages futhark-data and futhark-server drive an executable and a server."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import futhark_data
import futhark_server
import numpy as np
from harness import ROOT, Case, main


def build(folder, *options):
    path = Path(folder) / f"values{len(options)}"
    command = [os.environ["KENAZ"], "c", *options, ROOT / "tests/library/values.fut", "-o", path]
    subprocess.run(command, check=True, env=os.environ | {"CFLAGS": "-O0"})
    return path


class Clients(Case):
    @classmethod
    def setUpClass(cls):
        folder = cls.enterClassContext(tempfile.TemporaryDirectory())
        cls.executable, cls.server = build(folder), build(folder, "--server")

    def run_entry(self, entry, arguments, *options):
        command = [self.executable, "-e", entry, *options]
        output = subprocess.run(command, input=arguments, stdout=subprocess.PIPE, check=True)
        return list(futhark_data.loadb(output.stdout))

    def assert_same(self, got, expected):
        np.testing.assert_array_equal(got, expected, strict=True)

    def test_an_executable_gives_both_formats(self):
        xs = np.int32([-1, 5, 2**31 - 5])
        for options in [], ["-b"]:
            total, signs = self.run_entry("summary", futhark_data.dumpb(xs), *options)
            self.assert_same(total, np.int32(2**31 - 1))
            self.assert_same(signs, xs > 0)

    def test_half_floats_and_empty_arrays_survive(self):
        for xs in np.uint8([1, 3]), np.uint8([]):
            arguments = futhark_data.dumpb(xs) + futhark_data.dumpb(np.float16(0.5))
            (table,) = self.run_entry("outer", arguments, "-b")
            self.assert_same(table, np.outer(xs, xs).astype(np.float16) / 2)

    def test_a_server_takes_and_gives_values(self):
        with futhark_server.Server(self.server) as server:
            self.assertIn("summary", server.cmd_entry_points())
            self.assertEqual(server.cmd_inputs("gather"), ["[]i32", "[]i64"])
            self.assertEqual(server.cmd_fields("point"), ["x f32", "y f32"])
            server.put_value("xs", np.int32([-1, 5]))
            server.cmd_call("summary", "pair", "xs")
            total, signs = server.get_value("pair")
            self.assert_same(total, np.int32(4))
            self.assert_same(signs, np.array([False, True]))
            server.cmd_project("total", "pair", "0")
            server.cmd_call("line", "line", "total")
            server.put_value_bytes(server.get_value_bytes("line"), ("again", "shape"))
            self.assertEqual(server.cmd("variant", "again"), ["line"])
        self.assertEqual(server.proc.returncode, 0)

    def test_a_server_fails_and_reports(self):
        with futhark_server.Server(self.server, "-P") as server:
            server.put_value("xs", np.int32([7]))
            server.put_value("bad", np.int64([-1]))
            with self.assertRaisesRegex(futhark_server.Failure, r"Index \[-1\] out of bounds"):
                server.cmd_call("gather", "out", "xs", "bad")
            server.cmd_call("bump", "out", "xs")
            self.assert_same(server.get_value("out"), np.int32([8]))
            report = json.loads("\n".join(server.cmd_report()))
            self.assertEqual([event["name"] for event in report["events"]], ["bump"])


main()
