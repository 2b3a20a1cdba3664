// The Timeline panel: an open video's probability curve, to seek by and to mark frames from.
const { React, ReactDOM, recoil, __fos__: state, __mui__: mui } = window;
const kit = await window.mwdLoad("kit.js");
const { ACCENT, Button, COLOURS, Centred, HEAT, HeatmapControls, Note, Problem, Row, VERDICT_KEYS } = kit;
const { clamp, clock, h, handleKey, useCall, useRemembered, useSaving, verdictButtons } = kit;
const { BlurEditor } = await window.mwdLoad("review_blur.js");
const { lastAtOrBefore, useHeatmapOverlay, usePlayer, useTimelineLayout } = await window.mwdLoad("timeline_player.js");

const MOST_POINTS = 2000;
const ABOVE_THE_VIEWER = 2 ** 31 - 1;

/** The player steps by the average rate. This is its first step at which the frame at `seconds` is on screen. */
const stepAt = (seconds, rate) => Math.ceil(seconds * rate - 0.05) + 1;

/** A long video keeps each stretch's highest score, so that no short sighting vanishes from the curve. */
function curvePoints({ steps, probabilities }) {
  const stride = Math.ceil(steps.length / MOST_POINTS);
  const points = [];
  for (let start = 0; start < steps.length; start += stride) {
    points.push(`${steps[start]},${1 - Math.max(...probabilities.slice(start, start + stride))}`);
  }
  return points.join(" ");
}

const Curve = React.memo(({ curve }) => {
  const line = { vectorEffect: "non-scaling-stroke", fill: "none" };
  const band = (key, [first, last], more) => h("path", { key, d: `M${first} ${more.top}H${last}V${more.bottom}H${first}Z`, ...line, ...more.look });
  const frameAt = (seconds) => stepAt(seconds, curve.rate);
  const level = 1 - curve.threshold;
  return h(
    "g",
    null,
    curve.sightings.map(({ support }, key) => band(key, support, { top: 0, bottom: 1, look: { fill: ACCENT, stroke: ACCENT, opacity: 0.2 } })),
    curve.threshold != null && h("line", { x1: 1, x2: curve.last_frame, y1: level, y2: level, stroke: "currentColor", strokeDasharray: "4 4", opacity: 0.6, ...line }),
    h("polyline", { points: curvePoints(curve), stroke: HEAT, strokeWidth: 2, ...line }),
    curve.verdicts.map(({ start, end, label, scope }, key) => {
      const look = { fill: COLOURS[label], stroke: COLOURS[label], strokeWidth: scope === "frame" ? 5 : 1, "data-cy": "mwd-mark" };
      return band(key, [frameAt(start), frameAt(end)], scope === "frame" ? { top: 1.02, bottom: 1.13, look } : { top: 1.15, bottom: 1.2, look });
    }),
  );
});

export default function Timeline() {
  const { sample } = recoil.useRecoilValue(state.modalSample);
  const isVideo = sample._media_type === "video" || Boolean(sample._sample_id && sample.frame_number);
  const { show, hide } = useTimelineLayout();
  // The App keeps one layout for the viewers of all datasets.
  React.useEffect(() => (isVideo ? show() : hide()), [isVideo]);
  return isVideo && h(VideoTimeline, { sample });
}

