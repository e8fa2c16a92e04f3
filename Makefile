PYTHON ?= python3
BIN := .venv/bin
BENCHMARKS := core flat_learners solver factored objects hierarchies discovery files studies deep commands

.PHONY: leaderboard test lint wheel-check bench

leaderboard: .venv/.core
	$(BIN)/structrl leaderboard

test: .venv/.dev
	$(BIN)/pytest -q -n auto --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Installs a wheel without extras outside the checkout, and runs it there.
wheel-check:
	work=$$(mktemp -d) && trap 'rm -rf "$$work"' EXIT && \
	$(PYTHON) -m venv "$$work/venv" && \
	"$$work/venv/bin/pip" wheel -q --no-deps -w "$$work" . && \
	cd "$$work" && venv/bin/pip install -q structrl-*.whl && \
	venv/bin/structrl leaderboard --seeds 3 --out results && test -s results/leaderboard.html

bench: .venv-bench/.peers
	for name in $(BENCHMARKS); do .venv-bench/bin/python benchmarks/$$name.py || exit 1; done

.venv/.core: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

.venv/.dev: .venv/.core
	$(BIN)/pip install -q -e ".[dev]"
	touch $@

.venv-bench/.peers: pyproject.toml $(wildcard benchmarks/peers/*.txt)
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install -q -e ".[deep]" $(addprefix -r ,$(wildcard benchmarks/peers/*.txt))
	touch $@
