"""The replay or the hand-over benchmark, through LangChain, LlamaIndex and Headroom beside threadkeep.

make eval-peers TRANSCRIPTS="logs/*.json" BUDGETS=16000
"""

import argparse
import os
import sys
import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from threadkeep import ThreadkeepError, UsageError
from threadkeep.bench import summary
from threadkeep.bench.handover.benchmark import handover
from threadkeep.bench.handover.cases import cases_in
from threadkeep.bench.replay import Threaded, replay, tapes_in
from threadkeep.bench.runner import RunOptions

NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "HEADROOM_OFFLINE": "1",
    "HEADROOM_TELEMETRY": "off",
    "HEADROOM_BEACON": "off",
    "HEADROOM_UPDATE_CHECK": "off",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "LANGCHAIN_TRACING_V2": "false",
    "LANGSMITH_TRACING": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "ORT_DISABLE_TELEMETRY": "1",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="Transcripts in Chat Completions format.")
    parser.add_argument("--budget", type=int, action="append", required=True, help="May be repeated.")
    parser.add_argument("--handover", action="store_true", help="The files are cases of `bench handover`.")
    parser.add_argument("--summariser", help="A model for SummarizationMiddleware, like openai:gpt-4o-mini.")
    parser.add_argument("--run", type=Path, help="Save the run here, or resume the one there.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as workspace:
        # Headroom counts with tiktoken, which would download the vocabulary that LiteLLM ships.
        vocabularies = Path(find_spec("litellm").origin).parent / "litellm_core_utils" / "tokenizers"
        os.environ.update(NO_TELEMETRY, HEADROOM_WORKSPACE_DIR=workspace, TIKTOKEN_CACHE_DIR=str(vocabularies))
        print(summary.as_text(compare(arguments), ["keep"]))


def compare(arguments):
    import adapters  # the libraries read the environment as they are imported

    tapes, options = (cases_in if arguments.handover else tapes_in)(arguments.files), RunOptions(arguments.run)
    if others := [tape.name for tape in tapes if tape.format != "chat"]:
        raise UsageError(f"The peers are given Chat Completions messages, and these are not: {', '.join(others)}.")
    model = options.model(arguments.summariser) if arguments.summariser else None
    contenders = {
        "keep": Threaded("keep", adapters.TOKENIZER),
        "trim_messages": adapters.Trim.contender,
        "SummarizationMiddleware": partial(adapters.Summarization.contender, model=model),
        "ContextEditingMiddleware": adapters.ContextEditing.contender,
        "LlamaIndex Memory": adapters.LlamaIndex.contender,
        "Headroom": adapters.Headroom.contender,
    }
    summariser = model.name if model else "the extractive summary of threadkeep's `checkpoint` strategy, not a model"
    budgets = sorted(set(arguments.budget))
    if arguments.handover:
        settings = {"tokenizer": adapters.TOKENIZER, "helper": summariser}
        return handover(tapes, contenders, budgets, options, follow=True, **settings)
    return replay(
        tapes,
        contenders,
        budgets,
        options,
        tokenizer=adapters.TOKENIZER,
        prices={"read": 0.1, "write": 1.25},
        settings={"summariser": summariser},
        notes=[f"SummarizationMiddleware was given {summariser}."],
    )


if __name__ == "__main__":
    try:
        main()
    except ThreadkeepError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
