from threadkeep.cli.launcher import launcher

claude = launcher("claude", "Claude Code", "--continue")
