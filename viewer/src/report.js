// What every kind of page has: a heading, notes and tables.
"use strict";

const ROWS_AT_FIRST = 12;

/** @param {PageData} data */
function pageHeading(data) {
  return element(
    "header",
    "",
    Object.assign(element("h1", "", data.title), { title: data.title }),
    element("p", "subtitle", data.subtitle),
    element("span", "brand", `osculate ${data.kind}`),
  );
}

/** @param {string[]} notes */
function notesCard(notes) {
  const list = element("ul", "notes");
  for (const note of notes) list.append(element("li", "", prose(note)));
  return card("Notes", list);
}

/** @param {TableData} table */
function tableCard({ title, header, rows }) {
  const alignments = header.map((_, column) =>
    rows.every((row) => /^([-−+]?\.?\d|[-–]?$)/.test(row[column] ?? "")) ? "number" : "",
  );
  /** @param {"th" | "td"} tag @param {string[]} cells */
  const line = (tag, cells) =>
    element("tr", "", ...cells.map((cell, column) => element(tag, alignments[column], cell)));
  const body = element("tbody", "", ...rows.slice(0, ROWS_AT_FIRST).map((row) => line("td", row)));
  const table = element("table", "", element("thead", "", line("th", header)), body);
  const made = card(title, element("div", "scrolls", table));
  if (rows.length > ROWS_AT_FIRST) {
    const more = button(`Show all ${rows.length} rows`, "", () => {
      for (const row of rows.slice(ROWS_AT_FIRST)) body.append(line("td", row));
      more.remove();
    });
    made.append(more);
  }
  return made;
}

/** @param {PageData} data */
function reportCards({ notes, tables }) {
  const cards = tables
    .filter((table) => table.rows.length > 0)
    .sort((a, b) => Number(b.title === "Contacts") - Number(a.title === "Contacts"))
    .map(tableCard);
  return notes.length > 0 ? [notesCard(notes), ...cards] : cards;
}
