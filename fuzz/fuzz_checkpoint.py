"""The checkpoint's text, as a list of lines: it parses back, and may open a request."""

import engine
import promises
import seeds
from support.histories import FORMATS, Reply, User, request

from threadkeep import compact
from threadkeep.compaction.checkpoint import Checkpoint, Entry, ShownRule, defused


def check(lines, random):
    text = "\n".join(map(str, lines)) if isinstance(lines, list) else str(lines)
    if parsed := Checkpoint.parse(text):
        once = _reread(parsed[0])  # this tidies quoted text
        assert _reread(once) == once
    # Whatever the user says comes back, and stays in its section.
    if words := defused(text[random.randint(0, len(text)) :]):
        said = Checkpoint(goal=words, pinned=[words], rules=[ShownRule(words)], conversation=[Entry("User", words)])
        assert _reread(said) == said
    if random.random() < 0.15:
        budget, format = random.choice(promises.BUDGETS), random.choice(FORMATS)
        given = request(format, [User(text), Reply("Okay."), *seeds.EVENTS[:2]])
        with engine.refusals():
            promises.kept(lambda each: compact(each, budget), given, budget)


def _reread(checkpoint):
    parsed, rest = Checkpoint.parse(checkpoint.render())
    assert not rest
    return parsed


if __name__ == "__main__":
    full = Checkpoint(
        replaces=1200,
        goal="Fix the loader.\nThen test it.",
        changes=["Only the reader."],
        standing=[Entry("Project instructions", "Use tabs.\nRun the tests.")],
        pinned=["Use metric units."],
        rules=[ShownRule("Never edit vendor/.", "You may edit vendor/x.")],
        rules_left_out=2,
        facts=["I live in Oslo."],
        conversation=[Entry("User", "What failed?"), Entry("Agent noted", "«Two tests:\n- one\n- two»")],
        work=[Entry("Changed", "«app/db.py»"), Entry("To do", "«Write the test»")],
        seen="3:ab12",
    )
    texts = [full.render(), full.render() + "\n\nAnd now?", Checkpoint(goal="Go").render()]
    engine.run(check, [text.split("\n") for text in texts], ["threadkeep.compaction.checkpoint"])
