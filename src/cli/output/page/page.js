// @ts-check
// The URL fragment is the only state: every control updates it and `applyFilters` reads it, so each view has a URL.
const form = /** @type {HTMLFormElement} */ (document.getElementById("filter"));
const searchInput = /** @type {HTMLInputElement} */ (document.getElementById("words"));
const stateSelect = /** @type {HTMLSelectElement} */ (document.getElementById("state"));
const countOutput = /** @type {HTMLOutputElement} */ (document.getElementById("shown"));
const emptyMessage = /** @type {HTMLElement} */ (document.getElementById("why"));
const filterSummary = /** @type {HTMLElement} */ (document.getElementById("chosen"));
const heading = /** @type {HTMLElement} */ (document.getElementById("items"));
const rows = new Map([...document.querySelectorAll("tr")].map((row) => [row.dataset.item, row]));
// Selects an item's own text. Fixed labels are excluded, since a board has a heading even for an empty column.
const SEARCHABLE_SELECTOR = "summary b, summary .tag, .remark, article, .diff li, .proof tbody, .board > div:has(li)";
const MAX_AUTO_EXPANDED_ITEMS = 5;
const FILTER_KEYS = ["words", "state", "node", "rule"];
const items = [...document.querySelectorAll("details")].map((details) => ({
  details,
  name: decodeURIComponent(details.id.slice("item=".length)),
  text: [...details.querySelectorAll(SEARCHABLE_SELECTOR)].map((part) => part.textContent).join(" ").toLowerCase(),
}));

const readParameters = () => new URLSearchParams(location.hash.slice(1));
/** Items that share a name are identified by path, so the URL may have either form. */
const findLinkedItem = () => {
  const linkedName = readParameters().get("item") ?? "";
  const isSame = (/** @type {string} */ name) => name.endsWith(`/${linkedName}`) || linkedName.endsWith(`/${name}`);
  return items.find(({ name }) => name === linkedName) ?? items.find(({ name }) => isSame(name));
};
const listVisibleItems = () => items.filter(({ details }) => !details.hidden);

function applyFilters() {
  const parameters = readParameters();
  const query = parameters.get("words") ?? "";
  const queryWords = query.toLowerCase().split(/\s+/);
  if (searchInput.value !== query) searchInput.value = query;
  stateSelect.value = parameters.get("state") ?? "";
  for (const { details, text } of items) {
    const matchesFilter = (/** @type {string} */ key) =>
      !parameters.get(key) ||
      (details.dataset[key] ?? "").split(" ").map(decodeURIComponent).includes(parameters.get(key) ?? "");
    details.hidden = !(queryWords.every((word) => text.includes(word)) && ["state", "node", "rule"].every(matchesFilter));
    rows.get(details.id)?.toggleAttribute("hidden", details.hidden);
  }
  for (const article of document.querySelectorAll("article")) {
    article.hidden = parameters.has("rule") && article.dataset.rule !== parameters.get("rule");
  }
  for (const link of document.querySelectorAll("a[href^='#node='], a[href^='#rule=']")) {
    const [[key, value]] = new URLSearchParams(link.getAttribute("href")?.slice(1));
    link.setAttribute("aria-current", String(parameters.get(key) === value));
  }
  const visibleItems = listVisibleItems();
  if (visibleItems.length <= MAX_AUTO_EXPANDED_ITEMS) for (const { details } of visibleItems) details.open = true;
  updateStatusText(parameters);
}

/** @param {URLSearchParams} parameters */
function updateStatusText(parameters) {
  const selections = [
    parameters.has("rule") && `with ${parameters.get("rule")}`,
    parameters.has("node") && `held at ${parameters.get("node")}`,
  ];
  const conditions = [
    searchInput.value && `with “${searchInput.value}”`,
    stateSelect.value && stateSelect.selectedOptions[0].text.toLowerCase(),
  ];
  const countText = `${listVisibleItems().length} of ${items.length} shown`;
  countOutput.textContent = [countText, ...selections].filter(Boolean).join(", ");
  // On a phone the filter bar scrolls away, so the list repeats this text.
  filterSummary.querySelector("span")?.replaceChildren(countOutput.textContent);
  filterSummary.hidden = !FILTER_KEYS.some((key) => parameters.has(key));
  emptyMessage.textContent = "";
  if (parameters.has("item") && !findLinkedItem()) {
    emptyMessage.textContent = `This report has no item ${parameters.get("item")}.`;
  } else if (listVisibleItems().length === 0 && items.length > 0) {
    const description = [...conditions, ...selections].filter(Boolean).join(" and ");
    emptyMessage.textContent = `There is no item ${description}. Clear shows them all.`;
  }
  emptyMessage.hidden = emptyMessage.textContent === "";
  for (const process of document.querySelectorAll(".process")) {
    process.querySelector(".scroll")?.toggleAttribute("hidden", !process.querySelector("tbody tr:not([hidden])"));
  }
}

function handleNavigation() {
  applyFilters();
  scrollToView();
}

/** Scrolls to the element that the URL fragment selects. */
function scrollToView() {
  const target = findLinkedItem()?.details;
  if (target) {
    target.open = true;
    target.querySelector("summary")?.focus({ preventScroll: true });
    target.scrollIntoView();
  } else if (emptyMessage.hidden && (readParameters().has("rule") || readParameters().has("node"))) {
    heading.scrollIntoView();
  }
}

/**
 * @param {URLSearchParams} next
 * @param {boolean} replacesHistory Replaces the current history entry, as typing does.
 */
function navigate(next, replacesHistory) {
  for (const [key, value] of Array.from(next)) if (value === "") next.delete(key);
  if (replacesHistory) history.replaceState(null, "", `#${next}`);
  else if (`${next}` !== `${readParameters()}`) history.pushState(null, "", `#${next}`);
  applyFilters();
}

/** @param {string} name The item to open. The filters are kept. */
function openItem(name) {
  navigate(new URLSearchParams({ ...Object.fromEntries(readParameters()), item: name }), false);
  scrollToView();
}

form.addEventListener("input", ({ target }) => {
  const next = readParameters();
  const continuesTyping = target === searchInput && next.has("words") && !next.has("item");
  next.delete("item");
  next.set("words", searchInput.value);
  next.set("state", stateSelect.value);
  navigate(next, continuesTyping);
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  const [first] = listVisibleItems();
  if (first) openItem(first.name);
});
form.addEventListener("reset", (event) => {
  event.preventDefault();
  navigate(new URLSearchParams(), false);
});
document.addEventListener("click", (event) => {
  const link = /** @type {Element} */ (event.target).closest("a");
  const href = link?.getAttribute("href");
  if (!href || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const next = new URLSearchParams(href.slice(1));
  if (next.has("item")) {
    openItem(next.get("item") ?? "");
  } else if (next.has("items")) {
    if (filterSummary.contains(link)) form.reset();
    heading.scrollIntoView();
    heading.focus();
  } else {
    // The link shows an item count, so its filter replaces all others.
    navigate(next, false);
    scrollToView();
  }
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") form.reset();
  else if (event.key === "/" && event.target !== searchInput) searchInput.focus();
  else return;
  event.preventDefault();
});
addEventListener("hashchange", handleNavigation);
// On load, the browser scrolls to the fragment itself and moves the focus.
addEventListener("load", handleNavigation);
form.hidden = false;
applyFilters();
