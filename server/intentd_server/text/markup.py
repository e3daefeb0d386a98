"""Blanking what stands around a writer's own words. Every offset stays as it was."""

import regex

# Every repetition here is bounded or possessive, so that a search takes linear time.
_DECORATION = regex.compile(
    r"""
      <at\b[^<>]{0,100}+>[^<>]{0,100}+</at>                 # a Teams mention
    | <(?:[@\#!]|a?:)[^<>\n]{1,200}+>                       # Slack's and Discord's
    | </?(?:a|b|i|u|p|br|em|strong|div|span|code|pre|ul|ol|li)(?:\s[^<>]{0,500}+)?/?>
    | &(?:nbsp|lt|gt|quot);
    | (?<![\w@.+-])@\p{L}(?:[\w-]|\.(?=\w)){1,60}+[:,]?     # @name, but no e-mail address
    | (?<!\w):(?:[a-z][a-z0-9_+-]{0,40}+|[+-]1|100):(?!\w)
    | \[(?:image|cid|attachment|sticker)\b[^\[\]\n]{0,200}+\]
    """,
    regex.VERBOSE,
)
_EMOJI = {
    f":{code}:": emoji
    for emoji, codes in {
        "👍": "+1 thumbsup thumbs_up",
        "👎": "-1 thumbsdown thumbs_down",
        "👌": "ok_hand",
        "✅": "white_check_mark heavy_check_mark",
        "❌": "x",
    }.items()
    for code in codes.split()
}
# Of four words or more, since a shorter one is a name.
_QUOTATION = r"""["“„«](?=(?:[^\s"“”»]++\s++){3}[^\s"“”»])[^"“”»\n]{1,500}+["“”»]"""
_VALUE = regex.compile(
    _QUOTATION
    + r"""
    | [<(]?\b(?:https?://|www\.)[^\s<>|]*[^\s<>|.,;:!?][>|]?
    | (?<![\w.+-])[\w.+-]{1,64}+@[\w-]{1,64}+(?:\.[\w-]{1,64}+)++
      # An id: eight characters or more, of which five are digits. A date or an amount is none.
    | (?<![A-Z0-9\#/_.,-])(?!\d{1,4}([/-])\d\d?\1\d{1,4}(?![\d/-]))
      \#?(?=(?:[A-Z_/-]{0,12}+\d){5})[A-Z0-9][A-Z0-9_/-]{7,}+
    """,
    regex.VERBOSE | regex.IGNORECASE,
)

_WROTE = "wrote|schrieb|escribió|a écrit|ha scritto|schreef|escreveu|napisał|yazdı|пишет|写道"
_FROM = "From|Von|De|Da|Van|Od|От"
_SENT = "Sent|Date|To|Gesendet|Datum|An|Enviado|Fecha|Para|Envoyé|À|Inviato|Data|Verzonden|Кому"
_QUOTED_LINE = regex.compile(r"^[ \t]*+(?:>|&gt;).*+", regex.MULTILINE)
_QUOTED_BACK = regex.compile(
    r"(?i)\b(?:you (?:wrote|said|told me)|your (?:e-?mail|message|letter) (?:said|says)"
    rf"|sie schrieben|me dijeron|vous avez écrit)[:,]? {_QUOTATION}"
)
_ATTRIBUTION = rf"(?=.{{0,200}}\d)(?=.{{0,200}}\b(?:{_WROTE})\b).{{1,250}}[:：][ \t\r]*+$"
_QUOTE_HEADING = regex.compile(rf"^{_ATTRIBUTION}(?=\s{{1,9}}+>)", regex.MULTILINE)
# All that follows one of these is an earlier message or a footer.
_END_OF_OWN_TEXT = regex.compile(
    rf"""(?m)^(?:{_ATTRIBUTION}|-- ?\r?$|[-_]{{2,40}}+ ?\p{{L}}[\p{{L}} ']{{5,40}}+-{{2,40}}+\r?$"""
    rf"""|(?:{_FROM}) ?:.{{1,200}}+\n(?:{_SENT})\b.{{0,4}}:)"""
    r"""|\b(?:Sent from my|Von meinem|Enviado desde mi|Envoyé de mon) (?:iPhone|iPad|Samsung)\b"""
)

