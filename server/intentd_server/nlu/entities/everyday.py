"""Words and replies that people use all the time, and that hold no value."""

from collections.abc import Iterable

# Folded. Long lists hold them by accident: the states IN and OR, the towns of Å and Die.
_FUNCTION_WORDS = {
    "en": "a am an and are as at be but by can do for go he hi i if in is it me my no not of oh ok "
    "on or s so t the to up us was we you",
    "de": "ab am an auf aus bei da das dem den der die du ein er es ich im in ist mit so um und "
    "von was wie wo zu",
    "es": "a al con de del el en es la las lo los me mi no o para por que se si su un una y yo",
    "fr": "a au ce d de des du en est et il j je l la le les ma me mon ne on ou par pas pour un "
    "une y",
    "it": "a al che ci con da del di e ho i il in la le lo ma mi non o per si su un una",
    "nl": "aan de die een en het ik in is je me met na naar of om op te van voor we",
    "pt": "a ao as com da de do e em eu me na no o os ou para por que se um uma",
}
FUNCTION_WORDS = {tag: frozenset(words.split()) for tag, words in _FUNCTION_WORDS.items()}
# Folded. "A" and "de" are missing, since they are other languages' "to" and "from".
_DETERMINERS = (
    "the an my our your his her their der die das dem den mein meine meinem meinen meiner el la "
    "los las mi mis le les l ' mon ma mes il lo mio mia het mijn meu minha"
)
DETERMINERS = frozenset(_DETERMINERS.split())

# Every lesson learns these, or a small one would take them for the value that was asked for.
_SMALL_TALK = {
    "en": "yes|no|ok|hello|what?|never mind|not sure|stop|thanks a lot|sorry, i don't know"
    "|can you help me please|um, maybe something else then",
    "de": "ja|nein|ok|hallo|wie bitte?|egal|keine ahnung|abbrechen|vielen dank"
    "|das weiß ich nicht|kannst du mir helfen|ähm, dann lieber etwas anderes",
    "es": "sí|no|vale|hola|¿qué?|da igual|ni idea|cancelar|muchas gracias|perdona, no lo sé"
    "|puedes ayudarme por favor|pues mejor otra cosa",
    "fr": "oui|non|d'accord|bonjour|quoi ?|peu importe|aucune idée|annuler|merci beaucoup"
    "|pardon, je ne sais pas|pouvez-vous m'aider|euh, plutôt autre chose",
    "it": "sì|no|va bene|ciao|cosa?|non importa|nessuna idea|annulla|grazie mille"
    "|scusa, non lo so|puoi aiutarmi per favore|allora magari altro",
    "nl": "ja|nee|oké|hallo|wat?|laat maar|geen idee|stop|dank je wel|sorry, dat weet ik niet"
    "|kun je me helpen|eh, dan liever iets anders",
    "pt": "sim|não|ok|olá|o quê?|tanto faz|não faço ideia|cancelar|muito obrigado"
    "|desculpe, não sei|pode me ajudar por favor|então talvez outra coisa",
}


def small_talk(folded_words: Iterable[str]) -> list[str]:
    """In the language that these words seem to be in, or else in English."""
    own = set(folded_words)
    return _SMALL_TALK[max(_SMALL_TALK, key=lambda tag: len(own & FUNCTION_WORDS[tag]))].split("|")
