"""A few messages on unrelated subjects, to check an export and to centre an untrained encoder."""

# Short and long, so that a graph that froze the traced length fails the check.
PROBES = (
    "hi",
    "no thanks",
    "where is my parcel",
    "i forgot the password to my account",
    "can i move thursday's appointment to 9:30 next week",
    "you billed me 49.99 twice and nobody answers the phone",
    "is there a vegetarian dish on the lunch menu",
    "let me talk to a real person",
    "the app closes whenever i open the camera",
    "how long does a refund usually take",
    "wo finde ich meine rechnung",
    "quiero cambiar la direccion de entrega",
    "我想查询订单",
    "the heating broke down on monday, and the engineer who was due never came. " * 60,
)

# Other texts than the probes, so that the check says how the int8 scales do on new ones.
CALIBRATION = (
    "could you book a table for four at eight?",
    "ok",
    "?",
    "7",
    "good morning!",
    "my card was declined at the till, what now",
    "set an alarm for 6:45 am",
    "play something by miles davis",
    "order #ab-99213 came with 2 of 3 items missing",
    "write to jo@example.com or see https://example.com/help",
    "asdfgh qwe",
    "no, i don't want that. cancel it, please, and tell me what i still owe.",
    "is it going to rain in lisbon tomorrow",
    "how many calories are in a boiled egg",
    "ich mochte meinen vertrag kundigen",
    "je n'ai pas recu mon colis",
    "где мой заказ",
    "أريد تغيير كلمة المرور",
    "パスワードを忘れました",
    "मेरा पैसा वापस करो",
    "we moved house in may, and since then the bills have gone to the old flat. " * 6,
)