_GREETING = (
    "dear|hi|hello|hey|hiya|greetings|good (?:morning|afternoon|evening|day)|to whom it may concern"
    "|hallo|moin|servus|liebe[rs]?|sehr geehrte[rs]?|guten (?:tag|morgen|abend)"
    "|hola|estimad[oa]s?|buen[oa]s(?: d[ií]as| tardes| noches)?|muy señores m[ií]os"
    "|bonjour|bonsoir|salut|madame|monsieur|ch[eè]re?s?"
    "|ciao|salve|buongiorno|buonasera|gentil[ei]|beste|geachte|hoi|goede(?:morgen|middag|navond)"
    "|ol[aá]|oi|prezad[oa]s?|bom dia|boa (?:tarde|noite)|dzień dobry|witam|szanowni"
    "|merhaba|здравствуйте|добрый день|привет|你好|您好"
)
_ADDRESSEE = (
    "there|all|team|support|everyone|folks|guys|again|sirs?|or|madam|customer|service|zusammen|und"
    "|señores|equipo|a todos|à tous|heer|mevrouw|klantenservice"
)
_SIGN_OFF = (
    r"(?:kind |best |warm |with )?regards|best(?: wishes)?|all the best|cheers|(?:yours )?sincerely"
    r"|yours(?: faithfully| truly)?|(?:many )?thanks(?: again| in advance| a lot| so much)?"
    r"|(?:thanks|thank(?:ing)? you)(?: (?:so|very) much| in advance| for(?: \w+){1,3})?"
    r"|thanks (?:and|&) regards|bedankt|teşekkürler|muito obrigad[oa]"
    r"|(?:mit )?(?:freundliche|viele|liebe|beste|herzliche|schöne)n? grü(?:ß|ss)en?|gru(?:ß|ss)"
    r"|mfg|lg|vg|danke|vielen dank|(?:un )?(?:cordial )?saludos?(?: cordiales)?|atentamente"
    r"|(?:muchas )?gracias|(?:bien )?cordialement|bien à vous|merci(?: d'avance| beaucoup)?"
    r"|(?:cordiali |distinti )?saluti|grazie|(?:met vriendelijke )?groet(?:en|jes)?"
    r"|atenciosamente|obrigad[oa]|pozdrawiam|saygılarımla|с уважением"
)
_NAME = r"(?:\p{Lu}[\p{L}'’-]{0,30}+\.?+)"
_SALUTATION = regex.compile(
    rf"\A\s*+(?:(?i:{_GREETING})(?:[ /](?:(?i:{_ADDRESSEE})\b|(?!I\b){_NAME})){{0,4}}"
    r" ?[,.!:\n，！]\s*+){1,2}"
)
_SIGNATURE = regex.compile(
    rf"(?<=[.!?\n]\s{{0,9}})(?i:{_SIGN_OFF})"
    # A name, then lines such as a job title and an address.
    rf"(?:[,.!]?\s{{1,9}}+{_NAME}(?: (?:{_NAME}|and|de|van|von)){{0,3}}"
    r"(?:[ \r]{0,9}+\n\s{0,9}+(?!P\.?S\b)[^\n?]{1,50}+){0,6})?[\s,.!]{0,20}+\Z"
)


def without_quotes(text: str) -> str:
    """Blank quoted messages and footers."""
    text = _blank(_QUOTED_LINE, _blank(_QUOTE_HEADING, _blank(_QUOTED_BACK, text)))
    if (end := _END_OF_OWN_TEXT.search(text)) and text[: end.start()].strip():
        return text[: end.start()].ljust(len(text))
    return text


def without_decoration(text: str) -> str:
    """Blank mentions, tags and emoji codes. A code that says yes or no becomes its emoji."""
    return _DECORATION.sub(lambda match: _EMOJI.get(match[0], "").ljust(len(match[0])), text)


def without_values(text: str) -> str:
    """Blank links, e-mail addresses, long ids and quotations, which drown the words around them."""
    return _blank(_VALUE, text)


def without_courtesies(letter: str) -> str:
    """Blank a letter's salutation and signature."""
    return _blank(_SIGNATURE, _blank(_SALUTATION, letter.rstrip())).ljust(len(letter))


def _blank(pattern: regex.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: " " * len(match[0]), text)
