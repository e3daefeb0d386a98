// The address says what is open, as in `#/shop/intents?intent=refund`, so a reload keeps it.

export function route() {
  const [path, query] = location.hash.split("?");
  const [, botId, page] = path.split("/");
  return { botId, page: page || "intents", query: new URLSearchParams(query) };
}

export function href(botId, page = "intents", query = {}) {
  const parameters = String(new URLSearchParams(query));
  return `#/${botId}/${page}${parameters && `?${parameters}`}`;
}

export function go(...place) {
  location.hash = href(...place);
}

/** Corrects the address, with no step for the Back button. */
export function correctAddress(...place) {
  history.replaceState(null, "", href(...place));
}
