// Errors stay until they are closed; good news goes by itself.

import { el } from "./dom.js";
import { iconButton } from "./icons.js";

const NEWS_MS = 4000;
const MOST_SHOWN = 3;

export const notices = el(".notices");

export function showError(error) {
  show(error.message ?? String(error), "error", "alert");
}

export function tell(text) {
  const notice = show(text, "news", "status");
  setTimeout(() => notice.remove(), NEWS_MS);
}

function show(text, kind, role) {
  [...notices.children].find((notice) => notice.textContent === text)?.remove();
  if (notices.children.length >= MOST_SHOWN) notices.firstChild.remove();
  const close = iconButton("close", "Dismiss", () => notice.remove());
  const notice = el(`.notice.${kind}`, { role }, el("p", {}, text), close);
  return notices.appendChild(notice);
}

addEventListener("unhandledrejection", (event) => showError(event.reason));
