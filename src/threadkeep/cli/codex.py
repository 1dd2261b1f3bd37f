from threadkeep.cli.launcher import launcher

codex = launcher("codex", "Codex", '--budget 48k exec "fix the failing test"')
