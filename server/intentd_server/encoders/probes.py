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
