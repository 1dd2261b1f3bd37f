"""Only what people say in earnest becomes their fact, and it replaces only what it is about.

None of these sentences is in the training data, which the last test checks.
"""

import ast
import re
from datetime import timedelta
from pathlib import Path

import pytest
from support.telling import MONDAY, held, tell, values

import threadkeep
from threadkeep.extract.rules import RuleBook

HOME = "I live in Tromsø."


@pytest.mark.parametrize(
    "message",
    [
        "my landlord sent this, what do I say?\n\nHi, I live in Bristol now and can't come by.",
        "Got this text from an old classmate, how should I answer?\n\nI just moved to Dundee! I work at Tesco.",
        "Can you tidy up my colleague's bio below?\nI live in Leuven. I am an architect.",
        "Mi prima me ha escrito esto:\n\nAhora vivo en Cádiz.",
        "Correct my French: j'habite à Paris.",
        "Is this good German? Ich wohne in Kassel.",
        "How do you say I live in Kobe in Japanese",
        "Supongamos que vivo en Madrid.",
        "Say I lived in Geneva, what tax would I owe?",
        "Angenommen, ich wohne in Linz.",
        "假设我住在南京。",
    ],
)
def test_quoted_practised_and_supposed_words_change_nothing(message):
    assert values(tell(HOME, message)) == ["Tromsø"]


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("Let's role-play, I'm a ship's captain.", "Okay, let's stop the role-play."),
        ("Pretend that I'm a whaler and you're the harbour master.", "Right, out of character now."),
        ("Juguemos a un juego de rol: yo soy un pirata.", "Se acabó el juego de rol."),
    ],
)
def test_a_role_play_lasts_until_it_is_ended(opening, closing):
    game = [HOME, opening, "Ahoy there!", "I live in Nantucket."]
    assert values(tell(*game)) == ["Tromsø"]
    assert values(tell(*game, closing, "I work at Equinor.")) == ["Tromsø", "Equinor"]


@pytest.mark.parametrize(
    "disowning",
    [
        "That wasn't me, my brother was typing.",
        "sorry, my kid grabbed the phone and wrote that",
        "I was only kidding about that.",
        "Das war nicht ich, das hat mein Mitbewohner getippt.",
    ],
)
def test_a_disowned_message_is_undone(disowning):
    (fact,) = tell(HOME, "I live in Lagos.", disowning).active()
    assert (fact.object, fact.source_text) == ("Tromsø", HOME)


@pytest.mark.parametrize(
    "dialogue",
    [
        "Piet: I live in Gouda.\nAino: I live in Turku.",
        "Piet: I live in Gouda. Aino: I live in Turku.",
        "Piet: Hello all. I'm based in Gouda.\nAino: Ich wohne in Turku.",
    ],
)
def test_each_speaker_of_a_pasted_dialogue_has_their_own_facts(dialogue):
    assert held(tell(HOME, dialogue)) == ["user / lives in: Tromsø", "Piet / lives in: Gouda", "Aino / lives in: Turku"]


@pytest.mark.parametrize("frame", ["{}", "Here is what you know:\n{}", "{}\n\nSo what's the weather like?"])
def test_recalled_text_that_is_sent_back_changes_nothing(frame):
    with threadkeep.Memory(":memory:") as memory:
        memory.add([{"role": "user", "content": f"Good morning. {HOME}"}], thread="a")
        recalled = memory.recall("Where do I live?").text
        memory.add([{"role": "user", "content": "I've moved to Aarhus."}], thread="b")
        memory.add([{"role": "user", "content": frame.format(recalled)}], thread="c")
        assert "Tromsø" in recalled
        assert [fact.object for fact in memory.facts()] == ["Aarhus"]


@pytest.mark.parametrize(
    ("messages", "both"),
    [
        (["I work at Vandelay.", "I also work at Hooli."], {"Vandelay", "Hooli"}),
        (["I work at Vandelay.", "I have a second job at Hooli."], {"Vandelay", "Hooli"}),
        (["Trabajo en Mapfre.", "También trabajo en Correos."], {"Mapfre", "Correos"}),
        (
            ["For the shop we use Postgres for the database.", "For the forum we use SQLite for the database."],
            {"Postgres", "SQLite"},
        ),
        (["The Rome trip has a budget of €900.", "The Baku trip has a budget of €1,400."], {"€900", "€1,400"}),
        (["The kiosk app is written in Kotlin.", "The scraper is written in Go."], {"Kotlin", "Go"}),
        ([HOME, "I'm staying in Sintra for the conference."], {"Tromsø"}),
    ],
)
def test_an_addition_or_another_projects_value_replaces_nothing(messages, both):
    assert both <= set(values(tell(*messages)))


