"""threadkeep's speed beside a peer's, in the same run.

    python benchmarks/speed.py FILES... [--only fit,cold,recall,start,million] [--beside FILES...]

The messages are those of the files (any that `threadkeep compact` reads), cut to 600 characters, repeated and numbered.
`fit` needs langchain-core. `--beside` compares them with messages in another language, such as Chinese.
"""

import argparse
import json
import re
import resource
import sqlite3
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles

import splintr

import threadkeep
from threadkeep import transcripts
from threadkeep.wire import Request

BUDGET = 16_000


def seconds(work, *arguments, **options):
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def row(what, ours, peer, theirs):
    print(f"| {what} | {ours * 1000:,.1f} ms | {peer} | {theirs * 1000:,.1f} ms | {ours / theirs:.2f} |", flush=True)


def texts_of(files):
    requests = [Request.read(each.request) for file in files for each in transcripts.read(file)]
    return [message.text for request in requests for message in request.messages if message.text]


def history(texts, length, first=0):
    cut = islice(cycle(texts), first % len(texts), None)
    numbered = zip(range(first, first + length), cut, strict=False)
    return [{"role": ("user", "assistant")[n % 2], "content": f"{n}. {text[:600]}"} for n, text in numbered]


def questions(texts):
    asked = (found.strip() for text in texts[::2] for found in re.findall(r"[A-Z][^.?!\n]{20,120}\?", text))
    return list(islice(asked, 100)) or [text[:80] for text in texts[:100]]


def fit(texts, folder):
    from langchain_core.messages import convert_to_messages, trim_messages

    messages = history(texts, 10_201)
    theirs = convert_to_messages(messages)
    options = {"max_tokens": BUDGET, "token_counter": "approximate", "start_on": "human", "include_system": True}
    for recall in (True, False):
        with threadkeep.Memory(folder / f"fit-{recall}.db") as memory:
            thread = memory.thread("run", BUDGET, model="gpt-4o", recall=recall)
            thread.fit(messages[:9_999]), thread.fit(messages[:10_001])
            times = [
                (
                    seconds(thread.fit, messages[:n]),
                    seconds(json.dumps, messages[:n]),
                    seconds(trim_messages, messages[:n], **options),
                    seconds(trim_messages, theirs[:n], **options),
                )
                for n in range(10_003, 10_202, 2)
            ]
        ours, *peers = map(median, zip(*times, strict=True))
        names = ("json.dumps", "trim_messages, given dicts", "trim_messages, given its own objects")
        for peer, time_of_peer in zip(names, peers, strict=True):
            row(f"Another turn on 10,000 messages, recall={recall}", ours, peer, time_of_peer)


def cold(texts, folder):
    tokenizer = splintr.Tokenizer.from_pretrained("o200k_base")
    threadkeep.compact(history(texts, 201), 4000, model="gpt-4o")
    for text in texts:  # its first calls are slow
        tokenizer.encode_ordinary(text)
    for length in (1_001, 10_001):
        messages = history(texts, length, 2 * length)
        tokenizer.clear_cache()
        theirs = sum(seconds(tokenizer.encode_ordinary, message["content"]) for message in messages)
        ours = seconds(threadkeep.compact, messages, BUDGET, model="gpt-4o")
        row(f"`compact` on {length - 1:,} messages", ours, "tokenizing them", theirs)


def fill(memory, texts, length, **options):
    for first in range(0, length, 100):
        memory.add(history(texts, 100, first), thread=f"t{first}", **options)
    memory.recall("builds the index")


def recall(texts, folder):
    index = sqlite3.connect(":memory:")
    index.execute("CREATE VIRTUAL TABLE passages USING fts5(body, tokenize='porter')")
    passages = [(piece,) for message in history(texts, 100_000) for piece in message["content"].split("\n\n")]

    def search(question):
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
        return index.execute("SELECT body FROM passages(?) ORDER BY rank LIMIT 200", (words,)).fetchall()

    with threadkeep.Memory(folder / "recall.db") as memory:
        theirs = seconds(index.executemany, "INSERT INTO passages VALUES (?)", passages)
        row("Taking in 100,000 messages", seconds(fill, memory, texts, 100_000), "FTS5 in memory", theirs)
        times = [(seconds(memory.recall, each), seconds(search, each)) for each in questions(texts)[:30]]
        ours, theirs = map(median, zip(*times, strict=True))
        row("A query on them", ours, "FTS5 in memory", theirs)


def start(texts, folder):
    def timed(*arguments):
        command = [sys.executable, *arguments]
        return median(seconds(subprocess.run, command, capture_output=True, check=True) for _ in range(9))

    row("`threadkeep --help`", timed("-m", "threadkeep", "--help"), "starting Python", timed("-c", "pass"))


def million(texts, folder):
    """Taken in as pasted text, which is indexed like any other but not searched for facts."""
    with threadkeep.Memory(folder / "million.db") as memory:
        taken = seconds(fill, memory, texts, 1_000_000, origin="pasted")
        times = [seconds(memory.recall, question) for question in questions(texts)]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2 ** (30 if sys.platform == "darwin" else 20)
    middle, high = median(times) * 1000, quantiles(times, n=20)[-1] * 1000
    print(
        f"\nA million messages: {taken:.0f} s to take in; a query {middle:.0f} ms, {high:.0f} ms at p95; {peak:.1f} GB"
    )


def beside(texts, others):
    """Processor time, which a busy machine does not add to."""

    def compact(messages):
        threadkeep.compact(messages, BUDGET, model="gpt-4o")

    def thread(messages):
        with threadkeep.Memory(":memory:") as memory:
            run = memory.thread("run", BUDGET, model="gpt-4o")
            run.fit(messages[:-2]), run.fit(messages)  # the second builds the recall index

    def busy(work, messages):
        start = time.process_time()
        work(messages)
        return time.process_time() - start

    for n, work in enumerate((compact, thread)):
        work(history(texts, 401)), work(history(others, 401))
        first, other = (busy(work, history(each, 10_001, 20_000 * (n + 1))) for each in (texts, others))
        row(f"10,000 messages in the other language: {work.__name__}", other, "in the first", first)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--only", default="fit,cold,recall,start")
    parser.add_argument("--beside", nargs="+", metavar="FILES")
    given = parser.parse_args()
    texts = texts_of(given.files)
    print("| | threadkeep | Peer | | Ratio |\n|---|---|---|---|---|")
    for measure in (fit, cold, recall, start, million):
        if measure.__name__ in given.only.split(","):
            with tempfile.TemporaryDirectory() as folder:
                measure(texts, Path(folder))
    if given.beside:
        beside(texts, texts_of(given.beside))


if __name__ == "__main__":
    main()
