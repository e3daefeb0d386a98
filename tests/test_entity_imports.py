"""Each platform's annotations, roles, lists, synonyms, patterns and system types."""

import pytest

from intentd_server.domain.content import EntityType
from intentd_server.formats.reading import read_bot
from tests.test_platforms import encoded

# Each export teaches "🚆 to Rome for 3", where the emoji tries its offsets.
ENTRY = {"value": "Rome", "synonyms": ["Roma"]}
TICKET = r"[A-Z]\d+"
RASA_CONFIG = """pipeline:
  - name: DucklingEntityExtractor  # dimensions: [url]
    dimensions:
      - number
  - name: RegexEntityExtractor
"""
RASA_EXAMPLE = '🚆 to [Rome]{"entity": "city", "role": "to"} for [3](number)'
RASA_YAML = f"""nlu:
- intent: book
  examples: |
    - {RASA_EXAMPLE}
- synonym: Rome
  examples: |
    - Roma
- regex: ticket
  examples: |
    - {TICKET}
"""
RASA_MARKDOWN = f"""<!-- ## intent:old
- gone -->
## intent: book
* {RASA_EXAMPLE} <!-- a note -->
## lookup:city
data/cities.txt
## synonym:Rome
+ Roma
## regex:ticket
- {TICKET}
"""
RASA_JSON = {
    "rasa_nlu_data": {
        "common_examples": [
            {
                "text": "🚆 to Rome for 3",
                "intent": "book",
                "entities": [
                    {"start": 5, "end": 10, "entity": "city", "role": "to", "value": "Rome"},
                    {"start": 14, "end": 15, "entity": "number", "value": 3},
                ],
            }
        ],
        "entity_synonyms": [ENTRY],
        "regex_features": [{"name": "ticket", "pattern": TICKET}],
    }
}
ES = {
    "intents/book.json": {"name": "book"},
    "intents/book_usersays_en.json": [
        {
            "data": [
                {"text": " 🚆 to "},
                {"text": "Rome", "meta": "@city", "alias": "to"},
                {"text": " for ", "meta": "@sys.ignore"},
                {"text": "3 ", "meta": "@sys.number", "alias": "number"},
            ]
        }
    ],
    "entities/city.json": {"name": "city", "automatedExpansion": False},
    "entities/city_entries_en.json": [{"value": "Rome", "synonyms": ["Rome", "Roma"]}],
    "entities/city_entries_de.json": [{"value": "Rom"}],
    "entities/ticket.json": {"name": "ticket", "isRegexp": True},
    "entities/ticket_entries_en.json": [{"value": f"^{TICKET}$"}],
}
CX = {
    "intents/b/b.json": {
        "displayName": "book",
        "description": "Books a trip",
        "parameters": [
            {"id": "to", "entityType": "@city"},
            {"id": "number", "entityType": "@sys.number"},
        ],
    },
    "intents/b/trainingPhrases/en.json": {
        "trainingPhrases": [
            {
                "parts": [
                    {"text": "🚆 to "},
                    {"text": "Rome", "parameterId": "to"},
                    {"text": " for "},
                    {"text": "3", "parameterId": "number"},
                ]
            }
        ]
    },
    "entityTypes/c/c.json": {"displayName": "city", "kind": "KIND_MAP"},
    "entityTypes/c/entities/en.json": {"entities": [ENTRY]},
    "entityTypes/t/t.json": {"displayName": "ticket", "kind": "KIND_REGEXP"},
    "entityTypes/t/entities/en.json": {"entities": [{"value": TICKET}]},
}
WATSON = {
    "intents": [
        {
            "intent": "book",
            "description": "Books a trip",
            "examples": [{"text": "🚆 to @city for @sys-number"}],
        }
    ],
    "entities": [
        {"entity": "city", "values": [ENTRY]},
        {"entity": "sys-number", "values": []},
        {"entity": "ticket", "values": [{"value": "t", "patterns": [TICKET]}]},
    ],
}
LUIS = {
    "intents": [{"name": "book"}],
    "closedLists": [{"name": "city", "subLists": [{"canonicalForm": "Rome", "list": ["Roma"]}]}],
    "regex_entities": [{"name": "ticket", "regexPattern": TICKET}],
    "prebuiltEntities": [{"name": "number"}],
    "utterances": [
        {
            "text": "🚆 to Rome for 3",
            "intent": "book",
            "entities": [
                {"entity": "city", "role": "to", "startPos": 6, "endPos": 9},
                {"entity": "number", "startPos": 15, "endPos": 15},
            ],
        }
    ],
}
LU = f"""> !# @app.culture = en-us
# book
- 🚆 to {{@to = Rome}} for {{number=3}}
- take me to {{city}}
- go [now]
@ prebuilt number
@ list city hasRoles to =
\t- Rome :
\t\t- Roma
@ regex ticket
@ ticket = /{TICKET}/
"""
OLD_LU = f"""## book
* 🚆 to {{city:to=Rome}} for {{number=3}}
$PREBUILT:number
$city : Rome =
- Roma
$ticket:/{TICKET}/
"""
CLU = {
    "metadata": {"language": "en"},
    "assets": {
        "intents": [{"category": "book"}],
        "entities": [
            {
                "category": "city",
                "list": {
                    "sublists": [
                        {
                            "listKey": "Rome",
                            "synonyms": [
                                {"language": "en", "values": ["Roma"]},
                                {"language": "de", "values": ["Rom"]},
                            ],
                        }
                    ]
                },
            },
            {"category": "number", "prebuilts": [{"category": "Quantity.Number"}]},
            {"category": "ticket", "regex": {"expressions": [{"regexPattern": TICKET}]}},
        ],
        "utterances": [
            {
                "text": "🚆 to Rome for 3",
                "intent": "book",
                "entities": [
                    {"category": "city", "offset": 6, "length": 4},
                    {"category": "number", "offset": 15, "length": 1},
                ],
            }
        ],
    },
}
SAMPLE, SLOTS = "🚆 to {to} for {Number}", {"to": "city", "Number": "AMAZON.NUMBER"}
ALEXA = {
    "languageModel": {
        "intents": [
            {
                "name": "book",
                "samples": [SAMPLE],
                "slots": [{"name": name, "type": kind} for name, kind in SLOTS.items()],
            }
        ],
        "types": [{"name": "city", "values": [{"name": ENTRY}]}],
    }
}
LEX_V1 = {
    "resource": {
        "name": "book",
        "description": "Books a trip",
        "sampleUtterances": [SAMPLE],
        "slots": [{"name": name, "slotType": kind} for name, kind in SLOTS.items()],
        "slotTypes": [
            {
                "name": "city",
                "enumerationValues": [ENTRY],
                "valueSelectionStrategy": "TOP_RESOLUTION",
            },
            {
                "name": "ticket",
                "slotTypeConfigurations": [{"regexConfiguration": {"pattern": TICKET}}],
            },
        ],
    }
}
LEX = {
    "BotLocales/en_US/Intents/b/Intent.json": {
        "name": "book",
        "description": "Books a trip",
        "sampleUtterances": [{"utterance": SAMPLE}],
    },
    "BotLocales/en_US/Intents/f/Intent.json": {"name": "Fallback", "description": "The rest"},
    "BotLocales/en_US/SlotTypes/c/SlotType.json": {
        "name": "city",
        "slotTypeValues": [{"sampleValue": ENTRY, "synonyms": [{"value": "Roma"}]}],
    },
    "BotLocales/en_US/SlotTypes/t/SlotType.json": {
        "name": "ticket",
        "valueSelectionSetting": {"regexFilter": {"pattern": TICKET}},
    },
} | {
    f"BotLocales/en_US/Intents/b/Slots/{name}/Slot.json": {"name": name, "slotTypeName": kind}
    for name, kind in SLOTS.items()
}
WIT = {
    "entities/city.json": {
        "name": "city",
        "lookups": ["keywords"],
        "keywords": [{"keyword": "Rome", "synonyms": ["Roma"]}],
    },
    "utterances/utterances-1.json": {
        "utterances": [
            {
                "text": "🚆 to Rome for 3",
                "intent": "book",
                "entities": [
                    {"entity": "city:to", "start": 6, "end": 10},
                    {"entity": "wit$number:number", "start": 14, "end": 15, "body": "3"},
                ],
            }
        ]
    },
}
SNIPS = {
    "entities": {"city": {"data": [ENTRY], "automatically_extensible": True}},
    "intents": {
        "book": {
            "utterances": [
                {
                    "data": [
                        {"text": "🚆 to "},
                        {"text": "Rome", "entity": "city", "slot_name": "to"},
                        {"text": " for "},
                        {"text": "3", "entity": "snips/number", "slot_name": "number"},
                    ]
                }
            ]
        }
    },
}
SNIPS_YAML = """---
type: intent
name: book
slots:
  - {name: to, entity: city}
utterances:
  - 🚆 to [to] for [number:snips/number](3)
---
type: entity
name: city
automatically_extensible: false
values:
  - [Rome, Roma]
"""
BOTPRESS = {
    "intents": [
        {
            "name": "book",
            "utterances": ["🚆 to [Rome](to) for [3](number)"],
            "slots": [
                {"name": "to", "entities": ["city", "any"]},
                {"name": "number", "entities": ["number"]},
            ],
        }
    ],
    "entities": [
        {"name": "city", "type": "list", "occurrences": [{"name": "Rome", "synonyms": ["Roma"]}]},
        {"name": "ticket", "type": "pattern", "pattern": TICKET, "matchCase": True},
    ],
}
NLPJS = {
    "entities": {"ticket": f"/{TICKET}/gi"},
    "domains": [
        {
            "name": "trains",
            "locale": "en",
            "entities": {"city": {"options": {"Rome": ["Rome", "Roma"]}}},
            "data": [{"intent": "book", "utterances": ["🚆 to @city for 3"]}],
        }
    ],
}
ANY_CASE = f"(?i){TICKET}"
# The files, the role of Rome, whether its list is closed, the number's type, and the pattern.
EXPORTS = {
    "Rasa": ({"nlu.yml": RASA_YAML, "config.yml": RASA_CONFIG}, "to", False, "number", ANY_CASE),
    "Rasa Markdown": (
        {"nlu.md": RASA_MARKDOWN, "data/cities.txt": "Rome\nRoma\n", "config.yml": RASA_CONFIG},
        *("to", False, "number", ANY_CASE),
    ),
    "Rasa JSON": (
        {"a.json": RASA_JSON, "config.yml": RASA_CONFIG},
        "to",
        False,
        "number",
        ANY_CASE,
    ),
    "ES": (ES, "to", True, "sys.number", TICKET),
    "CX": (CX, "to", True, "sys.number", TICKET),
    "Watson": ({"a.json": WATSON}, None, True, "sys-number", TICKET),
    "LUIS": ({"a.json": LUIS}, "to", True, "number", ANY_CASE),
    "lu": ({"a.lu": LU}, "to", True, "number", ANY_CASE),
    "old lu": ({"a.lu": OLD_LU}, "to", True, "number", ANY_CASE),
    "CLU": ({"a.json": CLU}, None, False, "number", TICKET),
    "Alexa": ({"a.json": ALEXA}, "to", False, "AMAZON.NUMBER", None),
    "Lex V1": ({"a.json": LEX_V1}, "to", True, "AMAZON.NUMBER", ANY_CASE),
    "Lex V2": (LEX, "to", False, "AMAZON.NUMBER", ANY_CASE),
    "Wit": (WIT, "to", True, "wit$number", None),
    "Snips": ({"a.json": SNIPS}, "to", False, "snips/number", None),
    "Snips YAML": ({"a.yaml": SNIPS_YAML}, "to", True, "snips/number", None),
    "Botpress": ({"a.json": BOTPRESS}, "to", False, "number", TICKET),
    "NLP.js": ({"a.json": NLPJS}, None, True, None, ANY_CASE),
}


@pytest.mark.parametrize("platform", EXPORTS)
def test_every_platform_keeps_its_entities(platform):
    files, role, closed, number, pattern = EXPORTS[platform]
    content = read_bot([encoded(files)]).content()
    spans = [(5, 9, "city", role, None), *[(14, 15, number, None, None)] * bool(number)]
    assert {name: one.examples for name, one in content.intents.items()} == {
        "book": (("🚆 to Rome for 3", tuple(spans)),)
    }
    assert content.entities == {
        "city": EntityType({"Rome": ("Roma",)}, closed=closed),
        **({number: EntityType(builtin="number")} if number else {}),
        **({"ticket": EntityType(pattern=pattern)} if pattern else {}),
    }
    described = platform in ("CX", "Watson", "Lex V1", "Lex V2")
    assert content.descriptions == ({"book": "Books a trip"} if described else {})
