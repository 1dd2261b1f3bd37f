"""With `pytest -s`, these show what the model wrote. Little is asked of its wording, since it is so small."""

import pytest
from support import provider

from threadkeep import Memory
from threadkeep.compaction.helper.session import Helper
from threadkeep.models import OpenAIClient

pytestmark = pytest.mark.heavy

TOPICS = {
    "tides": "The moon pulls on the oceans, so most coasts see two high tides and two low tides every day.",
    "sourdough": "Wild yeast and bacteria ferment flour and water, which raises the bread and makes it sour.",
    "volcanoes": "Magma rises where plates meet or part, and erupts once the gas pressure breaks the rock above.",
    "chess openings": "Good openings take the centre, bring out the knights and bishops, and castle early.",
    "bicycles": "A chain carries the force from the pedals to the rear wheel, and gears trade speed for effort.",
    "rainbows": "Raindrops bend and reflect sunlight, and each colour leaves the drop at its own angle.",
    "honey": "Bees gather nectar, add enzymes to it, and fan it with their wings until most of the water is gone.",
    "glaciers": "Snow that never melts is pressed into ice, which creeps downhill and carves wide valleys.",
    "violins": "The bow makes a string vibrate, and the hollow wooden body passes the sound on to the air.",
    "compost": "Microbes break down peelings and leaves, given air and moisture, and leave a dark rich soil.",
    "lighthouses": "A lens gathers the light of one lamp into a beam, whose rhythm tells sailors where they are.",
    "origami": "A square of paper is folded without cuts or glue, and most figures start from a few bases.",
}


def test_chat_streams_and_logs_the_replies_of_two_runs(run, real_model, db, capsys):
    model = ["--model", real_model.name, "--base-url", real_model.base_url]
    first = run("chat", *model, stdin="Hello! My name is Marisol.\nWhat is my name?\n/facts\n/stats\n")
    second = run("chat", *model, stdin="What is my name?\n")
    with capsys.disabled():
        print(f"\n{first.out}{first.err}\nA new conversation:\n{second.out}")
    assert (first.status, second.status) == (0, 0)
    assert first.err.count("of 8,000 tokens") == 2
    assert "name: Marisol" in first.out
    with Memory(db) as memory:
        histories = [memory.thread(info.name, 8000).history() for info in memory.threads()]
    replies = [message["content"] for history in histories for message in history[1::2]]
    assert len(replies) == 3
    assert replies[-1].strip() == second.out.strip()
    assert "Marisol" in " ".join(replies)


def test_a_name_outlasts_twelve_topics_behind_a_summary_that_the_model_wrote(real_model):
    client, written, notes = OpenAIClient(real_model.name, base_url=real_model.base_url), [], []

    class Watched:
        name = client.name

        def ask(self, prompt, **options):
            written.append(client.ask(prompt, **options))
            return written[-1]

    turns = [("Hello! My name is Marisol.", "Hello, nice to meet you.")]
    turns += [(f"Tell me something about {topic}.", reply) for topic, reply in TOPICS.items()]
    helper = Helper(Watched(), timeout=600)  # on a CPU it writes about ten tokens a second
    with Memory(":memory:") as memory:
        thread = memory.thread("talk", 2000, strategy="summary", helper=helper, model=real_model.name, recall=False)
        history = []
        for question, reply in [*turns, ("What is my name?", "")]:
            result = thread.fit([*history, {"role": "user", "content": question}])
            history += [{"role": "user", "content": question}, {"role": "assistant", "content": reply}]
            notes += result.report.notes
    answer = client.complete(client.request(result.request, max_tokens=30), timeout=300).text
    checkpoint = provider.checkpoint(result.request)
    print(f"\nWritten: {written}\nNotes: {notes}\n{checkpoint}\nAnswer: {answer}")
    assert turns[0][0] not in [message["content"] for message in result.request]
    assert "Marisol" in provider.section(result.request, "Facts")
    assert len(notes) <= 1  # only the first turn may hold a fact, and so small a model seldom writes JSON
    assert all("proposed facts" in note for note in notes)
    assert any(" ".join(text.split()[:5]) in " ".join(checkpoint.split()) for text in written)
