// The address holds the whole view, so that it survives a reload and can be shared.

export const address = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const link = (fields) => `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value || value === 0))}`;

// For a change that the page has already drawn. With `replace`, the Back button skips what was there before.
export function remember(fields, replace = false) {
  const next = link({ ...address(), ...fields });
  if (next !== location.hash) history[replace ? "replaceState" : "pushState"](null, "", next);
}
