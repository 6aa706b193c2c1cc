"use strict";

PlotlyGeoAssets.topojson.world_110m = JSON.parse(document.getElementById("land").textContent);

const LETTER_PIXELS = 6.5;
const AXIS = { automargin: true, fixedrange: true, gridcolor: "#e9ecf1", zerolinecolor: "#b9c2ce", ticklabelstandoff: 6 };
const GEO = {
  projection: { type: "equirectangular" },
  showland: true, landcolor: "#e4e2da", bgcolor: "#f0f6fb", showcoastlines: false, showframe: false,
};

// Labels are escaped for Plotly, so an entity counts as one letter and is never cut in two.
function shortened(label, most) {
  const letters = label.match(/&\w+;|./gsu) ?? [];
  return letters.length > most ? letters.slice(0, most - 1).join("") + "…" : label;
}

function draw(chart) {
  const width = chart.clientWidth;
  if (!width || width === chart.drawnWidth) return;
  chart.drawnWidth = width;
  const { data, layout } = JSON.parse(chart.nextElementSibling.textContent);
  const { xaxis, yaxis, geo } = layout;
  if (yaxis?.ticktext) yaxis.ticktext = yaxis.ticktext.map((label) => shortened(label, Math.floor(width / 2 / LETTER_PIXELS)));
  if (xaxis?.ticktext) {
    xaxis.ticktext = xaxis.ticktext.map((label) => shortened(label, 20));
    xaxis.tickfont = { size: width / xaxis.ticktext.length < 20 ? 9 : 11 };
  }
  if (geo && width < 600) {
    for (const { marker } of data) if (marker) marker.size = marker.size.map?.((size) => size / 2) ?? marker.size / 1.5;
  }
  // Plotly shows a little more latitude than it is asked for.
  const span = (axis) => axis.range[1] - axis.range[0];
  Plotly.newPlot(chart, data, {
    width,
    height: geo ? (1.1 * width * span(geo.lataxis)) / span(geo.lonaxis) + (layout.showlegend ? 30 : 0) : 300,
    margin: { l: 0, r: geo ? 0 : 8, t: 0, b: 0 },
    font: { family: "system-ui, sans-serif", size: 12, color: "#465262" },
    hoverlabel: { bgcolor: "#16263d", bordercolor: "#16263d", font: { color: "white" }, align: "left" },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", traceorder: "normal" },
    bargap: 0.25,
    dragmode: geo && matchMedia("(pointer: fine)").matches ? "pan" : false, // a finger must scroll the page
    ...layout,
    ...(geo ? { geo: { ...GEO, ...geo } } : { xaxis: { ...AXIS, ...xaxis }, yaxis: { ...AXIS, ...yaxis } }),
  }, {
    displayModeBar: geo ? "hover" : false,
    modeBarButtons: [["zoomInGeo", "zoomOutGeo", "resetGeo"]],
    displaylogo: false,
    scrollZoom: false,
  });
}

// A hidden chart has no width, so each is drawn when it first shows, and again when its card changes size.
const resized = new ResizeObserver((changes) => requestAnimationFrame(() => changes.forEach(({ target }) => draw(target))));
document.querySelectorAll(".chart").forEach((chart) => resized.observe(chart));

function showPage() {
  const pages = [...document.querySelectorAll("section")];
  const links = [...document.querySelectorAll("nav a")];
  const current = Math.max(0, links.findIndex((link) => link.hash === location.hash));
  pages.forEach((page, number) => {
    page.hidden = number !== current;
    links[number].ariaCurrent = page.hidden ? null : "page";
  });
}
addEventListener("hashchange", showPage);
showPage();

document.querySelectorAll("select").forEach((select) => select.addEventListener("change", () => {
  for (const card of select.closest("section").querySelectorAll("[data-choice]")) {
    card.hidden = card.dataset.choice !== select.value;
  }
}));

document.querySelectorAll("th").forEach((heading) => heading.addEventListener("click", () => {
  const isNumber = heading.classList.contains("figure");
  const isAscending = heading.ariaSort ? heading.ariaSort === "descending" : !isNumber;
  for (const other of heading.parentElement.children) other.ariaSort = null;
  heading.ariaSort = isAscending ? "ascending" : "descending";
  const body = heading.closest("table").tBodies[0];
  const value = (row) => row.cells[heading.cellIndex].dataset.value;
  const order = (a, b) => (isNumber ? a - b : a.localeCompare(b, "en", { numeric: true })) * (isAscending ? 1 : -1);
  // Empty cells go last, whichever the direction.
  body.append(...[...body.rows].sort((a, b) => !value(a) - !value(b) || order(value(a), value(b))));
}));
