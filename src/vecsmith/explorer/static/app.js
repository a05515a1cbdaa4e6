// The page is a function of its URL: ?q=QUERY&models=0,1&view0=ZOOM,X,Y
// Users' words enter it as text nodes only, never as markup.
import { WordMap } from "./map.js";
import { attachSearch, element } from "./search.js";

const LISTED = 20;
const MAPPED = 150;
const input = document.querySelector("#query");
const beside = document.querySelector("#beside input");
const main = document.querySelector("main");
const models = await ask("models");
let newest = 0;

async function ask(call, parameters = {}) {
  try {
    return await (await fetch(`api/${call}?${new URLSearchParams(parameters)}`)).json();
  } catch {
    return { error: "The server does not answer. Is vecsmith explore still running?" };
  }
}

function readUrl() {
  const parameters = new URLSearchParams(location.search);
  const named = (parameters.get("models") ?? "0,1").split(",").slice(0, 2).map(Number);
  const shown = named.filter((number) => models[number]);
  return { query: (parameters.get("q") ?? "").slice(0, 200), shown: shown.length ? shown : [0], parameters };
}

function urlFor(query, shown = readUrl().shown) {
  const parameters = new URLSearchParams(query ? { q: query } : {});
  if (models.length > 1) parameters.set("models", shown);
  return `?${parameters}`;
}

function go(url, { replace = false } = {}) {
  const isSame = new URL(url, location).href === location.href;
  history[replace || isSame ? "replaceState" : "pushState"](null, "", url);
  return render();
}

function visit(query) {
  input.value = query;
  return go(urlFor(query));
}

function link(query, ...children) {
  const anchor = element("a", { href: urlFor(query) }, ...children);
  anchor.addEventListener("click", async (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const place = [...main.children].indexOf(anchor.closest(".panel"));
    await visit(query);
    if (event.detail === 0) main.children[place]?.querySelector(".neighbours a")?.focus();
  });
  return anchor;
}

const word = (text) => element("bdi", {}, text);

async function render() {
  const { query, shown, parameters } = readUrl();
  const turn = ++newest;
  const answers = await Promise.all(shown.map((model) =>
    query ? ask("neighbours", { model, q: query, top: MAPPED }) : ask("overview", { model })));
  if (turn !== newest) return;
  document.title = query ? `${query} – vecsmith` : "vecsmith";
  beside.checked = shown.length > 1;
  while (main.children.length > shown.length) main.lastElementChild.remove();
  while (main.children.length < shown.length) main.append(newPanel(main.children.length));
  answers.forEach((answer, place) => {
    const panel = main.children[place];
    const model = models[shown[place]];
    panel.querySelector("h2").textContent = model.name;
    panel.querySelector("select").value = shown[place];
    panel.querySelector(".size").textContent = `${model.words.toLocaleString("en")} words, ${model.dim} dimensions`;
    const rivals = answers[1 - place]?.neighbours?.slice(0, LISTED).map((item) => item.word);
    panel.querySelector(".message").replaceChildren(...message(answer, query, model, rivals));
    panel.querySelector(".neighbours").replaceChildren(...listItems(answer, rivals));
    showMap(panel, answer, parameters.get(`view${place}`));
  });
}

function newPanel(place) {
  const panel = document.querySelector("#panel").content.firstElementChild.cloneNode(true);
  const select = panel.querySelector("select");
  select.append(...models.map((model, number) => new Option(model.name, number)));
  select.addEventListener("change", () => {
    const { query, shown } = readUrl();
    go(urlFor(query, shown.with(place, Number(select.value))));
  });
  select.hidden = models.length < 2;
  panel.querySelector("h2").hidden = !select.hidden;
  panel.map = new WordMap(panel.querySelector("figure"), visit, (view) => {
    const { parameters } = readUrl();
    parameters.set(`view${place}`, view);
    history.replaceState(null, "", `?${parameters}`);
  });
  return panel;
}

function message(answer, query, model, rivals) {
  if (answer.error) return [answer.error];
  if (answer.words) return ["The most frequent words. Type one, or try", ...model.examples.map((w) => link(w, word(w)))];
  if (!answer.terms) {
    const mended = (better) => query.includes(answer.unknown) ? query.replace(answer.unknown, () => better) : better;
    const offers = answer.suggestions.map((better) => link(mended(better), word(better)));
    return ["This model has no word ", element("b", {}, word(answer.unknown)), offers.length ? ". Did you mean" : ".", ...offers];
  }
  const sum = answer.terms.flatMap((term, n) => [term.sign < 0 ? " − " : n ? " + " : "", word(term.word)]);
  const notes = answer.terms.some((term) => !term.has_row) ? [", guessed from its spelling"] : [];
  if (rivals) notes.push(". ◆ marks words that the other list lacks");
  return ["Nearest to ", element("b", {}, ...sum), ...notes, "."];
}

function listItems({ neighbours = [] }, rivals) {
  return neighbours.slice(0, LISTED).map(({ word: text, score }) => {
    const anchor = link(text, word(text), element("span", { className: "score" }, score.toFixed(3)));
    anchor.title = text;
    anchor.style.setProperty("--share", `${Math.max(0, score) * 100}%`);
    anchor.classList.toggle("alone", Boolean(rivals) && !rivals.includes(text));
    return element("li", {}, anchor);
  });
}

function showMap(panel, { terms = [], neighbours = [], words = [], variance }, view) {
  panel.querySelector("figure").hidden = !variance;
  if (!variance) return;
  const points = [
    ...terms.map((item) => ({ ...item, kind: "term" })),
    ...neighbours.map((item, rank) => ({ ...item, kind: rank < LISTED ? "listed" : "" })),
    ...words.map((item) => ({ ...item, kind: "listed" })),
  ];
  const [across, up] = variance.map((share) => Math.round(100 * share));
  panel.querySelector("figcaption").textContent =
    `${points.length} words by PCA, with ${across}% and ${up}% of their variance. Zoom in for more names.`;
  panel.map.show(points, view);
}

function restore() {
  input.value = readUrl().query;
  return render();
}

attachSearch(input, document.querySelector("#completions"), {
  complete: (prefix) => ask("words", { model: readUrl().shown[0], prefix }),
  preview: (query, isFirst) => go(urlFor(query), { replace: !isFirst }),
  submit: visit,
});
beside.parentElement.hidden = models.length < 2;
beside.addEventListener("change", () => {
  const { query, shown: [first] } = readUrl();
  go(urlFor(query, beside.checked ? [first, (first + 1) % models.length] : [first]));
});
addEventListener("popstate", restore);
restore();
