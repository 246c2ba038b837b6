const page = JSON.parse(document.getElementById("data").textContent);

const main = el("main");
const links = el("nav", { ariaLabel: "Sections" });
const nothing = el("p", { className: "nothing", role: "status" });
const query = el("input", {
  type: "search",
  placeholder: "Search ( / )",
  ariaLabel: "Search",
  oninput: search,
});
let sections = [];

function showView({ thread, flame, tables }) {
  const lanes = page.timeline?.lanes.filter((lane) => thread === null || lane.thread === thread);
  sections = [
    flame && new Chart("Flame graph", "path", flame),
    lanes?.length && new Chart("Timeline", "scope", { ...page.timeline, lanes }),
    ...tables.map((table) => new Table(table)),
  ].filter(Boolean);
  main.replaceChildren(nothing, ...sections.map((section) => section.element));
  search();
}

function search() {
  const matches = matcher(query.value);
  for (const section of sections) section.element.hidden = !section.search(matches);
  const found = sections.filter((section) => !section.element.hidden);
  links.replaceChildren(...found.map((s) => el("a", { href: `#${s.element.id}` }, s.title)));
  nothing.textContent = matches && found.length === 0 ? "Nothing matches." : "";
}

function threadPicker() {
  const options = page.views.map(({ thread }) => el("option", {}, thread ?? "All threads"));
  const onchange = ({ target }) => showView(page.views[target.selectedIndex]);
  return el("select", { className: "control", ariaLabel: "Thread", onchange }, options);
}

/** The theme follows the system's, until the reader picks the other. */
function themeSwitch() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const control = button("control", () => apply(document.documentElement.dataset.theme !== "dark"));
  function apply(isDark) {
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    control.textContent = isDark ? "Light" : "Dark";
    for (const section of sections) section.draw();
  }
  system.onchange = () => apply(system.matches);
  apply(system.matches);
  return control;
}

const figure = ([label, value]) => el("div", {}, el("dt", {}, label), el("dd", {}, value));
const tools = [links, query, page.views.length > 1 && threadPicker(), themeSwitch()];
document.body.append(
  el("h1", {}, document.title),
  el("dl", { className: "figures" }, page.figures.map(figure)),
  el("ul", { className: "notes" }, page.notes.map((note) => el("li", {}, note))),
  el("div", { className: "toolbar" }, tools),
  main,
);
showView(page.views[0]);

document.onkeydown = (event) => {
  if (event.key !== "/" || event.target === query) return;
  event.preventDefault();
  query.focus();
  query.select();
};
