"""What printf and spreadsheets write."""

import numpy as np
import pytest

from engine import CaseError
from engine.readers.tensors import Ambiguous
from tests.engine.readers.reading import GRID, as_input, as_observed, lines, saved, values_of

FLAT = GRID.ravel()
CSV = lines(GRID, between=",")
SAME_GRID = {
    "spaces": lines(GRID, "{:5d}"),
    "trailing commas": lines(GRID, "{},"),
    "tabs": lines(GRID, "{}\t", ""),
    "floats": lines(GRID, "{:8.3f}"),
    "savetxt": saved(np.savetxt, GRID, header="a b c d").decode(),
    "one line": lines([FLAT]),
    "one column": lines(FLAT[:, None]),
    "wrapped at 8": lines([FLAT[:8]]) + lines([FLAT[8:]]),
    "wrapped at 6": lines(FLAT.reshape(2, 6)),
    "row labels": lines(GRID, prefix="row {}: "),
    "bare row numbers": lines(GRID, prefix="{}: "),
    "indexed rows": lines(GRID, prefix="out[{}] = "),
    "bracketed row numbers": lines(GRID, prefix="[{}] "),
    "row and bar": lines(GRID, prefix="{} | "),
    "esp-idf": lines(GRID, prefix="\x1b[0;32mI (31{}) nn: ").replace("\n", "\x1b[0m\r\n"),
    "zephyr": lines(GRID, prefix="[00:00:01.20{},000] <inf> main: "),
    "arduino": lines(GRID, prefix="12:00:01.12{} -> "),
    "dmesg": lines(GRID, prefix="[   12.34567{}] "),
    "logcat": lines(GRID, prefix="05-01 12:00:01.12{}  4321  4321 D tflite  : "),
    "glog": lines(GRID, prefix="I0501 12:00:01.12345{} 4321 conv.cc:88] "),
    "python logging": lines(GRID, prefix="2024-05-01 12:00:01,12{} - nn - INFO - "),
    "level only": lines(GRID, prefix="INFO "),
    "tag": lines(GRID, prefix="[DEBUG] "),
    "noise": "Booting v1.2\nLayer 3\nOutput (3x4):\n-----\n"
    f"{lines(GRID)}time: 12\nTook 12 ms\nDone.\n",
    "noise between": lines(GRID[:1], prefix="I nn: ")
    + "W wifi: lost\n"
    + lines(GRID[1:], prefix="I nn: "),
    "label on first row": "values: " + lines(GRID),
    "stated shape": f"shape: [1, 3, 4, 1]\n{lines([FLAT])}",
    "input and output": f"Input:\n{lines(GRID)}Output:\n1 2\n3 4\n",
    "labelled tensors": f"kernel: 1 2 3 4\ninput: {lines([FLAT])}output: 1 2 3 4\n",
    "comments": lines(GRID).replace("\n", "  # 1 row\n"),
    "indexed": lines(FLAT[:, None], prefix="out[{}] = "),
    "indexed and logged": lines(FLAT[:, None], prefix="I (20) nn: y[{:2}]: "),
    "indexed on one line": " ".join(f"o[{n}]={v}," for n, v in enumerate(FLAT)),
    "indexed with hex": "".join(f"o[{n}] = {v} (0x{v & 255:02x})\n" for n, v in enumerate(FLAT)),
    "two indices": "".join(f"o[{y}][{x}] = {v}\n" for (x, y), v in np.ndenumerate(GRID.T)),
    "coordinates": "".join(f"({y}, {x}): {v}\n" for (y, x), v in np.ndenumerate(GRID)),
    "named coordinates": "".join(f"y={y} x={x}: {v}\n" for (y, x), v in np.ndenumerate(GRID)),
    "csv": CSV,
    "semicolons": CSV.replace(",", ";"),
    "sep line": "sep=;\r\n" + CSV.replace(",", ";").replace("\n", "\r\n"),
    "quoted": lines(GRID, '"{}"', ","),
    "old mac": CSV.replace("\n", "\r"),
    "title": f"Layer 3 of 2024,,,\n,,,\n{CSV},,,\n\n",
    "metadata": f"Exported,2024-05-01\nVersion,2\n\n{CSV}",
    "empty rows": CSV.replace("\n", "\n,,,\n"),
    "empty column": lines(GRID, between=",,"),
    "header": f"A,B,C,D\n{CSV}",
    "header like hex": "c0,c1,c2,c3\n" + CSV,
    "header with numbers": f"col 0,col 1,col 2,col 3\n{CSV}",
    "numbered columns": f"0,1,2,3\n{CSV}",
    "numbered rows": lines(GRID, between=",", prefix="{},"),
    "pandas": ",0,1,2,3\n" + lines(GRID, between=",", prefix="{},"),
    "pandas print": "   0  1  2  3\n" + lines(GRID, "{:4}", prefix="{}"),
    "named corner": "y\\x,0,1,2,3\n" + lines(GRID, between=",", prefix="{},"),
    "named index": "row,a,b,c,d\n" + lines(GRID, between=",", prefix="{},"),
    "named rows": ",0,1,2,3\n" + lines(GRID, between=",", prefix="Row {},"),
    "lettered rows": "".join(f"{a},{row}\n" for a, row in zip("abc", CSV.split(), strict=True)),
    "total": f"{CSV}Total,-7,21,10,8\n",
    "total column": "a,b,e,f,Sum\n" + lines(np.c_[GRID, GRID.sum(axis=1)], between=","),
    "long": "y,x,value\n" + "".join(f"{y},{x},{v}\n" for (x, y), v in np.ndenumerate(GRID.T)),
    "value first": "value,x,y\n" + "".join(f"{v},{x},{y}\n" for (y, x), v in np.ndenumerate(GRID)),
    "x before y": "".join(f"x={x}, y={y}: {v}\n" for (y, x), v in np.ndenumerate(GRID)),
    "notes": "a,b,c,d,note\n" + CSV.replace("\n", ",looks right\n"),
    "index and value": "index,value\n" + lines(FLAT[:, None], prefix="{},"),
    "accounting": lines([[f"({-v})" if v < 0 else v for v in row] for row in GRID], between=","),
    "markdown": "| a | b | c | d |\n|---|---|---|---|\n" + lines(GRID, "{} |", prefix="| "),
}  # fmt: skip


