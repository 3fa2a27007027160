// Talks to /api.

let token = localStorage.getItem("token") ?? "";

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export function setToken(value) {
  token = value;
  localStorage.setItem("token", value);
}

/** Take the token or the ticket out of the link that opened the page. */
export async function signIn() {
  const given = new URLSearchParams(location.hash.slice(1));
  if (!given.has("token") && !given.has("ticket")) return;
  history.replaceState(null, "", "#/people");
  if (given.has("token")) return setToken(given.get("token"));
  const response = await fetch("ticket", { headers: { ticket: given.get("ticket") } });
  if (response.ok) setToken((await response.json()).token);
}

function address(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, value]) => [value].flat().map((one) => [name, one]));
  return `api/${path}?${new URLSearchParams(pairs.filter(([, value]) => value != null && value !== ""))}`;
}

/** An address for a picture, a video or a download, which cannot send a header. */
export const link = (path, query) => address(path, { ...query, token });

async function request(method, path, query, body) {
  const isJson = body && !(body instanceof FormData);
  const response = await fetch(address(path, query), {
    method,
    headers: { Authorization: `Bearer ${token}`, ...(isJson && { "Content-Type": "application/json" }) },
    body: isJson ? JSON.stringify(body) : body,
  }).catch(() => {
    throw new Refusal("whosin does not answer. Is it still running?");
  });
  if (response.headers.get("Content-Type")?.startsWith("image/")) return response.blob();
  const result = await response.json().catch(() => null);
  if (!response.ok) throw new Refusal(result?.detail ?? response.statusText, response.status);
  return result;
}

export const get = (path, query) => request("GET", path, query);
export const post = (path, body, query) => request("POST", path, query, body);
export const remove = (path) => request("DELETE", path);
