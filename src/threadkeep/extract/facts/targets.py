"""Find the fact that a claim replaces or repeats: which "review" moved, what "actually, 40" corrects."""

from threadkeep.extract.facts.claim import IS, PERSON, TEAM, THING, Claim
from threadkeep.extract.facts.fields import PERSONAL
from threadkeep.extract.facts.known import CONTEXT, Known, gives_name, is_vital, overlap
from threadkeep.extract.facts.likeness import REACH, likeliest
from threadkeep.extract.facts.pairs import matters_of
from threadkeep.extract.facts.topics import stems
from threadkeep.extract.facts.values import WORDY, alike, kind_of
from threadkeep.extract.facts.words import RIVALS, WORDS, category, head, keywords
from threadkeep.facts import Fact
from threadkeep.facts.fact import normal

_NAMES = ("name", "title")
_TASTES = ("uses", "chose", "prefers", "likes", "drinks", "has")


def target(known: Known, claim: Claim, subject: str) -> Fact | None:
    if named := _named(known, claim, subject):
        return named
    if settled := _settled(known, claim):
        return settled
    same = [] if claim.many or claim.vague else known.about(subject, claim.predicate)
    if same and not (
        claim.spotted and (claim.needs_known or not same[0].memory_id or not alike(claim.value, same[0].object))
    ):
        return same[0]
    if claim.fallback and not claim.changes:
        return None
    if claim.tally:
        return _last_count(known, claim, subject)
    recounts = claim.predicate.startswith("number of") and " so far" in claim.sentence
    if recounts and (last := _last_count(known, claim, subject)):
        return last
    if (claim.many or claim.vague) and (other := _rival(known, claim, subject)):
        return other
    if claim.predicate in ("likes", "dislikes") and not claim.changes:
        return None  # "I'm actually a big fan of folk" adds to tastes.
    if claim.many and not (claim.vague or claim.changes or claim.corrects or claim.type in ("plan", "decision")):
        return None
    renames = claim.predicate == "name" and (claim.corrects or claim.changes or claim.subject == THING)
    if renames and (fact := known.link(subject) or _last_name(known, claim)):
        return fact
    return likeliest(known, claim, subject) or _slip(known, claim)


def is_better_named(claim: Claim, fact: Fact) -> bool:
    """Whether the claim's label should take the place of the fact's, which says less."""
    if normal(claim.value) == normal(fact.object) or claim.switches:
        return False
    untitled = fact.subject in ("plan", "idea") and not claim.subject.startswith("<")
    return untitled or (
        claim.predicate in PERSONAL and fact.predicate not in PERSONAL and " fav" not in f" {fact.predicate}"
    )


def _named(known: Known, claim: Claim, subject: str) -> Fact | None:
    """The fact whose value the speaker names as the one that gives way."""
    old = keywords(claim.replaces)
    opposed = (claim.changes or claim.corrects or " but " in claim.sentence) and kind_of(claim.value) in WORDY
    if not old and (claim.aside or not opposed):
        return None
    said = keywords(claim.sentence[:CONTEXT]) - keywords(f"{claim.value} {subject}")
    ours = matters_of(claim)
    for fact in filter(
        known.is_open, [*known.mentioning(old), *known.vacated, *(known.recent(REACH) if opposed else ())]
    ):
        held = keywords(fact.object)
        if not alike(claim.value, fact.object) or normal(fact.object) == normal(claim.value) or not held:
            continue
        theirs = matters_of(fact)
        same = (
            claim.predicate == fact.predicate
            or bool(ours & theirs)
            or (claim.predicate == "prefers" and fact.type == "preference")
        )
        guessed = claim.needs_known or claim.vague or not (ours and theirs)
        if gives_name(fact) and claim.predicate not in (fact.predicate, IS, "owner", "name", "chose") and not same:
            continue
        if overlap(old, held) and (same or (guessed and (claim.needs_known or claim.vague or not is_vital(fact)))):
            return fact
        # In "I said Ghent but it's really Linz", only the attribute that they share says which gives way.
        if (
            opposed
            and same
            and (ours or claim.predicate in _TASTES)
            and fact.memory_id
            and fact.subject == subject
            and held <= said
        ):
            return fact
    return None


def _slip(known: Known, claim: Claim) -> Fact | None:
    """What was said a moment before a bare correction: "sorry, Monday", or within a turn "I mean Milan"."""
    if not (claim.corrects and claim.vague):
        return None
    bare = "closes=True" in claim.cues and ("opens" in claim.cues or {"verb=be", "link="} <= set(claim.cues))
    bare &= kind_of(claim.value) != "text" and claim.value.lower() not in WORDS["given name"]  # "Sorry, Bob."
    latest = [fact for fact in known.recent(2)[:2] if bare and not is_vital(fact)]
    just_said = latest or (known.added[-1:] if "chosen=True" in claim.cues else [])
    return next((fact for fact in just_said if kind_of(fact.object) == kind_of(claim.value)), None)


def _last_name(known: Known, claim: Claim) -> Fact | None:
    """The name that was last given, when one is changed without saying whose."""
    if not (claim.vague or claim.subject.startswith((THING, PERSON)) or head(claim.subject) in _NAMES):
        return None
    others = (fact for fact in known.recent(REACH) if fact.memory_id and fact.subject != known.author)
    return next((fact for fact in others if fact.predicate == "name" or head(fact.subject) in _NAMES), None)


def _settled(known: Known, claim: Claim) -> Fact | None:
    """The tentative fact that the claim repeats without its doubt."""
    if claim.tentative or not claim.spotted:
        return None
    ours = stems(f"{claim.subject} {claim.predicate}")
    dated = claim.vague and kind_of(claim.value) == "date"
    unsure = (fact for fact in known.mentioning(keywords(claim.value)) if fact.requires_confirmation and fact.memory_id)
    same = (fact for fact in unsure if normal(fact.object) == normal(claim.value))
    return next((fact for fact in same if dated or ours & stems(f"{fact.subject} {fact.predicate}")), None)


def _last_count(known: Known, claim: Claim, subject: str) -> Fact | None:
    """The speaker's count of the same things. A bare number counts what its sentence names."""
    unit = keywords(head(claim.value)) if " " in claim.value else frozenset()
    said = keywords(claim.sentence) - WORDS["span"] - WORDS["no topic"]
    for fact in known.about(subject):
        counted = keywords(f"{fact.predicate} {fact.object.partition(' ')[2]}")
        same = unit & counted if unit - WORDS["span"] else said & counted and (not unit or unit & counted)
        if same and kind_of(fact.object) == "number" and not fact.predicate.startswith(("time ", "age")):
            return fact
    return None


def _rival(known: Known, claim: Claim, subject: str) -> Fact | None:
    """The held value of the same category: a move to Postgres leaves MySQL, but not Redis."""
    group = category(claim.value)
    if not group or not (claim.changes or claim.corrects or claim.predicate in ("prefers", "chose")):
        return None
    migrates = claim.switches and subject == TEAM
    for fact in known.mentioning(keywords(" ".join(word for word, first in RIVALS.items() if first == group))):
        ours = known.same_party(fact, subject) and fact.predicate.startswith(_TASTES)
        differs = normal(fact.object) != normal(claim.value)
        if differs and category(fact.object) == group and (ours or (migrates and known.is_open(fact))):
            return fact
    return None
