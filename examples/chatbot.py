"""A whole chatbot on the SDK. Start `intentd serve`, then run this and type.

Try "are you open on sundays? also, a table for four tomorrow", then "7pm", "cancel it" and "yep".
"""

import os
import sys
from collections.abc import Iterable, Iterator

from intentd import Client, Entity, EntityType, Example, Span

BOT = "cafe-chatbot"


def example(text: str, **entities: str) -> Example:
    places = {kind: (text.index(words), len(words)) for kind, words in entities.items()}
    return Example(text, [Span(at, at + size, kind) for kind, (at, size) in places.items()])


TOPICS = {
    "greet": ["hello", "hi there", "good morning"],
    "opening_hours": ["when do you open", "what time do you close", "are you open on sundays"],
    "book_table": [
        "I'd like to book a table",
        example("a table for two tomorrow at 8", party="two", date="tomorrow", time="8"),
        example("reserve for 6 people on Friday", party="6", date="Friday"),
        example("any room for three at 7:30 pm", party="three", time="7:30 pm"),
    ],
    "cancel_booking": ["cancel my booking", "we can't make it tonight", "call off our reservation"],
}
CONFIRMATIONS = {"yes": ["yes", "sure", "please do"], "no": ["no", "no thanks", "better not"]}
ENTITIES = {
    "party": EntityType(builtin="number"),
    "date": EntityType(builtin="date"),
    "time": EntityType(builtin="time"),
}
REPLIES = {
    "greet": "Hello! Ask about our hours, or book a table.",
    "opening_hours": "We are open every day from 8 to 22.",
}
QUESTIONS = {"party": "For how many?", "date": "On which day?", "time": "At what time?"}


class Chat:
    """One visitor's conversation."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self.booking: dict[str, object] = {}
        self.asked_for: list[str] = []
        self.confirming = False

    def reply(self, text: str) -> Iterator[str]:
        if self.confirming:
            self.confirming = False
            answer = self.client.classify(BOT, text, allowed_intents=CONFIRMATIONS).intent
            if answer == "yes":
                self.booking, self.asked_for = {}, []
            yield "It is cancelled." if answer == "yes" else "I have not cancelled it."
            if answer:  # Otherwise the visitor has changed the subject.
                return

        result = self.client.classify(
            BOT, text, allowed_intents=TOPICS, expected_entities=self.asked_for
        )
        # A form's answer is often a bare value, such as "7pm", whose intent means little.
        mostly_values = 2 * sum(len(entity.text) for entity in result.entities) > len(text)
        if result.intent is None and result.refused_intent:
            yield "Understood, I won't."
        elif self.asked_for and result.entities and (mostly_values or result.intent is None):
            yield self.book(result.entities)
        elif result.intent is None:
            yield "I can't help with that, so I'll fetch a person."
        elif result.close_call and len(result.requests) == 1:
            first, second = (c.intent.replace("_", " ") for c in result.ranking[:2])
            yield f"Did you mean {first} or {second}?"
        else:
            for request in result.requests:
                yield self.serve(request.intent, request.entities)

    def serve(self, intent: str, entities: Iterable[Entity]) -> str:
        if intent == "book_table":
            return self.book(entities)
        if intent == "cancel_booking":
            self.confirming = True
            return "Shall I cancel your booking?"
        return REPLIES[intent]

    def book(self, entities: Iterable[Entity]) -> str:
        self.booking |= {entity.type: entity.value for entity in entities}
        self.asked_for = [kind for kind in QUESTIONS if kind not in self.booking][:1]
        if self.asked_for:
            return QUESTIONS[self.asked_for[0]]
        booked, self.booking = self.booking, {}
        return "Booked: a table for {party} on {date} at {time:.5}.".format_map(booked)


def main() -> None:
    address = os.environ.get("INTENTD_ADDRESS", "localhost:50051")
    with Client(address, api_key=os.environ.get("INTENTD_API_KEY")) as client:
        # Teaching the same examples again changes nothing, so this can run at every start.
        client.upsert_intents(BOT, TOPICS | CONFIRMATIONS, entities=ENTITIES, language="en")
        print("Type a message. Ctrl-D ends the chat.")
        chat = Chat(client)
        for line in sys.stdin:
            print(*chat.reply(line.strip()), sep="\n")


if __name__ == "__main__":
    main()
