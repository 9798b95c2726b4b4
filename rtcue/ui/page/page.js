"use strict";

const QUIETEST_DB = -60;
const SILENT_LIMIT_S = 2;
const CLOCK_SAMPLES = 12;
const element = (id) => document.getElementById(id);
const localNow_s = () => performance.now() / 1000;

let socket = null;
let view = null;
let heard_s = 0;

// The offset between rtcue's clock and this device's comes from the quickest recent round trip.
let roundTrips = [];
let hostAhead_s = null;

function notePong({ ping_s, time_s }) {
  const now_s = localNow_s();
  roundTrips.push({ took_s: now_s - ping_s, ahead_s: time_s - (ping_s + now_s) / 2 });
  roundTrips = roundTrips.slice(-CLOCK_SAMPLES);
  hostAhead_s = roundTrips.reduce((best, trip) => (trip.took_s < best.took_s ? trip : best)).ahead_s;
  if (roundTrips.length < 4) ping();
}

function send(message) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

const ping = () => send({ ping_s: localNow_s() });

// A timed control carries the moment of the touch, so the network's delay stays out of it.
function control(name, values = [], event = null) {
  const isTimed = event && hostAhead_s !== null;
  send({ control: name, values, at_s: isTimed ? event.timeStamp / 1000 + hostAhead_s : null });
}

function connect() {
  const scheme = location.protocol === "https:" ? "wss" : "ws";
  socket = new WebSocket(`${scheme}://${location.host}/socket${location.search}`);
  heard_s = localNow_s();
  roundTrips = [];
  hostAhead_s = null;
  socket.onopen = ping;
  socket.onclose = showOffline;
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    heard_s = localNow_s();
    if ("ping_s" in message) notePong(message);
    else show(message);
  };
}

// Losing Wi-Fi closes no socket, so a silence also counts as a lost link.
function watch() {
  if (socket.readyState === WebSocket.CLOSED || localNow_s() - heard_s > SILENT_LIMIT_S) {
    socket.onclose = socket.onmessage = null;
    socket.close();
    showOffline();
    connect();
  } else ping();
}

function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

function setBar(node, share) {
  node.style.transform = `scaleX(${Math.min(1, Math.max(0, share))})`;
}

// Gives the parent as many children as there are items, and fills each.
function setList(parent, items, markup, fill) {
  while (parent.children.length > items.length) parent.lastElementChild.remove();
  while (parent.children.length < items.length) parent.insertAdjacentHTML("beforeend", markup);
  items.forEach((item, index) => fill(parent.children[index], item, index));
}

const showTroubles = (troubles) => setList(element("troubles"), troubles, "<p></p>", setText);

function setEnabled(isEnabled) {
  element("controls").disabled = element("settings").disabled = !isEnabled;
}

function showOffline() {
  view = null;
  document.body.dataset.lock = "offline";
  setText(element("lock"), "no link");
  setText(element("bpm"), "–");
  setText(element("notice"), "");
  const rescan = location.search ? " If it was restarted, scan its new code." : "";
  showTroubles([`rtcue does not answer. Trying again.${rescan}`]);
  setEnabled(false);
}

// A field follows rtcue only when its value changes there, so that typing is not overwritten.
function setField(node, value) {
  if (node.dataset.shown !== String(value)) node.value = node.dataset.shown = value;
}

function show(latest) {
  view = latest;
  document.body.dataset.lock = view.lock;
  setEnabled(true);
  showState();
  showMeters();
  showControls();
  showTroubles(view.troubles);
}

function showState() {
  const isClockOnly = view.transport === "clock-only";
  setText(element("lock"), view.lock);
  element("held").hidden = !view.held;
  setText(element("title"), view.title);
  setText(element("transport"), isClockOnly ? "clock only" : view.playing ? "playing" : "stopped");
  element("transport").classList.toggle("on", view.playing);
  setText(element("bpm"), view.bpm ? view.bpm.toFixed(1) : "–");
  setList(element("lamps"), Array(view.beats_per_bar || 1).fill(), "<div><i></i></div>", (lamp, _, index) =>
    lamp.classList.toggle("downbeat", index === 0 && view.beats_per_bar > 0));
  setText(element("notice"), view.notice);
  const dropped = Object.entries(view.dropped).map(([way, count]) => ` · ${count} dropped from ${way}`);
  setText(element("route"), `${view.source} → ${view.outputs.join(", ") || "no output"}${dropped.join("")}`);
}

