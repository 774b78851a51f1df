"""Exceptions and warnings, and the library's messages in Python's names."""

import inspect
import os
import re
import warnings
from typing import Any

from ._settings import DECLARED
from ._sklearn import NotFittedError

__all__ = ["NotFittedError"]


class Error(Exception):
    """The base of gclpr's exceptions."""


class SettingError(Error, ValueError):
    """A call was wrong."""


class DataError(Error, ValueError):
    """The data, a model file or a device cannot be used."""


class ForkError(Error, RuntimeError):
    """The process was forked from one that had used gclpr."""


class InternalError(Error, RuntimeError):
    """gclpr has a bug. The message has the trace to report."""


class Notice(UserWarning):
    """Something that the command would print as a notice."""


NAMES = {flag: name for name, (flag, _, _) in DECLARED.items()}
# The flags that a message may give a value: a number, or a word that ends its sentence.
FLAG = r"--(?P<flag>[a-z]+(?:-[a-z]+)*)(?: (?P<value>-?\d[\d.e+-]*(?<!\.)|[a-z]\w*(?=\.|$)))?"
HYPHENATED = "|".join(flag for flag in NAMES if "-" in flag)
# Quoted text is the user's own, and is matched only to be kept.
RENAMED = re.compile(rf'"(?:[^"\\]|\\.)*"|{FLAG}|\b(?P<bare>{HYPHENATED})\b')


def in_python(message: str) -> str:
    """Rewrites --min 0 as min=0, and no-tune as no_tune."""

    def rename(match: re.Match[str]) -> str:
        flag, value = match["flag"] or match["bare"], match["value"]
        if flag is None:
            return match[0]
        name = NAMES.get(flag, flag.replace("-", "_"))
        if value is None:
            return name
        return f"{name}={value!r}" if value[0].isalpha() else f"{name}={value}"

    return RENAMED.sub(rename, message)


def exception(error: dict[str, Any]) -> Exception:
    """Returns the exception for a reply's error."""
    kind, message = error["kind"], error["message"]
    if kind == "file":
        return OSError(error["errno"], message) if "errno" in error else OSError(message)
    if kind == "internal":
        return InternalError(message)
    message = in_python(message)
    if "column" in error:
        message = f"column {error['column']!r} at position {error.get('row', 0)}: {message}"
    return SettingError(message) if kind == "setting" else DataError(message)


def warn(message: str, category: type[Warning] = Notice) -> None:
    """Gives a warning at the first line outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
        frame = frame.f_back
        level += 1
    warnings.warn(message, category, stacklevel=level)
