"""Calls of values.fut, on the back end that the argument names."""

import collections
import ctypes
import gc
import inspect
import mmap
import os
import pickle
import pydoc
import signal
import sys
import threading
import unittest
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from harness import HERE, Case, main

import kenaz

BACKEND = sys.argv.pop(1)
ON_HOST = BACKEND in ("c", "multicore")
m = kenaz.load(HERE / "values.fut", BACKEND)
on_host = unittest.skipUnless(ON_HOST, "it needs the host's memory")
on_device = unittest.skipIf(ON_HOST, "it needs a device")


class Numbers(Case):
    def test_each_type_comes_back_as_numpys(self):
        given = True, -128, 2**64 - 1, 0.1, 0.1, 0.1
        types = np.bool_, np.int8, np.uint64, np.float16, np.float32, np.float64
        self.same(m.numbers(*given), tuple(t(x) for t, x in zip(types, given, strict=True)))

    def test_unit_is_the_empty_tuple(self):
        self.assertEqual(m.nothing(()), ())

    def test_a_number_is_never_narrowed_silently(self):
        self.fails(OverflowError, "`x` has the type i32", m.increment, 2**31)
        self.fails(TypeError, "`x`.*float 1.5", m.increment, 1.5)
        self.fails(TypeError, "`x`.*bool", m.increment, True)
        self.fails(TypeError, "`x`.*int64", m.increment, np.int64(2**40))
        self.fails(TypeError, "`x`.*str", m.increment, "1")
        self.fails(TypeError, "`x`.*float64", m.root, np.float64(0.1))
        self.fails(OverflowError, "`x`", m.root, 1e300)
        self.fails(OverflowError, "16777217 exactly", m.root, 2**24 + 1)
        self.fails(OverflowError, "`c`", m.numbers, True, 0, -1, 0, 0, 0)

    def test_a_number_that_fits_is_taken_whatever_its_type(self):
        self.same(m.increment(np.int64(4)), np.int32(5))
        self.same(m.increment(np.array(4, np.int32)), np.int32(5))
        self.same(m.increment(-(2**31)), np.int32(1 - 2**31))
        self.same(m.root(np.float64(4)), np.float32(2))
        self.same(m.root(float("inf")), np.float32("inf"))

    def test_parameters_have_names_that_python_allows(self):
        self.same(m.lambda_(x_=1, from_=5, argument3=0), np.int32(4))
        self.fails(TypeError, "increment.*missing", m.increment)


