import json
import sys
from pathlib import Path

import pytest
import typer
from support.command import threadkeep

from threadkeep import cli

SESSION = str(Path(__file__).parents[2] / "examples" / "session.json")


@pytest.fixture
def run(tmp_path, monkeypatch):
    """The command in an empty folder. Gives its exit code, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        done = threadkeep(*arguments)
        return done.returncode, done.stdout, done.stderr

    return run


def write(text, path="threadkeep.toml", encoding="utf-8"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding=encoding)


def test_a_flag_beats_the_environment_which_beats_the_file(run, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(Path("home").absolute()))
    write("budget = 1100", "home/threadkeep/threadkeep.toml")
    if sys.platform == "linux":
        assert "budget 1,100" in run("compact", SESSION)[2]
    write('budget = "1.2k"')
    assert "budget 1,200" in run("compact", SESSION)[2]
    write("budget = 1200\n[compact]\nbudget = 1300")
    assert "budget 1,300" in run("compact", SESSION)[2]
    monkeypatch.setenv("THREADKEEP_BUDGET", "1400")
    assert "budget 1,400" in run("compact", SESSION)[2]
    assert "budget 1,500" in run("compact", SESSION, "-b", "1500")[2]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_path_is_relative_to_its_file(run, encoding):
    write('db = "memory.db"\r\nscope = "zoë"\r\nbudget = 5\r\n', "elsewhere/my.toml", encoding)
    assert run("--config", "elsewhere/my.toml", "ingest", SESSION)[0] == 0
    assert json.loads(run("threads", "--db", "elsewhere/memory.db", "--scope", "zoë", "--json")[1]) != []
    assert "48213" in run("--config=elsewhere/my.toml", "recall", "charged twice")[1]  # its budget is its own


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("bugdet = 1", "unknown key 'bugdet'. Did you mean 'budget'?"),
        ("[serve]\nprot = 1", "in [serve]: unknown key 'prot'. Did you mean 'port'?"),
        ("[exec]\nallow-execution = true", "unknown key 'allow-execution'"),
        ("[srve]\nport = 1", "'srve'. Did you mean 'serve'?"),
        ("budget = [1]", "budget is a string or a number"),
        ("budget = 8k", "line 1"),
        ('budget = "lots"', "threadkeep.toml: 'lots' is not a number of tokens"),
    ],
)
def test_a_mistake_is_named(run, text, said):
    write(text)
    code, _, error = run("compact", SESSION)
    assert (code, said in error) == (2, True)


@pytest.mark.parametrize(
    "line",
    [
        'upstream = "http://127.0.0.1:9"',
        'strategy = "mine:Evil"',
        'scope = "default"',
        'db = "postgresql://127.0.0.1:9/x"',
        'db = "../x.db"',
    ],
)
def test_a_strangers_folder_cannot_redirect_text_or_run_code(run, line):
    write(line)
    code, _, error = run("run", "--", "true")
    assert (code, "If you trust the file" in error) == (2, True)


def test_a_setting_that_a_flag_replaces_is_not_judged(run):
    write('db = "../x.db"')
    assert run("ingest", SESSION, "--db", "own.db")[0] == 0


def test_a_broken_file_leaves_help_and_benchmarks_alone(run):
    write("bugdet = 1")
    assert [run(*words.split())[0] for words in ("-h", "compact -h", "env eval --policy nothing", "facts")] == [
        0,
        0,
        0,
        2,
    ]


def test_a_shared_scope_does_not_narrow_the_doctor(run, monkeypatch):
    for scope in ("a", "b"):
        run("pin", "Hello.", "--db", "m.db", "--scope", scope)
    monkeypatch.setenv("THREADKEEP_SCOPE", "a")
    assert "2 scopes" in run("doctor", "--db", "m.db")[1]


@pytest.mark.parametrize(
    "words",
    ["recall x", "facts", "threads", "pin", "inspect", "export", "expand m1", "unpin p1", "forget --everything"],
)
def test_a_mistyped_store_is_not_made(run, words):
    code, _, error = run(*words.split(), "--db", "typo/memory.db")
    assert (code, "no store at" in error, Path("typo").exists()) == (2, True, False)


def test_a_mistyped_scope_is_pointed_out(run):
    run("pin", "Hello.", "--db", "m.db")
    assert "no scope 'defualt'" in run("recall", "x", "--db", "m.db", "--scope", "defualt")[2]
    assert "no scope" not in run("recall", "x", "--db", "m.db")[2]


@pytest.mark.parametrize(
    ("words", "status"),
    [
        *((words, 0) for words in ("recall x", "facts", "threads", "pin")),
        *((words, 2) for words in ("inspect", "export -o kept", "expand m1", "unpin p1", "forget --everything")),
    ],
)
def test_a_mistyped_scope_names_the_real_ones_and_changes_nothing(run, words, status):
    write("An earlier export.", "kept")
    for scope in ("alice", "bob"):
        run("pin", "Hello.", "--db", "m.db", "--scope", scope)
    code, printed, error = run(*words.split(), "--db", "m.db", "--scope", "bbo")
    assert (code, printed, "no scope 'bbo'. It has 'bob', 'alice'." in error) == (status, "", True)
    assert [each["name"] for each in json.loads(run("threads", "--db", "m.db", "--scopes", "--json")[1])] == [
        "alice",
        "bob",
    ]
    assert Path("kept").read_text() == "An earlier export."


def test_a_newcomer_is_told_that_there_is_nothing_to_read_yet(run, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    assert "the default one, and --db names another" in run("inspect")[2]
    assert "The store is empty. `threadkeep ingest" in run("recall", "x")[2]


def test_of_many_scopes_the_closest_are_named(run):
    for scope in (*(f"conversation/{n}" for n in range(12)), "zoe"):
        run("pin", "Hello.", "--db", "m.db", "--scope", scope)
    error = run("facts", "--db", "m.db", "--scope", "zoë")[2]
    assert ("It has 'zoe', " in error, error.count("conversation/"), "--scopes" in error) == (True, 7, True)


def test_forgetting_everything_twice_is_no_error(run):
    run("pin", "Hello.", "--db", "m.db")
    assert [run("forget", "--everything", "--db", "m.db")[0] for _ in range(2)] == [0, 0]


def test_a_store_and_a_transcript_are_not_taken_for_each_other(run):
    run("pin", "Hello.", "--db", "m.db")
    assert "threadkeep threads --db m.db" in run("stats", "m.db")[2]
    assert "--scope is for a store" in run("inspect", SESSION, "--scope", "bob")[2]


@pytest.mark.parametrize("words", ["--help", "bench --help", "env --help"])
def test_the_help_cuts_no_summary_short(run, monkeypatch, words):
    monkeypatch.setenv("COLUMNS", "80")
    listed = run(*words.split())[1].partition("Commands:")[2].splitlines()
    assert [line for line in listed if line.endswith("...")] == []


def commands(group):
    for name, command in group.commands.items():
        yield from commands(command) if hasattr(command, "commands") else [(name, command)]


def test_every_command_has_an_example():
    listed = list(commands(typer.main.get_command(cli.app)))
    assert len(listed) > 25
    assert [name for name, command in listed if "Example" not in command.help] == []


def test_the_help_has_plain_placeholders_and_whole_examples(run, monkeypatch):
    def paths(command, *words):
        yield words, command
        for name, below in getattr(command, "commands", {}).items():
            yield from paths(below, *words, name)

    monkeypatch.setenv("COLUMNS", "80")
    for words, command in paths(typer.main.get_command(cli.app)):
        shown = run(*words, "--help")[1]
        assert command.help[command.help.index("Example:") :] in shown
        assert [odd for odd in ("[[", "...}", "...]", "\b") if odd in shown] == [], words
        assert "list[" not in shown.partition("Options:")[2], words


def test_the_shell_completes_commands_and_options(run, monkeypatch):
    for words, wanted in (("threadkeep insp", "inspect"), ("threadkeep compact --bud", "--budget")):
        monkeypatch.setenv("_THREADKEEP_COMPLETE", "complete_bash")
        monkeypatch.setenv("COMP_WORDS", words)
        monkeypatch.setenv("COMP_CWORD", str(words.count(" ")))
        assert run()[1].split() == [wanted]
