// The form that takes the token.

import { signIn } from "./shared/api.js";
import { el, field } from "./shared/dom.js";
import { explain } from "./shared/words.js";

/**
 * @param {() => void} onSignedIn
 * @param {string} [complaint]
 */
export function signInView(onSignedIn, complaint = "") {
  const token = el("input", { id: "token", type: "password", required: true, autofocus: true });
  token.autocomplete = "current-password";
  const outcome = el("p", { className: "outcome bad", role: "alert" }, complaint);
  const form = el(
    "form",
    "card sign-in",
    el("h1", "", "Sign in"),
    el("p", "hint", "Paste the token. bgsubd keeps it in a file, and names that file in its log when it starts."),
    field("Token", token),
    outcome,
    el("button", "primary", "Sign in"),
    el("p", "hint", "For the service: ", el("code", "", "sudo cat /var/lib/bgsubd/token")),
  );
  form.onsubmit = async (event) => {
    event.preventDefault();
    try {
      if (await signIn(token.value.trim())) return onSignedIn();
      outcome.textContent = "That is not the token.";
    } catch (error) {
      outcome.textContent = explain(error);
    }
  };
  return form;
}
