// Copies a project's capsule.

import { notify } from "./helm.js";

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  try {
    await navigator.clipboard.writeText(document.getElementById(button.dataset.copy).textContent);
    notify("The capsule is copied.");
  } catch {
    notify("The browser would not copy it. Select it at the foot of the page instead.", { bad: true });
  }
});
