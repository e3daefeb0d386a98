"""What the built-in types read in a message. The sentences are model-written."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from intentd_server.domain.entity_limits import BUILTINS
from intentd_server.nlu.entities.builtin.candidate import INSIDE, STANDS_ALONE
from intentd_server.nlu.entities.builtin.recognizer import Recognizer

BERLIN = ZoneInfo("Europe/Berlin")
NOW = datetime(2027, 3, 9, 10, tzinfo=BERLIN)  # A Tuesday


def standing(text, language="en", kinds=BUILTINS, now=NOW):
    """What a bot reports with no other evidence: the longest readings, and then the surest."""
    found = Recognizer(language, kinds).candidates(text, now)
    chosen = []
    for one in sorted(found, key=lambda one: (one.start - one.end, -one.confidence)):
        is_clear = all(one.end <= other.start or other.end <= one.start for other in chosen)
        if one.confidence >= STANDS_ALONE and is_clear:
            chosen.append(one)
    return sorted(chosen, key=lambda one: one.start)


def brief(value):
    """A value without this year, whole minutes' seconds, and Berlin's winter offset."""
    if isinstance(value, dict):
        return " ".join(map(brief, value.values()))
    return str(value).removeprefix("2027-").removesuffix(":00+01:00")


def read(text, *arguments, **options):
    return ", ".join(
        f"{one.kind} {brief(one.value)}" for one in standing(text, *arguments, **options)
    )


def cases(language, table):
    rows = [line.split("=>") for line in table.strip().splitlines()]
    return [(language, text.strip(), expected.strip()) for text, expected in rows]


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
    i weigh 150 pounds => number 150
"""
DATES = """
    the day after tomorrow => date 03-11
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
    i paid this friday => date 03-05
    transactions this monday => date 03-08
    transactions this weekend => period 03-06 03-07
    my history from this wednesday to this saturday => period 03-10 03-13
    my history since this thursday => period 03-04 None
"""
TIMES = """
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
GERMAN = """
    Tisch für vier morgen um 7 => number 4, datetime 03-10T19:00
    morgen früh um halb acht => datetime 03-10T07:30
    morgen um 7 am Morgen => datetime 03-10T07:00
    heute Morgen => period 03-09T06:00 03-09T12:00
    am 15. März um 19 Uhr 30 => datetime 03-15T19:30
    am 15.3.2027 um 7.30 Uhr => datetime 03-15T07:30
    Ich habe am 5. Mai bezahlt => date 2026-05-05
    vom 3. bis 5. Mai => period 05-03 05-05
    Freitagabend um acht => datetime 03-12T20:00
    naechsten Freitag => date 03-12
    übernächste Woche => period 03-22 03-28
    vor drei Tagen => date 03-06
    am 5. reservieren => date 04-05
    abends um zehn nach halb acht => time 19:40:00
    dreiviertel zwölf => time 11:45:00
    in einer halben Stunde => datetime 03-09T10:30
    14-16 Uhr => period 03-09T14:00 03-09T16:00
    jeden Morgen um 7 => time 07:00:00
    5,- € => money 5 EUR
    1.234,56 € => money 1234.56 EUR
    eine halbe Million => number 500000
    fuenfundzwanzig Prozent => percentage 25
    ein Zimmer für eine Person => number 1
    ich möchte wissen was ich am montag ausgegeben habe => date 03-08
    wird das geld am freitag abgebucht => date 03-12
    ich habe für freitag einen kuchen bestellt => date 03-12
    anreise 3. mai, abreise am 7. => date 05-03, date 05-07
    heute in einer woche => date 03-16
    seit 3 tagen => period 03-06 03-09
    nächstes jahr im mai => period 2028-05-01 2028-05-31
    so um 8 => time 08:00:00
    morgen so gegen halb 9 => datetime 03-10T08:30
    die rechnung vom 3. märz => date 03-03
    zum monatsende => date 03-31
    Wir sind 5. => number 5
    der 3. Stock => ordinal 3
    030 12345678 => phone +493012345678
"""
SPANISH = """
    una mesa para 4 mañana a las 7 => number 4, datetime 03-10T19:00
    para 4 a las 7 => number 4, time 19:00:00
    mañana por la mañana => period 03-10T06:00 03-10T12:00
    a las 9 de la mañana => time 09:00:00
    esta noche a las 9 => datetime 03-09T21:00
    a las siete y media de la tarde => time 19:30:00
    a la una menos cuarto => time 12:45:00
    el veintidos de mayo de 2028 => date 2028-05-22
    del 3 al 5 de mayo => period 05-03 05-05
    de las 5 a las 6 => period 03-09T17:00 03-09T18:00
    la semana que viene => period 03-15 03-21
    hace dos días => date 03-07
    veintiun dias => duration 1814400
    no funciona desde el lunes => period 03-08 None
    quiero una habitación desde el lunes => period 03-15 None
    será cobrado el viernes => date 03-12
    llego el viernes => date 03-12
    envíe el paquete el viernes => date 03-12
    tengo 25 años => number 25
    20 euros con 50 => money 20.5 EUR
    hora y media => duration 5400
    las dos tarjetas => number 2
    dos millones y medio de euros => money 2500000 EUR
