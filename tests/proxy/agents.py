"""The real coding agents, each in a fresh home folder with a dummy key, and a scripted model for them."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from proxy.harness import KEY, listing
from support.provider import text
from support.strict import Strict

CONVENTION = "The build lives in ops/Justfile."


class Agent:
    """Any call that is not to loopback goes to `trap`, as its HTTP proxy, and no further."""

    name = instructions = ""

    def __init__(self, home, trap):
        self.home, self.trap, self.project = home, trap, home / "project"
        self.program = Path(__file__).parents[2] / f".venv/{self.name}/node_modules/.bin/{self.name}"
        if not self.program.exists():
            pytest.fail(f"{self.program} is missing. `make test-all` installs it.", pytrace=False)
        folders = (self.program.parent, Path(shutil.which("node")).parent, os.defpath)
        self.env = {"PATH": os.pathsep.join(map(str, folders)), "HOME": str(home), "NO_PROXY": "127.0.0.1"}
        self.env |= dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"), trap)
        self.written = {}
        self.write(f"project/{self.instructions}", CONVENTION)

    def write(self, name, content):
        path, self.written[name] = self.home / name, content if isinstance(content, str) else json.dumps(content)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.written[name])

    def changed_files(self):
        return [name for name, content in self.written.items() if (self.home / name).read_text() != content]

    def run(self, *command):
        how = {"cwd": self.project, "env": self.env, "stdin": subprocess.DEVNULL, "timeout": 240}
        return subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", check=False, **how)

    def threadkeep(self, *arguments):
        return self.run(sys.executable, "-m", "threadkeep", *arguments)

    def launch(self, *arguments, ours=()):
        return self.threadkeep("run", *ours, "--", self.name, *self.headless, *arguments)

    def tool(self, name):
        return f"mcp__threadkeep_session__{name}"


class Claude(Agent):
    name, instructions, headless = "claude", "CLAUDE.md", ("-p",)

    def point_at(self, model, **settings):
        off = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY")
        self.env |= {"ANTHROPIC_API_KEY": KEY} | dict.fromkeys(off, "1")
        self.write(".claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": model.root}} | settings)

    def launch(self, *arguments, ours=()):
        return self.threadkeep("claude", *ours, *self.headless, *arguments)

    def read(self, name):
        return "Read", {"file_path": str(self.project / name)}

    def delegate(self, brief):
        return "Agent", {"description": "Look", "prompt": brief, "subagent_type": "general-purpose"}


class Codex(Agent):
    name, instructions, headless = "codex", "AGENTS.md", ("exec", "--skip-git-repo-check")
    _OFFLINE = """
        check_for_update_on_startup = false
        analytics.enabled = false
        feedback.enabled = false
        otel = { exporter = "none", trace_exporter = "none", metrics_exporter = "none" }

        [features]
        apps = false
        plugins = false
        remote_plugin = false
        daemon_auto_start = false
        daemon_updates = false
        in_app_updates = false
        unbounded_connection_retries = false
    """

    def point_at(self, model):
        mine = f'{{ name = "Mine", base_url = "{model.url}", env_key = "CODEX_API_KEY", wire_api = "responses" }}'
        self.configure(f'model = "my-model"\nmodel_provider = "mine"\nmodel_providers.mine = {mine}')

    def configure(self, provider):
        self.env |= {"CODEX_API_KEY": KEY}
        self.write(".codex/config.toml", provider + self._OFFLINE)

    def launch(self, *arguments, ours=()):
        return self.threadkeep("codex", *ours, *self.headless, *arguments)

    def read(self, name):
        return "exec_command", {"cmd": f"cat {name}", "login": False}

    def delegate(self, brief):
        return "multi_agent_v1.spawn_agent", {"message": brief}

    def tool(self, name):
        return f"mcp__threadkeep_session.{name}"


class CodexWithOpenAI(Codex):
    """Its own provider and default model, which gets its tools among the input."""

    def point_at(self, model):
        self.configure(f'openai_base_url = "{model.url}"')


class Opencode(Agent):
    name, instructions, headless = "opencode", "AGENTS.md", ("run",)

    def point_at(self, model):
        off = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "SHARE")
        self.env |= {f"OPENCODE_DISABLE_{name}": "1" for name in off} | {"npm_config_offline": "true"}
        mine = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": model.url, "apiKey": KEY}}
        config = {"$schema": "https://opencode.ai/config.json", "model": "mine/gpt-4o", "enabled_providers": ["mine"]}
        self.write(".config/opencode/opencode.json", config | {"provider": {"mine": mine | {"models": {"gpt-4o": {}}}}})

    def read(self, name):
        return "read", {"filePath": str(self.project / name)}

    def delegate(self, brief):
        return "task", {"description": "Look", "prompt": brief, "subagent_type": "general"}

    def tool(self, name):
        return f"threadkeep_session_{name}"


class Gemini(Agent):
    name, instructions, headless = "gemini", "GEMINI.md", ("--model", "gemini-2.5-pro", "--prompt")

    def point_at(self, model):
        self.env |= {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": model.root}
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        self.write(".gemini/settings.json", settings)

    def read(self, name):
        return "read_file", {"file_path": name}


def write_parts(agent, count, lines):
    """Files for the agent to read. Gives their names."""
    names = [f"part_{n}.txt" for n in range(1, count + 1)]
    for name in names:
        agent.write(f"project/{name}", listing(name, lines))
    return names


def first_reference(body):
    """Of the earliest stretch that the checkpoint says was folded away."""
    return re.search(r"\bm\d+(-m\d+)?\b", text(body).partition("## Conversation")[2])[0]


class Model(Strict):
    """Makes the calls of `script`, one for each request that `is_due` for one. A call may be a function of the request.

    A name with a dot in it is that of a tool in a namespace.
    """

    def __init__(self, script=(), is_due=lambda body: True):
        super().__init__(10**6, calls=self._next)
        self.script, self._is_due, self.billed = list(script), is_due, Counter()

    def _next(self, step, body):
        call = self.script.pop(0) if self.script and self._is_due(body) else None
        return [call(body) if callable(call) else call] if call else []

    def answer(self, format, body, headers):
        whole, events = super().answer(format, body, headers)
        for item in [*whole.get("output", ()), *(event["item"] for event in events if "item" in event)]:
            if "." in item.get("name", ""):
                item["namespace"], item["name"] = item["name"].split(".")
        usage = whole.get("usage") or whole["usageMetadata"]
        with self._lock:
            self.billed.update({name: count for name, count in usage.items() if isinstance(count, int)})
        return whole, events
