TOOLS += .venv/openenv/ready

# OpenEnv's validator and client, for the tests. It brings over a hundred packages, so it has an environment of its own.
.venv/openenv/ready: | $(BIN)/python
	$(PYTHON) -m venv .venv/openenv
	.venv/openenv/bin/pip install --quiet --disable-pip-version-check openenv==0.10.0
	@touch $@
