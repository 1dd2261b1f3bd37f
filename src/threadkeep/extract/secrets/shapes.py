"""Keys and tokens that are known by their shape alone."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module

from threadkeep.extract.secrets.context import SecretSpan

# These are wider than a scanner's rules, since a key that was cut short must be masked too, and to its end.
_SHAPES = {
    "anthropic key": r"sk-ant-[\w-]{16,}+",
    "openai key": r"sk-(?:proj|svcacct|admin)-[\w-]{16,}+|sk-[A-Za-z0-9]{20,}+",
    "api key": r"sk-(?=[\w-]{0,40}?[A-Za-z0-9]{16})[\w-]++|(?:gsk_|xai-|pplx-|r8_|tvly-|nvapi-)[A-Za-z0-9][\w-]{29,}+",
    "aws key": r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "github token": r"gh[pousr]_[A-Za-z0-9]{20,}+|github_pat_\w{22,}+",
    "gitlab token": r"gl(?:pat|rt|dt|ptt)-[\w-]{20,}+",
    "slack token": r"(?:xox[abeprs]|xapp)-\d[\w-]{14,}+",
    "google key": r"AIza[\w-]{30,}+|GOCSPX-[\w-]{20,}+|(?<=ya29\.)[\w-]{20,}+",
    "stripe key": r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}+",
    "hugging face token": r"hf_[A-Za-z0-9]{30,}+",
    "npm token": r"npm_[A-Za-z0-9]{30,}+",
    "pypi token": r"pypi-AgE[\w-]{20,}+",
    "sendgrid key": r"(?<=SG\.)[\w-]{20,24}+\.[\w-]{30,}+",
    "service token": r"(?:dop_v1_|shp(?:at|ss|ca)_|dckr_pat_|lin_api_|sbp_|glsa_|ntn_|AGE-SECRET-KEY-)[\w-]{26,}+",
    "jwt": r"eyJ[\w-]{10,}+\.[\w-]{8,}+\.[\w-]*+",
}
_SHAPE = re.compile("|".join(f"({shape})" for shape in _SHAPES.values()), re.ASCII)
_KINDS = list(_SHAPES)
# Every shape opens with at least 20 characters of this alphabet, and such runs are quick to find as bytes.
_ALPHABET = bytes(ord("x" if chr(byte).isalnum() or chr(byte) in "_-" else " ") for byte in range(128)).ljust(256)
_RUN = b"x" * 20


# The rules of detect-secrets that need no context, by the module and class that hold them.
_SCANNER = {
    "discord token": ("discord", "DiscordBotTokenDetector"),
    "gitlab token": ("gitlab_token", "GitLabTokenDetector"),
    "mailchimp key": ("mailchimp", "MailchimpDetector"),
    "square secret": ("square_oauth", "SquareOAuthDetector"),
    "telegram token": ("telegram_token", "TelegramBotTokenDetector"),
    "twilio key": ("twilio", "TwilioKeyDetector"),
}
_CANDIDATE = re.compile(r"(?:\d{8,10}:)?(?=[\w-]{0,60}\d)[\w-]{24,90}+(?:\.[\w-]{6}\.[\w-]{27,60}+)?", re.ASCII)
_BOT_NUMBER = re.compile(r"\d{8,10}:\Z")
# Loading those rules takes longer than a compaction, so only what could match one of them is worth it.
_PROMISING = re.compile(r"gl[a-z]+-|GR\d|sq0|AC|SK|\d+:|[0-9a-z]+-us\d|[MNO][\w-]+\.")


def shaped(text: str) -> Iterator[SecretSpan]:
    runs = text.encode("ascii", "replace").translate(_ALPHABET) + b" "
    start = runs.find(_RUN)
    while start >= 0:
        # A key may follow an escape, as in "\n" inside JSON or "%3D" inside a URL.
        skip = {"\\": 1, "%": 2}.get(text[start - 1 : start], 0)
        if found := _at(text, start) or (skip and _at(text, start + skip)):
            yield found
            start = max(start, found.end - 1)
        start = runs.find(_RUN, runs.find(b" ", start))


def _at(text: str, start: int) -> SecretSpan | None:
    if match := _SHAPE.match(text, start):
        return SecretSpan(*match.span(), _KINDS[(match.lastindex or 1) - 1])
    if text.endswith(":", 0, start) and (number := _BOT_NUMBER.search(text, max(0, start - 11), start)):
        start = number.start()
    if (match := _CANDIDATE.match(text, start)) and _PROMISING.match(match[0]):
        return next((SecretSpan(*match.span(), kind) for kind, rule in _scanner() if rule.match(match[0])), None)
    return None


@cache
def _scanner() -> list[tuple[str, re.Pattern[str]]]:
    """Loaded on first need, since the package brings an HTTP client with it. Only its patterns are used."""
    return [
        (kind, rule)
        for kind, (module, name) in _SCANNER.items()
        for rule in getattr(import_module(f"detect_secrets.plugins.{module}"), name)().denylist
    ]
