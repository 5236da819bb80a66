"""Prints in the styles of other languages, debuggers and tests: read rightly, or not at all."""

import json

import numpy as np
import pytest

from engine import CaseError, diagnose
from engine.readers.files import decode
from engine.readers.tensors import Ambiguous
from tests.engine.readers.reading import GRID, as_observed, lines

FLAT = GRID.ravel()
ROWS, LIST = lines(GRID, "{:6}"), ", ".join(map(str, FLAT))
LEFT, RIGHT = lines(GRID[:, :3], "{:6}"), lines(GRID[:, 3:], "{:6}")
PLANES = np.stack([GRID, GRID * 2 + 1])


def each(line):
    """A line for each value. `want` is always another number than `got`."""
    return "".join(line.format(i=i, n=i + 1, got=v, want=v + 50) + "\n" for i, v in enumerate(FLAT))


def by_columns(line):
    return "".join(line.format(y=y, x=x, got=v) + "\n" for (x, y), v in np.ndenumerate(GRID.T))


def shuffled(line):
    """As threads print."""
    return "".join(each(line).splitlines(True)[i] for i in (3, 1, 0, 2, 7, 6, 5, 4, 8, 9, 11, 10))


def numbered(rows, label):
    return "".join(f"{label.format(n)} {row}\n" for n, row in enumerate(rows.splitlines(), 1))


def keyed(rows):
    return {n: dict(enumerate(row)) for n, row in enumerate(rows.tolist())}


def assertion():
    with pytest.raises(AssertionError) as failed:
        np.testing.assert_allclose(GRID, GRID + 50)
    return str(failed.value)


