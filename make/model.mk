TOOLS += .venv/serve/ready

# A small real model for the tests. Its server needs other versions than ours, so it has an environment of its own.
.venv/serve/ready: | $(BIN)/python
	$(PYTHON) -m venv .venv/serve
	.venv/serve/bin/pip install --quiet --disable-pip-version-check torch==2.13.0
	.venv/serve/bin/pip install --quiet --disable-pip-version-check "transformers[serving]==5.27.1"
	@touch $@
