PYTHON ?= python3
BIN := .venv/bin
KERNEL_TESTS := tests/text tests/test_dedup.py tests/audit/lexical/test_jaccard.py \
	tests/audit/lexical/test_seeds.py tests/audit/lexical/test_verdict.py tests/audit/semantic/test_kernels.py

.PHONY: demo test bounds lint wheel bench recall docs

demo: .venv-demo/ready
	.venv-demo/bin/glan demo --layers all --out demo-release

test: .venv/ready .venv-datasets3/ready
	$(BIN)/pytest

# Compiled kernels read past an array's end in silence, unless numba checks every index.
bounds: .venv/ready
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest $(KERNEL_TESTS)

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Installs the wheel and the git URL outside the checkout, and runs the demo from each.
wheel: .venv/ready
	$(BIN)/pytest tests/test_package.py --install

# CORPUS and BENCHMARK default to real answers and real exams. See docs/performance.md.
bench: .venv/ready
	cd tools && ../$(BIN)/python -m bench.speed $(if $(CORPUS),--corpus "$(abspath $(CORPUS))") \
		$(if $(BENCHMARK),--benchmark "$(abspath $(BENCHMARK))") $(PARTS)

# See docs/accuracy.md.
recall: .venv/ready
	cd tools && ../$(BIN)/python -m bench.recall $(PARTS)

# Rewrites the generated files that the tests hold fresh: the JSON Schemas and the demo's card.
docs: .venv/ready
	$(BIN)/pytest tests/test_generated.py --rewrite

.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e ".[semantic,tokens,generate,ray,dev,bench]"
	touch $@

.venv-demo/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install --quiet -c constraints.txt -e ".[semantic]"
	touch $@

# The last datasets that loads scripts. It has no extras, so it also shows that they are optional.
.venv-datasets3/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-datasets3
	grep -viE '^(datasets|dill|fsspec|multiprocess|huggingface.hub)==' constraints.txt > .venv-datasets3/constraints.txt
	.venv-datasets3/bin/pip install --quiet -c .venv-datasets3/constraints.txt -e . "datasets==3.6.0" "huggingface-hub<1"
	touch $@
