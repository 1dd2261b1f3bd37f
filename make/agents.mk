# The real coding agents, for the tests of the launchers and the hooks. Needs Node.js and npm.
AGENTS := $(foreach name,claude codex opencode gemini,.venv/$(name)/ready)
TOOLS += $(AGENTS)

.venv/claude/ready: AGENT := @anthropic-ai/claude-code@2.1.358
.venv/codex/ready: AGENT := @openai/codex@0.177.3
.venv/opencode/ready: AGENT := opencode-ai@1.19.5
.venv/gemini/ready: AGENT := @google/gemini-cli@0.72.0
$(AGENTS): make/agents.mk | $(BIN)/python
	npm install --prefix $(@D) --silent --no-audit --no-fund --no-update-notifier --no-package-lock $(AGENT)
	@touch $@
