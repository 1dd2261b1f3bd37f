"""A secret that is given in reply to a question, with nothing beside it to say what it is."""

import re

from threadkeep.extract.chatter import is_chatter
from threadkeep.extract.secrets.context import is_remark, looks_random
from threadkeep.extract.secrets.numbers import NAMES
from threadkeep.extract.terms import STOP_WORDS

_SECRET = rf"""(?:pass(?:word|code|phrase|wort|\ phrase)|(?:seed|recovery)\ phrase|pin|credentials|secret|token
    |(?:api|access|secret|private|license|encryption|wi-?fi)\ key|contraseña|clave|mot\ de\ passe|senha|kennwort
    |пароль|{"|".join(NAMES.values())})"""
_ASKING = r"""what(?:['’]s|\ is|\ was|\ are|\ should|\ would)?|which|enter|provide|give|send|share|paste|type|tell|need
    |have|know|confirm|choose|and|wie\ (?:lautet|ist)|gib|geben|nenne|brauche|cuál|dime|dame|introdu\w+|necesito
    |quel(?:le)?|donne\w*|saisi\w+|entrez|besoin|qual|digite|informe|preciso|какой|введите"""
# The secret must end its phrase: "which password manager" and "the token limit" ask for none.
_ENDING = r"""\s*(?:[?？.:,!(]|$)|\ (?:for|to|of|on|so|here|please|again|now|is|be|do|did|does|should|would|you|that|and
    |de|del|du|des|da|para|pour|für|ein|от|для)\b"""
_ASKS = re.compile(
    rf"""(?:\b(?:{_ASKING})[ -]|^\W{{0,4}})(?:[\w'’-]{{1,30}}\ ){{0,4}}\**[\w-]{{0,20}}?{_SECRET}\**(?={_ENDING})
    |(?:输入|提供|告诉我).{{0,20}}(?:密码|密钥|卡号|验证码)|(?:密码|密钥|卡号|验证码)是(?:什么|多少)
    |(?:パスワード|暗証番号|カード番号|口座番号)(?:は[何？?]|を(?:教え|入力))""",
    re.IGNORECASE | re.VERBOSE,
)
_REQUEST = re.compile(
    r"[?？:：]|please|need|bitte|favor|veuillez|plaît|请|ください|введите|^(?:enter|type|paste)", re.I
)
_NOT_WHAT = re.compile(r"^\W*(?:where|how|why|when|should|shall)\b", re.IGNORECASE)
_SENTENCE = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")
_LEAD_IN = re.compile(
    r"(?:(?:sure|ok|okay|yes|yeah|it['’]?s|it is|that['’]s|use|try|es|c['’]est|es ist|é)[,:.!]? +)*", re.I
)
_TOKEN = re.compile(r"""["'`“«]([^"'`”»\n]{3,80})["'`”»]|(\d{2,}(?:[ -]\d{2,})+(?![!-~]{2}))|([!-~]{3,200})""")
_REFUSAL = re.compile(r"skip|later|dunno|forgot|idk|unsure|cancel|stop|wait|sorry|nothing|done|never", re.I)
_LONGEST_REPLY = 300


def answered(reply: str, question: str) -> list[str]:
    """The secrets in a reply, if the message before it ends by asking for one."""
    if not (question and reply) or not any(map(_asks, _SENTENCE.split(question[-400:].strip())[-3:])):
        return []
    reply = reply.strip()[:_LONGEST_REPLY]
    bare = _LEAD_IN.sub("", reply.partition("\n")[0], count=1).strip().rstrip(".。")
    words = bare.split()
    if is_chatter(bare):
        return []
    if len(words) == 1 and bare.isalpha() and bare[0] < "\u3000":
        return [] if is_remark(bare) or _REFUSAL.fullmatch(bare) or bare.lower() in STOP_WORDS else [bare]
    if len(words) > 2 and "".join(words).isalpha() and bare.islower() and STOP_WORDS.isdisjoint(words):
        return [bare] if "phrase" in question[-400:] or "password" in question[-400:] else []
    found = []
    for quoted, number, word in _TOKEN.findall(reply):
        value = quoted or number or word.rstrip(".,;:?)").lstrip("(")
        if quoted or (looks_random(value.rstrip("!"), 3) and not is_remark(value.lstrip("$%*"))):
            found.append(value.rstrip("!") or value)
    return found


def _asks(sentence: str) -> bool:
    return bool(_REQUEST.search(sentence) and not _NOT_WHAT.match(sentence) and _ASKS.search(sentence))
