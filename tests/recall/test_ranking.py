from datetime import UTC, datetime

import pytest

FACTS = [
    "I live in Porto.",
    "My dog is called Rex and he is allergic to chicken.",
    "I work as a nurse at the city hospital.",
    "The bug is in parse_config_file, it drops the last line.",
    "We renamed the class to HttpRetryPolicy yesterday.",
    "I bought a guitar for my brother.",
    "我住在上海。",
    "我养了一只猫，叫咪咪。",
    "来月、京都へ旅行する予定です。",
]
QUESTIONS = [
    ("where do I live?", 0),
    ("Can I give my dog some chicken?", 1),
    ("where do I work?", 2),
    ("Add a test for parse_config_file and update the changelog, please", 3),
    ("what about HttpRetryPolicy?", 4),
    ("我住在哪里？", 6),
    ("京都の旅行はいつですか", 8),
]


def day(month, number, year=2024):
    return datetime(year, month, number, 12, tzinfo=UTC)


@pytest.fixture(scope="module", params=[0, 3000], ids=["small", "large"])
def known(request, new_shelf):
    shelf = new_shelf()
    shelf.add(*FACTS, "The band plays live music on a boat.")
    shelf.add_filler(request.param)
    return shelf


@pytest.mark.parametrize(
    ("query", "answer"),
    [*QUESTIONS, ("config parsing", 3), ("retry policy", 4), ("any puppies?", 1), ("我的猫叫什么名字？", 7)],
)
def test_the_answer_comes_first(known, query, answer):
    assert known.texts(query)[0] == FACTS[answer]


@pytest.mark.parametrize(("query", "answer"), QUESTIONS)
def test_only_clear_gives_the_answer_alone(known, query, answer):
    assert known.texts(query, only_clear=True) == [FACTS[answer]]


@pytest.mark.parametrize(
    "query",
    [
        *("thanks", "continue", "OK, that works. Go ahead!", "yes please", "2", "👍", "谢谢，继续", "ありがとう"),
        *(
            "How long do elephants live?",
            "What is the capital of France?",
            "Write a haiku about rain",
            "今天天气怎么样？",
        ),
    ],
)
def test_only_clear_stays_silent(known, query):
    assert known.recall(query, only_clear=True).text == ""


RAMBLE = "Spent the morning repotting ferns, then cycled along the canal and watched herons hunt among tall reeds."


@pytest.mark.parametrize(("query", "answer"), [each for each in QUESTIONS if each[0].isascii()])
def test_a_question_at_the_end_of_a_long_turn_is_heard(known, query, answer):
    assert known.texts(f"{RAMBLE} Lunch was lentil soup with rye bread. {query}", only_clear=True) == [FACTS[answer]]


def test_an_identifier_early_in_a_long_turn_is_heard(shelf):
    shelf.add(*FACTS, "billing/retry_queue.py drops the last job")
    turn = f"See billing/retry_queue.py first. {RAMBLE} How tall do poplars grow?"
    assert shelf.texts(turn, only_clear=True) == ["billing/retry_queue.py drops the last job"]


def test_excluded_messages_are_indexed_once_they_are_wanted(shelf):
    shelf.add(*FACTS, "The staging gateway is 8443.")
    assert shelf.texts("staging gateway", only_clear=True, exclude={shelf.highest}) == []
    assert shelf.highest not in shelf.read
    assert shelf.texts("staging gateway", only_clear=True) == ["The staging gateway is 8443."]


def test_the_stored_question_does_not_hide_its_answer(shelf):
    shelf.add(*FACTS, "我住在哪里？")
    assert shelf.texts("我住在哪里？", only_clear=True, exclude={shelf.highest}) == ["我住在上海。"]


@pytest.mark.parametrize("query", ["", "  \n", "the of and", "?!", "9981723"])
def test_nothing_matches(known, query):
    found = known.recall(query)
    assert (found.text, found.hits, found.tokens) == ("", (), 0)