READ = {
    "r matrix": "     [,1] [,2] [,3] [,4]\n" + numbered(ROWS, "[{},]"),
    "r wrapped": "  [,1] [,2] [,3]\n" + numbered(LEFT, "[{},]")
    + "  [,4]\n" + numbered(RIGHT, "[{},]"),
    "r vector": f" [1] {lines([FLAT[:5]])} [6] {lines([FLAT[5:10]])}[11] {lines([FLAT[10:]])}",
    "r csv": '"","V1","V2","V3","V4"\n' + numbered(lines(GRID, between=","), '"{}",'),
    "r frame": "  V1 V2 V3 V4\n" + numbered(ROWS, "{}"),
    "matlab": f">> y\n\ny =\n\n  3×4 single matrix\n\n{ROWS}",
    "matlab columns": f"ans =\n\n Columns 1 through 3\n\n{LEFT}\n Column 4\n\n{RIGHT}",
    "matlab factor": "y =\n\n   1.0e+02 *\n\n" + lines(GRID / 100, "{:10.4f}"),
    "octave factor": "y =\n\nCommon scale factor is 100\n\n" + lines(GRID / 100, "{:10.4f}"),
    "julia": f"julia> y\n3×4 Matrix{{Float32}}:\n{ROWS}",
    "julia exponents": lines(GRID / 10, "{:.1f}f1"),
    "julia on a line": "Float32[" + "; ".join(lines(GRID).splitlines()) + "]",
    "opencv": "[" + ";\n ".join(lines(GRID, between=", ").splitlines()) + "]",
    "ndarray": f"{GRID.tolist()}, shape=[3, 4], strides=[4, 1], layout=Cc (0x5), const ndim=2",
    "go": str(GRID.tolist()).replace(",", ""),
    "fortran": lines(GRID, "{:14.6E}").replace("E", "D"),
    "jax": f"Array({GRID.tolist()}, dtype=float32)",
    "libtorch": f"(1,1,.,.) = \n{ROWS}[ CPUFloatType{{1,1,3,4}} ]",
    "libtorch factor": "100 *\n" + lines(GRID / 100, "{:8.4f}") + "[ CPUFloatType{3,4} ]",
    "pandas": "   a  b  c  d\n" + lines(GRID, "{:4}", prefix="{}") + "\n[3 rows x 4 columns]",
    "pandas series": each("{i}    {got}") + "dtype: int64",
    "ipython": f"In [8]: y\nOut[8]: {GRID!r}",
    "gdb": f"(gdb) p *y@12\n$1 = {{{LIST}}}\n(gdb) ",
    "gdb indices": "$2 = {" + ", ".join(each("[{i}] = {got}").splitlines()) + "}",
    "gdb vector": f"$3 = std::vector of length 12, capacity 16 = {{{LIST}}}",
    "gdb memory": "".join(
        f"0x40{n + 1}0 <y+{16 * n}>:\t{lines([row])}" for n, row in enumerate(GRID)
    ),
    "lldb": "(lldb) v y\n(float[12]) y = {\n" + each("  [{i}] = {got}") + "}",
    "lldb vector": "(std::vector<float>) y = size=12 {\n" + each("  [{i}] = {got}") + "}",
    "lldb nested": "(int[3][4]) y = {\n" + "".join(
        f"  [{n}] = ({', '.join(f'[{x}] = {v}' for x, v in enumerate(row))})\n"
        for n, row in enumerate(GRID)
    ) + "}",
    "got and want": each("i={i} got={got} want={want}"),
    "want and got": each("[{i}] expected: {want}, actual: {got}"),
    "in words": each("index {i}: expected {want} but got {got}"),
    "counted": each("{i} ref {want} out {got}"),
    "in parentheses": each("out[{i}] = {got} (expected {want})"),
    "two arrays on a line": each("ref[{i}]={want} out[{i}]={got} FAIL"),
    "alternating": each("got: {got}\nwant: {want}"),
    "with a difference": each("i={i} got={got} want={want} diff=50"),
    "comparison table": "i,expected,got\n" + each("{i},{want},{got}"),
    "comparison in markdown": "| got | want |\n|---|---|\n" + each("| {got} | {want} |"),
    "comparison among words": "test;got;want;status\n" + each("pool;{got};{want};bad"),
    "comparison columns": "want got\n" + each("{want} {got}"),
    "arduino": "Starting...\n" + each("12:00:01.123 -> Output {i}: {got}") + "Done in 12 ms\n",
    "gtest": "y_test.cc:41: Failure\nExpected equality of these values:\n  expected\n"
    f"    Which is: {{ 1, 2, 3 }}\n  output\n    Which is: {{ {LIST} }}\n",
    "old numpy assertion": f"Arrays are not equal\n x: {GRID!r}\n y: {GRID + 50!r}",
    "in a frame": lines(GRID, prefix="│ ").replace("\n", " │\n"),
    "r source": f"y = c({LIST})",
    "then a traceback": f"{ROWS}Traceback (most recent call last):\n  f(1, 2)\nValueError: (3, 4)",
    "pandas records": json.dumps([dict(zip("abef", row, strict=True)) for row in GRID.tolist()]),
    "pandas named columns": json.dumps(dict(zip("abef", keyed(GRID.T).values(), strict=True))),
    "iree": "result[0]: hal.buffer_view\n3x4xf32=" + lines(GRID, prefix="[").replace("\n", "]"),
    "a list and rows": f"expected: {GRID + 50}\noutput:\n{ROWS}",
    "octave save": "# Created by Octave 8.4.0, Thu Dec 31 14:00:00 2026 UTC <u@h>\n# name: y\n"
    f"# type: matrix\n# rows: 3\n# columns: 4\n{ROWS}",
    "factor beside the name": "y = 1e+02 *\n" + lines(GRID / 100, "{:8.4f}"),
    "r in a report": "##   [,1] [,2] [,3] [,4]\n" + numbered(ROWS, "## [{},]"),
    "executorch": f"Output 0: tensor(sizes=[1, 3, 4, 1], [{LIST}])",
    "values in parentheses": each("out[{i}] = ({got})"),
    "tflite micro": each("expected[i] ({want}) near output[i] ({got}) failed"),
    "rust options": "[" + ", ".join(f"Some({v})" for v in FLAT) + "]",
    "numbered pairs": str(list(enumerate(FLAT.tolist()))),
    "a console's number": each("00> {got}"),
    "subscripts in parentheses": by_columns("out({y},{x}) is {got}"),
    "subscripts after the value": by_columns("got {got} at ({y}, {x})"),
    "threads in order": each("tid={i} out={got}"),
}  # fmt: skip


