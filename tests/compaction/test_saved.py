from support import provider
from support.histories import Reply, User, busywork, request

from threadkeep.compaction.saved import compact_saved
from threadkeep.transcripts import Transcript

EVENTS = [User("Sort out the import cycle."), *busywork(30), Reply("It is gone.")]


def test_a_claude_code_log_ends_with_a_turn_that_can_be_answered():
    log = Transcript(request("anthropic", EVENTS, model="claude-sonnet-4-5"), "claude-code", "anthropic")
    result = compact_saved(log, 2000)
    provider.check(result.request, "anthropic")
    assert "closing user message" in result.report.notes[0]


def test_codexs_own_instructions_go_only_when_they_would_crowd_out_the_work():
    body = request("responses", EVENTS, system="Follow the house style. " * 400)
    body["input"].insert(0, {"role": "developer", "content": "The sandbox is read-only."})
    roomy, tight = (compact_saved(Transcript(body, "codex", "responses"), budget) for budget in (5000, 2000))
    assert (roomy.request["instructions"], roomy.request["input"][0]) == (body["instructions"], body["input"][0])
    assert "house style" not in provider.text(tight.request)
    assert "left out" in tight.report.notes[0]
