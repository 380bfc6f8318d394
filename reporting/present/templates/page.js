// Starting a player stops the others.
addEventListener("play", event => {
  for (const other of document.querySelectorAll("audio")) if (other !== event.target) other.pause();
}, true);

// A chart of the history is one stop for Tab. The arrow keys move between its points, and its caption reads them out.
addEventListener("keydown", event => {
  const points = [...(event.target.closest(".slots")?.querySelectorAll("a") ?? [])], at = points.indexOf(event.target);
  const next = points[{ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: points.length - 1}[event.key]];
  if (next) { event.preventDefault(); next.focus(); }
});
for (const type of ["focusin", "focusout"]) addEventListener(type, event => {
  const output = event.target.closest(".trends figure")?.querySelector("output");
  if (output) output.value = type === "focusin" ? event.target.querySelector("title")?.textContent ?? "" : "";
});