@pytest.mark.parametrize("text", SAME_GRID.values(), ids=SAME_GRID)
def test_every_form_gives_the_same_tensor(text):
    np.testing.assert_array_equal(values_of(text), GRID.reshape(1, 3, 4, 1))


@pytest.mark.parametrize(
    "form",
    [
        "csv",
        "title",
        "header",
        "pandas",
        "named index",
        "named rows",
        "long",
        "two indices",
        "zephyr",
    ],
)
def test_rows_give_their_own_size(form):
    np.testing.assert_array_equal(values_of(SAME_GRID[form], (1, 5, 5, 1)).squeeze(), GRID)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding):
    data = f"Größe\n{CSV}".encode(encoding)
    np.testing.assert_array_equal(values_of(data, name="x.CSV").squeeze(), GRID)


@pytest.mark.parametrize(
    "text",
    [
        "1,5;-2,25\n1234,5;4\n",
        "1,5\t-2,25\n1.234,5\t4\n",
        '"1,5","-2,25"\n"1234,5",4\n',
        '1.5,-2.25\n"1,234.5",4\n',
        "1,5;-2,25\n1\u00a0234,5;4\n",
        "1,5 -2,25\n1234,5 4,0\n",
        "1,5\n-2,25\n1234,5\n4\n",
        "1.5;2.25-\n1,234.5;4\n",
    ],
)
def test_decimal_marks(text):
    assert values_of(text, (1, 2, 2, 1)).ravel().tolist() == [1.5, -2.25, 1234.5, 4]


@pytest.mark.parametrize(
    ("text", "key", "answers"),
    [
        ("1,234;5\n6;7\n", "decimal", {"comma": 1.234, "point": 1234}),
        ("1.234;5\n6;7\n", "decimal", {"comma": 1234, "point": 1.234}),
        ("10 02\n03 04\n", "base", {"hex": 16, "decimal": 10}),
        ("0,1,2\n7,5,3\n9,9,4\n", "labels", {"skip": 7, "keep": 0}),
    ],
)
def test_doubt_is_asked_about(text, key, answers):
    with pytest.raises(Ambiguous) as asked:
        as_input(text)
    assert (asked.value.key, asked.value.options.keys()) == (key, answers.keys())
    for answer, first in answers.items():
        assert values_of(text, choices={key: answer}).flat[0] == np.float32(first)


