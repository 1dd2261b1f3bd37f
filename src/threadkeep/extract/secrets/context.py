"""Secrets that are known by what introduces them: a name, a header, a command or a sentence.

No pattern scans the whole text: substring searches find the few places where one could match.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple


class SecretSpan(NamedTuple):
    start: int
    end: int
    kind: str


_VALUE = r"""(?P<quote>\\?["'`])(?P<quoted>(?:(?!(?P=quote)).){1,4000}+)(?P=quote)|["']?(?P<bare>[^\s"'`\\]{1,120}+)"""
_REST_OF_VALUE = re.compile(r"[\w+/=-]*")
_NAME = r"""(?:pass(?:word|wd|phrase)?|pwd|secret|token|key(?:_base)?|credentials?|auth)(?:_?\d)?"""
_ASSIGNMENT = re.compile(
    rf"""(?P<name>{_NAME})(?:\\?["']\]?)?(?P<sign>[ \t]{{0,20}}(?::\ ?str\ =|:=|=>|[:=])(?![=:])[ \t]{{0,20}}|\ )
    (?:{_VALUE})""",
    re.IGNORECASE | re.VERBOSE,
)
_QUALIFIER = re.compile(r"[\w.-]*\Z")
_SECRET_KEY = re.compile(r"(?:api|secret|access|private|auth|account|encryption|signing|master|license|app)[_.-]?$")
_OTHER_TOKEN = re.compile(r"(?:page|next|[bes]os|eot|pad|unk|sep|cls|mask|stop|start|end|max|continuation|sync)[_-]?$")
_PLACEHOLDER = re.compile(
    r"""[$<%{\[(*…]|\.{1,3}/|\.\.\.|~/|/[a-z]+/|\w+://|[A-Z]:\\|x{3,}$
    |(?:your|my)[_ -].*(?:key|token|secret|password|here)$
    |(?:none|null|nil|true|false|undefined|str|string|required|optional|redacted|password|secret|token|include)$""",
    re.IGNORECASE | re.VERBOSE,
)
_CODE = re.compile(
    r"[A-Za-z_][\w.]*[(\[<]|[A-Za-z_]+\d*(?:\??\.[A-Za-z_]+\d*)+!?$|[A-Z]+(?:_[A-Z]+\d*)+$|[&!]?[a-z]+\d?$"
)
_WORDS = re.compile(r"[^\W\d]+(?:[-' ][^\W\d]+)*[.!?:]?")

_SAID = re.compile(
    rf"""(?:pass(?:word|phrase|code|wort)|secret|token|key|contraseña|mot\ de\ passe|senha|пароль)
    (?:\ (?:for|to|of|on)(?:\ [\w.@'-]{{1,40}}){{1,4}}?)?
    \ (?:is(?:\ now)?|was|to|ist|lautet|es|est|é|—):?\ (?:{_VALUE})""",
    re.IGNORECASE | re.VERBOSE,
)
_NAME_LAST = re.compile(r"pass(?:word|phrase|code)(?=[.,!\n]|$| for | to )", re.IGNORECASE)
_VALUE_FIRST = re.compile(r"""(?<![^\s"'`])([^\s"'`]{4,60})["'`]? (?:is|as) (?:my|our|the) (?:[\w-]{1,20} ){0,2}\Z""")
_SAID_UNSPACED = re.compile(r"(?:密码|密钥|パスワード)[ ]?[是为は:：=][:： ]{0,2}([!-~]{4,}+)")
_STATES = re.compile(
    r"""(?:\w+(?:ed|ing|ble|ly)|wrong|(?:in)?correct|(?:in)?valid|weak|strong|short|long|empty|blank|(?:in)?secure|safe
    |(?:un)?set|fine|good|same|different|unknown|optional|secret|private|gone|lost|here|there|below|above|right|ready
    |stolen|hidden|broken|forgotten|simple|complex|case-\w+|mandatory|important|something|default|work|continue)""",
    re.IGNORECASE | re.VERBOSE,
)
_HEADER = re.compile(
    r"""authorization\\?["']?\]?\ ?[:=,]\ ?\\?["']?(?:(?:bearer|basic|token|bot|apikey)\ )?([\w.~+/=-]{8,}+)(?![(\[])
    |bearer\ ([\w.~+/=-]{16,}+)
    |cookie:\ ([\w.-]{1,60}=[^\r\n"']{8,}+)""",
    re.IGNORECASE | re.VERBOSE,
)
_URL = re.compile(
    r"""://[^\s/:@"']{0,100}+:([^\s/"']{1,200})@[\w\[]
    |://hooks\.slack\.com/services/([\w/]{20,}+)|://discord\.com/api/webhooks/([\w/-]{20,}+)""",
    re.VERBOSE,
)
_COMMAND = re.compile(
    r"""curl\ (?:.{0,200}?\ )?(?:-u\ ?|--user[ =])["']?[^\s:]{1,80}+:([^\s"']++)
    |mysql\w{0,8}\ (?:.{0,200}?\ )?-p["']?([^\s"']++)
    |(?:sshpass|docker\ login(?:\ .{0,200}?)?)\ -p\ ?["']?([^\s"']++)""",
    re.VERBOSE,
)
# The body is matched by its form, so that a key which was cut short does not take the rest of the text with it.
_PRIVATE_KEY = re.compile(
    r"""-----BEGIN\ [A-Z ]{0,20}PRIVATE\ KEY(?:\ BLOCK)?-----
    (?:(?:\s|\\[rn]|\d{1,6}[→\t]|["',])*+(?:[A-Za-z0-9+/=]{16,}+|\[threadkeep:[^\]\n]{0,600}+\]
        |(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*+
        |[A-Za-z0-9+/=]++(?=(?:\s|\\[rn]|\d{1,6}[→\t]|["',])*+(?:=\w{4}\s*)?-----END)))++
    (?:(?:\s|\\[rn]|\d{1,6}[→\t]|["',])*+-----END[A-Z ]{0,40}-----)?""",
    re.VERBOSE,
)


def introduced(text: str, lower: str) -> list[SecretSpan]:
    """`lower` is the text in lower-case ASCII, which is quicker to search and has the same offsets."""
    found = [secret for gate in _ASCII_GATES if gate in lower for secret in _introduced(text, lower, gate)]
    if not text.isascii():
        found += [secret for gate in _OTHER_GATES if gate in text for secret in _introduced(text, text, gate)]
    return found


def is_remark(word: str) -> bool:
    """Whether a word says something about a secret, and is not the secret itself."""
    return bool(_STATES.fullmatch(word) or _PLACEHOLDER.match(word))


def _introduced(text: str, lower: str, gate: str) -> Iterator[SecretSpan]:
    at = lower.find(gate)
    while at >= 0:
        resume = at + 1
        for finder in _FINDERS[gate]:
            if (secret := finder(text, at)) and not text.endswith("[", 0, at):
                # A value is judged by its start, which bounds the work, and masked to its end.
                start, end, kind = secret
                if end - start > 100 and (rest := _REST_OF_VALUE.match(text, end)):
                    end = rest.end()
                yield SecretSpan(start, end, kind)
                resume = max(resume, end)
                break
        at = lower.find(gate, resume)


def _value(match: re.Match[str]) -> tuple[int, str]:
    """Where the value starts, and the value without the punctuation that follows it."""
    if match["quoted"]:
        return match.start("quoted"), match["quoted"]
    return match.start("bare"), re.split(r"[&;]\w+=|[，。]", match["bare"], maxsplit=1)[0].rstrip(".,;:)]}")


def _assigned(text: str, at: int) -> SecretSpan | None:
    """`DB_PASSWORD=…`, `"api_key": "…"` or `--token …`."""
    match = _ASSIGNMENT.match(text, at)
    if not match:
        return None
    before = _QUALIFIER.search(text, max(0, at - 40), at)
    qualifier = before[0] if before else ""
    kind = _kind(qualifier, match["name"])
    flag = qualifier.startswith("--")
    start, value = _value(match)
    if not kind or len(value) < 3 or _PLACEHOLDER.match(value) or value.startswith("-"):
        return None
    name = qualifier + match["name"]
    if match["sign"] == " " and not flag:
        literal = name.lower() == "password" and looks_random(value, 6) and not _CODE.match(value)
    elif match["quoted"]:
        plain = _WORDS.fullmatch(value) and (" " in value or value.isupper() or match["name"].lower() in value.lower())
        literal = not plain and value == value.strip() and (kind == "password" or name != "token" or len(value) > 11)
    elif flag or (match["sign"] == "=" and name.isupper()):
        literal = not (_CODE.match(value) and not value.isalnum()) and not (value.isalpha() and value.isupper())
    else:
        literal = _is_bare_literal(value, kind, name)
    return SecretSpan(start, start + len(value), kind) if literal else None


def _is_bare_literal(value: str, kind: str, name: str) -> bool:
    """Without quotes a value may be a variable or a type, so it has to look like neither."""
    if kind == "password" and re.fullmatch(r"[a-z]{4,}\d", value):
        return not re.match(r"pass|pwd|new|old", value)
    return not _CODE.match(value) and looks_random(value, 4 if kind == "password" or name.lower() != "token" else 8)


def _kind(qualifier: str, name: str) -> str:
    """What sort of secret a variable of this name holds, or "" if it holds none."""
    before, word = qualifier.lower(), name.lower()
    if word.startswith("key"):
        return "key" if _SECRET_KEY.search(before) or (qualifier.isupper() and _is_service(qualifier)) else ""
    if word.startswith("token"):
        return "" if _OTHER_TOKEN.search(before) else "token"
    if word in ("pass", "pwd"):
        return (
            "password" if re.search(r"(?:db|sql|mail|smtp|user|admin|redis|auth|ftp|root)[_.-]?$|^--$", before) else ""
        )
    return "password" if word.startswith("pass") else "credential"


def _is_service(qualifier: str) -> bool:
    return bool(re.search(r"(?:AI|AWS|AZURE|STRIPE|ANTHROPIC|GOOGLE|SERVICE|ROLE|JWT|DEPLOY|ADMIN)_$", qualifier))


def looks_random(value: str, shortest: int) -> bool:
    return len(value) >= shortest and bool(re.search(r"[\d!@#$%^+]", value)) and value.isascii()


def _said(text: str, at: int) -> SecretSpan | None:
    """A secret in a sentence: "my password is …", but not "my password is wrong" or "the token is in the vault"."""
    match = _SAID.match(text, at)
    if not match:
        return None
    start, value = _value(match)
    if not value or _PLACEHOLDER.match(value):
        return None
    if match[0][:3].lower() in ("key", "tok", "sec"):
        named = text[max(0, at - 8) : at].lower().endswith(("api ", "access ", "secret ", "auth ", "client "))
        fits = looks_random(value, 8 if named else 16) and value.replace("-", "").replace("_", "").isalnum()
        return SecretSpan(start, start + len(value), "key") if fits and (named or match[0][0] not in "kK") else None
    after = start + len(value)
    last_word = text[after : after + 1] in ("", ".", ",", "\n") and " is " in match[0] and len(value) > 4
    owned = text[max(0, at - 24) : at].lower().split()[-3:]
    plain = last_word and not _STATES.fullmatch(value.rstrip("!?")) and not {"my", "our", "the"}.isdisjoint(owned)
    random = looks_random(value.rstrip("!?"), 4) and not re.match(r"\d+-[a-z]+$|\w+\(", value)
    return SecretSpan(start, after, "password") if match["quoted"] or plain or random else None


def _said_first(text: str, at: int) -> SecretSpan | None:
    """The secret ahead of its name: "Tr0ub4dor is the admin password"."""
    match = _NAME_LAST.match(text, at) and _VALUE_FIRST.search(text, max(0, at - 100), at)
    return SecretSpan(*match.span(1), "password") if match and looks_random(match[1], 4) else None


def _captured(pattern: re.Pattern[str], kind: str, *, words: bool = True) -> Callable[[str, int], SecretSpan | None]:
    """A finder for a pattern whose last group is the secret. With `words` false, names in code are let through."""

    def find(text: str, at: int) -> SecretSpan | None:
        match = pattern.match(text, at)
        if not match:
            return None
        group = match.lastindex or 0
        value = match[group]
        if _PLACEHOLDER.match(value) or not (words or _is_opaque(value)):
            return None
        return SecretSpan(*match.span(group), kind)

    return find


def _is_opaque(value: str) -> bool:
    irregular = sum(map(str.isupper, value[:100])) * 4 > len(value[:100]) and not value.isupper()
    return irregular or bool(re.search(r"[\d=]", value))


_header = _captured(_HEADER, "authorization", words=False)
_command = _captured(_COMMAND, "password")
_said_unspaced = _captured(_SAID_UNSPACED, "password")
_FINDERS: dict[str, tuple[Callable[[str, int], SecretSpan | None], ...]] = {
    **dict.fromkeys(("secret", "token", "key"), (_assigned, _said)),
    **dict.fromkeys(("pwd", "credential"), (_assigned,)),
    **dict.fromkeys(("bearer ", "cookie: "), (_header,)),
    **dict.fromkeys(("curl ", "mysql", "sshpass", "docker login"), (_command,)),
    **dict.fromkeys(("contrase", "mot de passe", "senha", "пароль", "Пароль"), (_said,)),
    **dict.fromkeys(("密码", "密钥", "パスワード"), (_said_unspaced,)),
    "pass": (_assigned, _said, _said_first),
    "auth": (_header, _assigned),
    "://": (_captured(_URL, "password"),),
    "-----begin": (_captured(_PRIVATE_KEY, "private key"),),
}
_ASCII_GATES = [gate for gate in _FINDERS if gate.isascii()]
_OTHER_GATES = [gate for gate in _FINDERS if not gate.isascii()]
