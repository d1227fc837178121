
const form = document.getElementById("filters");
const rowsIn = (part) => [...part.querySelectorAll("[data-namespace]")];

// An Exception's row has a glob for each of its subjects.
const covers = (glob, name) =>
  new RegExp(`^${glob.replace(/[^\w*?]/g, "\\$&").replaceAll("*", ".*").replaceAll("?", ".")}$`).test(name);

function filter() {
  const { namespace, rule, text } = Object.fromEntries(new FormData(form));
  const words = text.toLowerCase().split(/\s+/);
  for (const row of rowsIn(document)) {
    const rowRule = row.parentElement.dataset.rule;
    const content = `${rowRule ?? ""} ${row.textContent}`.toLowerCase();
    row.hidden = !(
      (!namespace || row.dataset.namespace.split(" ").some((glob) => covers(glob, namespace))) &&
      (!rule || !rowRule || rowRule === rule) &&
      words.every((word) => content.includes(word))
    );
  }
  for (const part of document.querySelectorAll("section, details, .table")) {
    const rows = rowsIn(part);
    const shown = rows.filter((row) => !row.hidden).length;
    const count = part.querySelector("output");
    if (count) count.value = shown === rows.length ? shown : `${shown} of ${rows.length}`;
    if (part.matches("section")) part.querySelector(".empty").hidden = shown > 0;
    else part.hidden = shown === 0;
  }
}

form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
// The event comes before the fields are cleared.
form.addEventListener("reset", () => setTimeout(filter));
form.hidden = false;
filter();
