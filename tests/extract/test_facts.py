from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.telling import MISREAD, MONDAY, held, tell, values

from threadkeep.errors import ThreadkeepError
from threadkeep.extract.reader import encoder, read
from threadkeep.facts import Fact, Ledger


@pytest.mark.parametrize(
    ("messages", "facts"),
    [
        (["Hi, I'm Ana and I live in Porto."], ["user / name: Ana", "user / lives in: Porto"]),
        (["I'm a nurse at Santa Maria."], ["user / job: nurse", "user / works at: Santa Maria"]),
        (["My sister Eva lives in Bilbao.", "She moved to Vigo."], ["user / sister: Eva", "Eva / lives in: Vigo"]),
        (["I like jazz.", "I love folk."], ["user / likes: jazz", "user / likes: folk"]),
        (["The design review is on Tuesday.", "The review got pushed to Friday."], ["design review / date: Friday"]),
        (["The demo is Monday at 2pm.", "Actually it's Thursday."], ["demo / time: 2pm", "demo / date: Thursday"]),
        (["I live in Porto. Sorry, I mean Braga."], ["user / lives in: Braga"]),
        (["We use MySQL and Redis.", "We moved to Postgres."], ["user / uses: Redis", "user / uses: Postgres"]),
        (["I have a cat called Miso.", "I don't have a cat any more."], []),
        (
            ["I live in Graz.", "I might move to Linz."],
            ["user / lives in: Graz", "user / will live in: Linz (tentative)"],
        ),
        (["I might move to Linz.", "I've moved to Linz."], ["user / lives in: Linz"]),
        (["Ich heiße Jürgen.", "我住在成都。"], ["user / name: Jürgen", "user / lives in: 成都"]),
    ],
)
def test_what_holds_after_a_few_messages(messages, facts):
    assert held(tell(*messages)) == facts


@pytest.mark.parametrize(
    "text",
    [
        "Thanks, I'm so tired today!",
        "Do I live in Paris?",
        "If I worked at Acme I'd be rich.",
        "Let's role-play. My name is Zed.",
        'She wrote "I live in Paris".',
        "> I live in Paris.",
        "```\nI live in Paris.\n```",
        "I live in Monaco. Just kidding.",
        "Move the meeting to Friday.",
        "I need to cancel my train from Basel to Milan and get a refund, please.",
        "I'd like to modify the booking with the number KT7Q2B.",
        "Please proceed with changing the trip to Oslo.",
        "My email is [secret: password].",
        "I used to live in Cork.",
        "My code is trash.",
        pytest.param("Last June took me through Paris.", marks=MISREAD),
        "",
    ],
)
def test_what_is_not_asserted_gives_nothing(text):
    assert tell(text).all() == []


@pytest.mark.parametrize(
    ("messages", "holding"),
    [
        (["budget 2k", "what else?", "budget 2.5k"], {"2.5k"}),
        (["We need 30 seats.", "scratch that, 40 seats"], {"40 seats"}),
        (["The fit-out is £60k and removals are £8k.", "The fit-out came in high, so £75k now."], {"£8k", "£75k"}),
        (["The caterer is Fennel.", "The band is Owls.", "Fennel pulled out, we've hired Basil."], {"Owls", "Basil"}),
        (["The workshop is on Friday.", "The dentist moved to Monday."], {"Friday", "Monday"}),
        (["The summit is on 4 May at the Sarit Centre.", "The summit has been cancelled for lack of sponsors."], set()),
        (["We're going to Bari in June.", "Scratch Bari. Let's do Lecce."], {"Lecce", "June"}),
        (["We're going to Lima in April.", "Actually we're going to Quito."], {"Quito", "April"}),
        (["Always show depths in feet.", "Actually, always show depths in metres."], {"metres"}),
        (["Our boiler runs on oil.", "The boiler runs on gas now."], {"gas"}),
        (["The app is called Heron.", "renaming it Egret"], {"Egret"}),
        (["I work at Acme.", "New job! I'm with Initech."], {"Initech"}),
        (["The gala is on 4 May.", "I'm switching the gala to 11 May."], {"11 May"}),
        (["I'm learning Greek.", "I've given up Greek."], set()),
        (["The launch is on Friday.", "sorry, Monday"], {"Monday"}),
        (["The launch is on Friday.", "Actually, it's Monday."], {"Monday"}),
        (["The venue is Elm Hall.", "sorry, Oak Hall"], {"Oak Hall"}),
        (["The subscription is $4.", "We're lowering the price to $3."], {"$3"}),
        (["Bo is allergic to figs.", "Bo is allergic to plums, not figs."], {"plums"}),
    ],
)
def test_a_change_amends_only_its_own_topic(messages, holding):
    assert set(values(tell(*messages))) == holding


