"""The help, and the man page and completions that come from it."""
import functools
import re
import subprocess

import pytest

from support import RECORDINGS, ROOT
from support.command import COMMAND
from support.database import leaky_host_environment
from support.programs import TIMEOUT, require, run
from support.terminal import terminal

TOPICS = re.findall(r"^== (?!perfsql)(\w+)$", (ROOT / "cli/help/topics.txt").read_text(), re.M)
SUBCOMMANDS = [topic for topic in TOPICS if topic != "sql"]
QUERIES = [name for name in SUBCOMMANDS if name not in ("record", "help")]


def perfsql(*arguments, cwd=None):
    return subprocess.run([COMMAND, *arguments], env=leaky_host_environment(), cwd=cwd, capture_output=True, text=True,
                          stdin=subprocess.DEVNULL, timeout=TIMEOUT)


@functools.cache
def options(topic):
    lines = re.findall(r"^  (-[-\w]+)(?:, (-[-\w]+))?", perfsql("help", topic).stdout, re.M)
    return {name for names in lines for name in names if name}


def test_the_overview_lists_every_subcommand():
    overview = perfsql("help").stdout
    assert re.findall(r"^  (\w+)  ", overview, re.M) == SUBCOMMANDS
    assert perfsql("--help").stdout == perfsql("-h").stdout
    assert perfsql("--help").stdout.split() == (overview + perfsql("help", "sql").stdout).split()
    assert max(map(len, overview.splitlines())) <= 80


@pytest.mark.parametrize("name", SUBCOMMANDS)
def test_each_subcommand_has_help_that_fits(name):
    done = perfsql(name, "--help")
    assert done.returncode == 0 and done.stdout.startswith(f"usage: perfsql {name} ") and "@" not in done.stdout
    assert done.stdout == perfsql("help", name).stdout
    assert max(map(len, done.stdout.splitlines())) <= 80


@pytest.mark.parametrize("topic", ["reprot", "@filters", ""])
def test_an_unknown_topic_is_an_error(topic):
    done = perfsql("help", topic)
    assert (done.returncode, done.stdout) == (2, "") and f"no help on '{topic}'" in done.stderr


@pytest.mark.parametrize("name", QUERIES)
def test_a_subcommand_takes_exactly_the_options_in_its_help(name, tmp_path):
    def is_refused(option):
        return re.search("has no option|does not apply", perfsql(name, option, cwd=tmp_path).stderr)

    candidates = options(name).union(*map(options, QUERIES), ["--nonsense"])
    assert {option for option in candidates if not is_refused(option)} == options(name)


def test_the_man_page_has_every_word_of_the_help(tmp_path):
    page = tmp_path / "perfsql.1"
    run("make", "-s", f"BUILD={tmp_path}", page, cwd=ROOT)
    require("man")
    done = subprocess.run(["man", "--warnings", "-l", page], env={"PATH": "/usr/bin:/bin", "MANWIDTH": "80"},
                          capture_output=True, text=True, timeout=TIMEOUT)
    assert done.stderr == ""
    words = set(done.stdout.split())
    for topic in ["perfsql", *TOPICS]:
        assert set(perfsql("help", topic).stdout.split()) - words == {"usage:"}


SET_UP = {
    "bash": f"source '{ROOT}/cli/help/completion.bash'",
    "zsh": "fpath=(./functions $fpath); autoload compinit; compinit -u -D; bindkey -e",
}
COMPLETIONS = {
    "fla": "flamegraph", "report --chi": "report --children", "report --rev": "report --rev",
    "flamegraph --rev": "flamegraph --reverse", "export --format fi": "export --format firefox",
    "export --format=pp": "export --format=pprof", "report -i my": "report -i my\\ run.data", "my": "my\\ run.data",
    "diff my": "diff my\\ run.data", "help ann": "help annotate", "--no-f": "--no-file", "stat -js": "stat -json",
    "record --dw": "record --dwarf", "record -- sha512s": "record -- sha512sum",
}


@pytest.mark.parametrize("shell, flag", [("bash", "--norc"), ("zsh", "-f")])
def test_the_tab_key_completes(shell, flag, tmp_path):
    (tmp_path / "my run.data").symlink_to(RECORDINGS / "switch-events.data")
    (tmp_path / "functions").mkdir()
    (tmp_path / "functions/_perfsql").symlink_to(ROOT / "cli/help/completion.zsh")
    environment = {"PATH": f"{COMMAND.parent}:/usr/bin:/bin", "HOME": str(tmp_path), "TERM": "xterm", "PS1": "ready> "}
    completed = {}
    with terminal(shell, flag, cwd=tmp_path, env=environment) as screen:
        screen.read(until="ready> ")
        screen.type(f"{SET_UP[shell]}; echo $((6 * 7))done\n")
        screen.read(until="42done")
        for typed in COMPLETIONS:
            # Ctrl-A and Ctrl-E put quotes around the completed line, which is then printed instead of run.
            screen.type(f"perfsql {typed}\t\x01printf '<%s>%s' '\x05' $((6 * 7))done\n")
            completed[typed] = re.findall(r"<perfsql (.*?) *>42done", screen.read(until="42done"))[0]
    assert completed == COMPLETIONS
