/** The theme button, the filters and the graph's highlight. All else works with scripts turned off, as in a mail client's preview. */
export const CONTROLS = `
const root = document.documentElement;
root.className = "scripted";
document.getElementById("theme").addEventListener("click", () => {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
});
addEventListener("input", ({ target }) => {
  const list = target.closest("[data-list]");
  const items = [...list.querySelectorAll("details")];
  const wanted = target.value.trim().toLowerCase();
  for (const item of items) item.hidden = !item.querySelector(".rule").textContent.toLowerCase().includes(wanted);
  list.querySelector(".empty").hidden = items.some((item) => !item.hidden);
});
function centreChosen() {
  for (const node of document.querySelectorAll(".node.chosen")) {
    const frame = node.closest(".graph");
    const [inner, outer] = [node.getBoundingClientRect(), frame.getBoundingClientRect()];
    frame.scrollBy(inner.x - outer.x + (inner.width - outer.width) / 2, inner.y - outer.y + (inner.height - outer.height) / 2);
  }
}
document.querySelector(".models")?.addEventListener("click", (event) => {
  const id = event.target.closest("a")?.getAttribute("href").slice(1);
  if (!id) return;
  event.preventDefault();
  for (const part of document.querySelectorAll("[data-nodes]"))
    part.classList.toggle("chosen", part.dataset.nodes.split(" ").includes(id));
  centreChosen();
});
document.querySelector(".models details")?.addEventListener("toggle", centreChosen);
centreChosen();`;