INT8 = {
    "unsigned": lines(GRID % 256),
    "promoted to unsigned": lines(GRID % 2**32),
    "0x": lines(GRID % 256, "0x{:02X},"),
    "0x in pairs": lines(GRID.reshape(6, 2) % 256, "0x{:02x}", ","),
    "%02x": lines(GRID % 256, "{:02x}", prefix="row {}: "),
    "%02x promoted": lines(GRID % 2**32, "{:02x}"),
    "indexed": lines(FLAT[:, None] % 256, "{:02x}", prefix="out[{}] = "),
    "xxd": "00000000: 05fd 0c07 ec09 04ff 080f fa02            ............\n",
    "hexdump": "00000000  05 fd 0c 07 ec 09 04 ff  08 0f fa 02              |............|\n"
    "0000000c\n",
    "dequantized": lines((GRID - 3) * 0.25, "{:.2f}"),
}


@pytest.mark.parametrize("text", INT8.values(), ids=INT8)
def test_int8_however_it_is_printed(text):
    observed = as_observed(text, dtype="int8", scale=0.25, zero_point=3)
    np.testing.assert_array_equal(observed.values.squeeze(), GRID)
    assert not observed.rounding_error.any()


def test_uint8_printed_as_signed():
    np.testing.assert_array_equal(values_of(lines(GRID), dtype="uint8").squeeze(), GRID % 256)


def test_floats_printed_as_their_bits():
    floats = (GRID / 7).astype("float32")
    np.testing.assert_array_equal(
        values_of(lines(floats.view("uint32"), "{:08x}")).squeeze(), floats
    )


def test_what_was_taken_from_the_case_is_said():
    reading = as_input(lines([FLAT % 256]), dtype="int8", scale=0.5, zero_point=-2)
    said = " ".join(reading.assumed)
    for part in ("case's int8", "printed as unsigned", "1×3×4×1, in NHWC", "scale and zero point"):
        assert part in said
    assert (reading.tensor["scale"], reading.tensor["zero_point"]) == (0.5, -2)


@pytest.mark.parametrize(
    ("cell", "decimals", "digits"), [("{:.2f}", 2, None), ("{:.3e}", None, 4), ("{:g}", 6, 6)]
)
def test_printed_digits(cell, decimals, digits):
    true = GRID**3 / 7
    observed = as_observed(lines(true, cell))
    assert (observed.decimals, observed.digits) == (decimals, digits)
    assert np.all(np.abs(observed.values.ravel() - true.ravel()) <= observed.rounding_error)


@pytest.mark.parametrize(
    "text",
    [
        lines([FLAT[:7]]),
        "First 7 outputs: " + lines([FLAT[:7]], between=", "),
        lines(FLAT[:7, None], prefix="out[{}] = "),
        lines(GRID[:1]) + lines(GRID[1:2, :3]),
        "".join(f"o[{n // 4}][{n % 4}] = {v}\n" for n, v in enumerate(FLAT[:7])),
        "shape=(1, 3, 4, 1)\n" + lines([FLAT[:7]]),
    ],
)
def test_too_few_values_are_a_part_only_if_declared(text):
    observed = as_observed(text)
    assert (observed.partial, observed.shape) == (False, None)
    assert observed.values.tolist() == FLAT[:7].tolist()
    declared = as_observed(text, choices={"extent": "first"})
    assert declared.partial
    assert declared.fits((1, 3, 4, 1))


@pytest.mark.parametrize(
    "text", ["5 -3 12 ...", "5 -3 12\n...", "[5, -3, 12, ...]", "{5, -3, 12...}"]
)
def test_final_dots_declare_a_part(text):
    observed = as_observed(text)
    assert (observed.partial, observed.values.tolist()) == (True, [5, -3, 12])


def test_first_values_wrapped_into_lines():
    observed = as_observed(lines(np.arange(5, 37).reshape(4, 8)), (1, 10, 10, 4))
    assert (observed.shape, observed.partial, observed.values.size) == (None, False, 32)


