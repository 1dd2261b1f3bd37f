"""Messages that ask for nothing by themselves: greetings, thanks, and a bare yes, no or choice."""

import re

_GREETING = """hi hello hey hiya howdy yo greetings good morning afternoon evening day there how are is it you
    doing going today my friend hope well nice to meet what's up claude chatgpt assistant again
    hola buenos buenas días tardes bonjour salut hallo guten tag ciao olá oi
    привет здравствуйте 你好 您好 こんにちは 안녕하세요"""
_ASSENT = """yes yeah yep yup y no nope n ok okay k sure please thanks thank thx so much very a lot cheers go on ahead
    continue proceed carry keep do that this sounds looks great fine perfect right correct cool alright agreed lgtm
    let's with for and then option the first second third last one both all b c of them
    sí si gracias vale sigue oui non merci ja nein danke weiter sim não obrigado
    да нет спасибо продолжай
    好 好的 是 是的 对 不 可以 谢谢 继续
    はい いいえ ありがとう 続けて 네 아니요"""
_WORDS = frozenset(f"{_GREETING} {_ASSENT}".split())
_WORD = re.compile(r"[^\W_]+(?:'[a-z]+)?")
_LONGEST = 80


def is_chatter(text: str) -> bool:
    if len(text) > _LONGEST:
        return False
    return all(
        word in _WORDS or (word.isdecimal() and len(word) < 3) for word in _WORD.findall(text.lower().replace("’", "'"))
    )
