// Short messages, questions and dialogs.

import { button, byId, el, iconButton } from "./dom.js";
import { explain } from "./words.js";

/** @import { Child } from "./dom.js" */

const GOOD_NEWS_MS = 2500;

/**
 * Good news goes away by itself, and bad news stays until it is dismissed or replaced.
 * @param {string} text
 * @param {"good" | "bad"} tone
 */
export function toast(text, tone = "good") {
  const message = el("div", `toast ${tone}`, el("span", "", text));
  if (tone === "good") setTimeout(() => message.remove(), GOOD_NEWS_MS);
  else message.append(iconButton("close", "Dismiss", () => message.remove()));
  byId("toast").replaceChildren(message);
}

/**
 * Runs `action`, and says why if it fails.
 * @param {() => Promise<unknown>} action
 */
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    toast(explain(error), "bad");
  }
}

/**
 * @param {string} className
 * @param {HTMLElement} heading
 * @param {Child[]} children
 */
export function openDialog(className, heading, ...children) {
  const close = iconButton("close", "Close", () => dialog.close());
  const dialog = el("dialog", `card ${className}`, el("header", "", heading, close), ...children);
  dialog.ariaLabel = heading.textContent;
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * @param {string} question
 * @param {Child} consequence
 * @param {string} yes
 * @param {"primary" | "danger"} tone
 * @returns {Promise<boolean>}
 */
export function ask(question, consequence, yes, tone) {
  const cancel = button("", () => dialog.close(), "Cancel");
  const agree = button(tone, () => dialog.close("yes"), yes);
  const dialog = openDialog("", el("h2", "", question), el("div", "", consequence), el("footer", "", cancel, agree));
  cancel.focus();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes")));
}
