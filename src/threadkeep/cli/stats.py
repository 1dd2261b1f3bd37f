from threadkeep.cli.arguments import Conversation, File, Format, Json, Model, Tokenizer, opened
from threadkeep.cli.output import show


def stats(
    file: File,
    conversation: Conversation = None,
    tokenizer: Tokenizer = None,
    model: Model = None,
    format: Format = None,
    json: Json = False,
) -> None:
    """Show where a conversation's tokens go.

    Example: threadkeep stats session.jsonl
    """
    from threadkeep.compaction.stats import Stats

    with opened(file, conversation) as transcript:
        found = Stats.of(transcript.request, tokenizer=tokenizer, model=model, format=format or transcript.format)
    show(found, str(found), json=json)
