// Sends forms in the background, so that a refusal appears beside what was typed instead of replacing it.

function say(text, form) {
  const line = Object.assign(document.createElement("p"), { textContent: text });
  if (form && form.id !== "act") {
    line.className = "refusal";
    line.role = "alert";
    form.append(line);
  } else {
    line.className = "toast";
    document.getElementById("toasts").replaceChildren(line);
  }
}

async function send(form, button) {
  for (const input of form.querySelectorAll("[data-largest]")) {
    const largest = Number(input.dataset.largest);
    const size = [...input.files].reduce((sum, file) => sum + file.size, 0);
    if (size > largest) return { error: `That is too large: the limit is ${largest >> 20} MB.` };
  }
  const address = button?.getAttribute("formaction") ?? form.getAttribute("action");
  const body = new FormData(form, button);
  try {
    return await (await fetch(address, { method: "POST", body, headers: { Accept: "application/json" } })).json();
  } catch {
    return { error: "The host did not answer. Check whether the change was made before you try again." };
  }
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.getAttribute("method") !== "post") return;
  event.preventDefault();
  const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
  if ((form.ariaBusy && form.id !== "act") || (question && !confirm(question))) return;
  form.querySelector(".refusal")?.remove();
  form.ariaBusy = "true";
  const answer = await send(form, event.submitter);
  if (answer.url) location.assign(answer.url);
  else form.ariaBusy = null;
  if (answer.error) say(answer.error, form);
  else if (answer.message && !answer.url) say(answer.message);
});

// Going back shows a page as it was left, with its form still marked busy.
addEventListener("pageshow", () => document.querySelectorAll("[aria-busy]").forEach((form) => (form.ariaBusy = null)));

// A year that is still being typed reads as 0002, and must not apply.
document.addEventListener("change", ({ target }) => {
  if (!target.form?.hasAttribute("data-applies")) return;
  if (target.type !== "date" || !target.value || target.value > "1971") target.form.requestSubmit();
});

document.addEventListener("click", ({ target }) => target.closest("[data-print]") && print());
