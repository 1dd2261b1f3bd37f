"""Name, home and work in Spanish, French, German, Portuguese, Chinese and Japanese."""

import re

from threadkeep.extract.facts.claim import SELF, Claim
from threadkeep.extract.sentences import sentences

_NAME = r"(?P<value>(?-i:[A-ZÀ-Þ])[\w'-]*+(?: (?:(?:de|del|da|do|am|la) )?(?-i:[A-ZÀ-Þ])[\w'-]*+){0,2})"
_NOW = r"(?:(?:jetzt|nun|inzwischen|gerade|maintenant|désormais|actuellement|ahora|agora|seit \w+(?: \w+)?) )?"
_TRADE = r"(?P<value>\w{4,}+)"
_HAN = r"(?P<value>(?:(?![的了吗呢吧啊和是])[\w·]){2,10}?)"
_HAN_END = r"了?(?=$|[，。！,.!、\s])"
_KANJI = r"(?P<value>[\u30a0-\u30ff\u4e00-\u9fffA-Za-z々]{1,12}+)"

_SPACED = {
    "name": [
        rf"(?:me llamo|mi nombre es|me chamo|chamo-me|meu nome é) {_NAME}",
        rf"(?:je m'appelle|mon (?:pré)?nom est|ich hei(?:ß|ss)e|mein name ist) {_NAME}",
    ],
    "lives in": [
        rf"(?:vivo|vivimos|moro|moramos) {_NOW}(?:en|em|n[oa]) {_NAME}",
        rf"(?:j'habite|je vis|nous habitons) {_NOW}(?:à |en |au )?{_NAME}",
        rf"(?:ich (?:wohne|lebe)|(?:wohne|lebe) ich|und (?:wohne|lebe)|wir wohnen) {_NOW}in {_NAME}",
        rf"(?:me mudé a|me he mudado a|nos mudamos a|mudei(?:-me)? para [oa]?|ai déménagé à|avons déménagé à) ?{_NAME}",
        rf"(?:ich bin|bin ich|wir sind) (?:\w+ ){{0,2}}nach {_NAME} (?:um)?gezogen",
    ],
    "works at": [
        rf"(?:trabajo|trabalho) {_NOW}(?:en|para|n[oa]|em) {_NAME}",
        rf"(?:je|et) travaille {_NOW}(?:chez|pour) {_NAME}",
        rf"(?:ich arbeite|arbeite ich|und arbeite) {_NOW}(?:als \w+ )?(?:bei|für) {_NAME}",
    ],
    "job": [rf"(?:trabajo (?:como|de)|trabalho como|travaille comme|ich arbeite als) {_TRADE}"],
}
_UNSPACED = {
    "name": [
        rf"我(?:的名字[是叫]|叫(?![你他她了车外])){_HAN}{_HAN_END}",
        rf"(?:[私僕]の|^)名前は{_KANJI}(?:です|だ|と)",
        rf"{_KANJI}と申します",
    ],
    "lives in": [
        rf"(?:我们?|，)(?:现在|目前|已经|刚刚?|最近)?(?:住在|搬到了?|搬去了?){_HAN}{_HAN_END}",
        rf"(?:^|[私僕今]は、?|、|先月|最近|今){_KANJI}(?:に住んで(?:います|いる|る)|[にへ]引っ越し(?:ました|た))",
    ],
    "works at": [
        rf"(?:我|，)(?:现在|目前)?在{_HAN}(?:工作|上班){_HAN_END}",
        rf"(?:^|[私僕今]は、?|、){_KANJI}(?:で働いて|に勤めて)(?:います|いる)",
    ],
}
_CUE = re.compile(
    r"llamo|nombre es|appelle|nom est|hei(?:ß|ss)e|name ist|chamo|nome é|viv[io]|mor[oa]|habit[eo]|je vis|wohne|lebe"
    r"|mud[aeé]|déménag|gezogen|traba[jl]|travaille|arbeite"
)
_NOT_ASSERTED = re.compile(
    r"""[?？¿"“«「]
        | \b(?: no | não | nicht | si | se | wenn | falls | ojalá | imagin\w+ | tradu\w+ | übersetz\w+ | dice | dit
          | sagt
                        | translate | say | means? )\b
      | 如果 | 假[如设装] | 吗 | 翻译 | 以前 | もし | ますか | ですか""",
    re.VERBOSE | re.IGNORECASE,
)
_HEDGED = re.compile(r"quizás?|tal vez|talvez|peut-être|vielleicht|可能|也许|かも|たぶん", re.IGNORECASE)
_PATTERNS = [(name, rf"\b{pattern}") for name, patterns in _SPACED.items() for pattern in patterns]
_PATTERNS += [(name, pattern) for name, patterns in _UNSPACED.items() for pattern in patterns]
_READ = 2_000


def claims(text: str) -> list[Claim]:
    text = text[:_READ]
    if text.isascii() and (" the " in text or " you" in text or " and " in text or not _CUE.search(text.lower())):
        return []
    if not _CUE.search(text.lower()) and max(text) < "\u3040":
        return []
    return [
        Claim(SELF, predicate, found["value"], tentative=bool(_HEDGED.search(sentence)), sentence=sentence)
        for sentence in sentences(text)
        if not _NOT_ASSERTED.search(
            sentence.replace(" no ", " ") if re.search(r"\b(?:moro|trabalho) no ", sentence, re.I) else sentence
        )
        for predicate, pattern in _PATTERNS
        if (found := re.search(pattern, sentence.replace("’", "'"), re.IGNORECASE))
    ]