function showMeters() {
  setText(element("confidence"), `${Math.round(100 * view.confidence)}%`);
  setBar(element("confidence-bar"), view.confidence);
  element("confidence-bar").className = view.confidence < 0.3 ? "bad" : view.confidence < 0.6 ? "unsure" : "";
  setText(element("level"), `${Math.round(view.level_db)} dB`);
  setBar(element("level-bar"), 1 - view.level_db / QUIETEST_DB);
  element("level-bar").classList.toggle("bad", view.clipping);
  element("clip").classList.toggle("on", view.clipping);
  const markup = '<div class="cue"><span></span><i><u></u></i><b></b></div>';
  setList(element("cues"), view.cues, markup, ({ children: [label, bar, share] }, [name, weight]) => {
    setText(label, name);
    setBar(bar.firstChild, weight / (view.cues[0][1] || 1));
    setText(share, `${(100 * weight).toFixed(1)}%`);
  });
}

function showControls() {
  element("hold").setAttribute("aria-pressed", view.held);
  element("follow").setAttribute("aria-pressed", !view.held);
  element("start").setAttribute("aria-pressed", view.playing);
  for (const id of ["start", "resume", "stop"]) element(id).disabled = view.transport === "clock-only";
  setText(element("nudge"), `${view.nudge_ms > 0 ? "+" : ""}${Math.round(view.nudge_ms)} ms`);
  const choices = ["Choose", ...view.presets.map((name, index) => `${index + 1}. ${name}`)];
  setList(element("preset"), choices, "<option></option>", (option, text, number) => {
    setText(option, text);
    if (option.value !== String(number)) Object.assign(option, { value: number, disabled: !number });
  });
  setField(element("preset"), view.preset_number);
  setField(element("tightness"), view.tightness);
  setField(element("min-bpm"), view.min_bpm);
  setField(element("max-bpm"), view.max_bpm);
}

// The lamps run along the timeline on this device's own clock. A message only corrects the line.
function drawLamps() {
  const lamps = [...element("lamps").children];
  let position = -1;
  if (view?.bpm && hostAhead_s !== null) {
    const beats = view.position_beats + (localNow_s() + hostAhead_s - view.time_s) * view.beats_per_s;
    position = ((beats % lamps.length) + lamps.length) % lamps.length;
  }
  lamps.forEach((lamp, index) => {
    const isLit = index === Math.floor(position);
    lamp.classList.toggle("lit", isLit);
    lamp.firstChild.style.opacity = isLit ? 1 - 0.8 * (position - index) : 0;
  });
  requestAnimationFrame(drawLamps);
}

for (const button of document.querySelectorAll("[data-control]")) {
  const { control: name, value, timed } = button.dataset;
  const values = value ? [Number(value)] : [];
  if (timed === undefined) button.onclick = () => control(name, values);
  else {
    // A click comes only when the finger lifts. One without a pointer is a key or a screen reader.
    button.onpointerdown = (event) => event.button === 0 && control(name, values, event);
    button.onclick = (event) => event.detail === 0 && control(name, values, event);
  }
}

function onSubmit(id, name, fields) {
  element(id).onsubmit = (event) => {
    event.preventDefault();
    control(name, fields.map((field) => element(field).valueAsNumber));
    // A refused value gives way to the one that is in force.
    for (const field of fields) delete element(field).dataset.shown;
  };
}

onSubmit("range", "range", ["min-bpm", "max-bpm"]);
onSubmit("expect", "tempo", ["expected-bpm"]);
element("preset").onchange = ({ target }) => control("preset", [Number(target.value)]);
element("tightness").onchange = ({ target }) => control("tightness", [target.valueAsNumber]);

// Space always taps: left alone, it would press whichever button was used last, Stop included.
document.onkeydown = document.onkeyup = (event) => {
  if (event.key !== " " || event.target.matches("select")) return;
  event.preventDefault();
  if (event.type === "keydown" && !event.repeat) control("tap", [], event);
};

// Browsers offer this only on localhost and over HTTPS.
const keepAwake = () => navigator.wakeLock?.request("screen").catch(() => {});
document.onvisibilitychange = keepAwake;

keepAwake();
connect();
setInterval(watch, 500);
drawLamps();
