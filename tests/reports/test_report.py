import csv
import html
import io
import json
import re
import shlex
import shutil
import subprocess
from xml.etree import ElementTree

import matplotlib.image
import pytest
from typer.testing import CliRunner

import structrl as srl
from structrl.cli import app
from structrl.core.explanation import Graph, Lines, Map, Table
from structrl.files.labels import from_cell
from structrl.reports.figures import graph_layers
from structrl.reports.tables import to_csv, to_latex, to_markdown
from structrl.reports.terminal import print_section

ODD = "=1+1 <script>document.title='x'</script><b id=odd>$\\frac$ [red]50%_&|#"


class Talkative:
    told = (ODD,)

    def __init__(self, domain, seed):
        self.action = domain.actions[seed % 2]

    def act(self, state):
        return self.action

    def observe(self, *step):
        pass

    def explain(self):
        drawn = [Graph(ODD, [[ODD, "b"]]), Map(ODD, [["$", None]], [[1.0, None]], ODD)]
        return srl.Explanation(ODD, [], [Lines(ODD, [ODD]), Table(ODD, [ODD], [[ODD]]), *drawn])


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    directory = tmp_path_factory.mktemp("report")
    domain = srl.make_domain("grid(grid='S...G', max_steps=20)")
    domain.name = ODD
    agents = {ODD: Talkative, "q-learning": "q-learning"}
    srl.compare(domain, agents, steps=400, seeds=4, jobs=1).save(directory)
    return directory


def test_the_report_has_its_figures_and_tables(report):
    assert (report / "curves.pdf").read_bytes().startswith(b"%PDF")
    assert ElementTree.parse(report / "curves.svg").getroot().tag.endswith("svg")
    for name in ("summary", "curves", "runs"):
        with (report / f"{name}.csv").open(newline="") as file:
            assert {row["agent"] for row in csv.DictReader(file)} == {f"'{ODD}", "q-learning"}
    page = (report / "report.html").read_text()
    assert {address[:11] for address in re.findall(r'(?:src|href)="(.*?)"', page)} == {
        "data:image/"
    }
    assert srl.load_study(report).optimum() == -4


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_chromium_shows_the_page_with_labels_as_text(report, tmp_path):
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    shot = [f"--screenshot={tmp_path / 'page.png'}", "--window-size=1200,900"]
    command = [
        "chromium",
        "--headless",
        "--no-sandbox",
        f"--user-data-dir={tmp_path}",
        "--dump-dom",
    ]
    page = (report / "report.html").as_uri()
    dom = subprocess.run(
        [*command, *offline, *shot, page], capture_output=True, text=True, timeout=120, check=True
    ).stdout
    text = re.sub(r'="[^"]*"', "", dom)
    assert f"<title>{html.escape(ODD, False)}</title>" in dom
    assert "<script" not in text
    assert "<b " not in text
    assert dom.count("<img src=") == 4  # the curves, the graph, the map and Q-learning's policy
    pixels = matplotlib.image.imread(tmp_path / "page.png")[..., :3]
    for colour in ("tab:blue", "tab:orange"):
        assert (abs(pixels - matplotlib.colors.to_rgb(colour)).max(axis=2) < 0.05).sum() > 100


def test_the_pages_command_runs_the_study_again():
    agents = ["r-max(known_after=2)", srl.Grid("q-learning", alpha=[0.1, 0.9])]
    study = srl.compare("grid(grid='S..G')", agents, steps=300, seeds=2, tuning_seeds=2, jobs=1)
    name, *words = shlex.split(study.description["command"])
    again = CliRunner().invoke(app, [*words, "--jobs", "1", "--json"])
    assert name == "structrl"
    assert json.loads(again.stdout) == json.loads(json.dumps(study.to_data()))


def test_labels_stay_text_in_every_format(capsys):
    table = Table("title\n\\input{x}", ["agent", "mean"], [["[a]_1 & \\x{50%} ~^<|", -1.5]])
    latex = to_latex(table).splitlines()
    assert latex[0] == r"% title \textbackslash{}input\{x\}"
    assert latex[5] == (
        r"{[}a{]}\_1 \& \textbackslash{}x\{50\%\} \textasciitilde{}\textasciicircum{}"
        r"\textless{}\textbar{} & $-$1.5 \\"
    )
    assert to_markdown(table).splitlines()[-1] == r"| \[a\]\_1 &amp; \\x{50%} \~^&lt;\| | -1.5 |"
    rows = list(csv.reader(io.StringIO(to_csv([{"a": "@SUM(1)", "b": -2, "c": float("nan")}]))))
    assert rows[1] == ["'@SUM(1)", "-2", ""]
    assert from_cell(rows[1][0]) == "@SUM(1)"
    print_section(Table("[bold]x", ["a"], [["\x1b[2J[red]:smile:"]]))
    assert r"\x1b[2J[red]:smile:" in capsys.readouterr().out


def test_a_graph_is_layered_from_its_sources_even_with_a_cycle():
    edges = [["root", "get"], ["root", "put"], ["get", "go"], ["put", "go"], ["go", "go"]]
    assert graph_layers(Graph("", edges)) == [["root"], ["get", "put"], ["go"]]
