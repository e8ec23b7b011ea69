"""Whatever the printer writes, the parser reads back as the same statement."""

import unicodedata
from fractions import Fraction

from hypothesis import example, given, settings
from hypothesis import strategies as st

from tndpq import table_spec as r
from tndpq.kernel import judgments as j
from tndpq.kernel.values import Value, Values
from tndpq.syntax import printer
from tndpq.syntax import statements as s
from tndpq.syntax.grammar import build
from tndpq.syntax.parser import parse_text

KEYWORDS = sorted(
    term.pattern.value
    for term in build().terminals
    if term.pattern.type == "str" and term.pattern.value.isalpha()
)
texts = st.one_of(
    st.text(max_size=6),
    st.sampled_from(
        [*KEYWORDS, "007", "27.0", "-3", "1e-05", ".5", "1.", "1e99999", "40K", 'a"\n1. x', "贷款", "हिन्दी"]
    ),
)
names = texts.map(lambda text: unicodedata.normalize("NFC", text))
atoms = texts.map(Value)


def some(strategy, least=1):
    return st.lists(strategy, min_size=least, max_size=3).map(tuple)


values = st.builds(Values, st.frozensets(atoms, max_size=3), st.booleans())
events, contexts = some(st.tuples(names, values)), some(st.tuples(names, values), 0)
exact = st.fractions(-2, 2, max_denominator=1000)
numbers = st.none() | exact | st.builds(j.Rounded.of, exact, st.integers(0, 8))
counts = st.integers(0, 10**20)
pairs, nodes = st.tuples(names, names), st.frozensets(names, max_size=3)
bare = st.one_of(
    st.builds(j.Sequent, contexts, events, numbers),
    st.builds(j.Conditional, contexts, events, events, numbers),
    st.builds(j.Interval, contexts, events, numbers, numbers, st.none()),
)
sequents = bare | st.builds(j.Labelled, some(pairs), some(pairs, 0), bare)
frequencies = st.builds(j.Frequency, contexts, events, st.none() | counts, st.none() | counts)
claims = st.one_of(
    sequents,
    frequencies,
    st.builds(j.Cause, names, names),
    st.builds(j.Mediate, names, names, nodes),
    st.builds(j.Path, pairs, nodes, st.frozensets(st.tuples(names, nodes), max_size=2), st.none()),
    st.builds(j.Fairness, st.booleans(), some(names), some(names, 0), exact, st.none() | names, contexts),
    st.builds(j.Dependence, some(names), some(names), some(names, 0)),
    st.builds(j.Positive, some(names)),
    st.builds(j.Expectation, contexts, events, numbers, counts),
    st.builds(j.Trust, st.booleans(), contexts, events, numbers),
    st.builds(j.Versus, st.sampled_from(["trust", "untrust", "excess"]), events, events, events),
    st.builds(j.Posterior, contexts, events, exact, some(st.tuples(exact, exact)), numbers),
)
conditions = st.recursive(
    st.builds(r.Comparison, names, st.sampled_from(["=", "!=", "<", "<=", ">", ">="]), atoms)
    | st.builds(r.Membership, names, some(atoms)),
    lambda inner: (
        st.builds(r.Not, inner) | st.builds(r.And, some(inner, 2)) | st.builds(r.Or, some(inner, 2))
    ),
    max_leaves=5,
)
labels = st.sampled_from([*KEYWORDS, "1", "007", "età", "1e5", "x_1"])
statements = st.one_of(
    st.builds(s.StepLine, labels, claims, st.sampled_from(["ground", "sum"]), some(labels, 0), st.booleans()),
    st.builds(s.StepLine, labels, sequents, st.just("assume"), st.just(()), st.just(False)),
    st.builds(s.StepLine, labels, claims, st.just("suppose"), st.just(()), st.just(False)),
    st.builds(s.Protected, some(names)),
    st.builds(s.Latent, some(names)),
    st.builds(s.Target, names),
    st.builds(s.WeightLine, names),
    st.builds(s.Range, names, some(atoms)),
    st.builds(s.GraphLine, some(pairs), some(pairs, 0), some(names, 0)),
    st.builds(s.GraphLine, st.just(()), st.just(()), some(names)),
    st.builds(s.GraphFrom, texts),
    st.builds(s.Ground, sequents),
    st.builds(s.ObservedLine, frequencies),
    st.builds(
        s.DataLine, texts, st.booleans(), st.none() | texts, st.tuples(st.tuples(st.just("sheet"), texts))
    ),
    st.builds(s.MissingLine, some(atoms)),
    st.builds(s.Alpha, exact, st.integers(1, 99)),
    st.builds(r.ProbabilityColumn, names, atoms, names),
    st.builds(r.Where, conditions),
    st.builds(r.Let, names, conditions | st.builds(r.Bins, names, st.just((Value("-1"), Value("2.5"))))),
)


def read(text):
    lines, errors = parse_text(text, "f")
    assert errors == []
    return [line.statement for line in lines]


@settings(max_examples=500)
@given(statements)
@example(r.Let("band", r.Bins("of", (Value("1"),))))
def test_a_statement_prints_as_one_line_that_parses_back(statement):
    text = printer.statement(statement)
    assert text.isprintable()
    assert read(text) == [statement]


@settings(max_examples=400)
@given(claims)
def test_a_judgment_parses_back(claim):
    step = s.StepLine("1", claim, "sorry")
    assert read(printer.statement(step)) == [step]


def test_a_number_longer_than_python_prints_parses_back():
    step = s.StepLine("1", j.Sequent((), (("t", Values.of(Value("y"))),), Fraction(1, 7**9000)), "sorry")
    assert read(printer.statement(step)) == [step]


def test_the_grammar_has_no_conflict():
    assert build(strict=True).parse("target t", "statement") == s.Target("t")


def test_the_papers_symbols_mean_the_same_as_ascii():
    assert read("1. a ▷ b, b ◁ c, a → c, x: ¬u, y: v⊥ ∣∼ s: 1 × t: 2 ⇒ w: 3 @ ≈60% by r") == read(
        "1. a -> b, b -> c, a -> c, x: not u, y: not v |~ (s: 1 * t: 2) => w: 3 @ ~0.60 by r"
    )


def test_not_binds_tighter_than_plus():
    (step,) = read("1. |~ t: not a + b @ ? by r")
    assert step.claim.event[0][1] == ~Values.of(Value("a"))
