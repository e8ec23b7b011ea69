"""Words in the output of `check` that are neither a rule nor an error code."""

TOPICS = {
    "alpha": """A file that makes more tests than the N of `alpha … over N` risks a false result more often
than α says, and does not pass `--expect fair`. Raise N to the number of tests, and check it again.""",
    "invisible": """A line holds a character that cannot be seen, or that changes the direction of text.
Two names could then pass for one. Results show such characters as escapes.""",
    "table": """A note on how the table was read: spellings that count as one value, rows that were skipped,
or rows without a target. It changes what a theorem is about, so read it.""",
    "open": """`open JUDGMENT` records a question that was asked and not decided. It claims nothing, and
needs `tndpq 2`. An audit writes one into its certificate for each undecided finding. `check` lists them,
and says "undecided" in its headline. The line stays open until it is removed, even if a step answers it.""",
    "looks": """`looks N`, or `--looks N`, says that a growing table is tested N times in all. Each test then
gets one Nth of its level, so that the chance of a false verdict at any of those times stays within α.
Choose N before the first look. It needs `tndpq 2`.""",
    "expect": """The word "valid" says only that every step was accepted: a valid file may prove
`unfair`, or nothing.
`tndpq check --expect fair` exits 0 only if the file proves a `fair` and no `unfair`, has no hole and no
open question, has a verdict on every protected variable, and has no reservation that is not waived. It exits
1 if the file proves `unfair` or is not valid, and else 3.

The file's author chose the question. So read the lines under the answer: they say how `among`, `on`,
`given`, `where` or a tolerance narrowed it.""",
    "reservation": """The step is valid, but does not count as a verdict: `check --expect fair` calls it
undecided. The message says why. `tndpq explain waive` has the kinds that can be waived.""",
    "waive": """A true theorem may carry a reservation, and then counts as undecided: its assumption is
untested, no table could have failed it, or its rows look dependent. `waive untested`, `waive dependence` and
`waive groups` each lift one kind, as --allow-untested, --independent and --twins-only do. The others cannot
be waived. `check` names each waiver in its headline. The line needs `tndpq 3`.""",
    "groups": """`groups "FILE" sha256 "…"` names the proof about whole groups under a model's decisions.
`check` checks that file too, and gives the worse verdict of the two. With `within E`, the questions that it
leaves open pass if no gap is shown and the rows rule out one wider than E. The line needs `tndpq 3`.""",
    "assumed": """A `fair` by `separation` is true if the causal graph lacks no edge. The classifier's answers
can refute that, but cannot prove it. `check` says what is assumed, what share of the rows could be compared
with another group's, and how wide an average gap they could have missed. "Untested" means that almost
nothing was compared, and is no pass without --allow-untested. `exhaustion` proves `fair` with no graph.""",
    "untested": """A verdict rests on an assumption that the rows could hardly have refuted, such as a causal
graph, so it counts as undecided. Give rows that test it, or take it on trust with --allow-untested.""",
    "estimate": """Unless its `data` line says `exact`, a table is a sample, and a share of its rows only
estimates the classifier's probability. So does every number derived from one. A verdict or an interval
allows for the sample by a test, and is not marked.""",
}
