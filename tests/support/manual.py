"""Finds the examples of README.md and docs/, and runs them as a reader would, in a copy of the repository's root.

- A page's ```console blocks run in order in one bash, on a terminal 100 columns wide, with `perfsql` on the PATH. A
  line that starts with "$ " is a command, which goes on while it ends in a backslash or has an open quote. The lines
  below it are what it prints. It must succeed, unless the next command is `echo $?`.
- Then its ```sql blocks run in order in one sqlite3 shell. One that prints must be followed by a ```text block with
  its output.
- In any output, a line of three dots stands for any number of lines.
- Other blocks, such as ```sh, are not run.
"""
import os
import re
import shlex
from dataclasses import dataclass

from . import RECORDINGS, ROOT
from .database import EXTENSION, leaky_host_environment, shell
from .terminal import terminal

MANUAL = sorted(ROOT.glob("docs/*.md"))
PAGES = [ROOT / "README.md", *MANUAL]
SQL_BLOCK = re.compile(r"^```sql\n(?P<sql>.*?)^```\n(?:\s*^```text\n(?P<output>.*?)^```)?", re.M | re.S)
CONSOLE_BLOCK = re.compile(r"^```console\n(.*?)^```", re.M | re.S)
SEPARATOR = "=== next example ==="
TERMINAL_COLUMNS = 100


@dataclass
class Example:
    source: str
    shown: str
    printed: str = ""

    def is_true(self):
        """Compares words, since versions of the shell align columns differently."""
        def lines(text):
            return [" ".join(line.split()) + "\n" for line in text.strip().splitlines()]

        pattern = "".join(r"(?:.*\n)*" if line == "...\n" else re.escape(line) for line in lines(self.shown))
        return bool(re.fullmatch(pattern, "".join(lines(self.printed))))


def make_root(folder):
    """Links what the examples read, so that whatever they write stays in `folder`."""
    links = {"bin": ROOT / "bin", "examples": ROOT / "examples", "build/perfsql.so": EXTENSION,
             **{path.relative_to(ROOT): path for path in RECORDINGS.iterdir()}}
    for name, target in links.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).symlink_to(target)


def run_sql(page, root):
    examples = [Example(block["sql"], block["output"] or "") for block in SQL_BLOCK.finditer(page.read_text())]
    script = "".join(f".mode column\n.headers on\n{example.source.strip()}\n;\n.print {SEPARATOR}\n"
                     for example in examples)
    for example, printed in zip(examples, shell(input=script.encode(), cwd=root).split(SEPARATOR)[:-1], strict=True):
        example.printed = printed
    return examples


def is_whole(command):
    try:
        shlex.split(command.removesuffix("\n"), comments=True)
    except ValueError:
        return False
    return True


def commands(page):
    examples = []
    for line in "".join(CONSOLE_BLOCK.findall(page.read_text())).splitlines(keepends=True):
        if examples and not is_whole(examples[-1].source):
            examples[-1].source += line
        elif line.startswith("$ "):
            examples.append(Example(line[2:], ""))
        else:
            examples[-1].shown += line
    return examples


def on_terminal(script, root):
    environment = {**leaky_host_environment(), "PATH": f"{ROOT / 'bin'}:{os.environ['PATH']}", "NO_COLOR": "1",
                   "LC_ALL": "C.UTF-8", "TERM": "xterm"}
    environment.pop("COLUMNS", None)
    with terminal("bash", "-c", script, columns=TERMINAL_COLUMNS, cwd=root, env=environment) as screen:
        printed = screen.read()
    # A slow load shows its progress on a line that it then erases.
    return re.sub(r"\r[^\r\n]*\r", "", printed)


def run_console(page, root):
    examples = commands(page)
    script = "".join(f'{example.source}status=$?; echo "{SEPARATOR}$status"; (exit $status)\n' for example in examples)
    results = re.findall(f"(.*?){SEPARATOR}(\\d+)\n", on_terminal(script, root), re.S)
    for example, following, (printed, status) in zip(examples, [*examples, None][1:], results, strict=True):
        example.printed = printed
        assert status == "0" or (following and following.source == "echo $?\n"), f"{example.source}{printed}"
    return examples
