// The link to rtcue: the socket, the two clocks, and noticing that it is lost.

const SILENT_LIMIT_S = 2;
const CLOCK_SAMPLES = 12;
const TRY_AGAIN_LATER = 1013;
const localNow_s = () => performance.now() / 1000;

let socket = null;
let heard_s = 0;

// The offset between rtcue's clock and this device's comes from the quickest recent round trip.
let roundTrips = [];
let hostAhead_s = null;

function notePong({ ping_s, time_s }) {
  const now_s = localNow_s();
  const latest = { took_s: now_s - ping_s, ahead_s: time_s - (ping_s + now_s) / 2 };
  // A phone's clock can stop while it sleeps, which outdates the trips from before.
  const agrees = (trip) => Math.abs(trip.ahead_s - latest.ahead_s) < trip.took_s + latest.took_s + 0.01;
  roundTrips = [...roundTrips.filter(agrees), latest].slice(-CLOCK_SAMPLES);
  hostAhead_s = roundTrips.reduce((best, trip) => (trip.took_s < best.took_s ? trip : best)).ahead_s;
  if (roundTrips.length < 4) ping();
}

function send(message) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

const ping = () => send({ ping_s: localNow_s() });

// Every control carries the moment of its touch. So the network's delay stays out of a tap, and
// rtcue can drop what a stalled network delivers too late.
function control(name, values, event) {
  if (hostAhead_s === null) return;
  send({ control: name, values, at_s: event.timeStamp / 1000 + hostAhead_s, by_hand: true });
}

function connect() {
  const scheme = location.protocol === "https:" ? "wss" : "ws";
  socket = new WebSocket(`${scheme}://${location.host}/socket${location.search}`);
  heard_s = localNow_s();
  roundTrips = [];
  hostAhead_s = null;
  socket.onopen = ping;
  socket.onclose = ({ code, reason }) => (code === TRY_AGAIN_LATER ? showOffline("no room", reason) : showNoLink());
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    heard_s = localNow_s();
    if ("ping_s" in message) notePong(message);
    // Until the clocks are compared no control can be sent, so the page must not look ready.
    else if (hostAhead_s !== null) show(message);
  };
}

function showNoLink() {
  const rescan = location.search ? " If it was restarted, scan its new code." : "";
  showOffline("no link", `rtcue does not answer. Trying again.${rescan}`);
}

// Losing Wi-Fi closes no socket, so a silence also counts as a lost link.
function watch() {
  if (socket.readyState === WebSocket.CLOSED) connect();
  else if (localNow_s() - heard_s > SILENT_LIMIT_S) {
    socket.onclose = socket.onmessage = null;
    socket.close();
    showNoLink();
    connect();
  } else ping();
}