@pytest.mark.parametrize("text", READ.values(), ids=READ)
def test_read(text):
    np.testing.assert_allclose(as_observed(text).values, GRID.reshape(1, 3, 4, 1), rtol=1e-12)


ASKED = {
    "unnamed columns": (each("{got} {want}"), "column", "column 1"),
    "indexed columns": (each("{i}: {got} {want}"), "column", "column 1"),
    "versus": (each("mismatch at {i}: {got} vs {want}"), "array", "mismatch at"),
    "other names": (each("cpu={want} npu={got}"), "array", "npu"),
    "printed twice": (lines([FLAT + 50, FLAT], prefix="out: "), "column", "row 2"),
    "two titles": (f"Before\n{lines(GRID + 50)}After\n{ROWS}", "array", "After"),
    "only one fits": (f"a: 1 2 3\nb: {lines([FLAT])}", "array", "b"),
    "rows beside a list": (f"{GRID + 50}\n{ROWS}", "array", "unnamed"),
    "no output": (each("i={i} in={want} diff={got}"), "array", "diff"),
    "only what was wanted": (each("want={got}"), "array", "want"),
    "pandas by columns": (json.dumps(keyed(GRID.T)), "keys", "columns"),
    "pandas by rows": (json.dumps(keyed(GRID)), "keys", "rows"),
    "only expected in json": (json.dumps({"expected": GRID.tolist()}), "array", "expected"),
    "only differences": (f"diff:\n{ROWS}", "array", "diff"),
    "numbers before a list": (f"1 2 3 4 then {GRID.tolist()}", "array", "then"),
    "numbers after an output": (f"output = {GRID.tolist()}\n1 2 3 4", "array", "output"),
    "a source line in front": (lines(GRID, prefix="[info] [conv.cpp:42] "), "array", "unnamed"),
    "a clock in front": (lines(GRID, prefix="171456480{}.123 "), "labels", "skip"),
    "a count in front": ("12\n" + each("{got}"), "labels", "skip"),
    "a first column of 1, 2, 3": (numbered(ROWS, "{}"), "labels", "skip"),
}


@pytest.mark.parametrize(("text", "key", "answer"), ASKED.values(), ids=ASKED)
def test_asked(text, key, answer):
    with pytest.raises(Ambiguous) as asked:
        as_observed(text)
    assert asked.value.key == key
    assert answer in asked.value.options
    np.testing.assert_array_equal(as_observed(text, choices={key: answer}).values.squeeze(), GRID)


