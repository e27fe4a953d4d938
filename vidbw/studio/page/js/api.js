// Requests to the studio. An answer is JSON, a picture, or null for a request that was dropped.

import { showError } from "./notices.js";

export function get(name, query = {}) {
  return ask(`api/${name}?${new URLSearchParams(query)}`);
}

export function post(name, body) {
  const headers = { "Content-Type": "application/json" };
  return ask(`api/${name}`, { method: "POST", headers, body: JSON.stringify(body) });
}

/** Run `task` one call at a time. However many calls come meanwhile, it runs only once more. */
export function newestOnly(task) {
  let running = null;
  let isWanted = false;
  async function drain() {
    while (isWanted) {
      isWanted = false;
      await task().catch(showError);
    }
    running = null;
  }
  return () => {
    isWanted = true;
    return (running ??= drain());
  };
}

async function ask(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("The studio has stopped. Start it again, and open the address that it prints.");
  });
  if (response.status === 204) return null;
  const type = response.headers.get("Content-Type") ?? "";
  if (type.startsWith("image/")) return createImageBitmap(await response.blob());
  if (response.ok) return response.json();
  throw new Error(type.includes("json") ? (await response.json()).error : await response.text());
}
