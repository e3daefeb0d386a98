// The public API, in the Connect protocol. The console has no other way to the server.

// In this tab only, so that a shared computer forgets it.
export const key = {
  get: () => sessionStorage.getItem("key") ?? "",
  set: (secret) => sessionStorage.setItem("key", secret),
};

export class ApiError extends Error {
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

const UNREACHABLE = { code: "unavailable", message: "The server cannot be reached. Try again." };

export async function call(method, request = {}) {
  const headers = { "Content-Type": "application/json" };
  if (key.get()) headers.Authorization = `Bearer ${key.get()}`;
  if (/^[!-~]+$/.test(request.botId ?? "")) headers["intentd-bot"] = request.botId;
  const options = { method: "POST", headers, body: JSON.stringify(request) };
  let response;
  let body;
  try {
    response = await fetch(`intentd.v1.IntentService/${method}`, options);
    body = await response.json();
  } catch {
    throw new ApiError(UNREACHABLE);
  }
  if (!response.ok) throw new ApiError(body);
  return body;
}