class Arrays(Case):
    def test_any_layout_gives_the_same_result(self):
        base = np.arange(24.0).reshape(4, 6)
        unaligned = np.frombuffer(b"." + base.tobytes(), np.float64, offset=1).reshape(4, 6)
        repeated = np.broadcast_to(base[0], (3, 6))
        for xss in base.T, base[::-2, ::3], base.astype(">f8"), unaligned, repeated, base[:0]:
            self.same(m.double(xss), xss.astype(np.float64) * 2)

    def test_an_array_is_only_widened(self):
        self.same(m.double(np.int16([[1]])), np.float64([[2]]))
        self.same(m.double(np.int64([[2**53]])), np.float64([[2**54]]))
        self.fails(TypeError, "`xss`.*int64", m.double, np.int64([[2**53 + 1]]))
        self.fails(TypeError, r"`ys`.*float64.*astype\('float32'\)", m.dot, [1], np.ones(1))
        self.fails(TypeError, "`xs`.*int64", m.same, np.arange(3))
        self.fails(TypeError, "`xs`.*float64", m.dot, [np.float64(0.1)], [1])
        self.fails(ValueError, "masked", m.same, np.ma.masked_equal(np.int32([1, 2]), 1))

    def test_lists_and_text_are_arrays(self):
        self.same(m.double([[1, 2.5], np.float32([3, 4])]), np.float64([[2, 5], [6, 8]]))
        self.same(m.double([]), np.empty((0, 0)))
        self.same(m.large([2**63, 1]), np.uint64([2**63 + 1, 2]))
        self.same(m.same(range(2)), np.int32([0, 1]))
        self.assertEqual([m.size(text) for text in ("åb", b"ab", bytearray(1))], [3, 2, 1])
        self.fails(ValueError, "`xss`.*different shapes", m.double, [[1], [1, 2]])
        self.fails(TypeError, "`xs`.*float", m.same, [1, 2.0])

    def test_an_empty_list_has_the_inner_sizes_that_the_others_imply(self):
        self.same(m.project([], [1, 2], []), np.float32([]))
        self.fails(ValueError, "`os`", m.rows, 1, [("some", [5]), ("some", [])])

    def test_a_bool_may_be_any_byte(self):
        self.same(m.choose(np.uint8([0, 1, 200]).view(bool)), np.int32([10, 20, 20]))

    def test_a_wrong_shape_names_the_parameter(self):
        self.fails(ValueError, r"`xss`.*shape \(3,\)", m.double, np.ones(3))
        self.fails(ValueError, r"`ys` has the shape \[1\]", m.dot, [1, 2], [3])

    def test_a_failure_names_its_line_and_leaves_the_module_usable(self):
        self.fails(ValueError, r"Index \[2\] out of bounds(.|\n)*values.fut:\d+", m.pick, [1], 2)
        self.fails(ValueError, r"x >= 0(.|\n)*values.fut:\d+", m.root, -1)
        self.fails(MemoryError, "out of memory", m.huge, 2**40)
        self.same(m.pick([7], 0), np.int32(7))

    def test_results_do_not_share_memory(self):
        first, second = m.twice([1])
        first[0] = 9
        self.same(second, np.int32([2]))
        m.constant()[:] = 0
        self.same(m.constant(), np.int32([0, 1, 4, 9, 16]))

    @on_host
    def test_an_argument_that_comes_back_is_a_view(self):
        xs = np.int32([1, 2])
        view = m.same(xs)
        self.assertTrue(np.shares_memory(view, xs))
        self.assertFalse(view.flags.writeable)
        del xs
        self.same(view, np.int32([1, 2]))

    @on_host
    def test_nothing_is_read_beyond_an_array(self):
        pages = mmap.mmap(-1, 3 * mmap.PAGESIZE)
        floats = np.frombuffer(pages, np.float32)[mmap.PAGESIZE // 4 : mmap.PAGESIZE // 2]
        floats[:] = 1
        for fence in -mmap.PAGESIZE, mmap.PAGESIZE:
            ctypes.CDLL(None).mprotect(
                ctypes.c_void_p(floats.ctypes.data + fence), mmap.PAGESIZE, 0
            )
        for n in range(1, 70):
            self.same(m.dot(floats[:n], floats[-n:]), np.float32(n))

    def test_a_result_outlives_its_module(self):
        result = kenaz.load(HERE / "values.fut", BACKEND, log=False).double([[4]])
        gc.collect()
        self.same(result, np.float64([[8]]))


class Consumption(Case):
    def test_the_callers_array_is_kept(self):
        xs = np.int32([0, 0, 0])
        self.same(m.put(xs, [1, 2, 3]), np.int32([3, 2, 1]))
        self.same(xs, np.int32([0, 0, 0]))

    @on_host
    def test_it_is_overwritten_on_request(self):
        xs = np.int32([0, 0, 0])
        result = m.put.in_place(xs, [1, 2, 3])
        self.assertTrue(np.shares_memory(result, xs) and result.flags.writeable)
        self.same(xs, np.int32([3, 2, 1]))

    @on_host
    def test_a_result_does_not_hold_on_to_earlier_ones(self):
        first = m.put.in_place(np.int32([0, 0, 0]), [1, 2, 3])
        earlier, latest = weakref.ref(first), m.same(m.put.in_place(first, [4, 5, 6]))
        del first
        self.assertIsNone(earlier())
        self.same(latest, np.int32([6, 5, 4]))

    def test_but_not_if_it_is_read_only_or_another_argument(self):
        xs = np.int32([1, 2, 3])
        self.same(m.put.in_place(xs, xs), np.int32([3, 2, 1]))
        xs.flags.writeable = False
        self.same(m.put.in_place(xs, [4, 5, 6]), np.int32([6, 5, 4]))
        self.same(xs, np.int32([1, 2, 3]))


class Structures(Case):
    def test_a_record_is_a_dict(self):
        doubled = {"b": np.float32([4]), "w": np.float32([[2]])}
        self.same(m.scale({"w": [[1]], "b": [2]}, 2), doubled)
        self.same(m.scale(collections.namedtuple("Params", "w b")([[1]], [2]), 2), doubled)
        self.fails(TypeError, "`p`.*fields", m.scale, {"w": [[1]], "bias": [2]}, 2)
        self.fails(TypeError, r"`p\.b`", m.scale, {"w": [[1]], "b": np.ones(1)}, 2)

    def test_an_array_of_tuples_is_a_tuple_of_arrays_or_a_list(self):
        swapped = np.float32([2, 4]), np.int32([1, 3])
        self.same(m.swap(([1, 3], [2, 4])), swapped)
        self.same(m.swap([(1, 2), (3, 4)]), swapped)
        self.same(m.swap(np.array([(1, 2), (3, 4)], "i4,f4")), swapped)
        self.fails(ValueError, "`ps`", m.swap, ([1], [2, 4]))

    def test_an_array_of_units_has_only_a_shape(self):
        units, count = m.units([(), ()])
        self.assertEqual((units.tolist(), count, m.units(units)[1]), ([(), (), ()], 2, 3))

    def test_a_sum_begins_with_its_constructor(self):
        shapes = ("circle", 2), ("rect", {"w": 2, "h": 4}), ("nothing",), "nothing"
        self.assertEqual([m.area(shape) for shape in shapes], [12, 8, 0, 0])
        self.fails(ValueError, "`s`.*'square' is none of", m.area, ("square", 1))
        self.fails(TypeError, "#circle takes 1", m.area, "circle")

    def test_an_array_of_sums_is_a_list(self):
        turned = m.turn([[("rect", {"w": 1, "h": 2})], [("circle", 3)]])
        self.assertEqual(turned, [[("rect", {"w": 2, "h": 1})], [("circle", 3)]])
        self.assertEqual(m.turn([]), [])
        self.assertEqual(m.marks([("mark", ()), "gap"]), [("mark", ()), ("gap",)])

    def test_an_absent_payload_has_the_size_that_the_others_imply(self):
        self.same(m.masked("none", [1, 2]), np.int32([1, 2]))
        self.same(m.masked(("some", [False, True]), [1, 2]), np.int32([0, 2]))
        self.same(m.padded(2, "none"), np.int32(0))
        self.assertEqual(m.rows(2, ["none"]), [("none",)])
        self.same(m.rows(1, ["none", ("some", [5])]), [("none",), ("some", np.int32([5]))])


class Handles(Case):
    def test_a_handle_keeps_its_value(self):
        empty = m.make(2)
        self.same(m.counts(m.bump(empty, 1)), np.int32([0, 1]))
        m.counts(empty)[:] = 7
        self.same(m.counts(empty), np.int32([0, 0]))
        self.assertEqual(repr(empty), "<handle of type counter.t>")

    def test_one_that_is_consumed_in_place_is_refused_afterwards(self):
        empty = m.make(2)
        self.same(m.counts(m.bump.in_place(empty, 1)), np.int32([0, 1]))
        self.fails(ValueError, "consumed", m.counts, empty)

    def test_its_aliases_are_not_overwritten(self):
        empty = m.make(2)
        alias = m.alias(empty)
        m.bump.in_place(empty, 1)
        self.same(m.counts(alias), np.int32([0, 0]))

    def test_nothing_else_passes_for_one(self):
        ((_, token),) = m.tokens([4])
        self.same(m.number(token), np.int32(4))
        self.same(m.number(pickle.loads(pickle.dumps(token))), np.int32(4))
        self.fails(TypeError, "token.t.*int", m.number, 4)
        self.fails(TypeError, "counter.t.*token.t", m.counts, token)

    def test_it_goes_to_another_instance(self):
        other = kenaz.load(HERE / "values.fut", BACKEND, profile=True)
        self.same(other.counts(m.bump(m.make(2), 0)), np.int32([1, 0]))
        self.assertTrue(other.kenaz.report()["events"])

    def test_stored_bytes_are_held_to_their_length(self):
        stored = m.bump(m.make(2), 0).store()
        self.same(m.counts(m.kenaz.restore("counter.t", stored)), np.int32([1, 0]))
        for damaged in [stored[:n] for n in range(len(stored))] + [stored + b"."]:
            self.fails(ValueError, "stored", m.kenaz.restore, "counter.t", damaged)


class Documentation(Case):
    def test_help_shows_types_and_comments(self):
        self.assertEqual(str(inspect.signature(m.dot)), "(xs: []f32, ys: []f32) -> f32")
        for subject in m, m.dot:
            text = pydoc.plain(pydoc.render_doc(subject))
            self.assertIn("dot(xs: []f32, ys: []f32) -> f32", text)
            self.assertIn('The "inner" product, \\ of two vectors.', text)


class Processes(Case):
    def setUp(self):
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it

    def test_threads_call_at_once(self):
        counter = m.make(8)

        def work(i):
            return m.counts(m.bump(counter, i % 8)).argmax(), m.double([[i]])[0, 0]

        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(work, range(400))), [(i % 8, 2 * i) for i in range(400)])

    def test_a_signal_stops_a_loop_while_another_thread_runs(self):
        threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
        self.assertRaises(KeyboardInterrupt, m.spin, 2**62)
        self.same(m.spin(1), np.uint64(4))

    def test_a_child_process_goes_on_or_is_told_why_not(self):
        """The fork happens in the middle of a call."""
        counter, ones = m.make(1), np.ones(1 << 20, np.float32)
        statuses = []

        def fork():
            child = os.fork()
            if child == 0:
                try:
                    os._exit(int(m.dot(ones, ones) != len(ones) or m.counts(counter)[0] != 0))
                except RuntimeError as error:
                    os._exit(2 if "does not survive a fork" in str(error) else 3)
            statuses.append(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
            os.kill(os.getpid(), signal.SIGINT)

        threading.Timer(0.1, fork).start()
        self.assertRaises(KeyboardInterrupt, m.spin, 2**62)
        self.assertEqual(statuses, [0 if ON_HOST else 2])


@on_device
class Devices(Case):
    def test_results_stay_where_the_arguments_are(self):
        there = m.double(m.double(m.kenaz.to_device(np.float64([[1, 2]]))))
        self.assertEqual((type(there).__name__, there.shape), ("DeviceArray", (1, 2)))
        self.same(np.asarray(there), np.float64([[4, 8]]))
        self.same(pickle.loads(pickle.dumps(there)), np.float64([[4, 8]]))

    def test_an_array_there_is_overwritten_only_on_request(self):
        xs = m.kenaz.to_device(np.int32([0, 0, 0]))
        m.put(xs, [1, 2, 3])
        self.same(np.asarray(xs), np.int32([0, 0, 0]))
        m.put.in_place(xs, [1, 2, 3])
        self.same(np.asarray(xs), np.int32([3, 2, 1]))


class Foreign:
    """Another library's array on the device. NumPy writes its capsule, since the stand-in's
    addresses are the host's."""

    def __init__(self, array, device=(2, 0)):
        self.array, self.device = array, device

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, stream, **version):
        self.stream = stream
        return self.array.__dlpack__(**version)


