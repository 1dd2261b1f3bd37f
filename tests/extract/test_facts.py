import runpy
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from threadkeep.extract.facts import PatternExtractor, Turn
from threadkeep.extract.facts.frames import FRAMES
from threadkeep.extract.facts.readers import READERS
from threadkeep.extract.facts.weights import AMENDS, STATES
from threadkeep.facts import Fact, Ledger

ROOT = Path(__file__).parents[2]
MONDAY = datetime(2025, 1, 6, 9, tzinfo=UTC)


def tell(*messages, ledger=None, author="user", at=None, previous=""):
    ledger = Ledger() if ledger is None else ledger
    for number, text in enumerate(messages):
        before = ledger.all()
        operations = PatternExtractor().extract(Turn(f"{author}{number}", text, author, at, previous), ledger)
        assert ledger.all() == before
        for operation in operations:
            ledger.apply(operation, author=author, at=at)
    return ledger


def held(ledger, now=None):
    return [fact.describe() for fact in ledger.active(now)]


@pytest.mark.parametrize(
    ("messages", "facts"),
    [
        (["Hi, I'm Ana and I live in Porto."], ["user / name: Ana", "user / lives in: Porto"]),
        (["I'm a nurse at Santa Maria."], ["user / job: nurse", "user / works at: Santa Maria"]),
        (["My sister Eva lives in Bilbao.", "She moved to Vigo."], ["user / sister: Eva", "Eva / lives in: Vigo"]),
        (["I like jazz.", "I love folk."], ["user / likes: jazz", "user / likes: folk"]),
        (["The design review is on Tuesday.", "The review got pushed to Friday."], ["design review / date: Friday"]),
        (["The demo is Monday at 2pm.", "Actually it's Thursday."], ["demo / time: 2pm", "demo / date: Thursday"]),
        (["We need 30 seats.", "scratch that, 40 seats"], ["team / number of seats: 40 seats"]),
        (["I live in Porto. Sorry, I mean Braga."], ["user / lives in: Braga"]),
        (["We use MySQL and Redis.", "We moved to Postgres."], ["team / uses: Redis", "team / uses: Postgres"]),
        (["I have a cat called Miso.", "I don't have a cat any more."], []),
        (
            ["I live in Graz.", "I might move to Linz."],
            ["user / lives in: Graz", "user / will live in: Linz (tentative)"],
        ),
        (["I might move to Linz.", "I've moved to Linz."], ["user / lives in: Linz"]),
        (
            ["We're going to Lima in April.", "Actually we're going to Quito."],
            ["trip / destination: Quito", "trip to Quito / date: April"],
        ),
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
        "He told me the deadline is Friday.",
        "I live in Monaco. Just kidding.",
        "Move the meeting to Friday.",
        "I need to cancel my train from Basel to Milan and get a refund, please.",
        "I'd like to modify the booking with the number KT7Q2B.",
        "Please proceed with changing the trip to Oslo.",
        "My email is [secret: password].",
        "I used to live in Cork.",
        "My code is trash.",
        "Last June took me through Paris.",
        "",
    ],
)
def test_what_is_not_asserted_gives_nothing(text):
    assert tell(text).all() == []


@pytest.mark.parametrize(
    ("messages", "values"),
    [
        (["budget 2k", "what else?", "budget 2.5k"], ["2.5k"]),
        (["supervisor is dr okoye"], ["dr okoye"]),
        (["The fit-out is £60k and removals are £8k.", "The fit-out came in high, so £75k now."], ["£8k", "£75k"]),
        (["The caterer is Fennel.", "The band is Owls.", "Fennel pulled out, we've hired Basil."], ["Owls", "Basil"]),
        (["The workshop is on Friday.", "The dentist moved to Monday."], ["Friday", "Monday"]),
        (["The summit is on 4 May at the Sarit Centre.", "The summit has been cancelled for lack of sponsors."], []),
        (["We're going to Bari in June.", "Scratch Bari. Let's do Lecce."], ["Lecce", "June"]),
        (
            [
                "I've seen 27 species so far.",
                "By the way, I saw a flicker on my walk, which brings my species count to 32, "
                "and I was wondering what it eats.",
            ],
            ["32"],
        ),
    ],
)
def test_a_value_needs_no_frame_and_amends_only_its_own_topic(messages, values):
    assert [fact.object for fact in tell(*messages).active()] == values


