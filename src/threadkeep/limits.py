"""The largest inputs that we take. Anything beyond them is refused before work starts."""

MAX_BYTES = 512 * 2**20
"""Of a file, after decompression; also the most characters of text in one request."""

MAX_MESSAGES = 500_000

MAX_DEPTH = 200
"""Of nested lists and objects. Python's own JSON code gives up at about a thousand."""