@pytest.mark.parametrize(
    ("told", "remark"),
    [
        ("I'm allergic to nuts.", "Skip the nuts in this recipe."),
        ("I take warfarin.", "I skipped warfarin."),
        ("My wife is Ana.", "Ana can't come."),
        ("I work at Acme.", "Bo let me down."),
        ("I live in Porto.", "Porto is too expensive. We're going to Lyon."),
        ("I'm a nurse.", "I do have travel insurance."),
        ("I work at Acme.", "I work under Pilar."),
        ("My birthday is 2 May.", "Kevin's date of birth is April 12, 2001."),
        ("We use Postgres.", "Drop the users table in Postgres."),
        ("I'm going to Rome.", "Forget it, I'll ask later."),
        ("The deadline is Friday.", "Forget the deadline for a second."),
        ("The launch is on March 3.", "Don't cancel the launch."),
    ],
)
def test_a_passing_remark_ends_nothing(told, remark):
    (fact,) = held(tell(told))
    assert fact in held(tell(told, remark))


@pytest.mark.parametrize(
    ("messages", "subject", "value"),
    [
        (["Ghent is where I live."], "user", "Ghent"),
        (["supervisor is dr okoye"], "user", "dr okoye"),
        (["Dr. Ngata is the vet I go to."], "user", "Dr. Ngata"),
        (["Figs make my throat swell up."], "user", "Figs"),
        (["I commute by tram."], "user", "tram"),
        (["The person who runs the raffle is Bo."], "raffle", "Bo"),
        pytest.param(["The mural depicts a harbour."], "mural", "harbour", marks=MISREAD),
        (["The parcel must weigh no more than 2 kg."], "parcel", "2 kg"),
        (["I'm writing a play.", "It's about whalers."], "play", "whalers"),
        (["My dog is called Pilot.", "He's a lurcher."], "dog", "lurcher"),
        (["cut the rehearsals to 50 minutes"], "rehearsals", "50 minutes"),
        (["The wine tasting evening is on Saturday."], "wine tasting evening", "Saturday"),
    ],
)
def test_a_fact_has_its_subject_its_value_and_the_users_sentence(messages, subject, value):
    latest = tell(*messages).active()[-1]
    assert (latest.subject, latest.object, latest.source_text) == (subject, value, messages[-1])


@pytest.mark.parametrize(
    ("question", "answer", "facts"),
    [
        ("Where does your uncle live?", "Up in Halifax, actually.", ["uncle / lives in: Halifax"]),
        pytest.param("What line of work are you in?", "Glazier.", ["user / job: Glazier"], marks=MISREAD),
        ("How long can each session be?", "No more than 50 minutes.", ["session / length: 50 minutes"]),
        ("How are you finding it?", "Pretty tough.", []),
        ("What would you like to talk about?", "Dunno.", []),
    ],
)
def test_an_answer_completes_the_question_as_a_statement(question, answer, facts):
    assert held(tell(answer, previous=question)) == facts


@pytest.mark.parametrize(
    "remark", ["That is SO petty.", "My tea's cold, so toodle-oo.", "I saw a film where the hero lives in Oslo."]
)
def test_plain_words_in_small_talk_replace_nothing(remark):
    told = ["I live in Ghent.", "I have eczema.", "I prefer miles."]
    assert held(tell(*told, remark)) == held(tell(*told))


def test_a_code_that_opens_an_answer_keeps_its_capitals():
    assert "B12" in held(tell("B12. It is at the far end.", previous="Which gate do you leave from?"))[0]


def test_an_errand_may_amend_a_fact():
    assert held(tell("The launch is on May 4.", "I need to change the launch to May 9.")) == ["launch / date: May 9"]


@pytest.mark.parametrize(
    "earlier", ["upload endpoint / status: 413", "rate limit / amount: 429", "upload errors / number: 422"]
)
def test_a_number_leaves_that_of_a_differently_named_thing(earlier):
    ledger = tell("The upload limit for avatars is 5 MB.", ledger=Ledger([Fact.from_description(earlier)]))
    assert (held(ledger)[0], values(ledger)[1:]) == (earlier, ["5 MB"])


def test_a_tentative_value_is_made_firm_when_it_is_confirmed():
    ledger = tell("The photographer will probably be Lucy Hart.")
    assert [fact.requires_confirmation for fact in ledger.active()] == [True]
    (fact,) = tell("The photographer will probably be Lucy Hart.", "Lucy is confirmed.").active()
    assert (fact.object, fact.requires_confirmation) == ("Lucy Hart", False)


def test_an_answer_takes_its_topic_from_the_question_but_a_pick_from_a_list_is_no_fact():
    assert held(tell("Around 1500 euros.", previous="What's your budget?")) == ["budget / amount: 1500 euros"]
    assert held(tell("3", previous="1. Fire 2. Ice 3. Storm. Which origin do you like?")) == []


def test_a_day_of_the_month_amends_a_date_within_its_month():
    ledger = tell("The party is on 8 March.", "The party moved to the 15th.", at=MONDAY)
    assert held(ledger) == ["party / date: 15th (2025-03-15)"]


def test_the_same_sentence_ten_times_is_one_fact():
    (fact,) = tell(*["Lovely day. I work at Acme."] * 10).all()
    assert (fact.source_text, len(fact.source_turn_ids)) == ("I work at Acme.", 10)


