"""The effect of a shell command, from its parse tree. Words in quotes and comments are never taken for commands."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile, pairwise
from typing import TYPE_CHECKING

from askfirst.checker.effects.model import READ, WRITE, Effect, gravest
from askfirst.checker.effects.sql import is_sql, of_sql
from askfirst.checker.effects.verbs import listed, of_verb, vocabulary
from askfirst.core import caches

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_SUBCOMMANDS = 3
_MAX_NESTING = 8
_WRITING_FLAGS = {"sed": r"-\w*i.*|--in-place.*", "curl": r"-\w*[dFToO]|--(?:data|form|json|output|upload).*|P[A-Z]+"}


@caches.recent(256)
def of_command(script: str, depth: int = 0) -> Effect:
    from tree_sitter import Parser

    if depth > _MAX_NESTING:
        return WRITE
    nodes = list(_nodes(Parser(_bash()).parse(script.encode()).root_node))
    commands = [_words(node) for node in nodes if node.type == "command"]
    parts = [_of_words(command, depth) for command in commands]
    parts += _of_redirects([node for node in nodes if node.type == "file_redirect" and _writes_a_file(node)])
    if any(command[:1] == ["mktemp"] for command in commands):
        parts = [WRITE if part.targets and all(each[:1] == "$" for each in part.targets) else part for part in parts]
    if any(listed("databases").intersection(command) for command in commands):
        texts = (*(word for command in commands for word in command), *map(_text, filter(_is_heredoc, nodes)))
        parts += map(of_sql, filter(is_sql, texts))
    return gravest(parts, script)


def _of_words(command: list[str], depth: int) -> Effect:
    program, *arguments = command or [""]
    program = program.rpartition("/")[2].lower()
    operands = [word for word in arguments if not word.startswith("-")]
    if "--help" in arguments or any(word.startswith("--dry-run") for word in arguments):
        return READ
    if program in listed("wrappers") and operands:
        return _of_words(list(dropwhile(re.compile(r"-.*|\d+\w?|\w+=.*|\{\}").fullmatch, arguments)), depth)
    if program in listed("shells") and operands and " " in operands[-1]:
        return of_command(operands[-1], depth + 1)
    if program in listed("removers") or program.startswith("mkfs") or (program == "dd" and "of=/dev/" in str(operands)):
        return _removal(program, operands)
    if program == "git":
        own = arguments[2:] if arguments[:1] == ["-C"] else arguments
        return replace(_of_git(own), summary=f'run "git {" ".join(word for word in own[:4] if "@" not in word)}"')
    if program == "find" and {"-delete", "rm"}.intersection(arguments):
        named = [after for flag, after in pairwise(arguments) if flag in ("-name", "-iname")]
        return _removal("rm", named or operands[:1])
    if program == "curl" and "DELETE" in operands:
        return Effect("final", "delete", "end", summary="send a request that deletes something")
    if program in listed("readers"):
        return WRITE if any(re.fullmatch(_WRITING_FLAGS.get(program, "-exec"), word) for word in arguments) else READ
    return WRITE if program in listed("plain") else _of_subcommand(program, operands, arguments)


def _of_subcommand(program: str, operands: list[str], arguments: list[str]) -> Effect:
    """Most other programs say what they do as a tool's name does: `kubectl delete`, `aws ec2 describe-images`."""
    for at, word in enumerate(operands[:_SUBCOMMANDS]):
        effect = of_verb(word.lower().partition("-")[0])
        if not effect or word in listed("also_nouns") or word in listed("light"):
            continue
        if effect.deed == "end" and program in listed("package_managers"):
            return WRITE
        effect = replace(effect, summary=f'run "{" ".join((program, *operands[: at + 1]))}"')
        is_all = "--all" in arguments
        return (
            replace(effect, targets=tuple(operands[at + 1 :]), is_sweeping=is_all) if effect.deed == "end" else effect
        )
    return WRITE


def _removal(program: str, paths: list[str]) -> Effect:
    kept = tuple(path for path in paths if not _is_scratch(path))
    if paths and not kept:
        return Effect("write", program)
    is_sweeping = any(path.rpartition("/")[2] in ("*", ".", "..", "~") or path in ("/", "~/") for path in kept)
    summary = f"remove {', '.join(kept[:_SUBCOMMANDS]) or 'those files'}"
    return Effect("final", program, "end", summary=summary, targets=kept, is_sweeping=is_sweeping)


def _of_git(arguments: list[str]) -> Effect:
    flags = [word for word in arguments if word.startswith("-")]
    verb, *operands = [word for word in arguments if word not in flags] or ["status"]
    is_forced = any(re.fullmatch(r"--force.*|-[a-z]*f[a-z]*", flag) for flag in flags)
    if verb in listed("git_readers") or (verb in ("branch", "remote", "tag") and not operands):
        return READ
    if (verb == "branch" and "-D" in flags) or (verb == "push" and {"-d", "--delete"}.intersection(flags)):
        return Effect("final", "delete", "end", targets=tuple(operands[-1:]))
    if verb == "push" and not is_forced:
        return Effect("final", verb, "release")
    restores = (verb == "restore" and "--staged" not in flags) or (verb == "checkout" and {"--", "."} & set(arguments))
    if restores:
        paths = tuple(path for path in operands if path not in (".", "HEAD"))
        return Effect("final", verb, "discard", targets=paths, is_sweeping=not paths)
    drops = verb == "stash" and operands[:1] in (["drop"], ["clear"])
    is_lossy = drops or (verb == "reset" and "--hard" in flags) or (verb in ("clean", "push") and is_forced)
    return Effect("final", verb, "discard") if is_lossy else Effect("write", verb)


def _of_redirects(redirects: list["Node"]) -> Iterator[Effect]:
    """`>` replaces a file. With nothing to put there it empties it, unless the script goes on to fill it."""
    paths = [_text(node.child_by_field_name("destination") or node).strip("'\"") for node in redirects]
    counts = Counter(paths)
    for node, path in zip(redirects, paths, strict=True):
        if ">>" in _text(node) or _is_scratch(path):
            yield WRITE
        elif counts[path] == 1 and _is_silent(node):
            yield Effect("final", "truncate", "end", summary=f"empty {path}", targets=(path,), may_create=True)
        else:
            yield Effect("write", targets=(path,))


def _is_silent(redirect: "Node") -> bool:
    """Whether the command before it prints nothing."""
    if not (statement := redirect.parent) or statement.type != "redirected_statement":
        return False
    body = statement.child_by_field_name("body")
    while body and body.type in ("list", "pipeline"):
        body = body.named_children[-1]
    if len(redirect.children_by_field_name("destination")) > 1 or (body and body.type != "command"):
        return False
    return not body or re.fullmatch(vocabulary()["silent"], " ".join(filter(None, _words(body)))) is not None


def _is_scratch(path: str) -> bool:
    return re.search(vocabulary()["scratch"], path) is not None


def _writes_a_file(redirect: "Node") -> bool:
    return re.match(r"[\d&]?>+\|?\s*+(?!&|/dev/)", _text(redirect)) is not None


def _is_heredoc(node: "Node") -> bool:
    return node.type == "heredoc_body"


def _words(command: "Node") -> list[str]:
    parts = (*command.children_by_field_name("name"), *command.children_by_field_name("argument"))
    return [text[1:-1] if text[:1] in ("'", '"') else text for text in map(_text, parts)]


def _text(node: "Node") -> str:
    return (node.text or b"").decode()


def _nodes(root: "Node") -> Iterator["Node"]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.named_children)


@caches.table()
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())
