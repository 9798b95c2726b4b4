// What touches, clicks and keys do. KEYS and TIGHTNESS_STEPS come from the terminal's own tables.

// How long a field keeps a value that was sent, and one that was typed and then left.
const ANSWER_S = 1.2, ABANDONED_S = 5;
const SCROLL_PX = 12;
const KEY_NAMES = { " ": "space", ArrowLeft: "left", ArrowRight: "right", ArrowUp: "up", ArrowDown: "down" };
const FIELD_KEYS = { r: "min-bpm", b: "expected-bpm" };
const PICKER_STEPS = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1, PageUp: -5, PageDown: 5, Home: -Infinity, End: Infinity };
const picker = element("preset"), slider = element("tightness");

function sendField(field, name, event) {
  control(name, [Number(field.value)], event);
  keepEdit(field, ANSWER_S);
}

// A finger that lands on a control may be starting a scroll, which is known only once it moves.
let press = null;
let isScroll = false;

addEventListener("pointerdown", (event) => {
  press = event;
  isScroll = false;
}, true);
addEventListener("pointercancel", () => (isScroll = true), true);
addEventListener("touchmove", ({ touches: [finger] }) => {
  const across_px = Math.abs(finger.clientX - press.clientX), down_px = Math.abs(finger.clientY - press.clientY);
  isScroll ||= down_px > Math.max(SCROLL_PX, across_px);
}, { capture: true, passive: true });

for (const button of document.querySelectorAll("[data-control]")) {
  const { control: name, value, timed } = button.dataset;
  const values = value ? [Number(value)] : [];
  // A click comes only when the finger lifts, and one without a pointer is a key or a screen reader.
  button.onclick = (event) => (timed === undefined || !event.detail) && control(name, values, event);
  if (timed === undefined) continue;
  // These count from the moment of the touch. No scroll starts on Tap, so that is sent at once.
  const mayScroll = (event) => event.pointerType !== "mouse" && name !== "tap";
  button.onpointerdown = (event) => event.button === 0 && !mayScroll(event) && control(name, values, event);
  button.onpointerup = (event) => mayScroll(event) && !isScroll && control(name, values, press);
}

// What was pointed at does not keep the focus, or Space would press Stop again in place of a tap.
addEventListener("click", ({ target, detail }) => detail && target.matches("button, #tightness") && target.blur());

slider.oninput = () => keepEdit(slider, isScroll ? 0 : ABANDONED_S);
slider.onchange = (event) => (isScroll ? keepEdit(slider, 0) : sendField(slider, "tightness", event));

picker.onchange = (event) => {
  sendField(picker, "preset", event);
  picker.blur();
};
picker.onblur = () => isEdited(picker) && keepEdit(picker, ANSWER_S);

// Left to the browser, each arrow would load the song that it passes.
function browseSongs(event) {
  if (event.key in PICKER_STEPS) {
    picker.value = Math.min(Math.max(Number(picker.value) + PICKER_STEPS[event.key], 1), view.presets.length);
    keepEdit(picker, 4 * ABANDONED_S);
  } else if (event.key === "Enter" && isEdited(picker)) picker.onchange(event);
  else return false;
  return true;
}

for (const [id, name] of [["range", "range"], ["expect", "tempo"]]) {
  const form = element(id), fields = [...form.querySelectorAll("input")];
  const keepEdits = (for_s) => fields.filter(isEdited).forEach((field) => keepEdit(field, for_s));
  form.oninput = ({ target }) => keepEdit(target, Infinity);
  form.addEventListener("focusin", () => keepEdits(Infinity));
  form.addEventListener("focusout", () => keepEdits(ABANDONED_S));
  form.onsubmit = (event) => {
    event.preventDefault();
    control(name, fields.map((field) => Number(field.value)), event);
    document.activeElement.blur();
    keepEdits(ANSWER_S);
  };
}

// Whether the key is one that the focused thing uses itself.
function isOwnKey({ key, target }) {
  if (target.matches("input[type=number]")) return true;
  if (target === slider) return key in PICKER_STEPS;
  return target.matches("button, select") && [" ", "Enter"].includes(key);
}

document.onkeydown = (event) => {
  isScroll = false;
  if (event.ctrlKey || event.metaKey || event.altKey || view.lock === "offline") return;
  const key = KEY_NAMES[event.key] ?? event.key.toLowerCase();
  if (key === "escape") {
    editedUntil_s.clear();
    event.target.blur();
  } else if (event.target === picker && browseSongs(event)) event.preventDefault();
  else if (!isOwnKey(event)) pressKey(key, event);
};

function pressKey(key, event) {
  if (key in KEYS) {
    const [name, values] = KEYS[key];
    if (!event.repeat || name === "nudge") control(name, values, event);
  } else if (key in TIGHTNESS_STEPS) {
    slider.value = slider.valueAsNumber + TIGHTNESS_STEPS[key];
    sendField(slider, "tightness", event);
  } else if (key in FIELD_KEYS) {
    element(FIELD_KEYS[key]).focus();
    element(FIELD_KEYS[key]).select();
  // A letter would take a focused picker to the first song that starts with it.
  } else if (event.target !== picker || key.length > 1) return;
  event.preventDefault();
}

// Browsers offer this only on localhost and over HTTPS.
const keepAwake = () => navigator.wakeLock?.request("screen").catch(() => {});
document.onvisibilitychange = keepAwake;

keepAwake();
connect();
setInterval(watch, 500);
drawLamps();
