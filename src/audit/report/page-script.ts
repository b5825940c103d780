/** Runs in the page: builds the list from the timelines, filters it, and shows the one that the address names. */
export const PAGE_SCRIPT: string = `
const byId = (id) => document.getElementById(id);
const bars = [...byId("chart").children];
const entries = [...document.querySelectorAll("main > section")].map((section) => {
  const { rules, violations, findings } = section.dataset;
  const link = document.createElement("a");
  const add = (tag, text) => link.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
  link.href = "#" + section.id;
  link.title = section.querySelector("header p").textContent;
  add("span", section.querySelector("h2").textContent);
  if (violations > 0) add("mark", violations);
  add("small", rules.replaceAll(" ", ", ") || (findings > 0 ? "changed" : "clean"));
  byId("list").append(link);
  return { section, link, rules: rules.split(" "), clean: findings === "0" };
});
let current;

function show(entry, target) {
  if (current) {
    current.section.hidden = true;
    current.link.removeAttribute("aria-current");
  }
  current = entry;
  if (!entry) return;
  entry.section.hidden = false;
  entry.link.setAttribute("aria-current", "true");
  const rule = pressed()?.value;
  const findings = [...entry.section.querySelectorAll(".finding")];
  const isRule = (heading) => heading.textContent.split(" ")[0] === rule;
  const focus = target ?? findings.find((finding) => [...finding.querySelectorAll("h3")].some(isRule)) ?? findings[0];
  if (target && !findings.includes(target)) target.querySelector("details").open = true;
  const main = entry.section.parentElement;
  main.scrollTop = focus ? focus.offsetTop - Math.max(90, (main.clientHeight - focus.offsetHeight) / 2) : 0;
}

function pressed() {
  return bars.find((bar) => bar.getAttribute("aria-pressed") === "true");
}

function filter() {
  const rule = pressed()?.value;
  const words = byId("search").value.toLowerCase().split(/\\s+/).filter(Boolean);
  const textOf = (entry) => (entry.text ??= entry.section.textContent.toLowerCase());
  for (const entry of entries) {
    const wanted = rule ? entry.rules.includes(rule) : !entry.clean || byId("clean").checked;
    entry.link.hidden = !wanted || !words.every((word) => textOf(entry).includes(word));
  }
  const shown = entries.filter((entry) => !entry.link.hidden);
  byId("shown").textContent = "Showing " + shown.length + " of " + entries.length;
  show(shown.includes(current) ? current : shown[0]);
}

function follow(hash) {
  const target = byId(hash.slice(1));
  const entry = entries.find(({ section }) => section.contains(target));
  if (entry) show(entry, target === entry.section ? undefined : target);
  return entry;
}

for (const bar of bars) {
  bar.addEventListener("click", () => {
    const press = bar !== pressed();
    for (const other of bars) other.setAttribute("aria-pressed", press && other === bar);
    filter();
  });
}
document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link) return;
  event.preventDefault();
  history.pushState(null, "", link.hash);
  follow(link.hash).section.parentElement.scrollIntoView();
});
addEventListener("popstate", () => follow(location.hash));
byId("filters").addEventListener("input", filter);
byId("clean").checked = entries.every((entry) => entry.clean);
filter();
// After the browser's own jump to the address, which would stop at the top of the conversation.
addEventListener("load", () => follow(location.hash));
`;