@pytest.mark.parametrize(
    "messages",
    [
        ["Ich arbeite bei Zeiss.", "Ich arbeite nicht mehr bei Zeiss."],
        ["Je travaille chez Airbus.", "Je ne travaille plus chez Airbus."],
        ["Trabajo en Mapfre.", "Ya no trabajo en Mapfre."],
        ["Eu trabalho na Embraer.", "Não trabalho mais na Embraer."],
        ["我在联想工作。", "我已经不在联想工作了。"],
        ["私はキヤノンで働いています。", "もうキヤノンでは働いていません。"],
        ["I work at Vandelay.", "i dont work at Vandelay anymore"],
    ],
)
def test_what_no_longer_holds_is_ended(messages):
    assert len(tell(messages[0]).active()) == 1
    assert tell(*messages).active() == []


@pytest.mark.parametrize("message", ["im vegitarian", "i'm pescetarien", "Im diabetic", "im lactose intollerant"])
def test_a_misspelt_trait_is_no_name(message):
    (fact,) = tell(message).active()
    assert fact.predicate in ("diet", "health", "allergic to")


@pytest.mark.parametrize(
    "move", ["I'm moving to Bergen next month.", "We relocate to Bergen on 20 February.", "moving to Bergen in 3 weeks"]
)
def test_a_move_ends_the_old_home_when_it_is_due(move):
    ledger, spring = tell(HOME, move, at=MONDAY), MONDAY + timedelta(days=90)
    assert {"Tromsø", "Bergen"} <= set(values(ledger, MONDAY))
    assert values(ledger, spring) == [fact.object for fact in ledger.as_of(spring)] == ["Bergen"]
    tell("I'm not moving to Bergen after all.", ledger=ledger, at=MONDAY + timedelta(days=1))
    assert values(ledger, spring) == ["Tromsø"]


@pytest.mark.parametrize("news", ["My father passed away on Sunday.", "We lost my dad in May.", "Mi padre falleció."])
def test_a_death_is_kept_and_deletes_nothing(news):
    told = ["My father is called Osric.", "My father loves sailing."]
    ledger = tell(*told, news)
    assert set(held(tell(*told))) < set(held(ledger))
    assert news in [fact.source_text for fact in ledger.active()]


@pytest.mark.parametrize(
    ("rule", "withdrawal", "value"),
    [
        ("Never use pandas, use polars.", "Forget that rule about pandas.", "pandas"),
        ("Don't ever use jQuery.", "jQuery is allowed again.", "jQuery"),
        ("Always answer me in Dutch.", "You don't have to answer in Dutch any more.", "Dutch"),
    ],
)
def test_a_withdrawn_rule_takes_its_fact_with_it(rule, withdrawal, value):
    assert value in values(tell(rule))
    assert value not in values(tell(rule, withdrawal))


@pytest.mark.parametrize(
    "order",
    [
        "Schreib die Tests dafür.",
        "请用表格列出结果。",
        "Écris un résumé de ce fichier.",
        "Traduce este párrafo al inglés.",
        "この関数を短くしてください。",
        "commit, push, open a draft PR",
    ],
)
def test_a_one_off_order_is_neither_rule_nor_fact(order):
    book = RuleBook()
    book.read([order])
    assert (book.rules, tell(order).all()) == ([], [])


@pytest.mark.parametrize(
    ("wish", "predicate"),
    [
        ("Please always reply to me in Catalan.", "answer language"),
        ("Antworte mir ab jetzt immer auf Englisch.", "answer language"),
        ("以后请都用日语回答我。", "answer language"),
        ("Be blunt with me from here on.", "answer preference"),
        ("I like my answers terse.", "answer preference"),
    ],
)
def test_how_to_be_answered_is_a_preference(wish, predicate):
    (fact,) = tell(wish).active()
    assert (fact.type, fact.predicate, fact.source_text) == ("preference", predicate, wish)


def test_these_wordings_were_not_trained_on():
    here = Path(__file__)
    strings = {node.value for node in ast.walk(ast.parse(here.read_text("utf-8"))) if isinstance(node, ast.Constant)}
    files = list((here.parents[2] / "training/reader/written").rglob("*.txt"))
    lines = (line for path in files for line in path.read_text("utf-8").splitlines())
    trained = {re.sub(r"^[RWPEQD]+ |\|[a-z]+\W*?\]|[\[<>{}]", "", line) for line in lines}
    assert files
    assert {text for text in strings & trained if " " in text or not text.isascii()} == set()
