from threadkeep.cli.arguments import Json, Ray
from threadkeep.cli.env.options import Difficulty, Episodes, Policy, Tasks, Turns
from threadkeep.cli.output import show


def eval(
    policy: Policy = "extractor",
    tasks: Tasks = "fixed",
    episodes: Episodes = 60,
    difficulty: Difficulty = None,
    turns: Turns = None,
    ray: Ray = None,
    json: Json = False,
) -> None:
    """Score a memory policy, without hints, beside the baselines.

    Example: threadkeep env eval --policy my_module:MyPolicy --tasks test
    """
    from threadkeep.env.evaluation import BASELINES, suite
    from threadkeep.env.report import Scoreboard
    from threadkeep.parallel import mapper

    specs = suite(tasks, episodes, difficulty, turns)
    with mapper(ray) as spread:
        found = Scoreboard([policy, *BASELINES], specs, spread)
    show(found.to_dict(), str(found), json=json)
