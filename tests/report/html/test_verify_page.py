from pathlib import Path

import networkx
import pandas
import pytest

EXAMPLES = Path(__file__).parents[3] / "examples"
LOANS = EXAMPLES / "loans-synthetic.csv"
OPEN = "#d55e00"


@pytest.fixture(scope="module")
def loans(report):
    graph = EXAMPLES / "loans.dot"
    return report("verify", LOANS, target="approved", protected="gender,ethnicity", given="job", graph=graph)


def lit_edges(page):
    (graph,) = (each for each in page.all("g") if each.attributes.get("class") == "graph")
    return sum(path.attributes.get("stroke") == OPEN for path in graph.all("path"))


def test_each_finding_has_its_verdict_and_its_words(loans):
    for card, finding in zip(loans.all("article"), loans.result["findings"], strict=True):
        assert card.all("span")[0].text.split()[-1].lower() == finding["verdict"]
        assert finding["summary"].replace(" (--graph)", "") in card.text
    assert loans.all("strong")[0].text == "Unfair: approved differs by ethnicity and gender × ethnicity."


def test_rates_in_all_rows_and_in_each_stratum_match_a_recount(loans):
    frame = pandas.read_csv(LOANS)
    parts = [frame, frame[frame.job == "clerk"], frame[frame.job == "engineer"]]
    rates = loans.figure("How often approved is yes, by gender").rows
    ratios = loans.figure("Ratios of how often approved is yes, by gender").rows
    for place, part in enumerate(parts):
        female, male = (part[part.gender == gender].approved == "yes" for gender in ("female", "male"))
        assert rates["female"][place].startswith(f"{female.mean():.1%} {female.sum():,} of {len(female):,}")
        assert ratios["female"][place].startswith(f"{female.mean() / male.mean():.2f}×")
    both = frame[(frame.gender == "male") & (frame.ethnicity == "majority")].approved == "yes"
    assert loans.figure("How often approved is yes in each").rows["male"][0].startswith(f"{both.mean():.1%}")


def test_the_graph_marks_the_open_path(loans):
    assert "From gender, every path is blocked given job." in loans.text
    assert "ethnicity → zip → approved" in loans.text and lit_edges(loans) == 2
    assert loans.figure("The causal graph").rows["job"] == ["given", "gender"]


def test_fair_by_the_graph_says_so_in_the_headline(report):
    page = report(
        "verify", LOANS, target="approved", protected="gender", given="job", graph=EXAMPLES / "loans.dot"
    )
    assert page.all("strong")[0].text.startswith("Fair, assuming that") and not lit_edges(page)


def test_a_given_variable_with_empty_cells_blocks_no_path(report):
    rows = [["g", "x", "t"], *([g, x, t] for g in "ab" for x in ("u", "") for t in (0, 1))]
    page = report(
        "verify",
        rows,
        target="t",
        protected="g",
        given="x",
        graph=networkx.path_graph("gxt", networkx.DiGraph),
    )
    assert "g → x → t" in page.text and page.all("strong")[0].text.startswith("Undecided")
    assert not page.all("pre") and "not a file" in page.facts["To re-check"]


def test_a_graph_too_large_to_read_keeps_its_table(report):
    names = ["g", *(f"v{i}" for i in range(500)), "t"]
    rows, chain = [names, [0] * 502, [1] * 502], networkx.path_graph(names, networkx.DiGraph)
    figure = report("verify", rows, target="t", protected="g", graph=chain).figure("The causal")
    assert not figure.all("svg") and len(figure.rows) == 200 and "200 of the 502" in figure.text


def test_probabilities_are_means_and_exact_data_have_no_interval(report):
    rows = [["g", "p"], ["a", 0.2], ["a", 0.4], ["b", 0.9]]
    page = report("verify", rows, target="t", protected="g", probability="t: yes = p", exact=True)
    assert page.figure("How often").rows == {"a": ["30.0% mean of 2"], "b": ["90.0% mean of 1"]}


def test_a_certificate_is_what_re_checks(report, tmp_path):
    page = report(
        "verify", LOANS, target="approved", protected="gender", certificate=tmp_path / "audit.tndpq"
    )
    assert page.all("pre")[0].text == f"tndpq check {tmp_path / 'audit.tndpq'}"


def test_a_models_twins_are_not_charted_as_people(report):
    def model(frame):
        return ((frame.g == "a") & (frame.x > 2)).astype(int)

    rows = [["g", "x"], ["a", 1], ["b", 2], ["b", 3], ["b", 0]]
    page = report("verify", rows, target="t", protected="g", model=model, twins_only=True)
    *_, figure, rates = page.all("figure")
    assert figure.rows["g"][0] == "25.0%" and "twin" in figure.text
    assert rates.rows["g b"] == ["3", "0.0%"]
    assert "Model" in page.facts and "model was asked" in page.facts["Data"]


def test_thousands_of_groups_give_a_bounded_page_that_says_what_it_omits(report):
    rows = [
        ["g", "h", "t", "n"],
        *([f"g{i}", f"h{i % 30}", t, 1 + i * t] for i in range(2_000) for t in (0, 1)),
    ]
    page = report("verify", rows, target="t", protected="g,h", weight="n", exact=True)
    figure = page.figure("How often t is 1, by g")
    assert len(figure.rows) == 200 and "g1999" in figure.rows and "Of 2,000 groups" in figure.text
    assert "Only the 10 largest of the 30 values of h" in page.text and len(page.source) < 600_000


def test_with_many_findings_the_worst_come_first_and_all_are_listed(report):
    rows = [[*"abcdet"], *([*f"{i:05b}", i % 2] for i in range(32))]
    page = report("verify", rows, target="t", protected="a,b,c,d,e", exact=True)
    assert [card.all("span")[0].text for card in page.all("article")] == ["✕ Unfair"] * 15
    listed = page.figure("31 findings").rows
    assert {name: row[0] for name, row in listed.items()} == {
        " × ".join(each["protected"]): each["verdict"] for each in page.result["findings"]
    }