@pytest.mark.parametrize("rows", [GRID[:2, :3], GRID.T, np.ones((4, 5), int) * 7])
def test_rows_of_a_wrong_size_are_a_symptom(rows):
    assert as_observed(lines(rows)).shape == (1, *rows.shape, 1)


def test_missing_rows_may_be_either():
    undeclared = as_observed(lines(GRID[:2]))
    assert (undeclared.shape, undeclared.partial) == (None, False)
    assert as_observed(lines(GRID[:2]), choices={"extent": "whole"}).shape == (1, 2, 4, 1)
    assert as_observed(lines(GRID[:2]), choices={"extent": "first"}).partial
    assert as_observed(lines(GRID[:2]).encode(), name="out.csv").shape == (1, 2, 4, 1)


@pytest.mark.parametrize("title", ["Channel {}\n", "ch{}:\n", "\n"])
def test_a_block_for_each_channel(title):
    planes = np.stack([GRID, GRID * 2])
    text = "".join(title.format(n) + lines(plane) for n, plane in enumerate(planes))
    np.testing.assert_array_equal(
        as_observed(text, (1, 3, 4, 2)).values[0], planes.transpose(1, 2, 0)
    )


@pytest.mark.parametrize(
    "rows", ["Sum,32", "Mean,-2.33,7.00,3.33,2.67", "Total,-7,21,10,8\nAverage,2.67"]
)
def test_totals_that_add_up_are_left_out(rows):
    np.testing.assert_array_equal(as_observed(CSV + rows).values.squeeze(), GRID)


@pytest.mark.parametrize("label", ["Total", "sum", "Mean"])
def test_totals_that_do_not_add_up_are_asked_about(label):
    text = f"{CSV}{label},-7,21,10,9\n"
    with pytest.raises(Ambiguous, match="does not follow"):
        as_observed(text)
    assert as_observed(text, choices={"totals": "skip"}).shape == (1, 3, 4, 1)
    assert as_observed(text, choices={"totals": "keep"}).shape == (1, 4, 4, 1)


def test_rows_with_channels_side_by_side():
    assert as_observed(lines(GRID), (1, 3, 2, 2)).shape == (1, 3, 2, 2)
    assert as_observed(lines(GRID), (1, 4, 3, 2)).shape == (1, 3, 2, 2)


def test_flat_input_of_another_size_is_asked_about():
    with pytest.raises(Ambiguous, match="12 values, but the case has 25") as asked:
        as_input(lines([FLAT]), (1, 5, 5, 1))
    assert next(iter(asked.value.options)) == "1x3x4x1"
    assert values_of(lines([FLAT]), (1, 5, 5, 1), choices={"shape": "2x6"}).shape == (1, 2, 6, 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CSV.replace("9", ""), "Line 2 has no value in column 2"),
        (CSV.replace(",2\n", ",\n"), "Line 3 has no value in column 4"),
        (CSV.replace("9", "#N/A"), "Line 2: '#N/A' is not a number"),
        (CSV.replace("-20", "#DIV/0!"), "Line 2: '#DIV/0!' is not a number"),
        (CSV.replace("-20", "oops"), "Line 2 has 3 values, but other lines have 4"),
        (lines(GRID).replace("9", "9x"), "Line 2: '9x' is not a number"),
        ("1\n2\n#N/A\n4\n", "Line 3: '#N/A' is not a number"),
        ("1 2 3 ... 7 8 9", "only within brackets"),
        ("1 2 3\n...\n7 8 9", "only within brackets"),
        ("o[0] = 1\no[1] = 2\no[3] = 4", r"Index \[2\] is missing"),
        ("o[0] = 1\no[1] = 2\no[1] = 4", r"Index \[1\] is given twice"),
        ("00000000: 05fd 0c07  ....\n00000008: 080f fa02  ....\n", "offset 00000008"),
        ("a,b,c\n", "no numbers"),
        ("y,x,value\n0,0,5\nnan,1,6\n", "not all are whole"),
        ("a,b\n" + "1,5\n" * 12, "decimal mark"),
    ],
)
def test_message_names_the_cause(text, cause):
    with pytest.raises(CaseError, match=cause):
        as_observed(text)
