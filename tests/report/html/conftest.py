import csv
import random
import warnings
from dataclasses import dataclass, field
from html.parser import HTMLParser
from pathlib import Path

import pytest

import tndpq

COMPAS = Path(__file__).parents[3] / "examples" / "compas-counts.csv"
AWKWARD = [
    "<script>console.error(1)</script>",
    '"><img src=planted onerror=console.error(2)>',
    "</text></svg></title><planted>",
    "$x^2$ and $",
    "_hidden",
    "a\x1b[31m\u202eb\nc",
    "@0@ {{ 7 * 7 }} &amp;",
    "東京 हिन्दी שלום",
    "W" * 5_000,
]


@dataclass
class Node:
    tag: str
    attributes: dict
    children: list = field(default_factory=list)

    @property
    def text(self):
        return "".join(child if isinstance(child, str) else child.text for child in self.children)

    def all(self, tag=None):
        found = []
        for child in self.children:
            if isinstance(child, Node):
                found += [child] * (tag in (None, child.tag)) + child.all(tag)
        return found

    def figure(self, title):
        return next(each for each in self.all("figure") if each.all("h3")[0].text.startswith(title))

    @property
    def rows(self):
        """The cells of each row of a table, under the row's name."""
        found = {}
        for body in self.all("tbody"):
            for row in body.all("tr"):
                name, *cells = (cell.text for cell in row.children)
                found.setdefault(name, []).extend(cells)
        return found

    @property
    def facts(self):
        return {term.text: said.text for term, said in zip(self.all("dt"), self.all("dd"), strict=True)}


class Reader(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Node("document", {})]

    def handle_starttag(self, tag, attributes):
        self.open[-1].children.append(node := Node(tag, dict(attributes)))
        if tag not in ("meta", "link"):
            self.open.append(node)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)


def parse(text):
    reader = Reader()
    reader.feed(text)
    (document,) = reader.open
    document.source = text
    return document


@pytest.fixture(scope="session")
def parsed():
    return parse


@pytest.fixture(scope="session")
def report(tmp_path_factory):
    """The page of `verify` or `metrics` on a file or on rows. A warning while making it is an error."""

    def make(command, data, **flags):
        folder = tmp_path_factory.mktemp("report")
        if isinstance(data, list):
            with open(folder / "data.csv", "w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows(data)
            data = folder / "data.csv"
        with warnings.catch_warnings():
            warnings.simplefilter("error", UserWarning)
            result = getattr(tndpq, command)(data, report=folder / "page.html", **flags)
        page = parse((folder / "page.html").read_text(encoding="utf-8"))
        page.path, page.result = folder / "page.html", result.to_dict()
        return page

    return make


@pytest.fixture(scope="session")
def compas(report):
    roles = {"target": "flag", "outcome": "two_year_recid", "score": "decile_score"}
    return report(
        "metrics", COMPAS, let="flag = decile_score >= 5", weight="n", protected="race,sex", **roles
    )


@pytest.fixture(scope="session")
def awkward_values():
    return AWKWARD


@pytest.fixture(scope="session", params=["metrics", "verify"])
def awkward(request, report):
    """A page in which every name and value is one that could be taken for something else."""
    import networkx

    group, other, target = "<planted>$g", "_o</style>", "t<planted x=$>"
    chance = random.Random(0)
    rows = [[group, other, target, "y", "s<planted>$"]]
    for value in AWKWARD * 20:
        rows.append([value, chance.choice(AWKWARD[:2]), *(chance.randint(0, most) for most in (1, 1, 3))])
    if request.param == "metrics":
        flags = {"outcome": "y", "score": "s<planted>$", "protected": [group], "given": [other]}
    else:
        flags = {"protected": [group, other], "graph": networkx.DiGraph([(group, target), (other, target)])}
    return report(request.param, rows, target=target, **flags)
