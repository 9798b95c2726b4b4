// Drawing the view that rtcue sends.

const QUIETEST_DB = -60;
const LONG_TITLE_CHARACTERS = 48;
const element = (id) => document.getElementById(id);

// With no link nothing is known, so nothing stays lit.
const NOTHING_KNOWN = {
  held: null, title: "", followers: "", bpm: 0, expected_bpm: 0, beats_per_bar: 0,
  confidence: null, level_db: null, clipping: false, cues: [], nudge_ms: null,
  presets: [], preset_number: 0, tightness: 0.5, min_bpm: "", max_bpm: "",
  source: "", outputs: [], dropped: {}, notice: "", is_refusal: false,
};

let view = NOTHING_KNOWN;

function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

function setReading(id, value, format) {
  setText(element(id), value === null ? "–" : format(value));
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

// A field shows the value in force, except for a while after the user has changed it.
const editedUntil_s = new Map();
const inForce = new Map();

const keepEdit = (field, for_s) => editedUntil_s.set(field, localNow_s() + for_s);
const isEdited = (field) => localNow_s() < (editedUntil_s.get(field) ?? 0);

function setField(id, value) {
  const field = element(id);
  if (inForce.get(field) !== value || view.lock === "offline") editedUntil_s.delete(field);
  inForce.set(field, value);
  field.classList.toggle("edited", isEdited(field));
  if (!isEdited(field) && (field.value !== String(value) || field.validity.badInput)) field.value = value;
}

function showOffline(label, why) {
  show({ ...NOTHING_KNOWN, lock: "offline", troubles: [why] });
  setText(element("lock"), label);
}

function show(latest) {
  view = latest;
  document.body.dataset.lock = view.lock;
  element("controls").disabled = element("settings").disabled = view.lock === "offline";
  showState();
  showMessages();
  showMeters();
  showControls();
}

function showState() {
  setText(element("lock"), view.lock);
  element("held").hidden = !view.held;
  setText(element("title"), view.title);
  element("title").classList.toggle("long", view.title.length > LONG_TITLE_CHARACTERS);
  setText(element("transport"), view.followers);
  document.body.dataset.followers = view.followers;
  setReading("bpm", view.bpm || view.expected_bpm || null, (bpm) => bpm.toFixed(1));
  setText(element("unit"), view.expected_bpm && !view.bpm ? "BPM expected" : "BPM");
  setList(element("lamps"), Array(view.beats_per_bar || 1).fill(), "<div><i></i></div>", (lamp, _, index) =>
    lamp.classList.toggle("downbeat", index === 0 && view.beats_per_bar > 0));
}

function showMessages() {
  setList(element("troubles"), view.troubles, "<p></p>", setText);
  for (const notice of document.querySelectorAll(".notice")) {
    setText(notice, view.notice);
    notice.classList.toggle("refusal", view.is_refusal);
  }
  const dropped = Object.entries(view.dropped).map(([way, count]) => ` · ${count} dropped from ${way}`);
  setText(element("route"), view.source && `${view.source} → ${view.outputs.join(", ") || "no output"}${dropped.join("")}`);
}

function showMeters() {
  setReading("confidence", view.confidence, (share) => `${Math.round(100 * share)}%`);
  setBar(element("confidence-bar"), view.confidence ?? 0);
  element("confidence-bar").className = view.confidence < 0.3 ? "bad" : view.confidence < 0.6 ? "unsure" : "";
  setReading("level", view.level_db, (level_db) => `${Math.round(level_db)} dB`);
  setBar(element("level-bar"), 1 - (view.level_db ?? QUIETEST_DB) / QUIETEST_DB);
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
  element("hold").setAttribute("aria-pressed", view.held === true);
  element("follow").setAttribute("aria-pressed", view.held === false);
  element("start").setAttribute("aria-pressed", ["starting", "playing"].includes(view.followers));
  element("stop").setAttribute("aria-pressed", view.followers === "stopped by hand");
  for (const id of ["start", "resume", "stop"]) element(id).disabled = view.followers === "clock only";
  setReading("nudge", view.nudge_ms, (by_ms) => `${by_ms > 0 ? "+" : ""}${Math.round(by_ms)} ms`);
  const choices = ["Choose", ...view.presets.map((name, index) => `${index + 1}. ${name}`)];
  setList(element("preset"), choices, "<option></option>", (option, text, number) => {
    setText(option, text);
    if (option.value !== String(number)) Object.assign(option, { value: number, disabled: !number });
  });
  setField("preset", view.preset_number);
  setField("tightness", view.tightness);
  setField("min-bpm", view.min_bpm);
  setField("max-bpm", view.max_bpm);
  setField("expected-bpm", view.expected_bpm || "");
}

// The lamps run along the timeline on this device's own clock. A message only corrects the line.
function drawLamps() {
  const lamps = [...element("lamps").children];
  let position = -1;
  if (view.bpm && hostAhead_s !== null) {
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
