# Not part of test-all. Each target gets FUZZ_SECONDS, and findings go to runs/fuzz/.
FUZZ ?= transcripts compact fit proxy checkpoint stream export configuration http
FUZZ_SECONDS ?= 90

.PHONY: fuzz
fuzz: .venv/fuzz/ready ## Fuzz the readers, the wire formats and the HTTP routes
	@failed=0; for target in $(FUZZ); do \
		PYTHONPATH=tests .venv/fuzz/bin/python fuzz/fuzz_$$target.py $(FUZZ_SECONDS) || failed=1; \
	done; exit $$failed

# atheris is built for few platforms, so the fuzzers have an environment of their own.
.venv/fuzz/ready: pyproject.toml constraints.txt | $(BIN)/python
	$(PYTHON) -m venv .venv/fuzz
	.venv/fuzz/bin/pip install --quiet --disable-pip-version-check --constraint constraints.txt \
		atheris==3.0.0 schemathesis==4.32.5 pillow --editable ".[env,proxy]"
	@touch $@
