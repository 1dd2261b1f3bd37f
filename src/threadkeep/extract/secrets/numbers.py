"""Card and bank numbers, which carry a checksum, and PINs and the like, which are known by their name."""

import re
from collections.abc import Iterator

from threadkeep.extract.secrets.context import SecretSpan

NAMES = {
    "pin": r"""(?-i:PIN)(?:[ -]?(?:code|number))?|(?:(?<=my\ )|(?<=card\ )|(?<=sim\ ))pin|pin[ -]?(?:code|number)
        |(?:door|gate|alarm|safe|lock|unlock|garage|access|security|verification|recovery|backup|one-time|2fa)\ code
        |cvv2?|cvc|otp|geheimzahl|code\ (?:secret|confidentiel)|暗証番号|验证码|安全码""",
    "card number": r"""(?:credit|debit)\ card(?:\ number)?|card\ (?:number|no\.)|(?:kredit)?kartennummer
        |n[uú]mero\ d[eo]\ (?:mi\ |la\ |meu\ )?(?:tarjeta|cartão)|numéro\ de\ (?:ma\ )?carte|卡号|カード番号""",
    "bank account": r"""(?:account|routing|transit)\ (?:number|no\.)|(?:bank|checking|savings)\ account|sort\ code
        |kontonummer|n[uú]mero\ d[ea]\ (?:mi\ |minha\ )?(?:cuenta|conta)|numéro\ de\ compte|银行账[号户]|口座番号""",
    "identity number": r"ssn|social\ security(?:\ number)?|身份证号码?|マイナンバー",
}
_KINDS = list(NAMES)
_NAMED = re.compile(
    rf"""(?<![a-z])(?:{"|".join(f"({name})" for name in NAMES.values())})(?![a-z])
    (?:(?:\ [^\W\d][\w'’-]{{0,20}}){{0,5}}?\ (?:is(?:\ now)?|was|to|ist|lautet|es|est|é)|['’]s|码?\ ?[是为は])?
    ["']?\ ?[:：=\#]?\ ?["'*`]{{0,2}}\Z""",
    re.IGNORECASE | re.VERBOSE,
)
_NAMED_AFTER = re.compile(
    rf"""\ is\ (?:my|our|the)\ (?:\w{{1,20}}\ )?(?:{"|".join(f"({name})" for name in NAMES.values())})(?![a-z])""",
    re.IGNORECASE | re.VERBOSE,
)
# Each of NAMES holds one of these, and they are far quicker to look for.
_SIGN = re.compile(r"pin\b|code|cv[vc]|otp|card|account|routing|transit|ssn|security|mero d|nummer|geheim|\?\?")
_NUMBER = re.compile(r"(?<![\w.-])\d{2,30}+(?:[ -]\d{1,12}+){0,7}(?![\w-]|[.,:]\d)", re.ASCII)

_CARD = re.compile(
    r"(?<![\w.-])(?:(?:[45]\d|2[2-7]|35|6[025])\d\d(?:[ -]?\d{4}){3}(?:[ -]?\d{3})??|3[0467]\d\d[ -]?\d{6}[ -]?\d{4,5})"
    r"(?![\w-]|\.\d)",
    re.ASCII,
)
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?\b", re.ASCII | re.IGNORECASE)
_DIGITS = bytes(ord("0" if chr(byte) in "0123456789" else "x") for byte in range(256))


def numbers(text: str, lower: str) -> Iterator[SecretSpan]:
    """`lower` is the text in lower-case ASCII. Digits are quicker to find as bytes than by a pattern."""
    digits = lower.encode().translate(_DIGITS)
    at = digits.find(b"00")
    while at >= 0:
        end = digits.find(b"x", at)
        if number := _NUMBER.match(text, at):
            end = number.end()
            if end - at > 2 and (found := _card(text, at) or _named(text, lower, at, end)):
                yield found
        elif text[max(0, at - 2) : at].isalpha() and (iban := _IBAN.match(text, at - 2)):
            yield from filter(None, [_iban(iban)])
        at = digits.find(b"00", end) if end > 0 else -1


def _card(text: str, start: int) -> SecretSpan | None:
    card = _CARD.match(text, start)
    return SecretSpan(*card.span(), "card number") if card and _passes_luhn(card[0]) else None


def _named(text: str, lower: str, start: int, end: int) -> SecretSpan | None:
    first = max(0, start - 70)
    name = (_SIGN.search(lower, first, start) and _NAMED.search(text, first, start)) or _NAMED_AFTER.match(text, end)
    if not (name and name.lastindex):
        return None
    kind = _KINDS[name.lastindex - 1]
    return SecretSpan(start, end, kind) if kind == "pin" or end - start >= 6 else None


def _passes_luhn(number: str) -> bool:
    digits = [int(char) for char in reversed(number) if char.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _iban(match: re.Match[str]) -> SecretSpan | None:
    """A short word after it looks like its last group, so the checksum says where it ends."""
    text = match[0]
    while len(plain := text.replace(" ", "")) >= 15 and sum(map(str.isdigit, plain[4:])) >= 10:
        # One hash in a hundred would pass the checksum, but a hash has letters to its end.
        is_plausible = text.isupper() or plain[8:].isdigit()
        if is_plausible and int("".join(str(int(char, 36)) for char in plain[4:] + plain[:4])) % 97 == 1:
            return SecretSpan(match.start(), match.start() + len(text), "bank account")
        text = text.rpartition(" ")[0]
    return None
