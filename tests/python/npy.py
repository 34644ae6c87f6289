"""Files in NumPy's format, as its own writer makes them and its own reader takes them."""

import io
import itertools
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from harness import Case, main

KENAZ = os.environ["KENAZ"]
DTYPES = "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8".split()
PROGRAM = """-- ==
-- input @ in.npy output @ out.npy
def main (xss: [][]f32) (by: i64) = (map (map (* f32.i64 by)) xss, by > 0)
"""
ARGUMENTS = np.asfortranarray([[1, 2, 3], [4, 5, 6]], ">f4"), np.int64(2)
RESULTS = [np.float32([[2, 4, 6], [8, 10, 12]]), np.array(True)]


def saved(*arrays, version=None):
    file = io.BytesIO()
    for array in arrays:
        np.lib.format.write_array(file, np.asanyarray(array), version)
    return file.getvalue()


def loaded(contents):
    file, arrays = io.BytesIO(contents), []
    while file.tell() < len(contents):
        arrays.append(np.load(file))
    return arrays


def run(*command, given=b""):
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True).stdout


class Npy(Case):
    @classmethod
    def setUpClass(cls):
        os.chdir(cls.enterClassContext(tempfile.TemporaryDirectory()))
        os.environ["CFLAGS"] = "-O0"
        Path("p.fut").write_text(PROGRAM)
        Path("in.npy").write_bytes(saved(*ARGUMENTS))
        Path("out.npy").write_bytes(saved(*RESULTS))
        run(KENAZ, "c", "p.fut")

    def refused(self, contents, pattern):
        done = subprocess.run("./p", input=contents, capture_output=True)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr.decode(), pattern)

    def test_every_type_shape_order_and_version_survives(self):
        shapes = (), (0,), (5,), (2, 3), (3, 0, 2), (2, 1, 3, 4)
        arrays = [
            (np.arange(np.prod(shape)) % 7 * 37).astype(end + dtype).reshape(shape, order=order)
            for dtype, end, shape, order in itertools.product(DTYPES, "<>", shapes, "CF")
        ]
        native = [array.astype(array.dtype.newbyteorder("=")) for array in arrays]
        for version in (1, 0), (2, 0), (3, 0):
            text = run(KENAZ, "dataset", "--text", given=saved(*arrays, version=version))
            self.same(loaded(run(KENAZ, "dataset", "--npy", given=text)), native)

    def test_executables_and_the_evaluator_read_and_write_it(self):
        for command in ["./p"], [KENAZ, "run", "p.fut"]:
            self.same(loaded(run(*command, "--npy", given=saved(*ARGUMENTS))), RESULTS)
        self.same(loaded(run("./p", "--npy", given=saved(ARGUMENTS[0]) + b" 2")), RESULTS)

    def test_servers_test_blocks_and_datacmp_read_it(self):
        self.assertIn(b"1 passed", run(KENAZ, "test", "p.fut"))
        run(KENAZ, "c", "--server", "p.fut", "-o", "server")
        script = b"restore in.npy xss [][]f32 by i64\ncall main out xss by\nstore got.npy out\n"
        run("./server", "--npy", given=script)
        self.same(np.load("got.npy"), RESULTS[0])
        run(KENAZ, "datacmp", "got.npy", "out.npy")

    def test_what_is_not_an_array_of_the_type_is_named(self):
        archive = io.BytesIO()
        np.savez(archive, ARGUMENTS[0])
        self.refused(saved(np.ones((1, 1))), r'\[\]\[\]f64; convert it with astype\("float32"\)')
        self.refused(saved(np.ones(1, "f4")), "reshape it")
        self.refused(saved(np.array([[1], [1, 2]], object)), "pickled Python objects")
        self.refused(saved(np.ones(1, complex)), "complex numbers")
        self.refused(saved(np.ones(1, "i4,f4")), "named fields")
        self.refused(archive.getvalue(), r"\.npz")
        self.refused(b"1.0,2.0\n3.0,4.0\n", "CSV")

    def test_the_header_is_held_to_the_files_length(self):
        whole = saved(ARGUMENTS[0])
        self.refused(whole[:-1], "cut short: it has 23 of its 24 bytes")
        self.refused(whole[:40], "ends within the header")
        self.refused(whole.replace(b"(2, 3), }" + b" " * 12, b"(2, 3000000000000), }"), "cut short")
        self.refused(whole.replace(b"'shape'", b"'shapy'"), "damaged")


main()
