// The public API, in the Connect protocol. The console has no other way to the server.

// In this tab only, so that a shared computer forgets it.
export const key = {
  get: () => sessionStorage.getItem("key") ?? "",
  set: (secret) => sessionStorage.setItem("key", secret),
};

const PASSING = new Set(["unavailable", "deadline_exceeded", "unauthenticated"]);

export class ApiError extends Error {
  constructor({ code, message }, headers = new Headers()) {
    super(message);
    this.code = code;
    this.kind = headers.get("intentd-reason");
    this.fields = JSON.parse(headers.get("intentd-fields") ?? "{}");
    /** Whether the same call may succeed later. If it was a write, it may have been applied. */
    this.passing = PASSING.has(code) || headers.has("Retry-After");
  }
}

export async function call(method, request = {}, { signal, secret = key.get() } = {}) {
  const headers = { "Content-Type": "application/json" };
  if (secret) headers.Authorization = `Bearer ${secret}`;
  if (/^[!-~]+$/.test(request.botId ?? "")) headers["intentd-bot"] = request.botId.split("@")[0];
  const options = { method: "POST", headers, body: JSON.stringify(request), signal };
  let response;
  let body;
  try {
    response = await fetch(`intentd.v1.IntentService/${method}`, options);
    body = await response.json();
  } catch {
    throw new ApiError({ code: "unavailable" });
  }
  if (!response.ok) throw new ApiError(body, response.headers);
  return body;
}

/** Lets a write be sent again without being applied twice. `randomUUID` would need HTTPS. */
export const newRequestId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
