let headers = {};

// A header holds bytes, and the proxy reads them as UTF-8.
const bytes = (text) => String.fromCharCode(...new TextEncoder().encode(text));

export function identify({ key, scope, thread }) {
  const given = { authorization: key && `Bearer ${key}`, "x-threadkeep-scope": scope, "x-threadkeep-thread": thread };
  headers = Object.fromEntries(Object.entries(given).filter(([, value]) => value).map(([name, value]) => [name, bytes(value)]));
}

async function call(url, options) {
  const response = await fetch(url, { headers, ...options }).catch(() => {
    throw new Error("threadkeep does not answer. Is it still running?");
  });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error.message ?? body.error);
  return body;
}

export const get = (route, fields = {}) => call(`api/${route}?${new URLSearchParams(fields)}`);
const post = (route) => (fields) => call(`api/${route}`, { method: "POST", body: JSON.stringify(fields) });
export const [change, erasure] = [post("change"), post("erasure")];