def test_reasons_add_up_to_the_score_and_the_best_is_first(known):
    hits = known.recall("my dog and the garden").hits
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert all(sum(hit.reasons.values()) == pytest.approx(hit.score) for hit in hits)
    assert hits[0].reasons["terms"] > 0


def test_an_answer_is_found_through_the_question_before_it_in_its_own_thread(shelf):
    shelf.add("Which database should the billing service use?", thread="a", role="assistant")
    shelf.add("Purple, I guess.", thread="b")
    shelf.add("The second one.", thread="a")
    assert set(shelf.texts("billing database")) == {"Which database should the billing service use?", "The second one."}


def test_the_speaker_who_is_asked_about_comes_first(shelf):
    refs = {name: shelf.add(f"I adopted a {pet}.", author=name) for name, pet in [("Ana", "cat"), ("Will Ito", "dog")]}
    assert shelf.recall("What did Ana adopt?").hits[0].ref == refs["Ana"]
    assert shelf.recall("What did Will adopt?").hits[0].ref == refs["Will Ito"]
    assert "speaker" not in shelf.recall("who will adopt?").hits[0].reasons


def test_i_and_you_choose_the_role(shelf):
    shelf.add("The hotel near the station is good.", role="assistant")
    shelf.add("The hotel near the beach is good.")
    assert shelf.recall("Which hotel did you recommend?").hits[0].role == "assistant"
    assert shelf.recall("Which hotel did I pick?").hits[0].role == "user"


@pytest.mark.parametrize(
    ("when", "dish"),
    [("in May 2023", "soup"), ("last week", "rice"), ("yesterday", "fish"), ("two months ago", "stew")],
)
def test_dates_in_the_query_count(shelf, when, dish):
    for cooked, at in [("soup", day(5, 9, 2023)), ("stew", day(4, 10)), ("rice", day(6, 5)), ("fish", day(6, 11))]:
        shelf.add(f"I cooked {cooked}.", at=at)
    shelf.add_filler(2000)
    assert shelf.texts(f"What did I cook {when}?")[0] == f"I cooked {dish}."


def test_a_date_alone_is_enough(shelf):
    shelf.add("The roof leaks.", at=day(3, 2))
    shelf.add("The car is sold.", at=day(6, 1))
    assert shelf.texts("2024-03-02") == ["The roof leaks."]


def test_one_line_of_a_long_tool_output(shelf):
    lines = [f"worker {n} finished batch {n * 7} without trouble" for n in range(4000)]
    lines[2345] = "worker 9 failed: ECONNRESET from ledger-db"
    shelf.add("\n".join(lines), role="tool", thread="run")
    shelf.add("I think my worker is slow.", thread="run")
    found = shelf.recall("why did I get ECONNRESET?", 300)
    assert lines[2345] in found.hits[0].text
    assert lines[2345] in found.text


def test_a_repeated_passage_shows_once_at_its_latest_and_crowds_nothing_out(shelf):
    shelf.add("The deploy failed on Friday because of a typo.")
    last = shelf.add(*["The deploy failed."] * 6000)
    hits = shelf.recall("deploy failed").hits
    assert [hit.ref for hit in hits] == [last, "m1"]


def test_the_same_words_from_two_people_both_show(shelf):
    shelf.add("I live in Porto.", author="Ana")
    shelf.add("I live in Porto.", author="Rui")
    assert {hit.author for hit in shelf.recall("Porto").hits} == {"Ana", "Rui"}


def test_excluded_messages_stay_out(shelf):
    shelf.add("Porto is rainy.", "Porto is steep.", thread="a")
    assert shelf.texts("Porto", exclude=[2]) == ["Porto is rainy."]
    assert shelf.texts("Porto", exclude=range(1, 3)) == []
    assert shelf.texts("Is Porto steep?", exclude=[2, 99, 1], only_clear=True) == []


def test_a_large_budget_is_used(shelf):
    shelf.add_filler(2000)
    assert len(shelf.recall("room", 100_000).hits) == 2000


