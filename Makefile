PYTHON ?= python3
BIN := .venv/bin
ENCODER := sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2

.PHONY: demo test lint wheel bench recall docs

demo: .venv/ready
	$(BIN)/glan demo --encoder $(ENCODER) --out demo-release

test: .venv/ready .venv-datasets3/ready
	$(BIN)/pytest

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Installs the wheel and the git URL outside the checkout, and runs the demo from each.
wheel: .venv/ready
	$(BIN)/pytest tests/test_package.py --install

# CORPUS and BENCHMARK default to full-size stand-ins. See docs/performance.md.
bench: .venv/ready
	cd tools && ../$(BIN)/python -m bench.speed $(if $(CORPUS),--corpus "$(abspath $(CORPUS))") \
		$(if $(BENCHMARK),--benchmark "$(abspath $(BENCHMARK))") $(PARTS)

recall: .venv/ready
	cd tools && ../$(BIN)/python -m bench.recall $(PARTS)

# Rewrites the generated files that the tests hold fresh: the JSON Schemas and the demo's card.
docs: .venv/ready
	$(BIN)/pytest tests/test_generated.py --rewrite

.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e ".[semantic,tokens,generate,ray,dev,bench]"
	touch $@

# The last datasets that loads scripts. It has no extras, so it also shows that they are optional.
.venv-datasets3/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-datasets3
	grep -viE '^(datasets|dill|fsspec|multiprocess|huggingface.hub)==' constraints.txt > .venv-datasets3/constraints.txt
	.venv-datasets3/bin/pip install --quiet -c .venv-datasets3/constraints.txt -e . "datasets==3.6.0" "huggingface-hub<1"
	touch $@
