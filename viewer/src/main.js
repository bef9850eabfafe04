// Builds the page that the embedded data asks for. This script comes last.
"use strict";

/** @param {PageData} data */
function pageContent(data) {
  switch (data.kind) {
    case "run":
      return data.frames.length > 0
        ? new RunPage(data).root
        : element("p", "failure", data.failure?.message ?? "");
    case "check":
      return new CheckPage(data).root;
    case "probe":
      return probePage(data);
    case "calibrate":
      return calibratePage(data);
  }
}

function main() {
  /** @type {PageData} */
  const data = JSON.parse(document.getElementById("data")?.textContent ?? "");
  document.title = `${data.title} · osculate ${data.kind}`;
  document.body.append(
    pageHeading(data),
    element("main", "stack", pageContent(data), ...reportCards(data)),
  );
}

main();
