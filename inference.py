"""Plays the environment's three canonical tasks. docs/environment.md lists the variables that it reads."""

import sys

from threadkeep.env.inference import main

if __name__ == "__main__":
    sys.exit(main())
