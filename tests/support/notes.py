"""Compacts a script of events, and reads the note."""

import threadkeep
from support import provider
from support.histories import extended, request, shell

TASK = "Make the booking form reject dates in the past."


def compact(events, budget=2000, format="chat", **options):
    return threadkeep.compact(request(format, events), budget, tokenizer="o200k_base", **options)


def again(result, events, budget=2000, format="chat", tag="b", **options):
    return threadkeep.compact(extended(result.request, format, events, tag), budget, tokenizer="o200k_base", **options)


def filler(steps=30):
    return [shell("sleep 1", "still waiting for the server to come up\n" * 20) for _ in range(steps)]


def lines(result, heading):
    return (provider.section(result.request, heading) or "").splitlines()