REFUSED = {
    "ovf": (f"{ROWS}ovf ovf ovf ovf", "Line 4: 'ovf' is not"),
    "any word": (f"{ROWS}err err err err", "Line 4: 'err' is not"),
    "stars": (f"*** *** *** ***\n{ROWS}", r"Line 1: '\*\*\*' is not"),
    "stars in a row": (ROWS.replace("-20", "***"), "Line 2: .* is not"),
    "text for a row": ("5 -3 12 7\nbad row here\n8 15 -6 2", "Line 2, 'bad row here', stands"),
    "traceback": ('Traceback:\n  File "a.py", line 12, in <module>\nIndexError: 7', "no numbers"),
    "a word for the last value": (ROWS.replace(" 2\n", " oops\n"), "Line 3 has 3 values"),
    "fortran's repeats": ("2*5.0, 7.0, 8.0", r"'2\*5.0' is not"),
    "complex numbers": (f"5+0i 6+1i 7+0i 8+0i\n{ROWS}", "Line 1: .* is not"),
    "a first value beside its label": ("y: 5\n6\n7", "'y: 5' stands among"),
    "one number": ("139", "One number alone"),
    "a null in a table": (json.dumps([{"a": 1, "b": 2}, {"a": 3, "b": None}]), "not a number"),
    "a column missing": (f"Columns 1 to 2\n{lines(GRID[:, :2])}Column 4\n{RIGHT}", "column 4"),
    "a row missing": ("row 0: 1 2 3 4\nrow 2: 1 2 3 4\nrow 3: 1 2 3 4", r"\[1\] is missing"),
    "only the mismatches": ("i=2 got=1 want=2\ni=7 got=1 want=2", r"\[0\] is missing"),
    "a member missing": ("{[0] = 1, [2] = 5}", r"\[1\] is missing"),
    "another stated shape": (f"shape: (1, 5, 5, 1)\n{ROWS}", "holds 25 values"),
    "julia's gaps": ("1 2 … 4\n⋮\n5 6 … 8", "left out"),
    "a string that lost a byte": (r'$1 = "abcdefghij", <incomplete sequence \360>', "p/d"),
    "threads": (shuffled("tid={i} out={got}"), "numbered by 'tid', but they are not in order"),
    "threads in a table": ("tid,got,want\n" + shuffled("{i},{got},{want}"), "not in order"),
    "indices last": ("got,want,row,col\n" + by_columns("{got},1,{y},{x}"), "'row' and 'col'"),
    "columns as lines": (lines(GRID.T, prefix="col {}: "), "column by column"),
    "columns as lists": (numbered(lines(GRID.T).replace("\n", "]\n"), "col {}: ["), "by column"),
    "minutes and seconds": (lines(GRID, prefix="12:05 "), "is missing"),
    "a time after each row": (ROWS.replace("\n", " (1037 us)\n"), "'us' is not a number"),
    "an exit status below": (f"{ROWS}0", "Line 4 has 1 values"),
    "parentheses without a minus": (each("({want})"), "in a spreadsheet"),
    "another minus sign": ("¯1 ¯2 ¯3 ¯4\n1 2 3 4\n5 6 7 8", "'¯1' is not"),
    "decimal commas in a list": (str([0.125] * 12).replace(".", ","), "decimal commas"),
    "endless repeats": ("$1 = {0 <repeats 99999999999 times>}", "past the limit"),
}  # fmt: skip


@pytest.mark.parametrize(("text", "cause"), REFUSED.values(), ids=REFUSED)
def test_refused(text, cause):
    with pytest.raises(CaseError, match=cause):
        as_observed(text)


@pytest.mark.parametrize(
    ("text", "first"),
    [
        # gdb 13 printed these for 1 to 11 and then -16, and for 1 to 11 and then 0.
        (r'$1 = "\001\002\003\004\005\006\a\b\t\n", <incomplete sequence \360>', 10),
        (r'$1 = "\001\002\003\004\005\006\a\b\t\n\v"', 11),
    ],
)
def test_the_start_of_a_string_that_gdb_shortened(text, first):
    with pytest.raises(Ambiguous, match=f"first {first} values"):
        as_observed(text, dtype="int8")
    observed = as_observed(text, dtype="int8", choices={"extent": "first"})
    assert (observed.partial, observed.values.tolist()) == (True, list(range(1, first + 1)))


@pytest.mark.parametrize(("last", "agrees"), [("0.9876", True), ("0.9878", False)])
def test_a_factor_that_hides_whole_digits(last, agrees):
    pixels = {"shape": [1, 2, 2, 1], "values": [123456, -234567, 34561, 98763]}
    observed = as_observed(f"1.0e+05 *\n1.2346 -2.3457\n0.3456 {last}", pixels["shape"])
    told = diagnose({"op": "max_pool", "kernel": 1, "input": pixels, "observed": observed})
    assert (told["verdict"] == "agrees") == agrees
    assert "printed to the nearest 10" in " ".join(told["notes"])


def test_cells_in_brackets_are_not_indices():
    values = np.array([[2, 0, 1, 3], [1, 1, 0, 2], [0, 3, 3, 1]])
    for text in (lines(values, "[{}]", ""), lines(values, "[{:6.3f}]")):
        np.testing.assert_array_equal(as_observed(text).values.squeeze(), values)


