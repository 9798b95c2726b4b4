from base64 import b64decode
from html.parser import HTMLParser
from math import nan
from xml.etree import ElementTree

import pytest

from rtcue.evaluation.folder_map import Skipped
from rtcue.evaluation.intervals import Interval
from rtcue.studies.plots import interval_plot, scatter_plot
from rtcue.studies.report import Claim, Report, as_text

NAME = '"><script>$\\x{$ & 音楽'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)


@pytest.mark.filterwarnings("error::UserWarning")
def test_users_text_stays_text_everywhere(tmp_path):
    report = Report(NAME)
    report.heading(NAME)
    report.text(NAME)
    report.table([NAME], [[NAME]], NAME)
    report.claims([Claim(NAME, True, NAME)], controls={NAME: [Claim("", False, "")]})
    report.skipped([Skipped(None, NAME)])
    series = {"ours": [Interval(2, 1, 3), Interval(1, nan, nan)], "paper": [2.5, nan]}
    report.plot(interval_plot([NAME, "\x01\udcff"], series, "percent", baseline=0), NAME)
    report.write(tmp_path / "report.html")

    page = Page(tmp_path / "report.html")
    assert page.texts.count(NAME) == 12
    assert [text for text in page.texts if "held" in text][-2:] == ["held", "not held"]
    assert not {"script", "link"} & {tag for tag, _ in page.tags}
    (image,) = (attributes for tag, attributes in page.tags if tag == "img")
    assert image["alt"] == NAME
    kind, data = image["src"].split(",")
    assert kind == "data:image/svg+xml;base64"
    assert {NAME, "??"} <= set(ElementTree.fromstring(b64decode(data)).itertext())


def test_a_plot_repeats_exactly():
    first, second = (scatter_plot({"a": (1, 2), "b": (2, 1)}, "x", "y") for _ in range(2))
    assert first == second


def test_numbers_are_rounded_and_unknowns_are_dashes():
    cells = [3, 2.46, -0.01, nan, None, Interval(2, 1, 3.04), Interval(2, nan, nan)]
    dash = "\N{EN DASH}"
    assert list(map(as_text, cells)) == ["3", "2.5", "0.0", dash, dash, "2.0 (1.0 to 3.0)", "2.0"]


def test_a_claim_has_three_verdicts():
    verdicts = [Claim("", held, "").verdict for held in (True, False, None)]
    assert verdicts == ["held", "not held", "not testable"]


def test_one_study_never_replaces_the_report_of_another(tmp_path):
    for name in ("cues", "retrieval") * 2:
        report = Report(name)
        report.write(report.place_in(tmp_path, f"{name}.html"))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["report.html", "retrieval.html"]
    assert "<h1>cues<" in (tmp_path / "report.html").read_text("utf-8")
