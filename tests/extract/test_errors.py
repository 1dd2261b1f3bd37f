import pytest

from threadkeep.extract.errors import error_lines, failed

CHAINED = """\
Traceback (most recent call last):
  File "shop.py", line 4, in price
    return table[sku]
KeyError: 'A-7'

During handling of the above exception, another exception occurred:

Traceback (most recent call last):
  File "shop.py", line 6, in price
    raise Unpriced(sku)
shop.Unpriced: A-7
"""


@pytest.mark.parametrize(
    "line",
    [
        "main.c:12:5: error: expected ';' before 'return'",
        "src/app.ts(4,7): error TS2322: Type 'string' is not assignable to type 'number'.",
        "error[E0382]: borrow of moved value: `cart`",
        "./cart.go:31:2: undefined: total",
        "cart.py:9: error: Missing return statement  [return]",
        "bash: line 1: pnpm: command not found",
        "zsh:1: no matches found: *.log",
        "cat: notes.txt: No such file or directory",
        "curl: (7) Failed to connect to localhost port 80",
        "fatal: not a git repository",
        "--- FAIL: TestTotal (0.01s)",
        "FAILED tests/test_cart.py::test_total - assert 1 == 2",
        "E       assert 1 == 2",
        "TypeError: cart.map is not a function",
        'Exception in thread "main" java.lang.IllegalStateException: closed',
        "panic: runtime error: index out of range [3]",
        "2025-03-01 10:00:02,114 ERROR payment gateway refused the card",
        "10:00:02 - billing - ERROR - card refused",
        '{"time": 3, "level": "error", "msg": "disk full"}',
        "npm ERR! code ERESOLVE",
        "make: *** [all] Error 2",
        "Segmentation fault (core dumped)",
        "CONFLICT (content): Merge conflict in cart.py",
    ],
)
def test_finds_the_error_among_other_lines(line):
    output = f"starting\n{line}\nfinished\n"
    assert error_lines(output) == [line]
    assert failed(output)


@pytest.mark.parametrize(
    "output",
    [
        "",
        "Found 0 errors.",
        "12 passed, 0 failed",
        "tests/test_cart.py::test_error_page PASSED",
        "    raise ValueError('no such file: ' + name)",
        "\tif err != nil {",
        "except KeyError:",
        '    log.error("failed to connect")',
        "ERROR = 40",
        "  error: string;",
        "      error: null,",
        "        ValueError: If the cart is empty.",
        "   12→ValueError: boom",
        'cart.py:12:    print("Error: cannot open")',
        "+fatal: bad object",
        "# Error: this cannot happen",
        "main.c:3:1: warning: unused variable 'error'",
        "2025-03-01 10:00:02 INFO error rate is 0",
        "errors.py\nerror_page.html",
        '{"error": null}',
        "Error handling is described below.",
    ],
)
def test_mentioning_errors_is_no_error(output):
    assert error_lines(output) == []
    assert not failed(output)


def test_the_exception_that_escaped_comes_first():
    assert error_lines(CHAINED, limit=2) == ["shop.Unpriced: A-7", "KeyError: 'A-7'"]


def test_causes_come_before_totals_and_only_once():
    output = "2 failed, 3 passed in 1s\n" + "\x1b[31mE   ValueError: empty cart\x1b[0m\r\n" * 2
    assert error_lines(output) == ["E   ValueError: empty cart", "2 failed, 3 passed in 1s"]


def test_wrapper_tags_are_removed():
    assert error_lines("<tool_use_error>Text to replace is missing.</tool_use_error>") == [
        "Text to replace is missing."
    ]


@pytest.mark.parametrize(
    "wrapper",
    [
        "<returncode>{}</returncode>\n<output>\n{}</output>",
        "Exit code {}\n{}",
        "Wall time: 1s\nProcess exited with code {}\nOutput:\n{}",
        "{1}\n[Command finished with exit code {0}]",
        '{{"exit_code": {}, "output": "\n{}"}}',
    ],
)
def test_a_stated_exit_code_decides(wrapper):
    assert failed(wrapper.format(2, "nothing to say\n"))
    assert not failed(wrapper.format(0, CHAINED))


def test_many_unfinished_tracebacks():
    assert len(error_lines(" Traceback (most recent call last):\n" * 10_000)) == 1
