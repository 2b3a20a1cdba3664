// The Timeline panel: an open video's probability curve, to seek by, to mark frames from and to bound its counted time.
const { React, ReactDOM, recoil, __fos__: state, __mui__: mui } = window;
const kit = await window.mwdLoad("kit.js");
const { Button, Centred, Note, Problem, Row, VerdictButtons, WHOLE_PANEL } = kit;
const { clock, h, handleKey, verdictActions } = kit;
const { messageOf, useCall } = await window.mwdLoad("requests.js");
const { HeatmapControls, useHeat } = await window.mwdLoad("picture.js");
const { StatusLine, UndoButton, changedSomething, useHistory } = await window.mwdLoad("history.js");
const { BlurEditor } = await window.mwdLoad("review_blur.js");
const { SEARCHED, SearchEditor } = await window.mwdLoad("review_search.js");
const { leaveViewerFor } = await window.mwdLoad("datasets.js");
const { hasPicture } = await window.mwdLoad("review_card.js");
const { CurveChart, stepAt } = await window.mwdLoad("timeline_curve.js");
const { isProposed } = await window.mwdLoad("deployments_table.js");
const { CountedTime, DeploymentBar, secondsAt } = await window.mwdLoad("timeline_counted.js");
const { useHeatmapOverlay, usePlayer, useTimelineLayout } = await window.mwdLoad("timeline_player.js");

/**
 * @import {PictureCard} from "./review_card.js"
 * @import {Curve} from "./timeline_curve.js"
 */

const ABOVE_THE_VIEWER = 2 ** 31 - 1;
const NEAR_ENOUGH_SECONDS = 0.2;

export default function Timeline() {
  const { sample } = recoil.useRecoilValue(state.modalSample);
  const isVideo = sample._media_type === "video" || Boolean(sample._sample_id && sample.frame_number);
  const { show, hide } = useTimelineLayout();
  // The App keeps one layout for the viewers of all datasets.
  React.useEffect(() => (isVideo ? show() : hide()), [isVideo]);
  const video = sample._sample_id ?? sample._id;
  return isVideo && h(VideoTimeline, { key: video, video });
}

/** @param {React.PropsWithChildren} props */
function OverTheViewer({ children }) {
  const cover = h(
    "div",
    {
      style: { position: "fixed", inset: 0, zIndex: ABOVE_THE_VIEWER },
      onClick: (event) => event.stopPropagation(),
    },
    children,
  );
  return ReactDOM.createPortal(cover, document.querySelector("[data-cy=modal]") ?? document.body);
}

/** @param {{curve: Curve, frame: number}} props */
function FrameNote({ curve, frame }) {
  const probability = curve.probabilities[curve.steps.lastIndexOf(frame)];
  const score = probability === undefined ? "" : `, scored ${probability.toFixed(2)}`;
  return h(Note, { "data-cy": "mwd-frame" }, `Frame ${frame}, ${clock((frame - 1) / curve.rate)}${score}`);
}

/** @type {(curve: Curve, frame: number) => Payload.Entry} */
function entryOf({ video, seconds, steps, rate }, frame) {
  return { video, seconds: seconds[steps.lastIndexOf(frame)] ?? Number(((frame - 1) / rate).toFixed(6)) };
}

/**
 * A scored frame is in the index, so a search from it need not wait for the encoder.
 * @type {(curve: Curve, frame: number) => number}
 */
function scoredNear({ steps, rate }, frame) {
  const near = steps.filter((step) => Math.abs(step - frame) <= NEAR_ENOUGH_SECONDS * rate);
  return near.sort((one, other) => Math.abs(one - frame) - Math.abs(other - frame))[0] ?? frame;
}

async function reviewWhatWasFound() {
  window.dispatchEvent(new Event(SEARCHED));
  await leaveViewerFor("mwd_review");
}

/** @type {(curve: Curve, frame: number, backwards: boolean) => number | undefined} */
function nextSighting({ sightings, rate }, frame, backwards) {
  const bests = sightings.map((sighting) => stepAt(sighting.best_seconds, rate));
  if (backwards) return bests.findLast((best) => best < frame) ?? bests.at(-1);
  return bests.find((best) => best > frame) ?? bests[0];
}