def exported(array, **request):
    """What NumPy reads from the capsule of a device's array, once that says it is the host's."""
    capsule = array.__dlpack__(**request)
    name, offset = (b"dltensor_versioned", 40) if request.get("max_version") else (b"dltensor", 8)
    opener = ctypes.pythonapi.PyCapsule_GetPointer
    opener.restype, opener.argtypes = ctypes.c_void_p, [ctypes.py_object, ctypes.c_char_p]
    device = ctypes.c_int32.from_address(opener(capsule, name) + offset)
    assert device.value == 2
    device.value = 1
    return np.from_dlpack(type("Capsule", (), {"__dlpack__": lambda *_, **__: capsule})())


@unittest.skipUnless(BACKEND == "cuda", "it needs the stand-in for CUDA")
class DLPack(Case):
    def on_device(self, array):
        return exported(m.kenaz.to_device(array), max_version=(1, 0), stream=7)

    def test_both_forms_are_exported(self):
        there = m.double(m.kenaz.to_device(np.float64([[1, 2], [3, 4]])))
        old, new = exported(there), exported(there, max_version=(1, 1))
        copy = exported(there, copy=True)
        self.assertEqual(old.ctypes.data, new.ctypes.data)
        self.assertNotEqual(old.ctypes.data, copy.ctypes.data)
        del there
        for array in old, new, copy:
            self.same(array, np.float64([[2, 4], [6, 8]]))

    def test_a_foreign_array_is_used_where_it_lies_on_our_stream(self):
        xs = Foreign(self.on_device(np.int32([0, 0, 0])))
        m.put.in_place(xs, [1, 2, 3])
        self.same(xs.array, np.int32([3, 2, 1]))
        self.assertGreater(xs.stream, 2)

    def test_any_layout_gives_the_same_result(self):
        base = self.on_device(np.arange(24.0).reshape(4, 6))
        for xss in base[1:], base.T, base[::-2, ::3], base[:0], base.view(np.int32)[:1]:
            self.same(np.asarray(m.double(Foreign(xss))), xss * 2.0)

    def test_another_device_is_refused(self):
        self.fails(TypeError, "`xs`.*on device 1", m.same, Foreign(None, (2, 1)))
        self.fails(TypeError, "`xs`.*cannot reach", m.same, Foreign(None, (10, 0)))


main()
