"""A bytecode cache, like `__pycache__`, for the code that dbt's libraries generate as they run.

Every dbt process would otherwise compile the same 3,000 methods and Jinja templates again.
"""

import dataclasses
import marshal
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from hashlib import blake2b
from importlib.metadata import version
from pathlib import Path
from types import CodeType
from typing import Any, Self

import jinja2
from mashumaro.core.meta.code import builder
from platformdirs import user_cache_path

from ingestion.whole_file import whole_file

MAX_ENTRIES = 6000
_RANDOM_NAME = re.compile("_[0-9a-f]{32}")  # code that has one will never be met again


class CodeCache:
    def __init__(self, path: Path) -> None:
        self._path, self._has_grown = path, False
        self._entries: dict[bytes, bytes] = {}
        with suppress(OSError, EOFError, ValueError, TypeError):  # absent or cut short
            self._entries = marshal.loads(path.read_bytes())

    @classmethod
    def installed(cls) -> Self:
        compilers = (sys.implementation.cache_tag, version("jinja2"), version("dbt-common"))
        cache = cls(user_cache_path("hallmark") / "bytecode" / "-".join(compilers))
        compile_template = jinja2.Environment.compile

        def template(environment: jinja2.Environment, source: Any, *more: Any, **named: Any) -> Any:
            if more or named or not isinstance(source, str):
                return compile_template(environment, source, *more, **named)
            kind = type(environment).__name__
            return cache.code(kind, source, lambda: compile_template(environment, source))

        def run(source: str, *namespaces: Any) -> None:
            code = cache.code("python", source, lambda: compile(source, "<string>", "exec"))
            exec(code, *namespaces)

        jinja2.Environment.compile = template  # type: ignore[method-assign, assignment]
        for module in (dataclasses, builder):
            vars(module)["exec"] = run
        return cache

    def code(self, kind: str, source: str, compiler: Callable[[], CodeType]) -> CodeType:
        key = blake2b(f"{kind} {source}".encode(errors="surrogatepass"), digest_size=16).digest()
        if (stored := self._entries.pop(key, None)) is None:
            if _RANDOM_NAME.search(source):
                return compiler()
            stored, self._has_grown = marshal.dumps(compiler()), True
        self._entries[key] = stored  # the most recently used come last
        code: CodeType = marshal.loads(stored)
        return code

    def save(self) -> None:
        if not self._has_grown:
            return
        self._has_grown = False
        with suppress(OSError):  # with no cache folder, dbt is only slower
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with whole_file(self._path, str(os.getpid())) as unfinished:
                unfinished.write_bytes(marshal.dumps(dict([*self._entries.items()][-MAX_ENTRIES:])))
