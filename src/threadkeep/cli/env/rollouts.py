from threadkeep.cli.arguments import Output, Ray
from threadkeep.cli.env.options import Difficulty, Episodes, Policy, Tasks, Turns
from threadkeep.console import tell
from threadkeep.plurals import counted


def rollouts(
    policy: Policy = "oracle",
    tasks: Tasks = "train",
    episodes: Episodes = 60,
    difficulty: Difficulty = None,
    turns: Turns = None,
    ray: Ray = None,
    output: Output = None,
) -> None:
    """Write a policy's steps as JSON Lines.

    They are for fine-tuning and offline RL.

    Example: threadkeep env rollouts --policy oracle --episodes 500 -o steps.jsonl
    """
    import json
    import sys

    from threadkeep import env
    from threadkeep.files import write_file
    from threadkeep.parallel import mapper

    specs = env.suite(tasks, episodes, difficulty, turns)
    with mapper(ray) as spread:
        lines = (f"{json.dumps(record)}\n" for record in env.rollouts(policy, specs, spread))
        if output is None or str(output) == "-":
            sys.stdout.writelines(lines)
        else:
            write_file(output, map(str.encode, lines))
            tell(f"Wrote {counted(len(specs), 'episode')} to {output}.")
