"""Writes the two pages beside it from the code: `python docs/reference/generate.py`."""

import ast
import inspect
import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from enum import EnumType
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args, get_origin, get_type_hints

import typer

import whosin
from whosin.cli import app

_NOTICE = "<!-- Written by generate.py from the code. -->"
_COMMON_FROM = 5
"""An option that this many commands take is described once, at the top."""
_LINE = 100
_UNBREAKABLE = "\N{NO-BREAK SPACE}"


class _Parameter(NamedTuple):
    usage: str
    row: tuple[str, str]


def pages() -> dict[Path, str]:
    here = Path(__file__).parent
    blocks = {"command.md": _command_page(), "python.md": _python_page()}
    return {here / name: "\n\n".join(filter(None, page)) + "\n" for name, page in blocks.items()}


def commands(group: Any, path: str = "whosin") -> Iterator[tuple[str, Any]]:
    for name, command in getattr(group, "commands", {}).items():
        if not command.hidden:
            yield f"{path} {name}", command
            yield from commands(command, f"{path} {name}")


def _command_page() -> Iterator[str]:
    every = [(*pair, _parameters(pair[1])) for pair in commands(typer.main.get_command(app))]
    counts = Counter(one.row for *_, parameters in every for one in parameters)
    common = sorted(row for row, n in counts.items() if n >= _COMMON_FROM and row[0][0] == "-")
    yield from (_NOTICE, "# Command reference", "## Options of many commands", _table(common))
    for name, command, parameters in every:
        yield f"## {name}"
        yield inspect.cleandoc(command.help or "")
        if parameters:
            yield _synopsis([name, *(one.usage for one in parameters)])
        yield _table([one.row for one in parameters if one.row[1] and one.row not in common])


def _parameters(command: Any) -> list[_Parameter]:
    hints = get_type_hints(command.callback) if command.params else {}
    return [_parameter(one, hints[one.name]) for one in command.params]


def _parameter(parameter: Any, hint: Any) -> _Parameter:
    value = parameter.metavar or _value_of(hint) or parameter.name.upper()
    if parameter.param_type_name == "argument":
        spelling = value.strip("[].")
    elif parameter.is_flag:
        spelling = "|".join([*parameter.opts, *parameter.secondary_opts])
    else:
        spelling = f"{parameter.opts[0]} {value}"
    usage = spelling + ("..." if parameter.nargs == -1 else "")
    text = re.sub(r"\[default: (.*)\]", r"Default: \1.", parameter.help or "")
    if parameter.default is not None and not isinstance(parameter.default, bool):
        text += f" Default: `{parameter.default}`."
    return _Parameter(usage if parameter.required else f"[{usage}]", (spelling, text.strip()))


def _value_of(hint: Any) -> str:
    if get_origin(hint) is Literal:
        return "|".join(get_args(hint))
    if isinstance(hint, EnumType):
        return "|".join(hint)
    return "N" if hint in (int, float) else "".join(map(_value_of, get_args(hint)))


def _synopsis(pieces: list[str]) -> str:
    """Wrap between the pieces alone."""
    text = " ".join(piece.replace(" ", _UNBREAKABLE) for piece in pieces)
    lines = textwrap.fill(text, _LINE, subsequent_indent="    ", break_on_hyphens=False)
    return f"```text\n{lines.replace(_UNBREAKABLE, ' ')}\n```"


def _table(rows: list[tuple[str, str]]) -> str:
    escaped = ([cell.replace("|", "\\|") for cell in row] for row in rows)
    lines = [f"| `{name}` | {text} |" for name, text in escaped]
    return "\n".join(["| | |", "|---|---|", *lines]) if lines else ""


def _python_page() -> Iterator[str]:
    public = [getattr(whosin, name) for name in whosin.__all__]
    classes = list(filter(inspect.isclass, public))
    errors = [one for one in classes if issubclass(one, Exception)]
    yield from (_NOTICE, "# Python reference", "## Functions")
    for function in filter(inspect.isfunction, public):
        yield f"### {function.__name__}"
        yield from _callable(_source(function), f"whosin.{function.__name__}")
    for one in (whosin.Library, whosin.Tracker):
        yield from (f"## {one.__name__}", inspect.getdoc(one))
        for name, method in inspect.getmembers(one, inspect.isfunction):
            if name == "__init__":
                yield from _callable(_source(method), f"whosin.{one.__name__}")
            elif name[0] != "_" and "not a public interface" not in (method.__doc__ or ""):
                yield f"### {one.__name__}.{name}"
                yield from _callable(_source(method), name)
        classes.remove(one)
    yield "## Results"
    for one in classes:
        if one not in errors:
            yield from _result(_source(one))
    yield "## Errors"
    yield _table([(_with_bases(_source(one)), inspect.getdoc(one)) for one in errors])


def _source(thing: Any) -> Any:
    """The source, unlike `inspect.signature`, keeps the names of types, on any Python."""
    return ast.parse(textwrap.dedent(inspect.getsource(thing))).body[0]


def _callable(node: ast.FunctionDef, name: str) -> Iterator[str]:
    node.args.args = [one for one in node.args.args if one.arg != "self"]
    result = "" if node.name == "__init__" else f" -> {ast.unparse(node.returns)}"
    signature = f"{name}({ast.unparse(node.args)}){result}"
    yield _synopsis(re.split("(?<=,) ", signature.replace("=", " = ")))
    yield ast.get_docstring(node) or ""


def _result(node: ast.ClassDef) -> Iterator[str]:
    rows = []
    for item, following in zip(node.body, [*node.body[1:], None], strict=True):
        match item:
            case ast.AnnAssign(target=ast.Name(name), annotation=kind):
                note = following.value.value if isinstance(following, ast.Expr) else ""
            case ast.FunctionDef(name=name, returns=kind, decorator_list=[ast.Name("property")]):
                note = ast.get_docstring(item) or ""
            case _:
                continue
        rows.append((f"{name}: {ast.unparse(kind)}", " ".join(note.split())))
    yield from (f"### {_with_bases(node)}", ast.get_docstring(node) or "", _table(rows))


def _with_bases(node: ast.ClassDef) -> str:
    bases = [base.id for base in node.bases if isinstance(base, ast.Name)]
    return f"{node.name}({', '.join(bases)})" if bases else node.name


if __name__ == "__main__":
    for file, text in pages().items():
        file.write_text(text, "utf-8", newline="\n")
