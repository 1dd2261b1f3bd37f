"""When the user has just asked about something far back, the lines that bear on it."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from threadkeep.compaction.checkpoint import Entry, quote
from threadkeep.compaction.scenes import Scene
from threadkeep.extract.gist import shorten
from threadkeep.extract.secrets import mask
from threadkeep.extract.terms import terms

EVIDENCE = "May bear on the latest request"

_CHARACTERS = 2_000_000  # how far back we look
_RARE = 4  # lines that a word may be in and still point at one
_MOST, _AROUND = 3, 120
_LOOKING = re.compile(
    r"[?？]|\b(?:what|which|where|when|who|why|how|tell|show|remind|find|give|quote)\b", re.IGNORECASE
)


def evidence(scenes: Sequence[Scene], request: str) -> list[Entry]:
    """Lines of tool output and of the agent's replies that share rare words with the request, the best first."""
    if not _LOOKING.search(request[-600:]):
        return []
    words = [word for word in dict.fromkeys(terms(request[-600:])) if len(word.encode(errors="replace")) > 3][:24]
    texts, unread = [], _CHARACTERS
    for scene in reversed(scenes):
        if scene.role == "assistant" and unread > 0:
            texts += [message.text[:unread] for message in scene.step]
            unread -= sum(len(message.text) for message in scene.step)
    text = "\n".join(texts)
    lowered = text.lower()
    if len(lowered) != len(text):  # a few letters grow when lowered, which would shift every place
        lowered = text
    counts = {word: lowered.count(word) for word in words}
    rarity = {word: math.log(2 + 100 / count) for word, count in counts.items() if count}
    lines = Counter[str]()
    for word in (word for word in rarity if counts[word] <= _RARE):
        at = -1
        while (at := lowered.find(word, at + 1)) >= 0:
            start, end = text.rfind("\n", 0, at) + 1, text.find("\n", at) % (len(text) + 1)
            # Masked with room to spare, so that a secret is not cut from what gives it away.
            line = mask(text[max(start, at - 2000) : min(end, at + 2000)])
            if (place := line.lower().find(word)) >= 0:
                line = shorten(line[max(0, place - _AROUND) :], 2 * _AROUND)
                lines[line] = round(sum(weight for other, weight in rarity.items() if other in line.lower()))
    wanted = sum(rarity.values()) / 2
    return [Entry(EVIDENCE, quote(line)) for line, score in lines.most_common(_MOST) if score >= wanted]
