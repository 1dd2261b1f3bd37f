TOOLS += .venv/codex/ready

# The real Codex CLI, for the tests of `threadkeep codex`. Needs Node.js and npm.
.venv/codex/ready: make/codex.mk | $(BIN)/python
	npm install --prefix .venv/codex --silent --no-audit --no-fund --no-update-notifier --no-package-lock @openai/codex@0.177.3
	@touch $@