@pytest.mark.parametrize(
    "messages",
    [
        ["I work at Acme.", "I left Acme, I'm at Initech now."],
        ["I work at Acme.", "I work at Initech."],
    ],
)
def test_a_new_employer_has_the_old_one_in_its_history(messages):
    ledger = tell(*messages)
    (fact,) = ledger.active()
    assert [old.object for old in ledger.history(fact.memory_id)] == ["Acme", "Initech"]


def test_similar_facts_about_different_people_and_things_all_stay():
    ledger = tell(
        "I live in Turin.",
        "My brother lives in Bari.",
        "The staging database is MySQL.",
        "The analytics database is DuckDB.",
    )
    assert [fact.object for fact in ledger.active()] == ["Turin", "Bari", "MySQL", "DuckDB"]


def test_a_bare_answer_is_read_with_its_question():
    assert held(tell("Porto.", previous="Nice to meet you. Where do you live?")) == ["user / lives in: Porto"]
    assert held(tell("No idea.", previous="Where do you live?")) == held(tell("Porto.", previous="Pick a city.")) == []


def test_a_dated_plan_is_resolved_and_lapses_but_a_birthday_does_not():
    ledger = tell("The demo is on Friday. My birthday is March 14.", at=MONDAY)
    assert held(ledger, MONDAY) == ["demo / date: Friday (2025-01-10)", "user / birthday: March 14"]
    assert held(ledger, MONDAY + timedelta(days=100)) == ["user / birthday: March 14"]


def test_a_bare_correction_does_not_reach_back_for_weeks():
    ledger = tell("We need 30 seats.", at=MONDAY)
    assert held(tell("Make that 40.", ledger=ledger, at=MONDAY + timedelta(weeks=3))) == held(tell("We need 30 seats."))


def test_each_speaker_has_their_own_facts_and_shared_ones_can_conflict():
    ledger = tell("I'm 30.", "My flight is at 9am.", "The budget is $500.", author="ana", at=MONDAY)
    tell("My flight is at 4pm.", "The budget is $700.", author="bo", ledger=ledger, at=MONDAY)
    assert [(one.object, other.object) for one, other in ledger.conflicts()] == [("$500", "$700")]
    assert [fact.subject for fact in ledger.active()] == ["ana", "ana's flight", "budget", "bo's flight", "budget"]


def test_a_vague_correction_leaves_what_others_said_of_themselves():
    assert held(tell("Actually, 31.", author="bo", ledger=tell("I'm 30.", author="ana"))) == ["ana / age: 30"]


def test_a_fact_read_back_from_a_checkpoint_can_be_corrected():
    ledger = Ledger([Fact.from_description("design review / date: Tuesday (2025-01-07)")])
    assert held(tell("The review moved to Friday.", ledger=ledger)) == ["design review / date: Friday"]


@pytest.mark.parametrize("filler", ["a", "I am ", "my 1, ", '"', " ", "我住在", "I live in Porto. "])
def test_a_huge_line_is_read_at_its_ends(filler):
    text = f"My name is Ana. {filler * (2_000_000 // len(filler))}"
    assert "user / name: Ana" in held(tell(text))


WORDS = """I we my our the it she is am not have had moved to from at in on Friday 3 5pm $4 Ana Porto sister dog called
    actually , . ? and but now maybe if used live work use like budget review left 's ( " İ - : instead of a May rather
    would been to keep for every week so cancelled confirmed make that drop trip deadline 15th ? 2k people by off"""


@settings(max_examples=100)
@given(st.lists(st.lists(st.sampled_from(WORDS.split()), max_size=9).map(" ".join), max_size=4))
def test_any_words_give_valid_operations_with_a_source(messages):
    for fact in tell("My sister Ana lives in Porto. The review is on Friday.", *messages, at=MONDAY).all():
        assert fact.object
        assert fact.source_turn_ids


def test_a_message_is_read_alike_alone_and_among_others():
    said = "My landlady is Mrs Okafor and the rent is £640."
    alone = held(tell(said))
    read.cache_clear()
    assert alone
    assert held(tell(*(f"Please summarise chapter {n}." for n in range(30)), said)) == alone


def test_a_damaged_model_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(encoder, "MODEL", tmp_path)
    monkeypatch.setattr(encoder, "_encoder", encoder._encoder.__wrapped__)
    with pytest.raises(ThreadkeepError, match="Reinstall threadkeep"):
        tell("I live in a lighthouse.")


@pytest.mark.parametrize(
    ("stored", "news", "value"),
    [
        ("user / works at: Acme", "I work at Hooli now.", "Hooli"),
        ("team / uses: MySQL", "We switched from MySQL to Postgres.", "Postgres"),
        ("user's uncle / lives in: Cork", "My uncle has moved to Sligo.", "Sligo"),
        ("venue / is currently: Elm Hall", "The venue is now Oak Hall.", "Oak Hall"),
        ("budget / amount: $500", "The budget is $700.", "$700"),
    ],
)
def test_a_fact_as_the_first_release_labelled_it_is_replaced(stored, news, value):
    assert values(tell(news, ledger=Ledger([Fact.from_description(stored)]))) == [value]
