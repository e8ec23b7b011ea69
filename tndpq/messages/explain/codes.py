"""What each error code means, and what to do about it."""

CODES = {
    # A step is rejected.
    "condition-1": """Weakening adds a variable that is an immediate cause or effect of one on the right.
No context blocks an edge. If the edge is real, the graph cannot show fairness; the classifier's own
answers still may, by `exhaustion`.""",
    "condition-2": """A path between the added variable and one on the right is open, so the first may tell
us more about the second. A path is blocked when one of its non-colliders has a single known value in
the context, or when one of its colliders is not in the context and has no descendant there. A compound
value, or `missing`, opens a collider but blocks nothing.

The error shows an open path. Give one of its non-colliders a value, or leave out the collider that
opens it. `tndpq graph` lists the paths and the sets that block them all.

After `exchange` the open path is a back door: the variable goes with the outcome for another reason than
causing it. After `action` it is a way in which setting the variable could matter.""",
    "wrong-graph": """The graph does not cover the step: there is none, a variable is not one of its nodes
or is latent, an edge is not in it, or the relations on a sequent's left are not exactly the declared
ones. A name outside the graph is refused because it would be independent of everything. Correct the
name, or add the node with all its edges.""",
    "refuted": """The rule applies, but the classifier says otherwise: its listed lines, its table, or a test
on its sample contradict the conclusion, or the independence behind it. Or an earlier step proves the
opposite verdict.

After `weakening` or `separation`, the graph most likely lacks an edge or a hidden common cause. Add it,
or give more variables. After `assume`, correct the hypothesis.""",
    "control": """A control cannot be adjusted for: it has one value, it fixes the group alone or with the
others, it is a category with too many values, or the fit does not converge. The error names the column.
Leave it out. Stray text in a column of numbers is refused too: correct it, or declare it `missing`.""",
    "unit": """`unit ID`, or `--unit ID`, says that a person may have several rows. One of each person's rows
is then drawn, evenly and always the same, and every count and test sees only those.

The error means that some rows have an empty cell in that column, so that it is not known whose they are. Or
`causes` or `graph` found a repeated id or survey weights, and needs `--unit` or `--independent` to go on.
Fill them in, or leave them out with `where`.""",
    "not-ground": """The classifier does not answer this query: no line lists it, no row used matches its
context, or it names a column or value that the table lacks. A sequent about one context says nothing of
a larger or smaller one. List it, ask about a coarser context, or derive it by `weakening`.""",
    "no-evidence": """The evidence does not reach this verdict. That does not prove the opposite one: a test
that finds nothing proves nothing. The error gives the counts or the bound that fell short. More rows,
fewer given variables or another tolerance may decide it.""",
    "mismatch": """The rule concludes something other than the step claims. The error shows what it does
conclude. A decimal is exact, so write 1/3 or ~0.333, not 0.333; `?` leaves the number to the kernel.""",
    "premise": """The cited steps do not fit the rule, in number, order or form; or one of them is not an
earlier step. `tndpq explain RULE` gives a rule's premises in order.""",
    "unknown-rule": """The word after `by` is not a rule. `tndpq explain` lists the rules.""",
    "unknown-value": """A value is neither declared for its variable nor found in its column, so it is taken
for a misspelling. Correct it, or list it in the variable's `values` line.""",
    "ill-formed": """The judgment means nothing: it names a variable twice, leaves one no value, or is about
fairness and lacks a `target` or `protected` declaration.""",
    "inexact": """A hypothesis, a hole or a listed line has `?` or `~` for a number. Only a rule can work a
number out, so write an exact one, such as 0.6 or 3/5.""",
    "probability": """A number is out of range: a probability outside [0, 1], a count with no runs or more
hits than runs, an empty interval, or a prior or a row of `probability` columns that is not a
distribution. Nothing is clamped. If a rule gave the number, its premises contradict each other.""",
    # A file or a command line cannot be used.
    "syntax": """The text is not a statement of the proof language. A statement starts in the first column,
and an indented line continues it. Quote a name or value that holds a space or a hyphen:
"African-American".""",
    "version": """The file's `tndpq` line names a version of the format that this program does not know.
Install a later tndpq.""",
    "declaration": """The declarations clash or lack something: a second `target`, `data`, `alpha` or step
of one name, `data` beside `ground` lines, or a file with no step. Of two lines that clash, the error
points at the later.""",
    "import": """Files import one another in a cycle, which the error shows. Move what they share into a
file of its own, and import that from each.""",
    "incoherent": """No classifier could give these `ground` or `observed` lines. A query has one
probability, a context has one number of runs, and a variable's values sum to at most 1, or to exactly 1
when all its declared values are listed. Correct one of the lines shown.""",
    "cycle": """The causal graph has a cycle, which the error shows. Remove an edge; for feedback over time,
give each moment a node of its own.""",
    "graph": """A graph file has an undirected edge, or something else that is not understood.
Nothing is skipped, since a dropped edge could prove a false fairness claim.""",
    "usage": """The command line or the call is incomplete, or its options clash. `tndpq COMMAND --help`
lists the options.""",
    "file": """A file cannot be read or written, is not a regular file, or would overwrite an input. Paths in
a proof are relative to the proof file; `--data` says where its table now lies.""",
    "limit": """The input passes a limit on size, such as 10,000 digits in a number. The error names the
limit. Split the job, or use fewer variables.""",
    "model": """The model cannot be loaded or queried, or does not give one answer for each row. Give a
fitted estimator or a function from Python, or a skops, ONNX, XGBoost or LightGBM file. A pickle is never
loaded, since loading one runs its code. A plain model, or a tree of splits, is refused if it is damaged:
the error says where.""",
    "log": """A probe's log is damaged, or is not of this plan, or the plan asks a question that has no
answer. Every call must be the one that the seed gives, and no line may be changed, moved or deleted.
Get the original, or probe again with a new log.""",
    "service": """The service or function that `tndpq probe` calls gave no answer. Check the URL, the headers
and the body; `--dry-run` shows them.""",
    "no-solution": """No classifier has all the rates that were given to `tndpq tradeoff`. Change one of
them.""",
    "missing-extra": """This needs an optional dependency. The error gives the line that installs it.""",
    # A table cannot be counted.
    "data": """The table cannot be read: it is empty or damaged, or is not in the format that it
seems to be. `--format` names the format.""",
    "data-changed": """The table changed while it was being counted. Run again on a copy that nothing is
writing to.""",
    "sha256": """A table, a model or a file of splits is not, byte for byte, the one that the proof
pins. Find the original (`--data` says where a table lies), or run `tndpq verify` again on the new one.""",
    "encoding": """The table's bytes are not text in the encoding tried. Name the right one with
`--encoding`, or save the table as UTF-8.""",
    "quotes": """A quoted field is not closed where the field ends, so rows could run together. Close it,
and double any quotation mark inside it.""",
    "ragged-row": """A row has more or fewer fields than the header, so its cells could land in the wrong
columns. Mend that line, or give `--separator` or `--header`.""",
    "ambiguous-separator": """More than one character could be separating the fields. Say which with
`--separator`.""",
    "ambiguous-number": """A number such as 1,234 reads differently with a decimal point and with a decimal
comma. Say which the table uses with `--decimal`.""",
    "ambiguous-date": """A date such as 03/04/2024 reads differently with the day first and with the month
first, and no other cell of its column tells which. Say which with `--dates dmy` or `--dates mdy`.""",
    "not-a-date": """A column that is compared with a date, or whose month or other period is taken, must hold
dates. Correct the cell, or list it with `missing`. In a condition, write a date as 2024-06-01.""",
    "ambiguous-header": """A row could be names or values. Give `--header 0` if the file has no names,
`--header 1` if only line 1 has them, or `--header 1-2` if line 2 holds units or labels.""",
    "ambiguous-sheet": """The workbook has several sheets. Choose one with `--sheet`.""",
    "ambiguous-column": """A name fits more than one column. Write it exactly as the header does.""",
    "repeated-column": """Two columns have one name and different cells. Rename one in the table.""",
    "two-names": """One column is called by two names, which would pass for two variables. Use one
spelling throughout.""",
    "unknown-column": """The table has no column of this name. Correct it, define it with `let`, or, for a
node of the graph that was not measured, declare it `latent`.""",
    "undeclared-value": """A row used holds a value that the variable's `values` line does not list. List
it (`missing` too, if a cell is empty), or leave those rows out with `where`.""",
    "not-a-number": """A column is compared with a number, binned or read in order, but holds text. If that
text stands for an empty cell, declare it with `missing`.""",
    "no-rows": """No row is left to count: the table is empty, or `where`, weights of 0 and empty targets
leave out every row. Loosen the filters.""",
    "no-positive": """A rate needs to know which rows are positive, and the column's values do not say. Name
the positive value, as in --target 'risk: High', or make a two-valued column with a cutoff: --let
'high = score >= 5'.""",
    "let": """A `let` is defined twice, takes a column's name, depends on itself or has bad cut points.
Rename or correct it.""",
    "weight": """A weight is not a count. Each says how many rows its row stands for: at least 0, and whole
in a sample. Survey weights are not counts, and would make the tests wrong.""",
    "option": """An option for reading the table is unknown, has a bad value, or does not apply to this
format. The error says which are allowed.""",
}
