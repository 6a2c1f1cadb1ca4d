"""The manual's links lead somewhere, its examples run, and its commands and settings exist."""

import doctest
import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from streamlearn.cli.app import app
from streamlearn.config.loading import load_settings
from streamlearn.config.section import Section
from streamlearn.config.settings import Settings
from streamlearn.files import write_readings
from streamlearn.pipeline import pipeline
from streamlearn.simulate import load_plant

ROOT = Path(__file__).parents[1]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text("utf-8")
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
}
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
COMMANDS = typer.main.get_command(app).commands


def blocks(page, language):
    return [code for named, code in FENCED.findall(PAGES[page]) if named == language]


def examples(language):
    return [
        pytest.param(page, code, id=f"{page}-{number}")
        for page in PAGES
        for number, code in enumerate(blocks(page, language))
    ]


def anchors(path):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", path.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", FENCED.sub("", PAGES[page]))


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for name, anchor in links(page):
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_readme_lists_every_page_and_extra():
    listed = {name for name, _ in links("README.md")}
    assert {page for page in PAGES if page.startswith("docs/")} <= listed
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for extra in project["optional-dependencies"].keys() - {"all", "dev", "peers"}:
        assert f"| `{extra}` |" in PAGES["README.md"]


@pytest.mark.parametrize("page", PAGES)
def test_commands_and_their_flags_exist(page):
    # A synopsis goes on over lines that start with a bracket.
    uses = r"(?:^ {4}|^|`|bin/)streamlearn ([a-z]+) (?=[-\[(A-Z]|\S+\.\w)((?:[^`#\n]|\n +\[)*)"
    for name, arguments in re.findall(uses, PAGES[page], re.MULTILINE):
        flags = {flag for parameter in COMMANDS[name].params for flag in parameter.opts}
        assert set(re.findall(r"--[a-z-]+", arguments)) <= flags, name


def test_every_command_and_setting_is_described():
    def names(section):
        for name in section.__struct_fields__:
            yield name
            if isinstance(value := getattr(section, name), Section):
                yield from names(value)

    manual = "".join(PAGES.values())
    assert [name for name in COMMANDS if f"`{name}`" not in PAGES["docs/commands.md"]] == []
    assert [name for name in names(Settings()) if not re.search(rf"\b{name}[`:.]", manual)] == []


@pytest.mark.parametrize(("page", "code"), examples("yaml"))
def test_yaml_examples_load(page, code, tmp_path):
    path = tmp_path / "example.yaml"
    path.write_text(code, "utf-8")
    if page == "docs/simulators.md":
        assert load_plant(str(path)).true_edges()
    else:
        assert load_settings(path) != Settings()


@pytest.fixture(scope="module")
def plant_csv(tmp_path_factory):
    path = tmp_path_factory.mktemp("manual") / "plant.csv"
    write_readings(load_plant("production-line").run(steps=3_000), path)
    return path


@pytest.mark.parametrize(("page", "code"), examples("python"))
def test_python_examples_run(page, code, plant_csv, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.read_csv(shutil.copy(plant_csv, tmp_path))
    frame[:1_500].to_csv("january.csv", index=False)
    frame[1_500:].to_csv("february.csv", index=False)
    exec(compile(code, page, "exec"), {"frame": frame})


def test_the_readmes_commands_on_a_file_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [script] = [code for code in blocks("README.md", "sh") if "streamlearn learn" in code]
    for line in script.splitlines():
        result = CliRunner().invoke(app, shlex.split(line, comments=True)[1:])
        assert result.exit_code == 0, result.exception
    assert "conveyor went from" in result.stdout
    assert "conveyor" in Path("report.html").read_text("utf-8")


def test_the_pipelines_docstring_runs():
    failed, attempted = doctest.testmod(pipeline)
    assert attempted and not failed
