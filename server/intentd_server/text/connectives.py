"""The words that join clauses. They only say where a cut is worth trying: readings decide."""

from unicodedata import normalize

from intentd_server.text.folding import fold


def _phrases(*languages: str) -> frozenset[str]:
    """Each in both Unicode forms, and as it is typed without accents."""
    spelled = [phrase for language in languages for phrase in language.split(", ")]
    return frozenset([*spelled, *(normalize("NFD", one) for one in spelled), *map(fold, spelled)])


AND = _phrases("and, und, y, et, e, ed, и, ve, oraz, och, og, και, và, dan, aur, और, و")
# These mean "and" in one language and something else in others, so they need a second sign of it.
AND_BESIDE = {
    "en": _phrases("ik, mijn, m'n, het, een, wil, niet, graag, jullie, wat, hoe, waar, ook, zet"),
    "i": _phrases("się, proszę, chcę, czy, mój, moja, moje, moją, nie, jakie, jest, włącz, wyłącz"),
}
BUT = _phrases("but, aber, sondern, pero, sino, mais, però, maar, mas, ale, но, ama, nhưng, لكن")
BECAUSE = _phrases(
    "because, cause, cos, since, so, although, weil, denn, deshalb, porque, así que, ya que",
    "parce que, car, donc, perché, quindi, omdat, dus, então, więc, потому что, çünkü",
)
# These three announce a further request. The first can stand inside it: "could you also send it".
ALSO = _phrases("also, también, aussi, également, anche, também, также")
THEN = _phrases(
    "then, after that, afterwards, as well as, additionally, in addition, by the way, btw",
    "secondly, thirdly, lastly, separately, one more thing, another thing, while you're at it",
    "außerdem, danach, dann, anschließend, zudem, sowie, zusätzlich, übrigens, zweitens",
    "además, luego, después, de paso, por cierto, aparte, otra cosa",
    "puis, ensuite, par ailleurs, au fait, en plus, autre chose",
    "poi, inoltre, daarna, daarnaast, verder, trouwens, depois, além disso",
    "potem, także, poza tym, потом, затем, а ещё, ayrıca, sonra, bir de, rồi, phir, फिर",
    "ثم, وأيضا, 그리고",
)
# Too common in other senses to cut at.
TOO = _phrases("too, as well, plus, second, auch, noch, ook, nog, też, ещё, тоже")
# A clause that starts with one belongs to its neighbour: "if it has not shipped, cancel it".
SUBORDINATING = _phrases(
    "if, unless, because, since, although, who, when i, when my, as soon as, once, in case",
    # Before a noun, "which" opens a question.
    "which i, which i'm, which i've, which we, which you, which they, which he, which she",
    "which my, which the, which is, which isn't, which was, which wasn't, which are, which were",
    "which has, which hasn't, which have, which had, which will, which would, which should",
    "which means, which makes, which seems, which never, which still",
    "wenn, falls, weil, da, dass, ob, damit, obwohl, sobald, um",
    "si, que, porque, cuando, aunque, parce que, car, qui, se, che, perché, als, omdat, dat",
    "że, bo, jeśli, если, что, чтобы",
)

# They take back the clause before them.
CORRECTING = _phrases(
    "no wait, wait no, actually no, no actually, scratch that, forget that, never mind, nevermind",
    "on second thought, on second thoughts, ach nein, nein doch nicht, nein warte, vergiss es",
    "no espera, mejor no, olvídalo, non attends, en fait non, laisse tomber, no aspetta, anzi no",
    "nee wacht, laat maar, não espera",
)

# In scripts without spaces.
UNSPACED_THEN = _phrases(
    "然后, 然後, 另外, 顺便, 順便, 并且, 而且, 以及, 还想, 还要",
    "それと, それから, そして, ついでに, แล้วก็",
)

# Signs of what a clause is for, beside the stance that the encoder reads.
ASKING = _phrases(
    "please, pls, plz, kindly, can you, could you, would you, can i, could i, can we, could we",
    "i'd like, id like, we'd like, would like, i want, we want, i need, we need, i wish, how do i",
    "bitte, bitten, möchte, möchten, würde gern, können sie, könnten sie, könnt ihr, ich will",
    "ich brauche, hiermit, por favor, quiero, quisiera, necesito, me gustaría, pueden, podrían",
    "podéis, puedes, ruego, s'il vous plaît, s'il te plaît, svp, je veux, je voudrais, j'aimerais",
    "je souhaite, pouvez-vous, pourriez-vous, merci de, veuillez, vorrei, voglio, per favore",
    "potete, graag, ik wil, kunt u, kunnen jullie, quero, gostaria, preciso, podem, proszę, chcę",
    "lütfen, istiyorum, пожалуйста, хочу, прошу",
)
UNSPACED_ASKING = _phrases("请, 請, 我想, 我要, 帮我, 麻烦, ください, たいです, お願い")
REFERRING_BACK = _phrases(
    "it, it's, its, this, that, they, them, one, why, so, instead",
    "es, das, warum, wieso, eso, esto, por qué, ça, cela, c'est, pourquoi, dat, dit, waarom",
)