"""
FRENCH = """
    une table pour deux demain à 19h30 => number 2, datetime 03-10T19:30
    ce soir vers 8h => datetime 03-09T20:00
    pour 4 à 19h30 => number 4, time 19:30:00
    pendant 2 heures => duration 7200
    dans 2h => datetime 03-09T12:00
    un quart d’heure => duration 900
    midi moins le quart => time 11:45:00
    sept heures et demie du soir => time 19:30:00
    demain midi => datetime 03-10T12:00
    le deuxième => ordinal 2
    le colis devait arriver lundi => date 03-08
    je serai débité le 15 => date 03-15
    le week-end du 5 => period 04-03 04-04
    je ne viens pas lundi => date 03-15
    ma commande arrive lundi => date 03-15
    rdv 9h => time 09:00:00
    le 1er mai => date 05-01
    lundi prochain => date 03-15
    il y a trois jours => date 03-06
    du 3 au 5 mai => period 05-03 05-05
    de 14h à 16h => period 03-09T14:00 03-09T16:00
    les 3 derniers jours => period 03-06 03-09
    quatre-vingt-dix-neuf euros => money 99 EUR
    1 234,50 € => money 1234.5 EUR
    au 06 12 34 56 78 => phone +33612345678
"""
ITALIAN = """
    domani alle 8 e mezza di sera => datetime 03-10T20:30
    dal 3 al 5 maggio => period 05-03 05-05
    dalle 5 alle 7 => period 03-09T17:00 03-09T19:00
    tre giorni fa => date 03-06
    ventitre euro => money 23 EUR
"""
DUTCH = """
    vrijdagavond om half acht => datetime 03-12T19:30
    volgende week dinsdag => date 03-16
    van 3 tot 5 mei => period 05-03 05-05
    over twee weken => date 03-23
    tweeentwintig euro => money 22 EUR
"""
PORTUGUESE = """
    amanhã às 19h30 => datetime 03-10T19:30
    sexta-feira que vem => date 03-12
    daqui a duas horas => datetime 03-09T12:00
    um quarto para duas pessoas => number 2
    R$ 1.200,50 => money 1200.5 BRL
