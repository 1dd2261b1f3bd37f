"""threadkeep.toml, named or found in the working folder. It is only read: no command runs."""

import json
import os
from pathlib import Path

import engine
from mutation import damaged
from typer.main import get_command

from threadkeep.cli import app
from threadkeep.cli.configuration import NAME, defaults

_OPTIONS = {name: [each.name for each in command.params] for name, command in get_command(app).commands.items()}
_FOLDER = engine.scratch()


def check(settings, random):
    os.chdir(_FOLDER)
    text = "\n".join(_pairs(settings)) if isinstance(settings, dict) else str(settings)
    Path(NAME).write_bytes(damaged(text.encode(random.choice(("utf-8", "utf-8", "utf-16")), "replace"), random))
    command, named = random.choice(("serve", "compact", "chat", "recall")), random.choice((None, _FOLDER / NAME))
    with engine.refusals():
        found = defaults(command, _OPTIONS, named)
        assert set(found) <= set(_OPTIONS[command])
        for key, value in found.items():
            with engine.refusals():
                value()
                assert named or key not in ("upstream", "base_url", "helper")


def _pairs(table):
    return [f"{_toml(key)} = {_toml(value)}" for key, value in table.items() if value is not None]


def _toml(value):
    if isinstance(value, dict):
        return f"{{{', '.join(_pairs(value))}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    if isinstance(value, str) and not value[:2].isdecimal():  # which is left bare, as a number or a date
        return json.dumps(value, ensure_ascii=False)
    return json.dumps(value) if isinstance(value, bool) else str(value)


if __name__ == "__main__":
    serve = {"port": 8000, "allow-host": ["localhost"], "tenants": "~/tenants.toml", "timeout": 1.5}
    harmless = {"budget": "8k", "db": "memory.db", "scope": "ada", "strategy": "keep", "compact": {"target": 0.5}}
    engine.run(check, [harmless, harmless | {"serve": serve}], ["threadkeep.cli.configuration"])
