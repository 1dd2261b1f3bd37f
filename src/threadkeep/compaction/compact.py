"""`compact`: one request in, one request within the budget out. It needs no store and keeps no state."""

from collections.abc import Iterable

from threadkeep.asynchronous import in_worker
from threadkeep.compaction import driver
from threadkeep.compaction.options import Options, OriginChoice
from threadkeep.compaction.report import RequestT, Result
from threadkeep.tokens import tokenizer_for
from threadkeep.wire import Request


def compact(
    request: RequestT,
    budget: int,
    *,
    strategy: object = "keep",
    helper: object = None,
    goal: str | None = None,
    rules: str | Iterable[str] | None = None,
    target: float = 1.0,
    tokenizer: object = None,
    format: str | None = None,
    model: str | None = None,
    origin: OriginChoice | None = None,
) -> Result[RequestT]:
    """Fit a request to a token budget. One that is valid and fits comes back as it came; none is ever changed.

    Args:
        request: A list of messages or a request body, for Chat Completions, Responses, Anthropic Messages or Gemini.
        budget: Input tokens for the whole request, with its system prompt, tools and images.
        strategy: How to condense the history: a name, "module:Class", or an object.
        helper: A model that writes summaries: a name, a client, a function or a Helper. Without one, no text leaves.
        goal: The task, in place of the user's first request. It is never cut.
        rules: Standing rules, beside those that are found. They are never cut.
        target: How much of the room to fill when cutting. A loop should pass about 0.35, so that cuts are rare.
        tokenizer: A name, a Hugging Face model or folder, or an object. By default the model's, or a safe estimate.
        format: "chat", "responses", "anthropic" or "gemini". By default it is detected.
        model: The model's name, if the request has none.
        origin: Which user-role messages are "typed", "pasted", "output" or "injected". By default we classify them.

    Raises:
        BudgetError: What is never cut does not fit.
        FormatError: The request is in none of the formats, or is past a limit.
        UsageError: Another argument is wrong.
    """
    options = Options.checked(budget, strategy, goal, rules, target, origin, helper)
    given = Request.read(request, format=format, model=model)
    messages, meter, report = driver.prepared(given, tokenizer_for(tokenizer, given.model), options.budget)
    if given.history_on_server or (not report.repairs and report.tokens_before <= options.limit):
        return Result(given.unchanged(), report)
    outcome = driver.fitted(messages, meter, options.limit, report) or driver.run(messages, meter, options, report)
    return Result(given.write(outcome.sent), outcome.report)


acompact = in_worker(compact)
