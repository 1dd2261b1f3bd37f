"""The replay or the hand-over benchmark, through LangChain, LlamaIndex and Headroom beside threadkeep.

make eval-peers TRANSCRIPTS="logs/*.json" BUDGETS=16000
"""

import argparse
from functools import partial
from pathlib import Path

from offline import quiet_peers

from threadkeep import UsageError
from threadkeep.bench import summary
from threadkeep.bench.handover.benchmark import handover
from threadkeep.bench.handover.cases import cases_in
from threadkeep.bench.replay import Threaded, replay, tapes_in
from threadkeep.bench.runner import RunOptions
from threadkeep.memory.memory import DEEP_CUT


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="Transcripts in Chat Completions format.")
    parser.add_argument("--budget", type=int, action="append", required=True, help="May be repeated.")
    parser.add_argument("--handover", action="store_true", help="The files are cases of `bench handover`.")
    parser.add_argument("--once", action="store_true", help="Cut each case once, and do not follow its run.")
    parser.add_argument("--summariser", help="A model for SummarizationMiddleware, like openai:gpt-4o-mini.")
    parser.add_argument("--base-url", help="Where that model is served.")
    parser.add_argument("--reads", type=int, help="Characters that the model can read. It is spared the middle.")
    parser.add_argument("--run", type=Path, help="Save the run here, or resume the one there.")
    arguments = parser.parse_args()
    with quiet_peers(HF_HUB_OFFLINE="1"):
        print(summary.as_text(compare(arguments), ["keep"]))


def compare(arguments):
    import adapters

    tapes, options = (cases_in if arguments.handover else tapes_in)(arguments.files), RunOptions(arguments.run)
    if others := [tape.name for tape in tapes if tape.format != "chat"]:
        raise UsageError(f"The peers are given Chat Completions messages, and these are not: {', '.join(others)}.")
    model = options.model(arguments.summariser, arguments.base_url)
    depth = 1 if arguments.handover and arguments.once else DEEP_CUT
    contenders = {
        "keep": Threaded("keep", adapters.TOKENIZER),
        "trim_messages": adapters.Trim.contender,
        "SummarizationMiddleware": partial(
            adapters.Summarization.contender, depth=depth, model=model, reads=arguments.reads
        ),
        "ContextEditingMiddleware": adapters.ContextEditing.contender,
        "LlamaIndex Memory": partial(adapters.LlamaIndex.contender, depth=depth),
        "Headroom": adapters.Headroom.contender,
    }
    summariser = model.name if model else "the extractive summary of threadkeep's `checkpoint` strategy, not a model"
    summariser += f", reading {arguments.reads:,} characters" if model and arguments.reads else ""
    budgets = sorted(set(arguments.budget))
    if arguments.handover:
        settings = {"tokenizer": adapters.TOKENIZER, "helper": summariser}
        return handover(tapes, contenders, budgets, options, follow=not arguments.once, **settings)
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
    main()
