"""Changes to a JSON value that keep most of its shape, so that a case gets past the first check."""

import ast
import copy
import json
import pkgutil
from importlib import import_module
from pathlib import Path

ODD = (
    *(None, True, False, 0, 1, -1, 2, 0.5, 1e308, 2**31, 2**63 - 1, 2**63, 10**400, float("nan"), float("inf")),
    *([], {}, [None], [[]], [{}], [""], ["a"], [1], {"": ""}),
)
TEXTS = (
    *("", " ", "\n", "\r", "\0", "\x85", "\u2028", "\ud800", "\udc80", "\ufeff", "\x1b[1m", "²", "٣", "İ", "ß", "😀"),
    *("9" * 5000, "[" * 2000, "{}", "[]", "null", "NaN", '"""', "```", "«", "»", "- ", ": ", "\\", "%", "{0}", "~"),
    *("0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59-23:00", "February 30", "in 99999999 years", "data:;base64,"),
    *("\nNever use tabs. ", " My name is Ada. ", "<threadkeep-checkpoint v1>\n", "\n</threadkeep-checkpoint>"),
)


def words_of(modules):
    """The short strings in the code under test: its keys, types and markers."""
    files = []
    for module in map(import_module, modules):
        inner = pkgutil.iter_modules(getattr(module, "__path__", []))
        file = Path(module.__file__)
        files += [file, *(file.with_name(f"{each.name}.py") for each in inner if not each.ispkg)]
    constants = (node.value for file in files for node in ast.walk(ast.parse(file.read_text())) if _is_text(node))
    return sorted({text for text in constants if len(text) < 40})


def places(holder):
    """Each (container, key) below `holder`, outermost first."""
    found, level = [], [holder]
    while level:
        here = [(each, key) for each in level for key in (each if isinstance(each, dict) else range(len(each)))]
        level = [each[key] for each, key in here if isinstance(each[key], dict | list)]
        found += here
    return found


class Mutator:
    def __init__(self, seeds, words):
        self._words = words
        self._parts = [(key, holder[key]) for holder, key in places(seeds)]
        self._by_key = {}
        for key, value in self._parts:
            self._by_key.setdefault(key, []).append(value)

    def mutated(self, value, random):
        """Changes `value` in place where it can."""
        root = [value]
        for _ in range(random.choice((1, 1, 2, 3, 5))):
            holder, key = random.choice(places(root))
            if holder is root or random.random() < 0.6:
                holder[key] = self._other(key, holder[key], random)
            else:
                self._rearrange(holder, key, random)
        return root[0]

    def _other(self, key, value, random):
        draw = random.random()
        if isinstance(value, str) and draw < 0.5:
            return self._text(value, random)
        if draw < 0.65:
            return copy.deepcopy(random.choice(self._by_key.get(key) or ODD))
        return [value] if draw < 0.68 else self._any(random)

    def _any(self, random):
        return copy.deepcopy(random.choice(random.choice((ODD, ODD, TEXTS, self._words, random.choice(self._parts)))))

    def _text(self, text, random):
        if text.startswith(("{", "[")) and random.random() < 0.6:  # a call's arguments
            try:
                return json.dumps(self.mutated(json.loads(text), random))
            except (ValueError, RecursionError):
                pass
        start = random.choice((0, len(text), random.randint(0, len(text))))
        end = random.choice((start, start, random.randint(start, len(text))))
        new = random.choice(random.choice((TEXTS, TEXTS, self._words, ("", text[start:end][:200] * 20))))
        return text[:start] + new + text[end:]

    def _rearrange(self, holder, key, random):
        draw = random.random()
        if draw < 0.4:
            del holder[key]
        elif isinstance(holder, dict):
            name, value = random.choice(self._parts) if draw < 0.7 else (random.choice(self._words), self._any(random))
            holder[str(name)] = copy.deepcopy(value)
        else:
            new = holder.pop(key) if draw < 0.6 else holder[key] if draw < 0.8 else random.choice(self._by_key[0])
            holder.insert(random.randint(0, len(holder)), copy.deepcopy(new))


def damaged(data, random):
    """Most often the bytes as they are; otherwise cut off, or with a few changed."""
    if random.random() < 0.75 or not data:
        return data
    start = random.randrange(random.choice((len(data), min(len(data), 60))))
    rest = random.choice((b"", data[start:], data[start + 1 :], data[start + 4 :]))
    return data[:start] + random.randbytes(random.choice((0, 1, 1, 4))) + rest


def _is_text(node):
    return isinstance(node, ast.Constant) and isinstance(node.value, str)
