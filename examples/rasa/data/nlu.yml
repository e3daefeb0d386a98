# `rasa train core` ignores these, and `intentd import` teaches them.
version: "3.1"
nlu:
  - intent: greet
    examples: |
      - hi
      - hello there
      - good morning
      - hey
  - intent: book_trip
    examples: |
      - book a trip
      - i need a train ticket
      - a ticket from [Rome]{"entity": "city", "role": "origin"} to [Paris]{"entity": "city", "role": "destination"}
      - get [3](passengers) seats to [Berlin]{"entity": "city", "role": "destination"}
      - i want to travel from [Oslo]{"entity": "city", "role": "origin"} to [Rome]{"entity": "city", "role": "destination"}
      - book [2](passengers) tickets to [Oslo]{"entity": "city", "role": "destination"} from [Berlin]{"entity": "city", "role": "origin"}
  - intent: inform
    examples: |
      - to [Paris]{"entity": "city", "role": "destination"}
      - [Berlin]{"entity": "city", "role": "destination"}
      - we are going to [Rome]{"entity": "city", "role": "destination"}
      - [2](passengers) people
      - we are [4](passengers)
      - just [1](passengers)
  - intent: faq/luggage
    examples: |
      - how many bags can i take
      - what is the luggage allowance
      - is there room for a suitcase
  - intent: faq/pets
    examples: |
      - are pets allowed
      - can my cat come along
      - may i travel with a dog
