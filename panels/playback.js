// When the open video's proxy is missing, has it made and shows how far that is.
const { React, ReactDOM, recoil, __fos__: state, __mui__: mui } = window;
const { h } = await window.mwdLoad("kit.js");
const { PLUGIN, mediaUrl, messageOf, pause, post } = await window.mwdLoad("requests.js");

/** @typedef {{progress?: number, error?: string}} Status */

/** @type {(datasetName: string, sampleId: string, onProgress: (share: number) => void) => Promise<void>} */
async function makeProxy(datasetName, sampleId, onProgress) {
  const response = await post("/operators/execute/generator", {
    operator_uri: `${PLUGIN}/make_playable`,
    dataset_name: datasetName,
    current_sample: sampleId,
    params: { scope: "open" },
  });
  if (!response.body) throw new Error(`The server answered ${response.status}.`);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (unread + chunk.value).split("\n");
    unread = lines.pop() ?? "";
    for (const line of lines.filter(Boolean)) {
      /** @type {{variant?: string, message?: string, progress?: number}} */
      const params = JSON.parse(line).body?.params ?? {};
      if (params.variant === "error") throw new Error(params.message);
      if (params.progress) onProgress(params.progress);
    }
  }
}

/** @param {Status} props */
function Cover({ progress = 0, error }) {
  const sx = { position: "absolute", inset: 0, zIndex: 1000, bgcolor: "background.paper" };
  return h(
    mui.Stack,
    { spacing: 2, alignItems: "center", justifyContent: "center", sx, "data-cy": "mwd-playback" },
    h(mui.Typography, null, error ?? "Browsers cannot play this file, so a playable copy is being made."),
    !error && h(mui.LinearProgress, { variant: "determinate", value: 100 * progress, sx: { width: 320 } }),
  );
}

export default function Playback() {
  const { sample } = recoil.useRecoilValue(state.modalSample);
  const datasetName = recoil.useRecoilValue(state.datasetName);
  const setMediaField = recoil.useSetRecoilState(state.selectedMediaField(true));
  const [status, setStatus] = React.useState(/** @type {Status | null} */ (null));
  const proxy = sample.mwd_shown?.endsWith(".mp4") ? sample.mwd_shown : null;

  React.useEffect(() => {
    if (!proxy) return undefined;
    let open = true;
    /** @param {Status | null} next */
    const show = (next) => open && setStatus(next);
    (async () => {
      const found = await fetch(mediaUrl(proxy), { method: "HEAD" });
      if (found.ok) return;
      show({ progress: 0 });
      // Someone who is only leafing past a video should not start its transcoding.
      await pause(500);
      if (!open) return;
      await makeProxy(datasetName, sample._sample_id ?? sample._id, (progress) => show({ progress }));
      if (!open) return;
      // The player gave up on the missing file. It starts afresh when its media field changes.
      setMediaField("mwd_thumbnail");
      await pause(200);
      setMediaField("mwd_shown");
      show(null);
    })().catch((error) => show({ error: messageOf(error) }));
    return () => {
      open = false;
      setStatus(null);
    };
  }, [proxy]);

  const player = document.querySelector("[data-cy=modal-looker-container]");
  return status && player && ReactDOM.createPortal(h(Cover, status), player);
}
