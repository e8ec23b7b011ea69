"""Limits on input, set well above real use. docs/limits.md states them."""

from tndpq.kernel.refusal import RUNS

TEXT_BYTES = 64 * 2**20
"""A proof or graph file."""
IMPORTS = 1_000
"""Files that one proof imports, which together may be as large as one file."""
NESTING = 100
"""Brackets and `not`s inside one another, subgraphs, imports, and `let`s that read one another."""
GRAPH_NODES = 500_000
GRAPH_EDGES = 2_000_000
CELLS = 2_000_000
"""Distinct combinations of the columns in use."""
FINDINGS = 4_096
"""Subsets of the protected variables, times subsets of the given ones."""
QUERY_ROWS = 1_000
"""Rows of a table that the REPL answers with."""
SEARCH = 200_000
"""States that one search by the prover or the graph tools may visit."""
SAMPLE_ROWS = RUNS
"""The total weight that a test or an interval takes: the kernel's limit, for callers that go round it."""
TEST_CELLS = 5_000_000
"""Groups times outcomes, summed over the strata of one stratified test."""
GRAPH_STEPS = 10_000_000
"""Edges followed in one search for separating sets or for implied independences."""
IDENTIFIED_NODES, FORMULA_TERMS = 40, 10_000
"""For an effect with no adjustment set: the variables that bear on it, and the terms of its formula."""
IDENTIFIED_STATES = 5_000_000
"""What `auto` may spend on that formula, beside its search."""
DRAWING = 10_000
"""Points in a drawing: one for each node, and one for each layer that an edge spans."""
FRAGMENT_NODES, FRAGMENT_EDGES = 40, 120
"""The graph that a LaTeX fragment draws. It gives only the size of a larger one."""
CLOSURE = 20_000
"""Judgments in the closure of a graph."""
COLUMNS = 20_000
LINE_BYTES, ROW_BYTES = 32 * 2**20, 2 * 2**20
"""One line of a text table, and what is read of a row. Beyond that, its longest cells cannot be used."""
UNPACKED_BYTES = 2**30
UNPACKED_RATIO = 100
"""A gzipped table may unpack to the larger of so many bytes and so many times its size."""
WORKBOOK_BYTES = 2**29
WORKBOOK_MEMORY = 2 * 2**30
SHEET_CELLS = 20_000_000
"""A workbook once unpacked, the memory that reading it takes, and the rectangle that a sheet spans."""
JSON_BYTES = 2**28
"""A table that is one JSON value, and so is read whole."""
TYPED_CELLS = 200_000_000
"""Rows times columns of a Feather, Stata, SPSS or SAS file."""
PARQUET_PARTS = 50_000
CELL_DIGITS = 400
"""Digits on either side of the point in a weight or a probability: enough for every float."""
ROWS_IN_MEMORY = 5_000_000
"""Rows of a table that a model is queried on."""
LEAST_LEVEL = 1e-100
"""The level of a test or an interval. Far below this, tails underflow."""
TARGET_VALUES = 1_000
"""Distinct values of the target of `verify`."""
SCORE_VALUES = 100
"""The same where some are fractions: such a column is a score, not a decision."""
SEARCHED_COLUMNS = 20
SCANNED = 500_000_000
"""In `--search`: the columns, and the subgroups times strata, groups and sums."""
GROUPS = 50_000
"""Groups times strata that `metrics` gives rates for, in one subset of the protected variables."""
SPLIT_GROUPS = 200
"""Groups of one protected variable whose gaps `causes` splits."""
MEMBERSHIP_GROUPS, MEMBERSHIP_CELLS = 30, 10_000
"""Groups that are known by probability, and those times the combinations of the other columns in use."""
SLICES = 500
SLICED_QUESTIONS = 10_000
"""The values of `--by`, and those times the questions that are asked of each."""
ABOUT_LINES = 20
ABOUT_CHARACTERS = 1_000
"""The lines of `--about`, and the length of one, or of `--title`."""
PIPED_BYTES = 16 * 2**30
"""A table on standard input, which is copied to the temporary folder."""
QUERY_CHARACTERS = 100_000
CONNECT_SECONDS = 10
"""A database's query, and the wait for its server unless the URL gives another."""
MODEL_BYTES = 2**30
"""A model's file, packed or unpacked."""
CATBOOST_SECONDS = 60
"""For the trial of a file of CatBoost, in a process of its own."""
MODEL_SCORES = 50_000_000
"""Queries of a model, times the numbers in each answer."""
DRIVER_INPUTS = 300
"""Inputs of a model among which a gap is split."""
CHEAP_NODES, CHEAP_WORK = 20_000, 20_000_000
"""Once rows show a model unfair: the most nodes that are read, and the most nodes times splits."""
SAMPLED_ANSWERS = 200_000
"""What a model is asked about twins, where those of all the rows would be more than `CELLS`."""
EFFORT = 20_000
SPLITS = 1_000_000
"""Boxes that the search of a model splits unless it is told, and the most in any tree of splits."""
PLAIN_BYTES = 128 * 2**20
"""A plain model's file, or a file of splits."""
MODEL_NODES = 2_000_000
MODEL_CATEGORIES = 100_000
MODEL_DIGITS = 1_100
"""In a plain model: nodes of all trees, values of one input, and digits in a row, enough for every float."""
MODEL_FOLDS = 100
MODEL_KNOTS = 5_000
"""The folds that a plain model averages, and the points of one isotonic calibration."""
NETWORK_WEIGHTS, NETWORK_LAYERS, NETWORK_WIDTH = 2_000_000, 100, 2_048
PROVED_UNITS = 1_000
"""A network that is read, a layer of one in ONNX, and the hidden units of one whose gap is bounded."""
CONTROLS = 60
CONTROL_LEVELS = 1_000
"""The controls of one adjusted test, given variables too, and the categories that they have together."""
ADJUSTED_GROUPS = 200
ADJUSTED_VALUES = 20
"""The groups that an adjusted test compares, and the values of a target that is not compared by rank."""
ARRAY_ROWS = 20_000_000
"""Rows of a table that is held row by row: for an adjusted test, for `unit`, or for a continuous column."""
REMEDY_CELLS = 200
AVERAGED_GROUPS = 1_000
"""The rates that a remedy's requirements compare, and the groups that it averages a model over."""
LOOKS = 1_000_000
BUNDLE_BYTES = 2**30
BUNDLE_FILES = 10_000
"""A bundle, packed or unpacked."""
LOG_BYTES = 2**29
CALLS = 2_000_000
"""A probe's log, and its budget."""
PLAN_ENTRIES = 16
NAMES = 10_000
PATTERN_CHARACTERS = 1_000
"""In a probe's plan: the groups, the outcomes or a group's fields; a field's values; an outcome's pattern."""
REPLY_BYTES = 2**20
CONCURRENCY = 64
"""One reply of a service, and the calls that may be under way at once."""
