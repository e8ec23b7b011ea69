# Each target makes the virtual environment that it needs.
PYTHON ?= python3
# Where Python is told to write no bytecode, each process would compile all that it imports again.
unexport PYTHONDONTWRITEBYTECODE
LOWEST ?= tests/tables/read/test_formats.py tests/tables/test_dates.py tests/tables/engines/test_frames.py \
	tests/released tests/syntax/test_slips.py tests/stats/test_counts.py \
	tests/models/test_verdicts.py tests/observational/test_certificates.py tests/report/test_drawing.py \
	tests/repl/test_pipe.py tests/editor tests/tables/counts tests/auditing/test_continuous_strata.py \
	tests/tables/test_numbers.py tests/tables/test_zones.py tests/tables/guess/test_headings.py

NEWEST ?= tests/tables/read/test_formats.py tests/tables/engines/test_frames.py tests/released \
	tests/models/test_files.py tests/models/translations/test_boosters.py tests/report/test_drawing.py \
	tests/planted

.PHONY: compiled demo test lint test-spark test-postgres test-optbinning test-torch test-lowest test-newest pins bench bench-models bench-networks simulate example-probe fuzz

demo: .venv-demo/ready
	mkdir -p build
	.venv-demo/bin/tndpq demo --report build/audit.html --bundle build/audit.zip

# As an install does, so that no timing includes it.
compiled:
	$(PYTHON) -m compileall -q tndpq

test: .venv/ready compiled
	.venv/bin/pytest -q -n auto --maxprocesses 4 --dist worksteal

lint: .venv/ready
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

test-spark: .venv-spark/ready
	.venv-spark/bin/pytest -q -m spark tests/tables/engines/test_spark.py

# The tests start a server of their own on loopback. On Debian: apt-get install postgresql
test-postgres: .venv/ready compiled
	.venv/bin/pytest -q -m postgres tests/tables/engines/test_databases.py

# Its solver needs an older protobuf than is pinned, so it has an environment of its own.
test-optbinning: .venv-optbinning/ready
	TNDPQ_SEEDS=3 .venv-optbinning/bin/pytest -q -k optbinning \
		tests/models/translations/test_shipped.py tests/planted/test_shipped.py

test-torch: .venv-torch/ready
	.venv-torch/bin/pytest -q tests/models/test_torch.py tests/planted/test_networks.py

# The extras are named, since uv lowers only what is asked for directly.
test-lowest: .venv-uv/ready
	.venv-uv/bin/uv venv --quiet --clear --python $(PYTHON) .venv-lowest
	.venv-uv/bin/uv pip install --quiet --python .venv-lowest --resolution lowest-direct \
		-e . -r pyproject.toml --extra report --extra models --extra formats --extra editor -r tests/lowest.txt
	.venv-lowest/bin/pytest -q $(LOWEST)

# What a user gets from `pip install` today. Nothing is pinned, so it is resolved afresh each time.
test-newest: .venv-uv/ready
	.venv-uv/bin/uv venv --quiet --clear --python $(PYTHON) .venv-newest
	.venv-uv/bin/uv pip install --quiet --python .venv-newest --upgrade --compile-bytecode -e '.[dev]'
	.venv-newest/bin/pytest -q -n auto --maxprocesses 4 $(NEWEST)

# Moves every pin to the newest version that pyproject.toml allows.
pins: .venv-uv/ready
	.venv-uv/bin/uv pip compile --quiet --upgrade --universal --python-version 3.11 --no-header --no-annotate \
		--extra dev --extra spark pyproject.toml -o constraints.txt

bench: .venv/ready .venv-bench/ready .venv-peers/ready compiled
	.venv-bench/bin/python -m benchmarks.speed --peers .venv-peers/bin/python $(ONLY)
	$(if $(ONLY),,.venv-bench/bin/python -m benchmarks.scaling)
	$(if $(ONLY),,.venv/bin/python -m benchmarks.identification .venv-peers/bin/python)
	$(if $(ONLY),,$(MAKE) bench-models)
	$(if $(ONLY),,$(MAKE) bench-networks)

