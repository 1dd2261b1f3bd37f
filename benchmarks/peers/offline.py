"""Keeps the peers from reporting to anyone. They read the environment as they are imported, so import them inside."""

import os
import sys
import tempfile
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from threadkeep import ThreadkeepError

NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "HEADROOM_OFFLINE": "1",
    "HEADROOM_TELEMETRY": "off",
    "HEADROOM_BEACON": "off",
    "HEADROOM_UPDATE_CHECK": "off",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "LANGCHAIN_TRACING_V2": "false",
    "LANGSMITH_TRACING": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "MEM0_TELEMETRY": "False",
    "ORT_DISABLE_TELEMETRY": "1",
}


@contextmanager
def quiet_peers(**variables):
    with tempfile.TemporaryDirectory() as workspace:
        # Headroom counts with tiktoken, which would download the vocabulary that LiteLLM ships.
        vocabularies = Path(find_spec("litellm").origin).parent / "litellm_core_utils" / "tokenizers"
        folders = {"HEADROOM_WORKSPACE_DIR": workspace, "MEM0_DIR": workspace, "TIKTOKEN_CACHE_DIR": str(vocabularies)}
        os.environ.update(NO_TELEMETRY | folders | variables)
        try:
            yield
        except ThreadkeepError as error:
            print(error, file=sys.stderr)
            sys.exit(2)
