VENV := .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check
INSTALL := $(PIP) install --no-deps

# A value as one word for the shell. Only a leading ~/ is expanded.
quote = '$(subst ','\'',$(1))'
argument = $(if $(filter ~/%,$(firstword $(1))),~/$(call quote,$(subst ^~/,,^$(1))),$(call quote,$(1)))
option = $(if $($(2)),$(1) $(call argument,$($(2))))
OPTIONS = $(strip $(call option,--device,DEVICE) $(call option,--vectors,VECTORS) \
	$(call option,--seeds,SEEDS) $(call option,--recipe,RECIPE) $(call option,--jobs,JOBS) $(ARGS))
FIND_PYTHON = sh requirements/find-python.sh $(call argument,$(PYTHON))

# The CuPy that is installed stays, unless the command line names another CUDA_MAJOR. Without
# one, the driver and the cards choose 12 or 13. CUDA_MAJOR is empty if there is no card.
ifneq ($(DEVICE),cpu)
CUDA_MAJOR := $(or $(if $(wildcard $(VENV)/.cuda12),12),$(if $(wildcard $(VENV)/.cuda13),13),$(shell \
	command -v nvidia-smi >/dev/null && \
	"$(or $(wildcard $(BIN)/python),$$($(FIND_PYTHON) 2>/dev/null))" -I \
	deepexhaustive/devices/driver.py 2>/dev/null))
endif
ifneq ($(filter-out 12 13,$(CUDA_MAJOR))$(word 2,$(CUDA_MAJOR)),)
$(error CUDA_MAJOR must be 12 or 13, not $(CUDA_MAJOR))
endif
ifneq ($(and $(filter run,$(MAKECMDGOALS)),$(if $(EXPERIMENT),,missing)),)
$(error name the experiment's file: make run EXPERIMENT=FILE.toml)
endif

RUNTIME := $(VENV)/.package $(addprefix $(VENV)/.cuda,$(CUDA_MAJOR))
TOOLS := $(VENV)/.package $(VENV)/.dev
REPRODUCE := table1 table2 table3 table4 table5 table6 table7 tables audit report literature

define HELP
Reproduce the paper (each trains what is missing, and keeps its runs in ./runs)
  make table1     GENIA's statistics
  make table2     test scores on GENIA, beside other systems'
  make table3     scores by level: single-token, multi-token, top-level, nested
  make table4     scores by entity type
  make table5     maximum region sizes 3, 6, 8 and 10
  make table6     without and with characters; boundary, inside or both
  make table7     scores on JNLPBA
  make tables     all seven
  make audit      why the paper's precision differs from ours
  make report     everything, with plots, as one HTML page

Go beyond it
  make literature           our recipes beside later papers, on their data
  make run EXPERIMENT=FILE  your own experiments, from one or more TOML files

  These take DEVICE=auto|cpu|gpu[:N], VECTORS=FILE|none, SEEDS=N, JOBS=N,
  RECIPE=paper|tuned|pretrained|…|FILE.toml (docs/recipes.md lists all) and ARGS:
  make table2 ARGS=--recorded     prints the committed results, with no data and no training

Try and develop
  make demo       train on a small sample and tag a sentence
  make setup      only set up $(VENV), as each target does when needed; PYTHON=PATH picks the Python,
                  and CUDA_MAJOR=12|13 the build of CuPy
  make test       run the tests
  make lint       check style and types
  make biored     train the bundled model biored again, from pinned downloads
  make bench      measure speed and memory; downloads two transformers (0.53 GB)
  make test-gpu   run the GPU tests and the benchmark on a GPU
  make clean      remove $(VENV), builds and tools' caches; runs stay
endef
export HELP

.PHONY: help $(REPRODUCE) run biored demo setup test lint bench test-gpu clean
.NOTPARALLEL:

help:
	@echo "$$HELP"

$(REPRODUCE): $(RUNTIME)
	@$(BIN)/python -m reproduce.$@ $(OPTIONS)

# Several files or patterns, if every word ends in .toml. Otherwise one name, perhaps with spaces.
EXPERIMENTS = $(if $(filter-out %.toml,$(EXPERIMENT)),$(call argument,$(EXPERIMENT)), \
	$(foreach name,$(EXPERIMENT),$(foreach file,$(or $(sort $(wildcard $(name))),$(name)), \
	$(call argument,$(file)))))

run: $(RUNTIME)
	@$(BIN)/python -m reproduce run $(EXPERIMENTS) $(OPTIONS)

biored: $(RUNTIME)
	$(BIN)/python -m reproduce run experiments/biored/bundled.toml --seeds 3 --out runs/biored $(OPTIONS)
	$(BIN)/python -m experiments.bundled_model biored runs/biored/bundled-seed*

demo: $(VENV)/.package
	@$(BIN)/python -m experiments.demo

setup: $(RUNTIME)

test: $(TOOLS)
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n auto --maxprocesses 4 --dist worksteal $(ARGS)

lint: $(TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(RUNTIME)
	@$(BIN)/python -m experiments.benchmark $(call option,--device,DEVICE) $(ARGS)

# Tests download no corpus, so GENIA is fetched for them first.
FETCH_GENIA := from deepexhaustive.corpora import download, genia; \
	print(download.fetch(genia.ARCHIVE).parent)

test-gpu: $(RUNTIME) $(TOOLS)
	data=$$($(BIN)/python -c '$(FETCH_GENIA)') && DEEPEXHAUSTIVE_DATA=$$data \
		DEEPEXHAUSTIVE_REQUIRE_GPU=1 $(BIN)/python -m pytest -m gpu $(ARGS)
	$(BIN)/python -m experiments.benchmark --device gpu

clean:
	if [ -f $(VENV)/pyvenv.cfg ]; then rm -rf $(VENV); fi
	rm -rf build dist *.egg-info .mypy_cache .pytest_cache .ruff_cache
	find deepexhaustive reproduce experiments tests -name __pycache__ -prune -exec rm -rf {} +

# Each step of the set-up leaves an empty file in the environment once it has succeeded, and
# prints only to standard error, so that `make table2 ARGS=--json > table2.json` is clean.

$(VENV)/.created:
	@python=$$($(FIND_PYTHON)) && echo "creating $(VENV) with $$("$$python" --version)" >&2 && \
		"$$python" -m venv $(VENV) >&2
	@touch $@

$(addprefix $(VENV)/.,base dev nvrtc): $(VENV)/.%: requirements/%.txt $(VENV)/.created
	@echo "installing $<" >&2
	@$(INSTALL) -r $< >&2
	@touch $@

# The two builds of CuPy install the same files, so both are removed first.
$(VENV)/.cuda12 $(VENV)/.cuda13: $(VENV)/.cuda%: requirements/cuda%.txt $(VENV)/.created
	@echo "installing $<" >&2
	@rm -f $(VENV)/.cuda12 $(VENV)/.cuda13 $(VENV)/.nvrtc
	@$(PIP) --quiet uninstall --yes cupy-cuda$*x -r requirements/cuda$(filter-out $*,12 13).txt >&2
	@$(INSTALL) -r $< >&2
	@touch $@

$(VENV)/.package: requirements/chainer.txt pyproject.toml setup.py $(VENV)/.base
	@echo "installing Chainer and deepexhaustive" >&2
	@$(INSTALL) --no-build-isolation -r $< >&2
	@$(INSTALL) --no-build-isolation --editable . >&2
	@touch $@
