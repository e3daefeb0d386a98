"""What the built-in types read in other languages and regions. The sentences are model-written."""

import pytest

from tests.builtin_cases import cases, read

GERMAN = """
    gestern vor einer Woche => date 03-01
    in einer Dreiviertelstunde => datetime 03-09T10:45
    am Tag nach Weihnachten => date 12-26
    am Morgen nach Weihnachten => period 12-26T06:00 12-26T12:00
    am vorletzten Tag im März => date 03-30
    nächste Woche Mittwoch oder Freitag => date 03-17, date 03-19
    am Wochenende nach Ostern => period 04-03 04-04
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
    Mo-Fr 9-17 Uhr => period 03-15T09:00 03-19T17:00
    am Montag wurde meine Karte gesperrt => date 03-08
    am Montag würde es passen => date 03-15
    2 Pfund Mehl, 20 Pfund überweisen => number 2, money 20 GBP
    zum monatsende => date 03-31
    Wir sind 5. => number 5
    der 3. Stock => ordinal 3
    030 12345678 => phone +493012345678
"""
SPANISH = """
    hace dos viernes => date 02-26
    miles de euros =>
    de miércoles a viernes de la semana que viene => period 03-17 03-19
    el penúltimo día de marzo => date 03-30
    hoy hace un año => date 2026-03-09
    el lunes en ocho => date 03-22
    la víspera de año nuevo => date 12-31
    el día antes del 5 de mayo => date 05-04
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
    ponme la 2 => number 2
    es la una y media => time 13:30:00
    2 libras de arroz => number 2
    de lunes a viernes de 9 a 5 => period 03-15T09:00 03-19T17:00
    las dos tarjetas => number 2
    dos millones y medio de euros => money 2500000 EUR
"""
FRENCH = """
    l'avant-dernier jour de mars => date 03-30
    demain en quinze => date 03-24
    le surlendemain de Noël => date 12-27
    le lendemain de Noël => date 12-26
    le jour avant Pâques => date 03-27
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
    lun-ven 9h-17h => period 03-15T09:00 03-19T17:00
    ma carte a été bloquée lundi => date 03-08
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
    il giorno dopo Natale => date 12-26
    domani alle 8 e mezza di sera => datetime 03-10T20:30
    dal 3 al 5 maggio => period 05-03 05-05
    dalle 5 alle 7 => period 03-09T17:00 03-09T19:00
    tre giorni fa => date 03-06
    ventitre euro => money 23 EUR
"""
DUTCH = """
    de dag voor Pasen => date 03-27
    vrijdagavond om half acht => datetime 03-12T19:30
    volgende week dinsdag => date 03-16
    van 3 tot 5 mei => period 05-03 05-05
    over twee weken => date 03-23
    tweeentwintig euro => money 22 EUR
"""
PORTUGUESE = """
    na véspera da Páscoa => date 03-27
    amanhã às 19h30 => datetime 03-10T19:30
    sexta-feira que vem => date 03-12
    daqui a duas horas => datetime 03-09T12:00
    um quarto para duas pessoas => number 2
    R$ 1.200,50 => money 1200.5 BRL
"""


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        *cases("de", GERMAN),
        *cases("es", SPANISH),
        *cases("fr", FRENCH),
        *cases("it", ITALIAN),
        *cases("nl", DUTCH),
        *cases("pt", PORTUGUESE),
        ("en-GB", "4/5", "date 05-04"),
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