"""


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        *(
            row
            for one in (AMOUNTS, DATES, TENSES, TIMES, PERIODS, CONTACTS)
            for row in cases("en", one)
        ),
        *cases("de", GERMAN),
        *cases("es", SPANISH),
        *cases("fr", FRENCH),
        *cases("it", ITALIAN),
        *cases("nl", DUTCH),
        *cases("pt", PORTUGUESE),
        ("en-GB", "4/3", "date 2028-03-04"),
        ("en-GB", "020 7946 0958", "phone +442079460958"),
        ("en-GB", "50p at half seven", "money 0.5 GBP, time 19:30:00"),
        ("en-ES", "4/5", "date 05-04"),
        ("en_au", "$5 in summer", "money 5 AUD, period 12-01 2028-02-29"),
        ("es-MX", "$1,500", "money 1500 MXN"),
        ("es-419", "mañana", "date 03-10"),
        ("de-CH", "CHF 1’200.50", "money 1200.5 CHF"),
        ("ja", "2027-05-05の１９：３０に500円", "date 05-05, time 19:30:00, money 500 JPY"),
        ("ja", "連絡はann@example.comまで", "email ann@example.com"),
        ("ru", "5 мая", "date 05-05"),
        ("ar", "٤٥", "number 45"),
        ("zz-Latn-QQ", "19:30", "time 19:30:00"),
        ("", "tomorrow at 7", "datetime 03-10T19:00"),
        ("", "Tisch für vier morgen um 7", "number 4, datetime 03-10T19:00"),
        ("", "quiero una mesa para mañana", "date 03-10"),
    ],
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
        ("de", "Herr Freitag, schönen Sonntag noch"),
        ("es", "soy Julio y vuelo a Santo Domingo"),
        ("fr", "rue du 8 mai 1945"),
        ("de", "Guten Morgen"),
        ("de", "um ein Zimmer zu buchen, so wie immer"),
        ("es", "Buenos días, llego tarde"),
        ("fr", "j'ai été débité pour un livre neuf"),
        ("", "play Bruno Mars"),
    ],
)
def test_look_alikes_hold_nothing(language, text):
    assert read(text, language) == ""


@pytest.mark.parametrize(
    ("text", "kinds", "expected"),
    [
        ("for four tomorrow at 7", ["number"], "number 4"),
        ("for four tomorrow at 7", ["date", "time"], "date 03-10, time 19:00:00"),
        ("tomorrow for four at 7", ["datetime"], "datetime 03-10T19:00"),
        ("I rang yesterday. Can you call at 5?", ["datetime"], "datetime 03-09T17:00"),
        ("tonight for 4 people at 9", ["time"], "time 21:00:00"),
        ("from 3 to 5 May", ["date"], "date 05-03, date 05-05"),
        ("at 9:30", ["time"], "time 09:30:00"),
        ("at 9:30", ["datetime"], "datetime 03-09T21:30"),
        ("next week at 7", ["datetime"], ""),
        ("on Friday 11 March for two at 7", ["datetime"], ""),
        ("last month", ["date"], "date 02-01"),
        ("the last 30 days", ["date"], "date 02-07"),
        ("last month", ["date", "period"], "period 02-01 02-28"),
        ("sometime in June", ["date"], ""),
        ("weekend rates", ["date"], ""),
        ("the weekend of the 6th", ["date"], "date 04-06"),
        ("the weekend in the week of 4 May", ["date"], "date 05-04"),
        ("from now to Friday", ["date"], "date 03-09, date 03-12"),
        ("from 8pm to 7am yesterday", ["date"], "date 03-08"),
        ("Friday at midnight", ["date"], "date 03-12"),
        ("Friday at midnight", ["date", "time"], "date 03-13, time 00:00:00"),
        ("until May", ["date"], "date 05-31"),
        ("yesterday", ["period"], "period 03-08 03-08"),
        ("in 10 minutes", ["duration"], "duration 600"),
        ("$50 for 3 nights", ["number"], "number 50, number 3"),
        ("the 2nd", ["ordinal"], "ordinal 2"),
        ("3/4", ["number"], "number 0.75"),
        ("card 4111 1111 1111 1111", ["phone", "date", "time"], ""),
    ],
)
def test_a_bot_gets_the_types_that_it_declares(text, kinds, expected):
    assert read(text, kinds=kinds) == expected


@pytest.mark.parametrize(
    ("now", "text", "expected"),
    [
        ("2027-03-27T12:00", "tomorrow at noon", "2027-03-28T12:00:00+02:00"),
        ("2027-03-27T12:00", "in 24 hours", "2027-03-28T13:00:00+02:00"),
        ("2027-03-27T12:00", "tomorrow at 2:30 am", "2027-03-28T03:30:00+02:00"),
        ("2027-10-30T12:00", "tomorrow at 2:30 am", "2027-10-31T02:30:00+02:00"),
        ("2027-10-31T02:30", "in an hour", "2027-10-31T02:30:00+01:00"),
        ("2027-12-31T23:30", "in an hour", "2028-01-01T00:30:00+01:00"),
        ("2027-12-31T23:30", "9am", "2028-01-01T09:00:00+01:00"),
        ("2027-12-31T23:30", "next month", {"start": "2028-01-01", "end": "2028-01-31"}),
        ("2028-01-01T00:30", "yesterday", "2027-12-31"),
        ("2028-01-01T00:30", "1 at night", "2028-01-01T01:00:00+01:00"),
        ("2028-01-01T00:30", "I paid on 30 December", "2027-12-30"),
        ("2028-01-01T00:30", "this week", {"start": "2027-12-27", "end": "2028-01-02"}),
        ("2028-01-01T00:30", "my spending this Thursday", "2027-12-30"),
        (
            "2027-03-27T12:00",
            "from 10pm to 7am tomorrow",
            {"start": "2027-03-27T22:00:00+01:00", "end": "2027-03-28T07:00:00+02:00"},
        ),
        ("2028-01-31T09:00", "in a month", "2028-02-29"),
    ],
)
def test_values_hold_across_daylight_saving_and_year_ends(now, text, expected):
    moment = datetime.fromisoformat(now).replace(tzinfo=BERLIN)
    [found] = standing(text, kinds=["date", "datetime", "period"], now=moment)
    assert found.value == expected


def test_spans_leave_out_the_preposition_and_count_code_points():
    text = "👍🏽 Grüße \u200f— am 3. Ma\u0308rz, um 19 Uhr für 5\u00a0€"
    found = standing(text, "de", ["date", "time", "money"])
    assert [text[one.start : one.end] for one in found] == ["3. Ma\u0308rz", "19 Uhr", "5\u00a0€"]


def test_a_bare_number_has_weak_readings_for_a_question_just_asked():
    found = Recognizer("en", BUILTINS).candidates("7", NOW)
    assert {one.kind: one.value for one in found if INSIDE < one.confidence < STANDS_ALONE} == {
        "time": "19:00:00",
        "date": "2027-04-07",
        "ordinal": 7,
        "percentage": 7,
        "money": {"amount": 7, "currency": None},
    }


@pytest.mark.parametrize(
    ("marked", "kind", "expected"),
    [
        ("tomorrow evening [at 8]", "time", "20:00:00"),
        ("[for 4 people] at 7", "number", 4),
        ("next [Friday]", "date", "2027-03-19"),
        ("make it [1930]", "time", "19:30:00"),
        ("[may] I think", "period", {"start": "2027-05-01", "end": "2027-05-31"}),
        ("on 5 May, [3 nights]", "duration", 259200),
        ("[Friday 11 March]", "date", "2027-03-11"),
        ("[30 February]", "date", None),
        ("[whenever]", "time", None),
    ],
)
def test_a_span_is_resolved_as_a_given_kind(marked, kind, expected):
    text = marked.replace("[", "").replace("]", "")
    span = marked.index("["), marked.index("]") - 1
    assert Recognizer("en", [kind]).resolve(text, *span, kind, NOW) == expected
