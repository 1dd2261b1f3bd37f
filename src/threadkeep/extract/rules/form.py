"""Tell from a sentence's structure whether it directs anyone, and whether for longer than one task."""

import re
from collections.abc import Iterator
from enum import StrEnum

from threadkeep.extract.rules.words import english, foreign, having


class Form(StrEnum):
    """From the form most like a rule to the least. A sentence has the first that any of its clauses has."""

    ABSOLUTE = "absolute"  # "Never push", "Always cite sources"
    BINDING = "binding"  # "Cite sources from now on", "Prices must include tax", "The attic is off limits"
    RECURRING = "recurring"  # an order with a trigger or a quantifier: "Ask before you delete anything"
    DUTY = "duty"  # "Replies should be short"
    MANNER = "manner"  # an order that may last: "Keep it short", "Give dates as numbers"
    WISH = "wish"  # "I prefer short answers", "I can't eat eggs"
    ELLIPSIS = "ellipsis"  # "No emoji", "Metric units only"
    CONVENTION = "convention"  # "Tests go under spec/"
    ORDER = "order"  # one act on a definite object: "Delete the build folder"
    STATEMENT = "statement"  # anything else in the present tense
    REMARK = "remark"  # an answer, a story, a question, or news of the speaker or of other people
    FOREIGN_MARKED = "foreign_marked"  # not English, with a word such as "never" or "must"
    FOREIGN = "foreign"


def phrases(source: str) -> re.Pattern[str]:
    """Compile a pattern over whole words, in which "_" is the space between two of them."""
    return re.compile(rf"\b(?:{source.replace('_', '[ ]')})\b", re.VERBOSE)


# What may stand before an imperative.
_LEAD_IN = phrases(r"""
      (?:can|could|would|will)_(?:you|u|we)(?:_mind)? | try(?=_not)
    | (?:i|id|im|we|wed)_(?:\w+_){0,2}(?:want|need|like|love|expect|ask|asking|prefer)_(?:that_you|you_to)
    | lets(?:_agree_(?:that|to))? | (?:try|remember|be_sure|make_sure)_to | do(?=_(?:always|keep|use)) | only
    | from_(?:now|here|today|this_point)(?:_on(?:wards?)?|_forward)?(?:_out)? | (?:going|moving)_forward
    | in_(?:the_)?future | henceforth | next_time | by_default | in_general | as_a_rule | for_now""")
# Orders in form only: encouragement, farewells and set phrases.
_COURTESY = phrases(r"""
      keep_(?:it_|that_|them_|on_)?(?:up$|going|coming|at_it|\w{2,}ing$)
    | keep_(?:up_the|in_touch|me_posted|your_(?:chin|head)) | (?:stay|be)_(?:safe|strong|tuned|in_touch|proud)
    | (?:dont|do_not|never)_(?:\w+_)?(?:give_up|quit|lose_(?:hope|heart|sight)|get_me_wrong|be_(?:afraid|scared|shy))$
    | (?:dont|do_not|never)_(?:ever_)?(?:give_up_on|hesitate|stress|fret|stop_(?:believ|dream|try|learn)ing)
    | (?:dont|do_not|never)_let_(?:\w+_){1,3}(?:get|get_to|stop|hold|bring|discourage)_you
    | take_(?:care|it_easy|your_time) | have_(?:fun|a_(?:good|great|nice)) | (?:talk|see)_(?:\w+_){0,2}(?:soon|later)
    | let_me_know_(?:if_(?:you_(?:need|want|have)|i_can|theres)|how) | (?:cant|cannot)_wait
    | no_(?:problem|prob|worries|thanks|way|doubt|matter|rush|pressure|idea|luck|wonder|kidding)
    | nothing_(?:beats|like|better|much) | not_(?:yet|much|really|bad|sure)""")
_FORBIDS = phrases(r"""
      (?:dont|do_not|never|always|not_to)(?=_\w)
        (?!_(?:(?!embed|shred)\w+[^e\W]ed|\w{4,}ing|\w+[^su\W]s|been|had|an?|the|here|there|mind|worry)\b)
        (?!_(?:good|great|nice|happy|glad|fun|ready|so|up)\b)
    | avoid | refrain | (?:stop|quit|cease)_\w+ing | hands_off | no_more | enough_with
    | under_no | on_no_account | at_no_(?:point|time) | in_no_case""")
_FORBIDDEN = phrases(r"""
      off_limits | out_of_(?:bounds|the_question) | off_the_table | no_go | a_(?:\w+_)?no_no
    | (?:not|never|isnt|arent)_(?:be_)?(?:allowed|permitted|acceptable|ok|okay|an_option|negotiable|yours|ours|up_for)
    | (?:is|are|as|stays?)_(?:\w+ly_)?(?:forbidden|prohibited|banned|disallowed|unacceptable|untouchable|frozen)
    | (?:is|are)_(?:mandatory|compulsory|a_must|read_only)
    | hard_(?:no|limit|rule|cap) | non_negotiable | deal_?breaker | no_exceptions | under_no_circumstances""")