def test_decimal_commas_beside_quoted_row_names():
    text = '"";"V1";"V2"\n"1";0,696;0,293\n"2";0,125;0,5\n'  # R's write.csv2
    assert as_observed(text, (1, 2, 2, 1)).values.ravel().tolist() == [0.696, 0.293, 0.125, 0.5]


def test_numpy_assertion():
    try:
        observed = as_observed(assertion())
    except Ambiguous as asked:  # Newer versions also list the first mismatches as ACTUAL.
        observed = as_observed(assertion(), choices={"array": next(iter(asked.options))})
    np.testing.assert_array_equal(observed.values.squeeze(), GRID)


@pytest.mark.parametrize(
    "heading", ["(1,{},.,.) = ", "ans(:,:,{}) =", "[:, :, {}, 1] =", ", , {}", "Channel {}"]
)
def test_planes_under_headings(heading):
    text = "".join(f"{heading.format(n)}\n\n{lines(one)}\n" for n, one in enumerate(PLANES, 1))
    np.testing.assert_array_equal(as_observed(text, (1, 2, 3, 4), "NCHW").values[0], PLANES)
    np.testing.assert_array_equal(as_observed(text, (1, 3, 4, 2)).values[0], np.dstack(PLANES))


def test_square_planes_of_a_column_major_language_are_asked_about():
    text = "".join(f"[:, :, {n}, 1] =\n{lines(one[:, :3])}" for n, one in enumerate(PLANES, 1))
    with pytest.raises(Ambiguous) as asked:
        as_observed(text, (1, 3, 3, 2))
    assert list(asked.value.options) == ["HWCN", "WHCN"]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("$1 = {7, 0 <repeats 10 times>, -3}", [7, *[0] * 10, -3]),
        ("$1 = {{1, 2, 3, 4} <repeats 3 times>}", [1, 2, 3, 4] * 3),
        (r'''$1 = "\375\n,", '\000' <repeats 8 times>, "A"''', [-3, 10, 44, *[0] * 8, 65]),
        (r'$1 = "abcdefghijk", <incomplete sequence \360>', [*range(97, 108), -16]),
        ("".join(f"[{n}] = '\\x{n + 250 & 255:02x}'\n" for n in range(12)), range(-6, 6)),
    ],
)  # fmt: skip
def test_what_debuggers_abbreviate(text, values):
    assert as_observed(text, dtype="int8").values.ravel().tolist() == list(values)


@pytest.mark.parametrize(
    ("text", "errors"),
    [
        ("1.0e+03 *\n0.0012 1.2346", [0.05, 0.05]),
        ("1.0e+05 *\n0.0012 1.2346", [5, 5]),
        ("0.01 *\n1.2346 0.5000", [5e-7, 5e-7]),
        ("1.2e+03 4.0e-01", [50, 0.005]),
        ("0.00 0.00", [0.005, 0.005]),
        ("1.23e+04 0.5", [50, 0.05]),
    ],
)
def test_no_more_precision_is_claimed_than_was_printed(text, errors):
    np.testing.assert_allclose(as_observed(text, (1, 1, 2, 1)).rounding_error, errors)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", ["1", "–1", "é\n1", "1×2", "“a”\n1…", "\x1b[0m1 2\0", "Größe €"])
def test_short_files_are_decoded(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    "text", ["int8_t out[] = {1, 010, 3, 4};", "0000000 1 2 3 4\n0000020 5 6 7 8\n0000040"]
)
def test_octal_literals_and_offsets_are_not_read_as_decimal_values(text):
    with pytest.raises(CaseError, match="octal, or an offset"):
        as_observed(text)


def test_numbers_that_are_all_padded_with_zeros_are_decimal():
    assert as_observed("009 010 -12 1200", (1, 1, 4, 1)).values.ravel().tolist() == [
        9,
        10,
        -12,
        1200,
    ]
