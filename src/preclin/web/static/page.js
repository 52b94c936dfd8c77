// Every page works without this file. It saves a click, and moves the progress bar smoothly.
"use strict";

const drop = document.querySelector(".drop");
if (drop) {
  const input = drop.querySelector("input");
  drop.classList.add("sends-itself");
  input.addEventListener("change", () => input.files.length && drop.requestSubmit());
  // A file that misses the box should not make the browser leave the page.
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    drop.classList.add("over");
  });
  document.addEventListener("dragleave", () => drop.classList.remove("over"));
  document.addEventListener("drop", (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    input.files = event.dataTransfer.files;
    drop.requestSubmit();
  });
}

// Not every browser unfolds the place that a link leads to.
function unfold() {
  const fold = document.getElementById(location.hash.slice(1))?.closest("details");
  if (!fold || fold.open) return;
  fold.open = true;
  location.replace(location.hash);
}
addEventListener("hashchange", unfold);
if (location.hash) unfold();

// Each grid opens at the first cell that a message names, or else at its top.
for (const grid of document.querySelectorAll(".grid")) {
  const cell = grid.querySelector(":target") ?? grid.querySelector("td[id]");
  if (cell) grid.scrollTo(cell.offsetLeft - grid.clientWidth / 2, cell.offsetTop - grid.clientHeight / 2);
}

const prefill = document.getElementById("prefill");
if (prefill) {
  prefill.hidden = true;
  document.getElementById("scenario").addEventListener("change", () => prefill.click());
}

const refill = document.getElementById("refill");
document.getElementById("settings")?.addEventListener("change", () => refill.click());

// A picker cannot be empty, so it only writes into the field beside it.
for (const picker of document.querySelectorAll("[type=color]")) {
  const typed = picker.previousElementSibling;
  const show = () => {
    const pen = document.createElement("canvas").getContext("2d");
    pen.fillStyle = "#ffffff";
    pen.fillStyle = typed.value.replaceAll(" ", "");
    picker.value = pen.fillStyle;
  };
  picker.hidden = false;
  picker.addEventListener("input", () => (typed.value = picker.value));
  typed.addEventListener("input", show);
  show();
}

async function follow(address) {
  const [bar, step] = [document.querySelector("progress"), document.getElementById("step")];
  let cancelling = false;
  document.addEventListener("submit", () => (cancelling = true));
  try {
    // The server holds each answer back until the work ends or half a second has passed.
    for (;;) {
      const answer = await fetch(address);
      const progress = answer.ok ? await answer.json() : { finished: true };
      if (cancelling) return;
      if (progress.finished) return location.reload();
      step.textContent = progress.status;
      if (progress.share === null) bar.removeAttribute("value");
      else bar.value = progress.share;
    }
  } catch {
    if (!cancelling) step.textContent = "preclin does not answer. If it was stopped, start it again.";
  }
}

const working = document.querySelector("[data-progress]");
if (working) follow(working.dataset.progress);