_ONWARD = phrases(r"""
      from_(?:now|here|today|this_point) | (?:going|moving)_forward | in_(?:the_)?future | henceforth | at_all_times
    | (?:every|each|any|next)_time | whenever | by_default | until_(?:i|ive|further) | unless_i
    | (?:the_rest_of|throughout|in|for)_(?:this|our)_(?:whole_)?(?:chat|conversation|session|repo|project|codebase)""")
_COMMANDS = phrases(r"""
      must(?!_have_(?:been|\w+ed)\b) | mustnt | shall | may_(?:only|never) | (?:should|can|to)_(?:never|always|only)
    | (?:nothing|nobody|no)_(?:\S+_){0,5}(?:may|should|can|is_to)
    | (?:is|are|youre)_(?:not|never)_to | (?:has|have|needs?)_to_(?:stay|remain|keep)""")
_OBLIGES = phrases(r"""
      must | should | shouldnt | ought | cant | cannot | may_not | needs? | requires? | required
    | you_(?:will|wont) | youll
    | (?:has|have|got|is|are|youre|supposed|expected|meant)_to | you_(?:can|may)_(?:call|address)
    | (?:essential|important|crucial|vital|critical|imperative|matters|requirement|policy|rule)_(?:\w+_){0,2}that
    | (?:help|great|nice|best|better)_(?:if|for_me)""")
_WISHES = phrases(r"want|need|prefer|preference|rather|expect|insist|appreciate|like|love|find|fan|accept|be_\w+_if")
_OWN_LIMIT = phrases(r"""
      (?:cant|cannot|dont|do_not|never|wont|only)_(?:eat|drink|stand|read|drive|fly|afford|stay|spend|tolerate|climb)
    | (?:cant|cannot)_(?:have|use|do|take|go) | go_by | (?:sign_off_on|approve)_(?:all|every\w*|any\w*)""")
_ASKS = phrases(r"""
    what(?!_(?:i|we|matters)\b) | whats | why | how | which | who | where(?!_(?:possible|you|theres)\b)
    | (?:is|are|do|does|did|have|has|should|can)_(?:i|you|there|we) | (?:is|does|did)_it""")
_PLURAL = re.compile(r"[a-z]{2,}[^su\W]s|code|data|text|money|everything|anything|whatever")
_INFLECTED = re.compile(r".*(?:ed|ing|ly|[^s]s)")

_RANK = {form: rank for rank, form in enumerate(Form)}
_DIRECTIVE = frozenset(form for form in Form if _RANK[form] <= _RANK[Form.ORDER]) - {Form.CONVENTION}
_GENERAL = "always never only every limit lasts keep ban rule output style"
_MARKERS = "not dont never always every onward only must should ban avoid limit keep speak consult please dislike when"


def form_of(said: list[str]) -> Form:
    """The form of a sentence, given its words."""
    if _is_foreign(said):
        return Form.FOREIGN_MARKED if having(said, *_MARKERS.split()) else Form.FOREIGN
    forms = [_clause_form(clause, said) for clause in _clauses(said)] or [Form.REMARK]
    form = min(forms, key=_RANK.__getitem__)
    if form in (Form.ABSOLUTE, Form.BINDING):
        return form
    if forms[0] is Form.REMARK and form in (Form.CONVENTION, Form.STATEMENT):
        form = Form.REMARK  # "I went to Rome, where the trains run on time" goes on with its story.
    if _ONWARD.search(" ".join(said)):
        if form in _DIRECTIVE or forms[0] is Form.CONVENTION:
            return Form.BINDING
        return form if _has(said[:2], "i pointer") and not _has(said, "you output") else Form.CONVENTION
    if said[1:2] in ([","], ["!"]) and said[0] in english("answer"):
        return Form.REMARK if form not in _DIRECTIVE or not _has(said, "every output style") else form
    if _RANK[form] >= _RANK[Form.CONVENTION] and Form.REMARK not in forms and _is_elliptical(said):
        return Form.ELLIPSIS
    return form


def _has(said: list[str], classes: str) -> bool:
    return not english(classes).isdisjoint(said)


def _is_foreign(said: list[str]) -> bool:
    theirs = len(foreign().intersection(said))
    if not "".join(said).isascii():
        theirs += sum(word[0].isalpha() and not word.isascii() for word in said)
    return theirs > 0 and theirs >= len(english().intersection(said))


def _clauses(said: list[str]) -> Iterator[list[str]]:
    """The runs of words between marks and conjunctions, without openers such as "oh" and "also"."""
    clause: list[str] = []
    breaks, openers = english("break"), english("opener")
    for word, following in zip(said, [*said[1:], ""], strict=False):
        if following == "and" and word == ",":
            continue
        # After "and", a bare verb most often shares the subject of the clause before.
        if word in breaks or (word == "and" and following in english("restart")):
            if clause:
                yield clause
            clause = []
        elif clause or (word not in openers and word[0].isalnum()):
            clause.append(word)
    if clause:
        yield clause