function VideoTimeline({ sample }) {
  const call = useCall("mwd_timeline");
  const [blurring, setBlurring] = React.useState(null);
  const video = sample._sample_id ?? sample._id;
  const [curve, setCurve] = React.useState(null);
  const [problem, setProblem] = React.useState(null);
  const [stored, setStored] = React.useState("");
  const [heat, setHeat] = useRemembered("heatmap", { shown: true, opacity: 0.5 });
  const [save, saving] = useSaving();
  const done = React.useRef([]);
  const player = usePlayer();
  useHeatmapOverlay(player.looker, curve, heat, (first, last) => call("heatmaps", { video, first, last }));

  React.useEffect(() => {
    let open = true;
    setCurve(null);
    setProblem(null);
    setStored("");
    done.current = [];
    call("curve", { video }).then((loaded) => open && setCurve({ ...loaded, video, steps: loaded.seconds.map((time) => stepAt(time, loaded.rate)) }), (error) => open && setProblem(error.message));
    return () => void (open = false);
  }, [call, video]);

  const change = (work, message) => save(async () => {
    await work();
    const verdicts = await call("verdicts", { video });
    setCurve((now) => (now?.video === video ? { ...now, verdicts } : now));
    setStored(message);
  }).catch((error) => setProblem(`Not stored. ${error.message}`));
  const entryOf = (frame) => ({ video, seconds: curve.seconds[curve.steps.lastIndexOf(frame)] ?? Number(((frame - 1) / curve.rate).toFixed(6)) });
  const answer = (verdict) => {
    const frame = player.frameNow();
    if (!frame) return;
    const store = async () => {
      const { action, samples } = await call("answer", { entries: [entryOf(frame)], verdict });
      if (samples.length) done.current.push(action);
      if (verdict && !curve.steps.includes(frame)) call("score", { sample: samples[0] }).catch(() => {});
    };
    change(store, verdict ? `Stored: frame ${frame} as ${verdict}` : `Stored: frame ${frame} has no verdict of its own now`);
  };
  const blur = async () => {
    const frame = player.frameNow();
    if (!frame) return;
    player.pause();
    const cardNow = async () => (await call("cards", { entries: [entryOf(frame)] }))[0];
    await save(async () => {
      const first = await cardNow();
      if (!first.path) throw new Error(first.problem);
      await call("score", { sample: first.sample }); // its heatmap proposes the first region
      setBlurring(await cardNow());
    }).catch((error) => setProblem(error.message));
  };
  const undo = () => change(() => done.current.length && call("undo", { action: done.current.pop() }), "");
  const jump = (backwards) => {
    const bests = curve.sightings.map((sighting) => stepAt(sighting.best_seconds, curve.rate));
    const frame = player.frameNow();
    const target = backwards ? bests.findLast((best) => best < frame) ?? bests.at(-1) : bests.find((best) => best > frame) ?? bests[0];
    if (target) player.seek(target);
  };
  const actions = {
    ...Object.fromEntries(Object.entries(VERDICT_KEYS).map(([key, verdict]) => [key, () => answer(verdict)])),
    n: (event) => jump(event.shiftKey),
    z: undo,
    x: () => answer(null),
    b: blur,
    h: () => setHeat({ ...heat, shown: !heat.shown }),
  };
  // The curator's clicks go to the player as often as to us, so we listen on the whole viewer.
  React.useEffect(() => {
    const listen = (event) => curve && !blurring && handleKey(event, actions);
    window.addEventListener("keydown", listen, true);
    return () => window.removeEventListener("keydown", listen, true);
  });

  if (!curve) return h(Centred, null, problem ? h(Note, null, problem) : h(mui.CircularProgress));
  const span = Math.max(1, curve.last_frame - 1);
  const seek = ({ clientX, currentTarget }) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    player.seek(Math.round(1 + span * clamp((clientX - left) / width, 0, 1)));
  };
  const scored = lastAtOrBefore(curve.steps, player.frame);
  const score = curve.steps[scored] === player.frame ? `, scored ${curve.probabilities[scored].toFixed(2)}` : "";
  const remark = !curve.frames.length ? "Not scored yet: run Score footage." : curve.stale ? "These scores are from an older model." : "";
  return h(
    mui.Stack,
    { spacing: 1, "data-cy": "mwd-timeline", sx: { position: "absolute", inset: 0, p: 1.5, overflow: "auto", color: "text.primary" } },
    blurring && ReactDOM.createPortal(
      h(
        "div",
        { style: { position: "fixed", inset: 0, zIndex: ABOVE_THE_VIEWER }, onClick: (event) => event.stopPropagation() },
        h(BlurEditor, { card: blurring, call, large: true, onAccepted: () => change(async () => {}, "Stored: a blurred negative"), onClose: () => setBlurring(null) }),
      ),
      document.querySelector("[data-cy=modal]"),
    ),
    h(Problem, { text: problem, onClose: () => setProblem(null) }),
    h(
      Row,
      null,
      verdictButtons(answer, !player.frame),
      h(Button, { label: "Undo", hotkey: "Z", onClick: undo }),
      h(Button, { label: "Withdraw", hotkey: "X", disabled: !player.frame, onClick: actions.x }),
      h(Button, { label: "Blur", hotkey: "B", disabled: !player.frame, onClick: blur }),
      h(Button, { label: "Next sighting", hotkey: "N", disabled: !curve.sightings.length, onClick: () => jump(false) }),
      h(HeatmapControls, { ...heat, onChange: setHeat }),
      player.frame && h(Note, { "data-cy": "mwd-frame" }, `Frame ${player.frame}, ${clock((player.frame - 1) / curve.rate)}${score}`),
      h(Note, { "data-cy": "mwd-stored" }, saving ? "Saving…" : stored || remark),
    ),
    h(
      "svg",
      {
        viewBox: `1 -0.03 ${span} 1.25`,
        preserveAspectRatio: "none",
        "data-cy": "mwd-curve",
        style: { flex: 1, minHeight: 50, width: "100%", cursor: "pointer", overflow: "visible" },
        onPointerDown: seek,
        onPointerMove: (event) => event.buttons && seek(event),
      },
      h(Curve, { curve }),
      player.frame && h("line", { x1: player.frame, x2: player.frame, y2: 1.2, stroke: "currentColor", vectorEffect: "non-scaling-stroke" }),
    ),
  );
}
