"""What the built-in types read in English. The sentences are model-written."""

import pytest

from tests.builtin_cases import cases, read

AMOUNTS = """
    a hundred and five => number 105
    1,234.5 or .5 or -3 => number 1234.5, number 0.5, number -3
    two and a half million => number 2500000
    2 million 500 thousand => number 2500000
    10k => number 10000
    half a dozen => number 6
    1/2 cup => number 0.5
    1½ => number 1.5
    two quarter pounders => number 2
    one adult and 2 kids => number 1, number 2
    may I have the second one => ordinal 2
    on the 5th floor => ordinal 5
    15% or twenty percent => percentage 15, percentage 20
    $49.99 => money 49.99 USD
    $1,000-$2,000 => money 1000 USD, money 2000 USD
    $5 $10 => money 5 USD, money 10 USD
    for 2 $50 tickets => number 2, money 50 USD
    $20 CAD or 300 SEK => money 20 CAD, money 300 SEK
    5 Australian dollars => money 5 AUD
    two hundred and fifty dollars and 20 cents => money 250.2 USD
    £1.1m => money 1100000 GBP
    between 10 and 20 dollars => number 10, money 20 USD
    from 10 to 20% => number 10, percentage 20
    May 5 2000 dollars => date 05-05, money 2000 USD
    an hour and a half => duration 5400
    1h 30m => duration 5400
    2 hrs 30 => duration 9000
    $5-10k => number 5, number 10
    2 hours and 15 minutes => duration 8100
    a thirty second timer => duration 30
    a 3-night stay => duration 259200
    my 5 year old => number 5
    lower it from 20 to 10 => number 20, number 10
    at 10 Downing Street => number 10
    a 2 day pass => duration 172800
    seat 12A => number 12
    £20 a month for 8 hours a day => money 20 GBP, duration 28800
    the card ending in 2019 => number 2019
    20 pounds of flour for 9 pounds => number 20, money 9 GBP
    20 pounds of credit, 5 pounds of my savings => money 20 GBP, money 5 GBP
    i weigh 150 pounds => number 150
    my balance is -£50, was £-20 => money -50 GBP, money -20 GBP
    balance (−US$1,200.50) => money -1200.5 USD
    £10 -£20 or 50€-60€ => money 10 GBP, money 20 GBP, money 50 EUR, money 60 EUR
    pizza-£5 => money 5 GBP
    send £1 200 to Tom => money 1200 GBP
    12 000 euros for 10 000 people => money 12000 EUR, number 10000
    pay account 2 500 euros =>
    2 100 dollar gift cards => number 2, money 100 USD
    May 5 200 dollars => date 05-05, money 200 USD
    $20 100% sure => money 20 USD, percentage 100
    a buck fifty => money 1.5 USD
    half a percent => percentage 0.5
    3 thousand 500 => number 3500
    couple of hundred quid => money 200 GBP
    tens of thousands of pounds =>
"""
DATES = """
    the day after tomorrow => date 03-11
    on Christmas Eve or New Year's Eve => date 12-24, date 12-31
    the day after Christmas => date 12-26
    the night before the 15th => date 03-14
    on the eve of 5 May => date 05-04
    the working day after 7 May => date 05-10
    next business day => date 03-10
    tomorrow week => date 03-17
    a week ago today => date 03-02
    a year ago yesterday => date 2026-03-08
    two Fridays ago => date 02-26
    Friday just gone => date 03-05
    the second to last day of March => date 03-30
    second last Friday of May => date 05-21
    the penultimate week of June => period 06-17 06-23
    the morning after Christmas => period 12-26T06:00 12-26T12:00
    on the evening before the 15th at 7 => datetime 03-14T19:00
    expires Jan '28 => period 2028-01-01 2028-01-31
    5 Jan'28 => date 2028-01-05
    15.00h => time 15:00:00
    Wednesday to Friday next week => period 03-17 03-19
    Friday to Monday next week => period 03-12 03-15
    next week from Wednesday to Friday => period 03-17 03-19
    the 12th to the 15th of next month => period 04-12 04-15
    May to June next year => period 2028-05-01 2028-06-30
    from Wednesday to next Friday => period 03-10 03-19
    move it from Wednesday to Friday next week => date 03-10, date 03-19
    Wednesday, Thursday or Friday next week => date 03-17, date 03-18, date 03-19
    next Wednesday or Thursday => date 03-17, date 03-18
    Wednesday or next Friday => date 03-10, date 03-19
    I rang on Monday and Friday next week is fine => date 03-08, date 03-19
    12th, 13th or 14th May => date 05-12, date 05-13, date 05-14
    June 12th, 13th or 14th => date 06-12, date 06-13, date 06-14
    May 12th or 14th => date 05-12, date 05-14
    May 30th or the 2nd => date 05-30, date 06-02
    Friday at 5 next week => datetime 03-19T17:00
    Wednesday at 3 or Friday at 5 => datetime 03-10T15:00, datetime 03-12T17:00
    two weeks tomorrow => date 03-24
    away for two weeks tomorrow => duration 1209600, date 03-10
    I paid 3 months today => duration 7776000, date 03-09
    a fortnight on Friday => date 03-26
    on Tuesday => date 03-16
    this Tuesday => date 03-09
    this Friday => date 03-12
    next Friday => date 03-19
    last Tuesday => date 03-02
    Thursday next week => date 03-18
    Friday in two weeks => date 03-26
    a week on Friday => date 03-19
    2 weeks from Friday => date 03-26
    3 Fridays from now => date 03-26
    on the 5th please => date 04-05
    Jan. 5 => date 2028-01-05
    the twenty-first of May 2030 => date 2030-05-21
    May 5,2028 => date 2028-05-05
    29 February => date 2028-02-29
    5 March => date 03-05
    a room for 5 March => date 2028-03-05
    book it on 5 March => date 2028-03-05
    Wednesday Thursday Friday the 12th => date 03-10, date 03-11, date 03-12
    Wednesday the 2nd => date 06-02
    tomorrow am I free => date 03-10
    first thing tomorrow => date 03-10
    Monday the 12th => date 04-12
    Friday 5 March => date 03-05
    Tuesday 28 December 2027 => date 12-28
    next Friday, Saturday => date 03-19, date 03-13
    the Friday before Christmas => date 12-24
    Tuesday week => date 03-23
    on the 1st of every month => date 04-01
    3rd sep 29 => date 2029-09-03
    this is June 5th => date 06-05
    5th and 6th of May => date 05-05, date 05-06
    May 7th, Friday => date 05-07
    4/3 => date 04-03
    25/12/27 => date 12-25
    born 3/4/65 => date 1965-03-04
    05-Aug-16 => date 2016-08-05
    first Monday of May => date 05-03
    the last day of next month => date 04-30
    the end of the month => date 03-31
    in 4 business days => date 03-15
    2 weeks ago => date 02-23
    Easter Monday => date 03-29
    Black Friday 2026 => date 2026-11-27
    I paid on Monday => date 03-08
    On March 20 I was charged twice => date 2026-03-20
    I lost my card, can you send one on Monday => number 1, date 03-15
    I was wondering about Monday => date 03-15
    move it from Friday to Thursday => date 03-12, date 03-11
    move it from 20 May to the 18th => date 05-20, date 05-18
    move it from 30 May to the 2nd => date 05-30, date 06-02
    check in 3 may, check out on the 7th => date 05-03, date 05-07
    arriving friday, leaving wednesday => date 03-12, date 03-17
    I fly on 3 May, call me back on Friday => date 05-03, date 03-12
    born 3 May 1990, book the 7th => date 1990-05-03, date 04-07
"""
TENSES = """
    i ordered a sofa on friday => date 03-05
    i ordered a sofa for friday => date 03-12
    my parcel was due on monday => date 03-08
    did it arrive on monday => date 03-08
    i didn't get it, redeliver on friday => date 03-12
    i lost my card pls send another on friday => date 03-12
    will i be charged on the 15th => date 03-15
    did i get paid on friday => date 03-05
    i want it sent on friday => date 03-12
    what is this charge on 2 march => date 03-02
    payments made on monday => date 03-08
    my card got blocked on saturday => date 03-06
    i paid this friday => date 03-05
    transactions this monday => date 03-08
    transactions this weekend => period 03-06 03-07
    my history from this wednesday to this saturday => period 03-10 03-13
    my history since this thursday => period 03-04 None
"""
TIMES = """
    12:30 am tonight => datetime 03-10T00:30
    Friday night at 1am => datetime 03-13T01:00
    last night at 2am => datetime 03-09T02:00
    0930 hours, or at 1400 hours => time 09:30:00, time 14:00:00
    serviced at 500 hours => duration 1800000
    a table for four tomorrow at 7 => number 4, datetime 03-10T19:00
    tomorrow at 9 => datetime 03-10T09:00
    today at 9 => datetime 03-09T21:00
    wake me tomorrow at 6 => datetime 03-10T06:00
    dinner on Friday at 9 => datetime 03-12T21:00
    tomorrow evening at 8 => datetime 03-10T20:00
    tonight at 1 => datetime 03-10T01:00
    Friday at midnight => datetime 03-13T00:00
    sat at 5 => datetime 03-13T17:00
    at 06:30 => time 06:30:00
    12am, 12 p.m. => time 00:00:00, time 12:00:00
    7 or 8 pm => time 19:00:00, time 20:00:00
    at 5 to 7pm => time 18:55:00
    the 7 30 train => time 19:30:00
    8p.m. => time 20:00:00
    seven thirty pm => time 19:30:00
    at seven-thirty => time 19:30:00
    six-forty-five am => time 06:45:00
    at eight-ten => time 08:10:00
    five-ten minutes => number 5, duration 600
    at 7.30 => time 19:30:00
    half-past six => time 18:30:00
    quarter to one => time 12:45:00
    20 to 7 pm => time 18:40:00
    ten to midnight => time 23:50:00
    one in the morning => time 01:00:00
    3pm EST => time 21:00:00
    5pm utc+2 => time 16:00:00
    5pm GMT+5:30 => time 12:30:00
    Friday 11 March at 7pm => time 19:00:00
    in 90 minutes => datetime 03-09T11:30
    2027-06-01T12:00:00Z => datetime 06-01T14:00:00+02:00
"""
PERIODS = """
    any day after Friday => period 03-13 None
    the week before Easter => period 03-21 03-27
    the week after 5 May => period 05-06 05-12
    the weekend before Christmas => period 12-18 12-19
    the weekend before Easter => period 03-20 03-21
    the weekend after Christmas => period 2028-01-01 2028-01-02
    Easter weekend => period 03-27 03-28
    Christmas week => period 12-20 12-26
    the night before last => period 03-07T18:00 03-08T00:00
    from 3 to 5 May => period 05-03 05-05
    May 3-5, 2028 => period 2028-05-03 2028-05-05
    from the 28th to 3 June => period 05-28 06-03
    from the 5th to the 12th => period 04-05 04-12
    Monday till Wednesday => period 03-15 03-17
    Dec 28 - Jan 3 => period 12-28 2028-01-03
    from Friday evening to Sunday => period 03-12T18:00 03-15T00:00
    what did I spend from 1 March to 31 March => period 03-01 03-31
    5 nights from 15th of October => period 10-15 10-20
    for 2 weeks from Friday => period 03-12 03-26
    last month => period 02-01 02-28
    next week => period 03-15 03-21
    this weekend => period 03-13 03-14
    the weekend of 5 June => period 06-05 06-06
    Q3 2027 => period 07-01 09-30
    late May => period 05-21 05-31
    my statement for January => period 01-01 01-31
    I need my statement by Friday => period None 03-12
    since June => period 2026-06-01 None
    before Friday => period None 03-11
    the last 3 days => period 03-06 03-09
    tomorrow from 2 to 4 => period 03-10T14:00 03-10T16:00
    between 11 and 2pm on Friday => period 03-12T11:00 03-12T14:00
    5 to 7pm => period 03-09T17:00 03-09T19:00
    from 9am to 5pm => period 03-09T09:00 03-09T17:00
    from 10pm to 2am => period 03-09T22:00 03-10T02:00
    between 9:00 and 11:30 => period 03-09T09:00 03-09T11:30
    yesterday from 10pm to 6am => period 03-08T22:00 03-09T06:00
    from 8 in the evening to 7am yesterday => period 03-07T20:00 03-08T07:00
    from 10pm to 2am tomorrow => period 03-09T22:00 03-10T02:00
    from 10pm to 2am today => period 03-09T22:00 03-10T02:00
    from 10pm to 2am on Friday => period 03-12T22:00 03-13T02:00
    9am utc - 5pm utc => period 03-09T10:00 03-09T18:00
    from may to june 2028 => period 2028-05-01 2028-06-30
    in the last month => period 02-09 03-09
    the weekend of the 5th => period 04-03 04-04
    card expires 03/28 => period 2028-03-01 2028-03-31
    after 5 => period 03-09T17:00 None
    from 3 to 5 March => period 03-03 03-05
    by 5 March => period None 2028-03-05
    mon-fri 9-5 => period 03-15T09:00 03-19T17:00
    7-3 tue to thu => period 03-16T07:00 03-18T15:00
    sat-sun 10-10 => period 03-13T10:00 03-14T22:00
    3-5 May 2-4 people => period 05-03 05-05, number 2, number 4
    tomorrow pm => period 03-10T12:00 03-10T18:00
    Friday in the am => period 03-12T06:00 03-12T12:00
    this pm => period 03-09T12:00 03-09T18:00
    tomorrow morning => period 03-10T06:00 03-10T12:00
"""
CONTACTS = """
    call +44 20 7946 0958 or (415) 555-2671 => phone +442079460958, phone +14155552671
    my number is 020 7946 0958 => phone 02079460958
    write to Ann.Lee+x@Example.co.uk. => email Ann.Lee+x@example.co.uk
    see (https://example.org/a_(b)?on=2027-03-01). => url https://example.org/a_(b)?on=2027-03-01
    it is on example.com, I think => url example.com
    2027-05-01 2027-05-05 => date 05-01, date 05-05
"""


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [row for one in (AMOUNTS, DATES, TENSES, TIMES, PERIODS, CONTACTS) for row in cases("en", one)],
)
def test_a_message_is_read(language, text, expected):
    assert read(text, language) == expected


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "Good morning, may I ask something?"),
        ("en", "this may take a while"),
        ("en", "I sat in the sun"),
        ("en", "I want the red one now"),
        ("en", "a one-way ticket"),
        ("en", "order AB123, covid-19, 192.168.0.1 and version 1.2.3"),
        ("en", "30 February or 2027-02-30"),
        ("en", "thanks.it works"),
        ("en", "Friday 11 March, or Monday 28 December 2027, or Friday the 13th"),
        ("en", "tomorrow, Friday"),
        ("en", "happy Friday, my name is April"),
        ("en-GB", "sort code 12-04-27"),
        ("en", "the last week of my stay"),
        ("en", "my Christmas tree and the Easter eggs"),
        ("en", "on the Monday after my trip"),
        ("en", "a few hundred pounds"),
        ("en", "Chinese New Year's Day"),
    ],
)
def test_look_alikes_hold_nothing(language, text):
    assert read(text, language) == ""


def test_the_weekend_before_a_day_does_not_give_that_day():
    assert read("the weekend before 20 March", kinds=["date"]) == ""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("12th or 14th June at 7", ""),
        ("for 3 nights from Friday, we arrive at 7", ""),
        ("it fails since Monday, so call me at 7", "datetime 03-09T19:00"),
    ],
)
def test_a_time_beside_several_days_is_not_put_on_today(text, expected):
    assert read(text, "en", ["datetime"]) == expected