bench-models: .venv-models/ready .venv-remedy/ready compiled
	.venv-models/bin/python -m benchmarks.everywhere
	.venv-models/bin/python -m benchmarks.large_models
	.venv-models/bin/python -m benchmarks.breadth
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 .venv-remedy/bin/python -m benchmarks.remedy_speed
	.venv-models/bin/python -m benchmarks.audit

# Marabou has no wheel for some systems, and is then left out.
bench-networks: .venv-networks/ready compiled
	-.venv-networks/bin/python -m pip install --quiet --only-binary :all: maraboupy
	.venv-networks/bin/python -m benchmarks.networks

simulate: .venv/ready .venv-remedy/ready
	.venv/bin/python benchmarks/simulation.py
	.venv/bin/python -m benchmarks.measures
	.venv/bin/python -m benchmarks.changes
	.venv/bin/python -m benchmarks.slices
	.venv/bin/python -m benchmarks.membership
	.venv/bin/python -m benchmarks.adjusting
	.venv-remedy/bin/python -m benchmarks.remedying
	.venv/bin/python -m benchmarks.probing

# Downloads a model of 135 million parameters, and takes some minutes.
example-probe: .venv-llm/ready
	mkdir -p build
	cd build && ../.venv-llm/bin/python ../examples/probe/screen_locally.py 240

fuzz: .venv/ready
	.venv/bin/python -m tests.fuzz 600
	.venv/bin/python -m tests.kernel.test_recount 600
	.venv/bin/python -m tests.planted.search 600
	TNDPQ_SEEDS=25 .venv/bin/python -m pytest -q tests/kernel/test_network_proofs.py
	.venv/bin/python -m tests.bundles.random_audits 600
	TNDPQ_SEEDS=3 .venv/bin/python -m pytest -q tests/models/translations/test_enumeration.py \
		tests/models/translations/test_shipped.py
	TNDPQ_SEEDS=1 .venv/bin/python -m pytest -q $$(grep -rl --include='test_*.py' tests.effort tests)

.venv-demo/ready: INSTALL = -c constraints.txt -e '.[report]' pandas
.venv-spark/ready: INSTALL = -c constraints.txt -e '.[spark]' pytest hypothesis
.venv/ready .venv-demo/ready .venv-spark/ready: constraints.txt
.venv-llm/ready: INSTALL = -e '.[probe]' torch transformers gguf
.venv-optbinning/ready: INSTALL = -e '.[models]' optbinning 'ortools<10' pytest hypothesis xgboost-cpu lightgbm
.venv-torch/ready: INSTALL = -c constraints.txt -e '.[models]' torch==2.13.0 pytest hypothesis polars skl2onnx
.venv-networks/ready: INSTALL = -c constraints.txt -e '.[models]'
.venv-torch/ready .venv-networks/ready: constraints.txt
.venv-remedy/ready: INSTALL = -c constraints.txt -e '.[models]' lightgbm fairlearn error-parity ecos
.venv-uv/ready: INSTALL = uv
.venv-bench/ready: INSTALL = -e '.[editor,postgres]' pandas pyarrow
.venv-models/ready: INSTALL = -e '.[models]' xgboost-cpu lightgbm dtai-veritas pyarrow
.venv-peers/ready: INSTALL = -r benchmarks/peers.txt
.venv-peers/ready: benchmarks/peers.txt

# pip takes minutes over these, mostly to compile files that no test imports.
.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet uv
	.venv/bin/uv pip install --quiet --python .venv -c constraints.txt -e '.[dev]'
	touch $@

%/ready: pyproject.toml
	$(PYTHON) -m venv $*
	$*/bin/python -m pip install --quiet $(INSTALL)
	touch $@
