"""E-mail addresses, URLs and phone numbers, in any language."""

import re
from collections.abc import Iterator

import phonenumbers

from intentd_server.nlu.entities.builtin.candidate import LIKELY, SURE, WEAK, Candidate

# Letters of scripts with spaces, so that an address in Chinese text does not take in its
# neighbours. Every repeat is bounded and starts at an edge, which keeps the search linear.
_LETTER = r"A-Za-z0-9À-ÖØ-öø-ɏͰ-ԯ"
_HOST = rf"(?:[{_LETTER}][{_LETTER}-]{{0,62}}+\.){{1,8}}"
_EMAIL = re.compile(
    rf"(?<![{_LETTER}_+%-])[{_LETTER}_][{_LETTER}_.+%'-]{{0,63}}+@{_HOST}(?!\d)[{_LETTER}]{{2,24}}"
)
_PATH = rf"[{_LETTER}_.~:/?#\[\]@!$&'()*+,;=%|-]"
_URL = re.compile(
    rf"(?<![{_LETTER}@_.-])(?:(?P<marked>(?:https?|ftp)://|www\.)(?=[{_LETTER}\[]){_PATH}++"
    rf"|{_HOST}(?P<ending>[a-z]{{2,12}})(?![{_LETTER}@])(?P<path>(?::\d+)?/{_PATH}*+)?)",
    re.IGNORECASE,
)
# Without a scheme only these endings make a host. Those that are common words (it, in, me, no, es)
# follow too many full stops that lack their space.
_ENDINGS = {
    *("com", "org", "net", "edu", "gov", "int", "info", "biz", "io", "ai", "app", "dev", "co"),
    *("eu", "uk", "fr", "nl", "ch", "pl", "pt", "br", "mx", "ar", "ca", "au", "nz", "jp", "cn"),
    *("de", "ru", "dk", "fi", "cz", "ie", "tv", "ly", "xyz"),
}
_DOT_IN_WORD = re.compile(r"\.[^\W\d]{2}|://")
_DIGIT_RUN = re.compile(r"(?<![\w.,/+-])[+(]{0,2}\d(?:[ \u00a0()./\u2010-\u2013-]{0,3}+\d){6,}+")
_DATE_OR_TIMES = re.compile(
    r"(?<![\d./-])(?:\d{4}-\d\d-\d\d|\d\d?([./-])\d\d?\1(?:\d{4}|\d\d)(?!\1?\d)"
    r"|\d\d?[./]\d\d?\.? ?[-–] ?\d\d?[./]\d|(?:19|20)\d\d ?[-–] ?(?:19|20)\d\d$)"
)
_AMOUNT = re.compile(r"[1-9]\d{0,2}(?:\.\d{3})+|\d+\.\d\d?")
_NORTH_AMERICAN = re.compile(r"(?:1[ .-])?\d{3}[ .-]\d{3}[ .-]\d{4}")
_PHONE_CHARACTERS = 40


def contacts(text: str, region: str) -> list[Candidate]:
    """Those that stand alone never overlap."""
    found = list(_emails(text)) if "@" in text else []
    others = [*(_urls(text) if _DOT_IN_WORD.search(text) else ()), *_phones(text, region)]
    if not others:
        return found
    taken = {place for one in found for place in range(one.start, one.end)}
    # An address in a link is part of the link.
    for one in others:
        places = range(one.start, one.end)
        if one.kind == "url" and one.confidence == SURE and one.start not in taken:
            found = [other for other in found if other.start not in places]
        elif not taken.isdisjoint(places):
            continue
        found.append(one)
        taken.update(places)
    return found


def _emails(text: str) -> Iterator[Candidate]:
    for found in _EMAIL.finditer(text):
        name, _, host = found[0].rpartition("@")
        name = name.rpartition("..")[2].lstrip(".")  # "write to...ann@example.com"
        if name and not name.endswith("."):
            start = found.end() - len(host) - len(name) - 1
            yield Candidate("email", start, found.end(), f"{name}@{host.lower()}", SURE)


def _urls(text: str) -> Iterator[Candidate]:
    for found in _URL.finditer(text):
        url = _without_punctuation(found[0])
        if found["marked"]:
            confidence = SURE
        else:
            confidence = LIKELY if found["path"] or found["ending"].lower() in _ENDINGS else WEAK
        yield Candidate("url", found.start(), found.start() + len(url), url, confidence)


def _without_punctuation(url: str) -> str:
    """Drop the sentence's closing marks, and brackets that the URL did not open."""
    spare = {")": url.count(")") - url.count("("), "]": url.count("]") - url.count("[")}
    end = len(url)
    while url[end - 1] in ".,;:!?'*" or spare.get(url[end - 1], 0) > 0:
        end -= 1
        spare[url[end]] = spare.get(url[end], 0) - 1
    return url[:end]


def _phones(text: str, region: str) -> Iterator[Candidate]:
    for run in _DIGIT_RUN.finditer(text):
        typed = run[0]
        if (
            len(typed) > _PHONE_CHARACTERS
            or _DATE_OR_TIMES.search(typed)
            or _AMOUNT.fullmatch(typed)
        ):
            continue
        digits = phonenumbers.normalize_digits_only(typed)
        is_card = len(digits) == 16 and typed[0] not in "+0"
        valid = [] if is_card else list(phonenumbers.PhoneNumberMatcher(typed, region, max_tries=2))
        for one in valid:
            value = phonenumbers.format_number(one.number, phonenumbers.PhoneNumberFormat.E164)
            confidence = SURE if typed[0] in "+(" else LIKELY
            yield Candidate(
                "phone", run.start() + one.start, run.start() + one.end, value, confidence
            )
        if not valid and len(digits) <= 15:
            # Not a number of the region, but written as one: it is given as it was dialled.
            is_plus = "+" in typed
            looks_right = len(digits) >= 9 and (
                is_plus or typed[0] in "(0" or _NORTH_AMERICAN.fullmatch(typed)
            )
            value = "+" * is_plus + digits
            yield Candidate("phone", *run.span(), value, LIKELY if looks_right else WEAK)
