"""The manual's examples run, its links lead somewhere, and its tables are complete.

A fence such as ```json case.json is saved under that name for the commands of its page.
"""

import doctest
import re
import shlex
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import engine
from engine import runtimes
from engine.case import Case, limits
from engine.case.access_case import Access, AccessCase
from engine.case.observed import Observed
from engine.case.tensor import Tensor
from engine.commands import COMMANDS, main
from engine.diagnosis import FAULTS
from engine.models.hazards import TITLES
from engine.readers.cases import read_cases
from engine.readers.tensors import CHOICES

ROOT = Path(__file__).parents[1]
PAGES = {
    path.stem: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
POOL = {
    "op": "avg_pool",
    "input": {"shape": [1, 2, 2, 1], "dtype": "int8"},
    "kernel": 2,
    "padding": 1,
}


def fences(page, language=r"\w+"):
    """Each one's file name, if it has one, and its text."""
    return re.findall(rf"(?ms)^```{language}\b ?(\S*)\n(.*?)^```", PAGES[page])


def having(language):
    return [page for page in PAGES if fences(page, language)]


@pytest.mark.parametrize("page", having("console"))
def test_commands_print_what_is_shown(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "tests/data/models", tmp_path, dirs_exist_ok=True)
    for name, text in filter(all, fences(page)):
        Path(name).write_text(text)
    for _, session in fences(page, "console"):
        command, _, shown = session.partition("\n")
        main(shlex.split(command.removeprefix("$ padscope ")))
        printed = capsys.readouterr().out
        assert doctest.OutputChecker().check_output(shown, printed, LOOSELY), printed


@pytest.mark.parametrize("page", having("pycon"))
def test_python_gives_what_is_shown(page, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/data/models", tmp_path, dirs_exist_ok=True))
    monkeypatch.setitem(sys.modules, "padscope", SimpleNamespace(engine=engine))
    source = "\n".join(text for _, text in fences(page, "pycon"))
    examples = doctest.DocTestParser().get_doctest(source, {}, page, None, 0)
    assert doctest.DocTestRunner().run(examples).failed == 0


@pytest.mark.parametrize("page", having("json"))
def test_cases_run(page):
    for _, text in fences(page, "json"):
        (case,) = read_cases(text)
        assert not {"refused", "undefined"} & engine.run(case).to_json().keys()


def test_the_added_runtime_runs(monkeypatch):
    names = {"__package__": "engine.runtimes"}
    exec(fences("runtimes", "py")[0][1], names)
    monkeypatch.setitem(runtimes.RUNTIMES, "my_npu", names["MY_NPU"])
    assert engine.run(POOL | {"runtime": "my_npu"}).output[0, 2, 2] == 1  # 4 ÷ 4, not 4 ÷ 1


def test_the_added_fault_is_found(monkeypatch):
    monkeypatch.setitem(FAULTS, "pads_doubled", None)  # so that it is taken out again
    exec(fences("diagnosis", "py")[0][1], {"__package__": "engine.diagnosis.faults"})
    told = engine.diagnose(POOL | {"observed": {"shape": [1, 5, 5, 1]}})
    assert told["explanations"][0]["causes"] == ["pads_doubled"]


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    folder = ROOT if page == "README" else ROOT / "docs"
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        assert (folder / file).exists()
        headings = re.findall(r"(?m)^#+ (.*)", PAGES[Path(file).stem or page]) if anchor else [""]
        assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize(
    ("pages", "names"),
    [
        (["case-format"], [*Case.model_fields, *Tensor.model_fields]),
        (["case-format", "access-windows"], [*AccessCase.model_fields, *Access.model_fields]),
        (["diagnosis"], [*FAULTS, *Observed.model_fields]),
        (["models"], TITLES),
        (["inputs"], CHOICES),
        (["runtimes"], runtimes.RUNTIMES),
        (["api"], [*engine.__all__, *COMMANDS]),
    ],
)
def test_every_name_is_listed(pages, names):
    listed = {name for page in pages for name in re.findall(r"`(\w+)[` (]", PAGES[page])}
    assert not set(names) - listed


def test_the_quick_subset_exists():
    (paths,) = re.findall(r"`\./test ([^`]+)` is the quick subset", PAGES["README"])
    assert [path for path in paths.split() if not (ROOT / path).exists()] == []


def test_every_limit_is_stated():
    stated = re.findall(r"(?m)^\| ([\d,]+) \| (.*) \|$", PAGES["case-format"])
    kept = [one for one in vars(limits).values() if isinstance(one, limits.Limit)]
    assert stated == [(f"{most:,}", unit.removeprefix("for ")) for most, unit in kept]
