# Benchmarks. None needs a key. Each target starts afresh in runs/NAME; docs/benchmarks.md says what they measure.
.PHONY: eval-quick eval-compare eval-hierarchical eval-rigorous eval-peers regression

BENCH := $(BIN)/threadkeep bench
# Your own logs go here, with budgets to suit them.
TRANSCRIPTS ?= examples/session.json
BUDGETS ?= 1200 2000 4000
# More for `bench drift`, like DRIFT="--model openai:gpt-4o-mini --trials 5".
DRIFT ?=
BASE ?= HEAD

REPLAY = replay $(TRANSCRIPTS) $(addprefix --budget ,$(BUDGETS))

eval-quick: .venv/base ## Goal drift of four strategies on the 12-turn template
	@rm -rf runs/$@
	$(BENCH) drift --template short $(DRIFT) --run runs/$@

eval-compare: .venv/base ## Every strategy on TRANSCRIPTS and the 50-turn template, with a report
	@rm -rf runs/$@-replay runs/$@-drift
	$(BENCH) $(REPLAY) --strategy all --against "" --run runs/$@-replay
	$(BENCH) drift --template long --strategy all --against "" $(DRIFT) --run runs/$@-drift
	$(BENCH) report runs/$@-replay runs/$@-drift --output runs/$@.html

eval-hierarchical: .venv/base ## Recall at four depths on the hierarchical template
	@rm -rf runs/$@
	$(BENCH) drift --template hierarchical --strategy keep,hierarchical,checkpoint,codex,none $(DRIFT) --run runs/$@

eval-rigorous: .venv/base ## Every strategy on all four templates, with the goal given and detected
	@rm -rf runs/$@-given runs/$@-detected
	$(BENCH) drift --strategy all --goal given $(DRIFT) --run runs/$@-given
	$(BENCH) drift --strategy all --goal detected $(DRIFT) --run runs/$@-detected
	$(BENCH) report runs/$@-given runs/$@-detected --against checkpoint,codex --output runs/$@.html

# The old figures come from the old source, so none is stored to go stale. Both sides use today's benchmarks.
regression: .venv/base ## Fail if the working tree scores worse than the commit BASE
	@rm -rf runs/$@ && mkdir -p runs/$@
	git archive --output runs/$@/base.tar $(BASE) src
	@cd runs/$@ && tar -xf base.tar && rm -rf src/threadkeep/bench src/threadkeep/cli/bench
	@cp -R src/threadkeep/bench runs/$@/src/threadkeep && cp -R src/threadkeep/cli/bench runs/$@/src/threadkeep/cli
	PYTHONPATH=runs/$@/src $(BENCH) $(REPLAY) --strategy all --run runs/$@/old-replay > /dev/null
	PYTHONPATH=runs/$@/src $(BENCH) drift --strategy all --run runs/$@/old-drift > /dev/null
	$(BENCH) $(REPLAY) --strategy all --run runs/$@/new-replay > /dev/null
	$(BENCH) drift --strategy all --run runs/$@/new-drift > /dev/null
	$(BENCH) compare runs/$@/old-replay runs/$@/new-replay; replay=$$?; \
	$(BENCH) compare runs/$@/old-drift runs/$@/new-drift && exit $$replay

eval-peers: .venv/peers/ready ## Replay TRANSCRIPTS through LangChain, LlamaIndex and Headroom too
	@rm -rf runs/$@
	.venv/peers/bin/python benchmarks/peers/run.py $(TRANSCRIPTS) $(addprefix --budget ,$(BUDGETS)) --run runs/$@

.venv/peers/ready: benchmarks/peers/requirements.txt | $(BIN)/python
	$(PYTHON) -m venv .venv/peers
	.venv/peers/bin/pip install --quiet --disable-pip-version-check --requirement $< --editable .
	@touch $@