def _clause_form(clause: list[str], said: list[str]) -> Form:
    text, led = " ".join(clause), False
    while (lead := _LEAD_IN.match(text)) and (rest := next(_clauses(text[lead.end() :].split()), None)):
        clause, text, led = rest, " ".join(rest), True
    first = clause[0]
    if "only" in said[:1] and _has(clause, "may"):
        return Form.BINDING  # "Only Ana may merge"
    if first in english("i"):
        return _own_form(text, clause, said)
    if _COURTESY.match(text):
        return Form.REMARK
    if _FORBIDS.match(text) or (first == "not" and led):
        return Form.ABSOLUTE
    if _ASKS.match(text):
        return Form.REMARK
    if _FORBIDDEN.search(text):
        return Form.BINDING
    if _is_imperative(clause):
        return Form.BINDING if _COMMANDS.search(text) else _order_form(clause, said)
    if first in english("when") and _has(clause[1:3], "you") and "," not in said:
        return Form.RECURRING  # "Before you push run the tests" has no comma to find its order by.
    return _statement_form(text, clause)


def _is_imperative(clause: list[str]) -> bool:
    first, second = clause[0], clause[1] if len(clause) > 1 else ""
    if first in english("verb habit avoid"):
        return second not in english("finite") and second != "of"
    return second in english("object") and first not in english() and not _INFLECTED.fullmatch(first)


def _order_form(clause: list[str], said: list[str]) -> Form:
    if _has(said, "always never"):
        return Form.BINDING
    verb, rest = clause[0], clause[1:]
    if rest in ([], ["that"], ["this"]) and not _has(said[:1], "when"):
        return Form.ORDER
    if _has(said, "every when"):
        return Form.ORDER if said[:2] == ["after", "that"] else Form.RECURRING
    if verb == "keep" and rest[0] == "the" and len(rest) <= 3 and not _describes(rest[-1]):
        return Form.ORDER  # "Keep the receipt" retains a thing, where "Keep the diff small" sets a manner.
    if verb in english("habit") or _has(said, "only not output style consult you instead"):
        return Form.MANNER
    generic = len(rest) > 1 and rest[0] not in english("this a the") and any(map(_PLURAL.fullmatch, rest[:3]))
    manner = rest[0] in english("manner") or rest[0].endswith("ly") or "as" in rest
    return Form.MANNER if generic or manner else Form.ORDER


def _describes(word: str) -> bool:
    return word in english("quality style") or word.endswith(("ed", "ing", "ble", "al", "ive", "ic", "ous", "y"))


def _own_form(text: str, clause: list[str], said: list[str]) -> Form:
    """What speakers say of themselves binds us only as a wish about our work, or as a limit of theirs."""
    opening = " ".join(clause[:5])
    if _has(clause[:4], "dislike") or _OWN_LIMIT.search(opening):
        return Form.WISH
    if not _WISHES.search(opening):
        return Form.REMARK
    if _has(clause, "you output style always never") or (_has(clause, "every limit") and "to" not in clause[2:4]):
        return Form.WISH
    # "I'd prefer the train" and "I want to go" choose for one occasion.
    if _has(clause[:2], "will") or "to" in clause[2:4]:
        return Form.STATEMENT
    general = _has(said, "not only") or "prefer" in clause or any(map(_PLURAL.fullmatch, clause[2:6]))
    return Form.WISH if general else Form.STATEMENT


def _statement_form(text: str, clause: list[str]) -> Form:
    subject = clause[0]
    pointing = subject in english("pointer")
    if modal := _OBLIGES.search(text) or _COMMANDS.search(text):
        if _has(text[: modal.start()].split(), "i they"):
            return Form.STATEMENT
        guess = pointing or subject == "must" or text.startswith(("you must be", "you must feel"))
        return Form.BINDING if _COMMANDS.search(text) and not guess else Form.DUTY
    if _has(clause, "dislike"):
        return Form.WISH
    if subject in english("they thanks") or (_has(clause[:4], "was") and not _has(clause[:4], "is lasts")):
        return Form.REMARK
    if subject in english("none") and len(clause) > 1:
        return Form.ELLIPSIS
    if clause[1:3] in (["is", "a"], ["is", "an"]):
        return Form.STATEMENT  # It says what something is, and its subject may be a name that is also a cue word.
    if pointing or subject in english("when a adjunct"):
        return Form.CONVENTION if _has(clause, "output style rule") else Form.STATEMENT
    if subject in ("we", "our", "you") or _has(clause, _GENERAL):
        return Form.STATEMENT if subject == "my" and not _has(clause[:3], "limit rule output") else Form.CONVENTION
    generic = subject not in english("the me") and any(map(_PLURAL.fullmatch, clause[:3]))
    return Form.CONVENTION if generic else Form.STATEMENT


def _is_elliptical(said: list[str]) -> bool:
    """Whether a short sentence with no verb of its own asks for something: "Tabs, not spaces", "In French, please"."""
    if len(said) > 12 or _has(said, "finite i pointer thanks") or _has(said[:1], "the verb"):
        return False
    if said[1:2] and said[1].isdecimal() and not _has(said, "not only limit every always"):
        return False  # "Step 4, please" picks one thing, once.
    return _has(said, "please not only limit") or _has(said[2:], "every always")
