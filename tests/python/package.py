"""Building, caching and carrying modules."""

import dataclasses
import importlib.util
import os
import pickle
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from harness import HERE, ROOT, Case, main

import kenaz


def python(code, given=b"", **variables):
    command = [sys.executable, "-c", code]
    environment = os.environ | variables
    done = subprocess.run(command, input=given, env=environment, stdout=subprocess.PIPE, check=True)
    return done.stdout.decode().strip()


class InFolder(Case):
    def setUp(self):
        self.addCleanup(os.chdir, ROOT)
        os.chdir(self.enterContext(tempfile.TemporaryDirectory()))


class Loading(InFolder):
    def write_program(self, step):
        Path("src").mkdir(exist_ok=True)
        Path("step.fut").write_text(f"def step = {step}i32")
        Path("src/a b.fut").write_text('import "../step"\nentry next x = x + step')
        return "src/a b.fut"

    def test_a_changed_import_is_noticed(self):
        self.assertEqual(kenaz.load(self.write_program(1), "c").next(1), 2)
        self.assertEqual(kenaz.load(self.write_program(5), "c").next(1), 6)
        self.assertEqual(kenaz.compile('import "step" def main x = x * step', "c").main(2), 10)

    def test_a_module_is_built_once_and_a_damaged_one_again(self):
        Path("cc").write_text(f'#!/bin/sh\necho >>"{Path.cwd()}/runs"\nexec cc "$@"')
        Path("cc").chmod(0o755)
        variables = {"CC": f"{Path.cwd()}/cc", "CFLAGS": "-O0", "XDG_CACHE_HOME": os.getcwd()}

        def builds():
            Path("runs").write_text("")
            code = "import kenaz; print(kenaz.compile('def main = 7i32', 'c').main())"
            self.assertEqual(python(code, **variables), "7")
            return Path("runs").read_text() != ""

        self.assertEqual([builds(), builds()], [True, False])
        (entry,) = Path("kenaz").glob("*.module")
        os.truncate(entry, 5000)
        self.assertEqual([builds(), builds()], [True, False])

    def test_the_compilers_messages_become_exceptions_and_warnings(self):
        Path("bad.fut").write_text("def main (x: i32) = x + true")
        self.fails(kenaz.CompileError, "^bad.fut:1:25: error", kenaz.load, "bad.fut")
        self.fails(kenaz.CompileError, "none.fut", kenaz.compile, 'import "none"')
        self.fails(kenaz.CompileError, "ispc", kenaz.compile, "", "ispc")
        self.fails(FileNotFoundError, "none.fut", kenaz.load, "none.fut")
        with self.assertWarnsRegex(kenaz.CompileWarning, "`y` is never used") as caught:
            kenaz.compile(f"def main (x: i32) (y: i32) = x -- {os.getcwd()}", "c")
        self.assertEqual(caught.filename, __file__)

    def test_a_wrong_setting_is_refused_at_once(self):
        path = self.write_program(1)
        self.fails(ValueError, "no tuning parameter 'x'", kenaz.load, path, "c", tuning={"x": 1})
        self.fails(TypeError, "thread", kenaz.load, path, "c", thread=1)

    def test_a_module_that_has_been_configured_anew_is_not_given_again(self):
        first = kenaz.load(self.write_program(1), "c")
        self.assertIs(kenaz.load("src/a b.fut", "c"), first)
        first.kenaz.configure(profile=True)
        self.assertIsNot(kenaz.load("src/a b.fut", "c"), first)

    def test_a_pickle_carries_the_sources_to_another_process(self):
        entry = kenaz.load(self.write_program(3), "c").next
        values = kenaz.load(HERE / "values.fut", "c")
        pickled = pickle.dumps((entry, values.counts, values.bump(values.make(2), 1)))
        os.remove("step.fut")
        code = "import pickle, sys; f, g, c = pickle.load(sys.stdin.buffer); print(f(1), g(c))"
        self.assertEqual(python(code, pickled), "4 [0 1]")

    def test_the_readmes_example_trains(self):
        (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
        self.assertEqual(python(example), "loss 0.08")


class Standalone(InFolder):
    def build(self, *arguments):
        command = ["kenaz", "python", "--backend=c", *arguments]
        return subprocess.run(command, stderr=subprocess.PIPE, text=True).stderr

    def test_a_module_needs_neither_the_compiler_nor_the_package(self):
        self.build(HERE / "values.fut", "-o", "values")
        code = """import pickle, values as v
counter = pickle.loads(pickle.dumps(v.bump(v.make(2), 0)))
print(v.dot([1, 2], [3, 4]), pickle.loads(pickle.dumps(v.counts))(counter))"""
        self.assertEqual(python(code, PATH="", PYTHONPATH=""), "11.0 [1 0]")

        Path("user.py").write_text("""import values
reveal_type(values.scale({}, 2)["w"].dtype)
reveal_type(values.turn([])[0][0][0])
values.counts(values.bump.in_place(values.make(1), 0))
values.increment(1.5)""")
        mypy = [sys.executable, "-m", "mypy", "--strict", "--cache-dir=/dev/null", "user.py"]
        said = subprocess.run(mypy, stdout=subprocess.PIPE, text=True).stdout
        self.assertRegex(said, r"2: note: .*float.*32.*\n.*3: note: .*'circle'.*\n.*5: error: .*\n")
        self.assertIn("Found 1 error", said)

    def test_no_file_of_the_users_is_overwritten(self):
        Path("my-model.fut").write_text("def main = 1i32")
        Path("mine.pyi").write_text("x: int")
        self.assertIn("cannot import a module called `my-model`", self.build("my-model.fut"))
        self.assertIn("not from an earlier build", self.build("my-model.fut", "-o", "mine"))


@unittest.skipUnless(importlib.util.find_spec("torch"), "PyTorch is not installed")
class PyTorch(Case):
    @classmethod
    def setUpClass(cls):
        cls.torch = importlib.import_module("torch")
        cls.module = kenaz.compile("""
            entry f [n] (p: {w: [n]f64, b: f64}) (xs: [n]f64) (k: i64) =
              (map2 (\\w x -> f64.sin (w * x) + p.b * f64.i64 k) p.w xs, f64.product xs)
            entry f_vjp [n] p (xs: [n]f64) k (adjoint: ([n]f64, f64)) =
              vjp (\\(p, xs) -> f p xs k) (p, xs) adjoint
            entry same (xs: []f64) = xs
            entry same_vjp (_: []f64) (adjoint: []f64) = adjoint
            entry first (a: f64) (b: f64) = a * b
            entry first_vjp a b adjoint = vjp (\\a -> first a b) a adjoint""")

    def tensor(self, *shape):
        return self.torch.rand(shape, dtype=self.torch.float64, requires_grad=True)

    def test_gradients_agree_with_finite_differences(self):
        f = kenaz.autograd(self.module.f, self.module.f_vjp)
        inputs = self.tensor(3), self.tensor(), self.tensor(6)
        self.torch.autograd.gradcheck(lambda w, b, xs: f({"w": w, "b": b}, xs[::2], 2), inputs)
        self.torch.autograd.gradcheck(
            kenaz.autograd(self.module.same, self.module.same_vjp), inputs[0]
        )

    def test_any_form_of_an_argument_gets_its_own_gradient(self):
        f = kenaz.autograd(self.module.f, self.module.f_vjp)
        params = dataclasses.make_dataclass("Params", ["w", "b"])([1.0, 2.0], 3.0)
        self.torch.autograd.gradcheck(lambda xs: f(params, xs, 2), self.tensor(2))
        self.fails(TypeError, "adjoints", kenaz.autograd, self.module.first, self.module.same_vjp)

    def test_a_lazy_negation_and_a_resizing_change_no_value(self):
        negated = self.torch.tensor([1 + 2j], dtype=self.torch.complex128).conj().imag
        self.same(self.module.same(negated), np.float64([-2]))
        xs = self.torch.ones(4, dtype=self.torch.float64)
        view = self.module.same(xs)
        self.fails(RuntimeError, "not resizable", xs.resize_, 1000000)
        self.same(view, np.ones(4))

    def test_a_gradient_that_is_not_given_is_not_taken_for_zero(self):
        product = kenaz.autograd(self.module.first, self.module.first_vjp)
        self.fails(RuntimeError, "does not give", product(self.tensor(), self.tensor()).backward)

    def test_a_tensor_is_not_copied(self):
        xs = self.torch.ones(4, dtype=self.torch.float64)
        self.assertTrue(np.shares_memory(self.module.same(xs), xs.numpy()))
        self.fails(TypeError, "`xs`.*detach", self.module.same, self.tensor(2))


main()
