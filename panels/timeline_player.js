// All that the Timeline needs of FiftyOne's video player, whose seeking and geometry are not documented.
const { React, recoil, __fos__: state } = window;
const { heatmapsOf, paintHeatmap } = await window.mwdLoad("picture.js");

const MAPS_PER_REQUEST = 300;
const TIMELINE = "mwd_timeline";
const STOCK_HEATMAP = "frames.mwd_heatmap";

/**
 * @param {App.Looker | null} looker
 * @returns {looker is Required<App.Looker>}
 */
const isLoaded = (looker) => Boolean(looker?.seekToFrame && looker.state.loaded && looker.state.duration);

/** @type {(step: () => void, dependencies: React.DependencyList) => void} */
function useEveryFrame(step, dependencies) {
  React.useEffect(() => {
    let handle = requestAnimationFrame(function loop() {
      step();
      handle = requestAnimationFrame(loop);
    });
    return () => cancelAnimationFrame(handle);
  }, dependencies);
}

/** @type {(ascending: number[], value: number) => number} */
function lastAtOrBefore(ascending, value) {
  let [low, high] = [0, ascending.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    [low, high] = ascending[middle] <= value ? [middle, high] : [low, middle];
  }
  return low;
}

export function usePlayer() {
  const looker = recoil.useRecoilValue(state.modalLooker);
  const [frame, setFrame] = React.useState(/** @type {number | null} */ (null));
  const frameNow = () => (isLoaded(looker) ? looker.state.frameNumber : null);
  useEveryFrame(() => setFrame(frameNow()), [looker]);
  /** @param {number} number */
  const seek = (number) => isLoaded(looker) && looker.seekToFrame(number);
  return { looker, frame, frameNow, seek, pause: () => isLoaded(looker) && looker.pause() };
}

/**
 * The App draws a heatmap on its own frame only, so it blinks. This one blends between the scored frames.
 * @param {App.Looker | null} looker
 * @param {import("./timeline_curve.js").Curve | null} curve
 * @param {import("./picture.js").Heat} heat
 * @param {(first: number, last: number) => Promise<Payload.Heatmaps | null>} fetchMaps
 */
export function useHeatmapOverlay(looker, curve, heat, fetchMaps) {
  const [stockShown, showStock] = recoil.useRecoilState(
    state.activeField({ modal: true, path: STOCK_HEATMAP }),
  );
  const hidStock = React.useRef(false);
  React.useEffect(() => {
    if (!stockShown) return;
    hidStock.current = true;
    showStock(false);
  }, [stockShown]);
  React.useEffect(() => () => void (hidStock.current && showStock(true)), []);

  const canvas = React.useMemo(
    () => Object.assign(document.createElement("canvas"), { className: "mwd-overlay" }),
    [],
  );
  React.useEffect(() => () => canvas.remove(), [looker]);
  /** @type {Map<number, import("./picture.js").Heatmap[]>} */
  const pages = React.useMemo(() => new Map(), [curve?.frames]);
  /** @param {number} index */
  const mapAt = (index) => {
    const page = Math.floor(index / MAPS_PER_REQUEST);
    if (curve && !pages.has(page) && index < curve.frames.length) {
      const frames = curve.frames.slice(page * MAPS_PER_REQUEST, (page + 1) * MAPS_PER_REQUEST);
      pages.set(page, []);
      fetchMaps(frames[0], frames[frames.length - 1]).then(
        (maps) => maps && pages.set(page, heatmapsOf(maps)),
        () => {},
      );
    }
    return pages.get(page)?.[index % MAPS_PER_REQUEST];
  };

  useEveryFrame(() => {
    const place = isLoaded(looker) && looker.state.transformedMediaBBox;
    if (!place || !curve?.frames.length || !heat.shown) {
      canvas.hidden = true;
      return;
    }
    const index = lastAtOrBefore(curve.steps, looker.state.frameNumber);
    const map = mapAt(index);
    canvas.hidden = !map;
    if (!map) return;
    mapAt(index + MAPS_PER_REQUEST / 3); // fetched before playback gets there
    const [from, to] = [curve.steps[index], curve.steps[index + 1] ?? Infinity];
    const share = Math.max(0, looker.state.frameNumber - from) / Math.max(1, to - from);
    paintHeatmap(canvas, map, mapAt(index + 1), share);
    const host = looker.lookerElement.element;
    if (canvas.parentNode !== host) host.append(canvas);
    const [left, top] = [place[0] - looker.state.windowBBox[0], place[1] - looker.state.windowBBox[1]];
    const box = `left: ${left}px; top: ${top}px; width: ${place[2]}px; height: ${place[3]}px`;
    canvas.style.cssText = `position: absolute; pointer-events: none; opacity: ${heat.opacity}; ${box}`;
  }, [looker, curve?.frames, heat]);
}

/** `show` puts the Timeline under the player. As a tab beside it, it would hide the video. */
export function useTimelineLayout() {
  const { spaces, updateSpaces } = window.__fosp__.useSpaces("fiftyone-modal-spaces");
  /** @type {(node: App.Space) => App.Space[]} */
  const panelsIn = (node) => (node.children?.length ? node.children.flatMap(panelsIn) : [node]);
  const hide = () => {
    const root = spaces.toJSON();
    const children = panelsIn(root).filter((panel) => panel.type !== TIMELINE);
    if (children.length)
      updateSpaces({ id: root.id, type: root.type, children, activeChild: children[0].id });
  };
  const show = () => {
    const root = spaces.toJSON();
    const panels = panelsIn(root);
    const timeline = panels.find((panel) => panel.type === TIMELINE) ?? {
      id: crypto.randomUUID(),
      type: TIMELINE,
      children: [],
    };
    if (root.layout && panels.includes(timeline)) return;
    /** @param {App.Space[]} children */
    const container = (children) => ({
      id: crypto.randomUUID(),
      type: "panel-container",
      children,
      activeChild: children[0].id,
    });
    const children = [container(panels.filter((panel) => panel !== timeline)), container([timeline])];
    updateSpaces({ id: root.id, type: root.type, layout: "vertical", sizes: [0.72, 0.28], children });
  };
  return { show, hide };
}
