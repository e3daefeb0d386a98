# A small bot for a café that takes orders and bookings.
language: en
intents:
  greet:
    - hello
    - hi there
    - good morning
    - hey
  thanks:
    - thank you
    - thanks a lot
    - great, cheers
  opening_hours:
    - when do you open
    - what time do you close tonight
    - are you open on sundays
    - what are your hours
  find_us:
    - where are you
    - what is your address
    - how do I get there from the station
    - is there parking nearby
  book_table:
    - I'd like to book a table
    - can I reserve for four people tomorrow
    - do you have room for two at seven
    - make a reservation for Friday
  cancel_booking:
    - cancel my booking
    - we can't make it tonight
    - please call off our reservation
    - I no longer need the table
  order_drink:
    - a large latte please
    - can I get two espressos to go
    - I'll have a green tea
    - one iced coffee
  dietary_needs:
    - do you have vegan options
    - is the carrot cake gluten free
    - I'm allergic to nuts
    - can you make it without dairy
  talk_to_staff:
    - let me talk to a person
    - can I speak to the manager
    - I want a human, not a bot
