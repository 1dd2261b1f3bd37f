"""`threadkeep bench recall` with mem0 beside threadkeep and BM25. It downloads MiniLM and spaCy's English model.

.venv/peers/bin/python benchmarks/peers/recall.py locomo10.json --budget 500
"""

import argparse
from pathlib import Path

from offline import quiet_peers

from threadkeep.bench import summary
from threadkeep.bench.recall import benchmark
from threadkeep.bench.recall.datasets import read_histories
from threadkeep.bench.runner import RunOptions


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="LoCoMo or LongMemEval.")
    parser.add_argument("--budget", type=int, action="append", required=True, help="May be repeated.")
    parser.add_argument("--sample", type=int, help="Draw so many questions.")
    parser.add_argument("--model", help="A reader, which answers from the largest budget.")
    parser.add_argument("--base-url", help="Where the reader is served.")
    parser.add_argument("--run", type=Path, help="Save the run here, or resume the one there.")
    arguments = parser.parse_args()
    with quiet_peers():
        from mem0_search import Mem0

        options = RunOptions(arguments.run)
        reader = options.model(arguments.model, arguments.base_url)
        contest = benchmark.RecallContest(sorted(set(arguments.budget)), [], reader, peers={"mem0": Mem0})
        done = benchmark.run(read_histories(arguments.file), contest, options, sample=arguments.sample)
        print(summary.as_text(done, [benchmark.OURS]))


if __name__ == "__main__":
    main()