def test_a_whole_identifier_outranks_talk_about_its_parts(shelf):
    shelf.add("I saw that my project dir has a glob in it.", "I see the project dir earlier in the glob.", thread="run")
    ref = shelf.add("x = 1\n" * 200 + "files = project_dir.glob(pattern)", role="tool", thread="run")
    assert shelf.recall("What did I see about project_dir.glob earlier?").hits[0].ref == ref


def test_a_ticket_number_outweighs_likeness(shelf):
    shelf.add("Who owns ticket 7714? I think Mara owns that ticket.", "7741 went to Ilse.")
    shelf.add_filler(30)
    assert shelf.texts("Who owns ticket 7741?")[0] == "7741 went to Ilse."


def test_the_message_that_answers_comes_whole_and_as_one_entry(shelf):
    steps = [
        "To descale the espresso machine, empty its tank first.",
        "Dissolve two spoons of citric acid in warm water.",
        "Let half of it run through, then wait a quarter of an hour.",
    ]
    answer = "\n\n".join(f"{step} " + "Take your time over this, and keep a cloth at hand. " * 9 for step in steps)
    ref = shelf.add(answer, role="assistant", thread="a")
    shelf.add(*(f"Machine {n} in the laundry needs a coin. " * 12 for n in range(20)), role="assistant", thread="a")
    found = shelf.recall("How did you say to descale the espresso machine?", 550)
    assert (found.hits[0].ref, found.hits[0].text) == (ref, answer.strip())
    assert found.text.count(f"\n{ref} ") == 1


def test_what_the_agent_found_comes_before_the_output_that_it_read(shelf):
    ref = shelf.add("The upload fails because the proxy closes idle sockets.", role="assistant", thread="run")
    shelf.add(*(f"upload {n} fails: retrying upload" for n in range(9)), role="tool", thread="run")
    assert shelf.recall("What was the cause of the failing upload?").hits[0].ref == ref


@pytest.mark.parametrize(
    ("query", "is_close"),
    [
        ("where do I live?", True),
        ("guitar", True),
        ("work", True),
        ("Which violin music suits my aunt's wedding?", False),
    ],
)
def test_a_weak_best_hit_is_not_close(known, query, is_close):
    found = known.recall(query)
    assert found.hits
    assert found.is_close == is_close


SEMITIC = [
    "ذهبت إلى العمل بالسيارة الجديدة.",
    "أختي طبيبة وتعمل في المستشفى.",
    "اشتريت هدية لِصَديقي أحمد.",
    "أسكن بدمشق منذ سنتين.",
    "أحب القهوة والشاي.",
    "אני גר בירושלים.",
]


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        *(("سيارة", 0), ("أين سيارتي؟", 0), ("للمستشفى", 1), ("مستشفي", 1), ("الصديق", 2), ("ولأحمد", 2)),
        *(("احمد", 2), ("دمشق", 3), ("شاي", 4), ("بالقهوة", 4), ("ירושלים", 5), ("ומירושלים", 5)),
    ],
)
@pytest.mark.parametrize("only_clear", [False, True])
def test_a_word_matches_whatever_is_attached_to_it(shelf, query, answer, only_clear):
    shelf.add(*SEMITIC)
    assert shelf.texts(query, only_clear=only_clear) == [SEMITIC[answer]]


@pytest.mark.parametrize("query", ["ما هي عاصمة فرنسا؟", "شكرا", "في من إلى"])
def test_other_arabic_words_match_nothing(shelf, query):
    shelf.add(*SEMITIC)
    assert shelf.texts(query) == []


def test_a_line_of_output_with_every_word_comes_before_talk_with_some(shelf):
    shelf.add("The lease is stale, I think.", "We could renew the lease.", "Is the quorum fine?", thread="run")
    ref = shelf.add("step finished\n" * 400 + "warning: stale lease, quorum lost", role="tool", thread="run")
    assert shelf.recall("stale lease quorum").hits[0].ref == ref
