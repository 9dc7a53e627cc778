"""The command line's flags, made from the options of each command."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import MISSING, Field, fields
from typing import Annotated, Any, Literal, NoReturn, get_args, get_origin

from glan import __version__, api
from glan.commands.common import OPTIONS_OF
from glan.errors import GlanError
from glan.options import Options, Typed, alternatives, flag

COMMANDS = {name: OPTIONS_OF[name] for name in api.__all__ if name in OPTIONS_OF}
_POSITIONAL = ("source", "names", "dir", "repo")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise GlanError(f"{message}. See `{self.prog} --help`.")


class _Extend(argparse.Action):
    """Gathers the values of a flag that is repeated, each of which may be several."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
        groups = values if self.nargs else [values]
        more = [value for group in groups for value in group]
        setattr(namespace, self.dest, [*getattr(namespace, self.dest, []), *more])


def _members(kind: type, separator: str | None) -> Callable[[str], list[Any]]:
    def convert(text: str) -> list[Any]:
        return [kind(part) for part in (text.split(separator) if separator else [text])]

    convert.__name__ = kind.__name__  # argparse names it in its message
    return convert


def _settings(field: Field[Any]) -> dict[str, Any]:
    """The arguments of `add_argument` for one option."""
    _, help, *typed = get_args(field.type)
    kinds = list(alternatives(field.type))
    members = next((get_args(kind)[0] for kind in kinds if get_origin(kind) is Sequence), None)
    shows_default = field.default not in (MISSING, None, False, ()) and "/" not in str(
        field.default
    )
    default = ", ".join(field.default) if isinstance(field.default, tuple) else field.default
    settings: dict[str, Any] = {"help": (help + f" [{default}]" * shows_default).replace("%", "%%")}
    if field.name in _POSITIONAL:
        return settings | {"nargs": "*" if members else None if field.default is MISSING else "?"}
    settings["required"] = field.default is MISSING
    if kinds == [bool]:
        return settings | {
            "action": argparse.BooleanOptionalAction if field.default is None else "store_true"
        }
    if get_origin(kinds[0]) is Literal:
        return settings | {"choices": get_args(kinds[0])}
    if members:
        convert = _members(int if members is int else str, "," if typed else None)
        return settings | {
            "action": _Extend,
            "type": convert,
            "nargs": "+" if Typed.SPACES in typed else None,
        }
    return settings | {"type": kinds[0] if kinds[0] in (int, float) else str}


def _command_parser(name: str, kind: type[Options]) -> _Parser:
    """A group of options is headed by its class's docstring, if that is a title."""
    parser = _Parser(
        f"glan {name}",
        description=kind.__doc__,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    groups: dict[str, Any] = {}
    for field in fields(kind):
        if get_origin(field.type) is Annotated:
            title = (
                next(
                    c for c in kind.__mro__ if field.name in vars(c).get("__annotations__", ())
                ).__doc__
                or ""
            )
            is_title = title[-1:].isalpha() and "(" not in title
            if is_title and title not in groups:
                groups[title] = parser.add_argument_group(title)
            spelling = field.name if field.name in _POSITIONAL else flag(field.name)
            groups.get(title, parser).add_argument(spelling, **_settings(field))
    parser.add_argument("--json", action="store_true", help="Print the result as JSON.")
    parser.usage = " ".join(
        ["%(prog)s", *(f.name.upper() for f in fields(kind) if f.name in _POSITIONAL), "[options]"]
    )
    return parser


def parse(arguments: Sequence[str]) -> tuple[str, dict[str, Any]]:
    """The command, and the keywords that were given. `--help` and `--version` exit."""
    listing = "\n".join(f"  {name:<11} {kind.__doc__}" for name, kind in COMMANDS.items())
    top = _Parser(
        "glan",
        usage="glan COMMAND [options]",
        description="Load, audit and document GLAN-QnA-KR, or any Korean instruction corpus.",
        epilog=f"commands:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("command", choices=list(COMMANDS), metavar="COMMAND", help=argparse.SUPPRESS)
    top.add_argument("--version", action="version", version=__version__)
    command = top.parse_args(arguments[:1] or ["--help"]).command
    given = vars(_command_parser(command, COMMANDS[command]).parse_intermixed_args(arguments[1:]))
    return command, {name: value for name, value in given.items() if value != []}
