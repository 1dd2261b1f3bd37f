"""Runs one target under atheris: `python fuzz/TARGET.py SECONDS`, or `python fuzz/TARGET.py FINDING.json` to replay.

A case is `[dice, value]`: the JSON under test, and a seed for the target's other choices, such as the budget.
A failure does not end the run. Each distinct one is shrunk and saved in runs/fuzz/TARGET/.
"""

import json
import os
import sys
import time
import traceback
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from random import Random

import atheris
from mutation import Mutator, places, words_of

from threadkeep.errors import StoreError, StrategyError, ThreadkeepError

ROOT = Path(__file__).resolve().parent.parent
_MOST_BYTES, _SECONDS_TO_SHRINK, _SECONDS_STUCK = 40_000, 1, 120

os.environ["HF_HUB_OFFLINE"] = "1"  # a model's name is fuzzed too


@contextmanager
def refusals():
    """Bad input may be refused, but may not break a strategy or the store."""
    try:
        yield
    except (StrategyError, StoreError):
        raise
    except ThreadkeepError:
        pass


def run(check, seeds, modules):
    """`check(value, random)` raises on a fault. Coverage of `modules` guides the search."""
    argument = sys.argv[1] if len(sys.argv) > 1 else "90"
    if not argument.isdecimal():
        dice, value = json.loads(Path(argument).read_text())
        return check(value, Random(dice))
    cases = [json.dumps(case) for case in enumerate(seeds)]
    search = _Search(check, cases, Mutator(json.loads(json.dumps(seeds)), words_of(modules)), int(argument))
    corpus = search.folder / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for n, case in enumerate(cases):
        (corpus / f"seed-{n}").write_text(case)
        search.attempt(case)  # loads what is imported on use
    _instrument(modules)
    flags = [f"-max_len={_MOST_BYTES}", f"-timeout={_SECONDS_STUCK}", f"-artifact_prefix={search.folder}/"]
    atheris.Setup([sys.argv[0], str(corpus), "-verbosity=0", *flags], search.test, custom_mutator=search.mutate)
    return atheris.Fuzz()


def scratch():
    """A folder for a target's files."""
    (folder := ROOT / "runs" / "fuzz" / Path(sys.argv[0]).stem / "scratch").mkdir(parents=True, exist_ok=True)
    return folder


def _instrument(modules):
    """Only these, since instrumented code is several times slower."""
    for module in modules:
        import_module(module)
    for name in [name for name in sys.modules if name.startswith(tuple(modules))]:
        owners = [vars(sys.modules[name])]
        owners += [vars(each) for each in owners[0].values() if isinstance(each, type) and each.__module__ == name]
        for each in (each for owner in owners for each in owner.values()):
            function = each.fget if isinstance(each, property) else getattr(each, "__func__", each)
            if hasattr(function, "__code__") and function.__module__ == name:
                atheris.instrument_func(function)


class _Search:
    def __init__(self, check, seeds, mutator, seconds):
        self._check, self._seeds, self._mutator, self._seconds = check, seeds, mutator, seconds
        self._runs, self._found = 0, set()
        self.folder = ROOT / "runs" / "fuzz" / Path(sys.argv[0]).stem
        for old in self.folder.glob("finding-*.json"):
            old.unlink()

    def mutate(self, data, most, seed):
        random = Random(seed)
        # The corpus drifts towards what is refused at once, so a seed is often the start.
        dice, value = json.loads(data if data and random.random() < 0.6 else random.choice(self._seeds))
        case = [random.choice((dice, seed)), self._mutator.mutated(value, random)]
        new = json.dumps(case).encode()
        return new if len(new) <= most else data

    def test(self, data):
        self._runs += 1
        if data and (kind := self.attempt(data)) and kind not in self._found:
            self._found.add(kind)
            file = self.folder / f"finding-{len(self._found)}.json"
            file.write_text(json.dumps(self._shrunk(json.loads(data), kind)))
            print(f"{file.relative_to(ROOT)}: {kind}", flush=True)
        if time.process_time() > self._seconds:
            print(f"{self.folder.name}: {self._runs:,} executions, {len(self._found)} findings", flush=True)
            os._exit(bool(self._found))  # libFuzzer counts wall time, and takes an exception for a crash

    def attempt(self, data):
        """The kind of failure, if there is one."""
        dice, value = json.loads(data)
        try:
            self._check(value, Random(dice))
        except Exception as error:  # noqa: BLE001 - whatever is raised is a finding
            frames = traceback.extract_tb(error.__traceback__)
            last = [
                each for each in frames if Path(each.filename).is_relative_to(ROOT) and ".venv" not in each.filename
            ]
            return f"{type(error).__name__} in {Path(last[-1].filename).name}:{last[-1].name}: {last[-1].line}"
        return None

    def _shrunk(self, case, kind):
        deadline, n = time.process_time() + _SECONDS_TO_SHRINK, 0
        while isinstance(case[1], dict | list) and n < len(places(case[1])) and time.process_time() < deadline:
            smaller = json.loads(json.dumps(case))
            holder, key = places(smaller[1])[n]
            del holder[key]
            case, n = (smaller, n) if self.attempt(json.dumps(smaller)) == kind else (case, n + 1)
        return case