@pytest.mark.parametrize(
    ("told", "remark"),
    [
        ("I'm allergic to nuts.", "Skip the nuts in this recipe."),
        ("I take warfarin.", "I skipped warfarin."),
        ("My wife is Ana.", "Ana can't come."),
        ("I work at Acme.", "Bo let me down."),
        ("I live in Porto.", "Porto is too expensive. We're going to Lyon."),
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
    ("messages", "fact", "kind"),
    [
        (["I prefer to revise after dinner."], "user / prefers to revise: after dinner", "preference"),
        (
            ["Always show depths in feet.", "Actually, always show depths in metres."],
            "user / prefers depths in: metres",
            "preference",
        ),
        (["We might rent a marquee, not sure."], "team / plans to rent: marquee (tentative)", "plan"),
        (["maybe tuesdays? nothing agreed"], "idea / date: tuesdays (tentative)", "plan"),
        (["The mural depicts a harbour."], "mural / depicts: harbour", "fact"),
        (["Our boiler runs on oil.", "The boiler runs on gas now."], "boiler / runs on: gas", "fact"),
        (["The parcel must weigh no more than 2 kg."], "parcel / must weigh at most: 2 kg", "constraint"),
        (["I'm writing a play.", "It's about whalers."], "play / is about: whalers", "fact"),
        (["My dog is called Pilot.", "He's a lurcher."], "Pilot / breed: lurcher", "fact"),
        (["The app is called Heron.", "renaming it Egret"], "app / name: Egret", "fact"),
        (["can't take calls after 4"], "user / cannot take calls: after 4", "constraint"),
        (["My goal is to swim under an hour."], "user / aims to swim: under an hour", "goal"),
        (["cut the rehearsals to 50 minutes"], "rehearsals / length: 50 minutes", "fact"),
        (["The wine tasting evening is on Saturday."], "wine tasting evening / date: Saturday", "plan"),
    ],
)
def test_a_plain_statement_is_kept_under_the_speakers_own_words(messages, fact, kind):
    latest = tell(*messages).active()[-1]
    assert (latest.describe(), latest.type) == (fact, kind)


@pytest.mark.parametrize(
    ("messages", "facts"),
    [
        (["Ghent is where I live."], ["user / lives in: Ghent"]),
        (["The person who runs the raffle is Bo."], ["raffle / owner: Bo"]),
        (["Figs make my throat swell up."], ["user / allergic to: figs"]),
        (["Skip the celery, I hate it."], ["user / dislikes: celery"]),
        (["I work at Acme.", "New job! I'm with Initech."], ["user / works at: Initech"]),
        (["I commute by tram."], ["user / commutes by: tram"]),
        (["the zine is called top deck", "we're calling it last stop"], ["zine / name: last stop"]),
        (["The gala is on 4 May. Nothing's booked yet."], ["gala / date: 4 May (tentative)"]),
        (["The gala is on 4 May.", "I'm switching the gala to 11 May."], ["gala / date: 11 May"]),
        (["I'm learning Greek.", "I've given up Greek."], []),
        (["My trade? Thatcher."], ["trade / is currently: Thatcher"]),
        (["Be careful with Eskil, he's allergic to apricots."], ["Eskil / allergic to: apricots"]),
        (["Dr. Ngata is the vet I go to."], ["user / vet: Dr. Ngata"]),
        (["My cousin Bo is doing the cake."], ["user / cousin: Bo", "cake / is by: Bo"]),
        (
            ["I'm writing a play.", "There may be a chorus."],
            ["user / works on: play", "play / might have: chorus (tentative)"],
        ),
        (
            ["Bo is allergic to figs.", "My vet is Dr. Ngata. Bo is allergic to plums, not figs."],
            ["user / vet: Dr. Ngata", "Bo / allergic to: plums"],
        ),
        (
            ["I'm organising a fair.", "The hall costs £90.", "I'm calling it Fling."],
            ["user / works on: fair", "hall / amount: £90", "fair / name: Fling"],
        ),
        (
            ["The kit is orange.", "The movers are Harrow Green."],
            ["kit / colour: orange", "movers / is currently: Harrow Green"],
        ),
        (["Keep your answers short."], ["user / prefers answers: short"]),
        (["The launch is on Friday.", "sorry, Monday"], ["launch / date: Monday"]),
        (["The launch is on Friday.", "Actually, it's Monday."], ["launch / date: Monday"]),
        (["The venue is Elm Hall.", "sorry, Oak Hall"], ["venue / is currently: Oak Hall"]),
        (["The subscription is $4.", "We're lowering the price to $3."], ["subscription / amount: $3"]),
    ],
)
def test_a_statement_need_not_be_in_plain_order_or_use_a_listed_verb(messages, facts):
    assert held(tell(*messages)) == facts


@pytest.mark.parametrize(
    ("question", "answer", "facts"),
    [
        ("Where does your uncle live?", "Up in Halifax, actually.", ["user's uncle / lives in: Halifax"]),
        ("What line of work are you in?", "Glazier.", ["user / job: glazier"]),
        ("How long can each session be?", "No more than 50 minutes.", ["session / limit: 50 minutes"]),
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


def test_only_a_pet_has_a_breed():
    assert held(tell("My brother is Ivo.", "He's a gem.", "Python is a language.")) == ["user / brother: Ivo"]


@pytest.mark.parametrize(
    "earlier", ["The upload endpoint returns 413.", "Our rate limit is 429.", "For the upload errors we will use 422."]
)
def test_a_number_leaves_that_of_a_differently_named_thing(earlier):
    (fact,) = held(tell(earlier))
    assert held(tell(earlier, "The upload limit for avatars is 5 MB.")) == [
        fact,
        "upload limit for avatars / amount: 5 MB",
    ]


def test_a_tentative_value_is_made_firm_when_it_is_confirmed():
    ledger = tell("The photographer will probably be Lucy Hart.")
    assert [fact.requires_confirmation for fact in ledger.active()] == [True]
    (fact,) = tell("Lucy is confirmed.", ledger=ledger).active()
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
        ["I used to work at Acme but now I work at Initech."],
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
    ledger = tell("The demo is on Friday. My birthday is March 14. I have the flu.", at=MONDAY)
    assert held(ledger, MONDAY) == ["demo / date: Friday (2025-01-10)", "user / birthday: March 14", "user / has: flu"]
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


def test_every_frame_compiles_and_names_a_reader():
    for frame in {frame for frames in FRAMES.values() for frame in frames}:
        assert frame.pattern
        assert frame.reader in READERS


WORDS = """I we my our the it she is am not have had moved to from at in on Friday 3 5pm $4 Ana Porto sister dog called
    actually , . ? and but now maybe if used live work use like budget review left 's ( " İ - : instead of a May rather
    would been to keep for every week so cancelled confirmed make that drop trip deadline 15th ? 2k people by off"""


@settings(max_examples=300)
@given(st.lists(st.lists(st.sampled_from(WORDS.split()), max_size=9).map(" ".join), max_size=4))
def test_any_words_give_valid_operations_with_a_source(messages):
    for fact in tell("My sister Ana lives in Porto. The review is on Friday.", *messages, at=MONDAY).all():
        assert fact.object
        assert fact.source_turn_ids


def test_the_development_cases_stay_right():
    benchmark = runpy.run_path(str(ROOT / "benchmarks" / "facts.py"))
    cases = list(benchmark["read"](benchmark["CASES"] / "development.txt"))
    wrong = [case.say for case in cases if not benchmark["is_right"](case, benchmark["learn"](case.say))]
    assert len(wrong) <= 0.03 * len(cases), wrong


@pytest.mark.parametrize(
    ("name", "allowed"), [("development", 0.1), ("short_development", 0.03), ("varied_development", 0.1)]
)
def test_the_development_conversations_stay_right(name, allowed):
    benchmark = runpy.run_path(str(ROOT / "benchmarks" / "facts.py"))
    verdicts = list(benchmark["judge"](benchmark["CASES"] / f"conversations_{name}.txt"))
    wrong = [(verdict.text, verdict.faults) for verdict in verdicts if verdict.faults]
    assert len(wrong) <= allowed * len(verdicts), wrong


@pytest.mark.heavy
def test_the_weights_are_those_that_training_gives():
    training = runpy.run_path(str(ROOT / "training" / "facts" / "train.py"))
    choices = training["collect"](training["CASES"])
    for name, model in (("states", STATES), ("amends", AMENDS)):
        fitted = training["fit"](choices[name], training["PENALTY"][name])
        assert max(abs(fitted.get(key, 0) - model.weights.get(key, 0)) for key in {*fitted, *model.weights}) < 0.07