/** @param {{video: string}} props */
function VideoTimeline({ video }) {
  const call = useCall("mwd_timeline");
  const [blurring, setBlurring] = React.useState(/** @type {PictureCard | null} */ (null));
  const [example, setExample] = React.useState(/** @type {PictureCard | null} */ (null));
  const [curve, setCurve] = React.useState(/** @type {Curve | null} */ (null));
  const [deployment, setDeployment] = React.useState(/** @type {Payload.DeploymentTimeline | null} */ (null));
  const [problem, setProblem] = React.useState(/** @type {string | null} */ (null));
  const [stored, setStored] = React.useState("");
  const [heat, setHeat] = useHeat();
  const history = useHistory(call);
  const player = usePlayer();
  useHeatmapOverlay(player.looker, curve, heat, (first, last) => call("heatmaps", { video, first, last }));
  const fail =
    (prefix = "") =>
    (/** @type {unknown} */ error) =>
      setProblem(prefix + messageOf(error));

  const loadDeployment = () => call("deployment", { video }).then(setDeployment);
  React.useEffect(() => {
    call("curve", { video })
      .then((loaded) =>
        setCurve({ ...loaded, video, steps: loaded.seconds.map((time) => stepAt(time, loaded.rate)) }),
      )
      .then(loadDeployment)
      .catch(fail());
  }, [call, video]);

  /** @param {string} words */
  const showChange = async (words) => {
    const verdicts = await call("verdicts", { video }).catch(fail());
    if (verdicts) setCurve((now) => now && { ...now, verdicts });
    setStored(words);
    const { start_by, end_by, soak_seconds } = deployment?.facts ?? {};
    if (start_by || end_by || soak_seconds) loadDeployment().catch(fail()); // the verdict may lie outside
  };
  /** @param {string} words */
  const showAllAnew = async (words) => {
    const [{ sightings, verdicts }] = await Promise.all([call("curve", { video }), loadDeployment()]);
    setCurve((now) => now && { ...now, sightings, verdicts });
    setStored(words);
  };
  /** @type {(edges: Record<string, string>, confirm?: boolean) => Promise<void>} */
  const countTime = (edges, confirm = false) => {
    const store = async () => {
      const change = await history.track(call("count_time", { video, edges, confirm }), (one) => one.changed);
      setProblem(null);
      await showAllAnew(change.words);
    };
    return history.save(store).catch(fail("Not stored. "));
  };
  /** @type {import("./timeline_counted.js").OnMove} */
  const moveEdge = async (edge, share) =>
    deployment && countTime({ [edge]: secondsAt(deployment, share).toFixed(3) });
  /** @param {import("./timeline_counted.js").Edge} edge */
  const moveEdgeHere = (edge) => {
    const frame = player.frameNow();
    if (curve && frame) moveEdge(edge, (frame - (edge === "start" ? 1 : 0)) / curve.last_frame);
  };
  /** @param {Payload.Verdict | null} verdict */
  const answer = (verdict) => {
    const frame = player.frameNow();
    if (!curve || !frame) return;
    const store = async () => {
      const request = call("answer", { entries: [entryOf(curve, frame)], verdict });
      const { samples } = await history.track(request, changedSomething);
      if (verdict && !curve.steps.includes(frame)) call("score", { sample: samples[0] }).catch(() => {});
      await showChange(
        `Stored: frame ${frame} ${verdict ? `as ${verdict}` : "has no verdict of its own now"}`,
      );
    };
    history.save(store).catch(fail("Not stored. "));
  };
  /** @param {Payload.Entry} entry */
  const cardOf = async (entry) => {
    const [card] = await call("cards", { entries: [entry] });
    if (!hasPicture(card)) throw new Error(card.problem ?? undefined);
    return card;
  };
  const find = () => {
    const frame = player.frameNow();
    if (!curve || !frame) return;
    player.pause();
    history.save(() => cardOf(entryOf(curve, scoredNear(curve, frame)))).then(setExample, fail());
  };
  const blur = () => {
    const frame = player.frameNow();
    if (!curve || !frame) return;
    player.pause();
    const fetchCard = () => cardOf(entryOf(curve, frame));
    const openEditor = async () => {
      await call("score", { sample: (await fetchCard()).sample }); // its heatmap proposes the first region
      setBlurring(await fetchCard());
    };
    history.save(openEditor).catch(fail());
  };
  const undo = () =>
    history.save(async () => showAllAnew((await history.undo()).words)).catch(fail("Not undone. "));
  /** @param {boolean} backwards */
  const jump = (backwards) => {
    const target = curve && nextSighting(curve, player.frameNow() ?? 0, backwards);
    if (target) player.seek(target);
  };
  /** @type {import("./kit.js").Actions} */
  const actions = {
    ...verdictActions(answer),
    n: (event) => jump(event.shiftKey),
    z: undo,
    x: () => answer(null),
    b: blur,
    f: find,
    i: () => moveEdgeHere("start"),
    o: () => moveEdgeHere("end"),
    c: deployment && isProposed(deployment.facts) ? () => countTime({}, true) : undefined,
    h: () => setHeat({ ...heat, shown: !heat.shown }),
  };
  // The curator's clicks go to the player as often as to us, so we listen on the whole viewer.
  React.useEffect(() => {
    /** @param {KeyboardEvent} event */
    const listen = (event) => curve && !blurring && !example && handleKey(event, actions);
    window.addEventListener("keydown", listen, true);
    return () => window.removeEventListener("keydown", listen, true);
  });

  if (!curve) return h(Centred, null, problem ? h(Note, null, problem) : h(mui.CircularProgress));
  const { frame } = player;
  const remark = !curve.frames.length
    ? "Not scored yet: run Score footage."
    : curve.stale
      ? "These scores are from an older model."
      : "";
  const editor =
    blurring &&
    h(BlurEditor, {
      card: blurring,
      call,
      history,
      large: true,
      onAccepted: () => history.save(() => showChange("Stored: a blurred negative")),
      onUndo: undo,
      onClose: () => setBlurring(null),
    });
  const search =
    example &&
    h(SearchEditor, {
      card: example,
      call,
      history,
      large: true,
      onFound: reviewWhatWasFound,
      onClose: () => setExample(null),
    });
  const toolBar = h(
    Row,
    null,
    h(VerdictButtons, { onAnswer: answer, disabled: !frame }),
    h(UndoButton, { history, onClick: undo }),
    h(Button, { label: "Withdraw", hotkey: "X", disabled: !frame, onClick: () => answer(null) }),
    h(Button, { label: "Blur", hotkey: "B", disabled: !frame, onClick: blur }),
    h(Button, { label: "Find alike", hotkey: "F", disabled: !frame, onClick: find }),
    h(Button, {
      label: "Next sighting",
      hotkey: "N",
      disabled: !curve.sightings.length,
      onClick: () => jump(false),
    }),
    h(HeatmapControls, { heat, onChange: setHeat }),
    frame && h(FrameNote, { curve, frame }),
    h(StatusLine, { history, text: history.saving ? "Saving…" : stored || remark }),
  );
  /** @param {number} share */
  const seekToShare = (share) => player.seek(Math.round(1 + share * (curve.last_frame - 1)));
  const chart = h(
    "div",
    { style: { position: "relative", flex: 1, minHeight: 50 } },
    h(CurveChart, { curve, frame, onSeek: seekToShare }),
    deployment && h(CountedTime, { deployment, onMove: moveEdge, onSeek: seekToShare }),
  );
  return h(
    mui.Stack,
    { spacing: 1, "data-cy": "mwd-timeline", sx: { ...WHOLE_PANEL, p: 1.5 } },
    (editor || search) && h(OverTheViewer, null, editor || search),
    h(Problem, { text: problem, onClose: () => setProblem(null) }),
    toolBar,
    chart,
    deployment &&
      h(DeploymentBar, {
        deployment,
        onConfirm: () => countTime({}, true),
        onReject: countTime,
      }),
  );
}
