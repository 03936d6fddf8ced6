import { patch } from "./patch.js";

const refreshEvery = 2000;
const main = document.getElementById("main");

const localTime = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
const fullTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });

function relative(time) {
  const seconds = (time - Date.now()) / 1000;
  const distance = Math.abs(seconds);
  if (distance < 60) return seconds > 0 ? "in <1m" : "just now";
  const [unit, length] = distance < 2 * 3600 ? ["m", 60] : distance < 2 * 86400 ? ["h", 3600] : ["d", 86400];
  const amount = Math.round(distance / length) + unit;
  return seconds > 0 ? `in ${amount}` : `${amount} ago`;
}

function showTimes(root) {
  for (const element of root.querySelectorAll("time")) {
    const time = new Date(element.dateTime);
    const text = element.dataset.as === "local" ? localTime.format(time) : relative(time);
    if (element.textContent !== text) element.textContent = text;
    element.title ||= fullTime.format(time);
  }
}

let shown = {};
let request;
let timer;

async function refresh() {
  clearTimeout(timer);
  request?.abort();
  const { signal } = (request = new AbortController());
  const url = location.href;
  let running = true;
  try {
    const response = await fetch(url, { signal, headers: shown.url === url && shown.tag ? { "If-None-Match": shown.tag } : {} });
    if (response.status !== 304) {
      show(new DOMParser().parseFromString(await response.text(), "text/html"));
      shown = { url, tag: response.ok && response.headers.get("ETag") };
    }
  } catch {
    if (signal.aborted) return;
    running = false;
  }
  showTimes(main);
  showRunning(running);
  timer = setTimeout(refresh, refreshEvery);
}

function show(page) {
  const focused = document.activeElement;
  showTimes(page);
  patch(main, page.getElementById("main"));
  document.title = page.title;
  // A row that moves loses the focus.
  if (focused !== document.activeElement && focused?.isConnected) focused.focus({ preventScroll: true });
}

function showRunning(running) {
  document.getElementById("stopped").hidden = running;
  document.getElementById("live").hidden = !running || document.getElementById("problem") !== null;
}

function filter(event) {
  const form = event.target.closest("#filters");
  if (!form) return;
  if (event.type === "submit") event.preventDefault();
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  history.replaceState(null, "", query.size ? `/?${query}` : "/");
  refresh();
}

function move(by) {
  const stops = [...main.querySelectorAll("[data-stop]")];
  const at = stops.findIndex((stop) => stop.closest("tr, li").contains(document.activeElement));
  stops[at < 0 ? 0 : at + by]?.focus();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const search = document.getElementById("q");
  if (event.target === search) {
    if (event.key !== "ArrowDown" && event.key !== "Enter") return;
    move(1);
  } else if (event.target.matches("select")) return;
  else if (event.key === "j") move(1);
  else if (event.key === "k") move(-1);
  else if (event.key === "/" && search) search.focus();
  else if (event.key === "Escape" && !search) location.assign("/");
  else return;
  event.preventDefault();
}

async function copy(event) {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const code = button.previousElementSibling;
  // Selected, the command can be copied by hand where the clipboard is refused.
  getSelection().selectAllChildren(code);
  await navigator.clipboard.writeText(code.textContent);
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

main.addEventListener("input", filter);
main.addEventListener("submit", filter);
main.addEventListener("click", copy);
document.addEventListener("keydown", onKey);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
showTimes(main);
showRunning(true);
timer = setTimeout(refresh, refreshEvery);
