"""From text to terms. `parseHeaders`, `parse_header` and "parsing a header" have terms in common."""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import chain
from typing import Any, cast

import Stemmer

from ...base.patterns.unicode import composed

_IDENTIFIER = re.compile(r"\w{2,}")
_ASCII_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
# Chinese and Japanese have no spaces, and Korean joins its endings to a word, so these go by pairs of characters.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_OTHER_PART = re.compile(rf"([{_UNSPACED}]+)|[^\W_{_UNSPACED}]+")
_NOT_IN_KEY = re.compile(r"[\W_]+")
_DOER = re.compile(r"(?<=...)(?:(?<=([gmnpt]))\1)?[eo]r$")
_MAX_TERM_CHARACTERS = 40
_MAX_KEY_CHARACTERS = 100
_SHORT_FORMS = dict(
    each.split("=")
    for each in re.findall(
        r"\S+",
        "addr=address app=application arg=argument attr=attribute auth=authentication buf=buffer cb=callback "
        "cert=certificate cfg=configuration char=character cmd=command col=column conf=configuration "
        "config=configuration conn=connection ctx=context db=database del=delete dep=dependency dest=destination "
        "dict=dictionary dir=directory doc=document dst=destination elem=element env=environment err=error "
        "exc=exception exec=execute expr=expression ext=extension fmt=format folder=directory func=function "
        "idx=index img=image impl=implementation info=information init=initialize lang=language len=length "
        "lib=library max=maximum mem=memory min=minimum msg=message num=number obj=object opt=option "
        "param=parameter pkg=package pos=position prev=previous prop=property proto=protocol ref=reference "
        "repo=repository req=request resolution=resolve resp=response spec=specification src=source stmt=statement "
        "str=string temp=temporary tmp=temporary util=utility val=value var=variable ws=websocket",
    )
)
_stem: Callable[[str], str] = cast(Any, Stemmer).Stemmer("english", 0).stemWord


def terms_in(text: str) -> Iterator[str]:
    return chain.from_iterable(map(terms_of, _IDENTIFIER.findall(text if text.isascii() else composed(text))))


@lru_cache(2**15)
def terms_of(identifier: str) -> tuple[str, ...]:
    """Its parts and, if it has several, the whole."""
    parts = parts_of_name(identifier)
    whole = ["".join(parts)] if len(parts) > 1 else []
    return tuple(term_for(part) for part in (*parts, *whole) if 1 < len(part) <= _MAX_TERM_CHARACTERS)


def parts_of_name(name: str) -> list[str]:
    """In lower case."""
    if name.isascii():
        return [part.lower() for part in _ASCII_PART.findall(name)]
    parts: list[str] = []
    for found in _OTHER_PART.finditer(name):
        run = found[0]
        if found[1]:
            parts += [run[at : at + 2] for at in range(max(len(run) - 1, 1))]
        else:
            spaced = "".join(
                f" {b}" if a.islower() and b.isupper() else b for a, b in zip(f" {run}", run, strict=False)
            )
            parts += spaced.casefold().split()
    return parts


@lru_cache(2**14)
def term_for(word: str) -> str:
    """A router routes and a logger logs, so the doer's ending goes as well."""
    stem = _stem(_SHORT_FORMS.get(word) or _SHORT_FORMS.get(word.removesuffix("s"), word))
    return _DOER.sub("", stem) if len(stem) > 5 else stem


def spellings_of(term: str) -> list[str]:
    """What text in lower case mostly holds if it has the term."""
    return [term.removesuffix("i") if len(term) > 3 else term, *_short_forms().get(term, ())]


@cache
def _short_forms() -> dict[str, list[str]]:
    forms: dict[str, list[str]] = {}
    for short in _SHORT_FORMS:
        if not term_for(short).startswith(short) or len(short) > 3:
            forms.setdefault(term_for(short), []).append(short)
    return forms


def key_of(name: str) -> str:
    """What a name is filed under. Names that differ only in case and in signs share one."""
    plain = name.replace("_", "") if name.isascii() else composed(name)
    return (plain if plain.isalnum() else _NOT_IN_KEY.sub("", plain)).lower()[:_MAX_KEY_CHARACTERS] or "0"
