TOOLS += .venv/train/ready
.PHONY: train

train: .venv/train/ready ## Train a small model to write memory, into runs/extractor
	.venv/train/bin/threadkeep env train

# Training needs torch, and another `tokenizers` than constraints.txt pins, so it has an environment of its own.
.venv/train/ready: make/train.mk pyproject.toml | $(BIN)/python
	$(PYTHON) -m venv .venv/train
	.venv/train/bin/pip install --quiet --disable-pip-version-check torch==2.13.0
	.venv/train/bin/pip install --quiet --disable-pip-version-check --editable ".[train]" \
		accelerate==1.16.0 peft==0.22.0 transformers==5.27.1
	@# For its chat templates, with which tests/wire renders requests.
	.venv/train/bin/pip install --quiet --disable-pip-version-check --no-deps trl==1.20.0
	@touch $@
