// Background jobs, as the panels show them.
const { React, __mui__: mui } = window;
const { Button, ERROR, Note, Row, h } = await window.mwdLoad("kit.js");
const { usePolling } = await window.mwdLoad("requests.js");

/** @typedef {(action: "cancel" | "resume", job: string) => Promise<unknown>} OnAct */

const POLL_MILLISECONDS = 1500;
const UNDER_WAY = ["queued", "running", "stopping"];
const RESUMABLE = ["failed", "cancelled", "interrupted"];
const FAILED = { color: "#fff", bgcolor: ERROR, px: 0.5, borderRadius: 0.5 };

/** @param {Payload.JobRow} job */
export const isCancellable = (job) => job.state === "queued" || job.state === "running";

/**
 * Follows the survey's jobs, and calls `onFinished` when one ends.
 * @param {Payload.Call<"mwd_survey">} call
 * @param {() => void} onFinished
 */
export function useJobs(call, onFinished) {
  const [jobs, setJobs] = React.useState(/** @type {Payload.JobList} */ ({ jobs: [], workers: true }));
  const ended = React.useRef(/** @type {string[] | null} */ (null));
  const endedBefore = React.useRef(/** @type {string[] | null} */ (null));
  const refresh = async () => {
    const now = await call("job_list");
    const ids = now.jobs.filter((job) => !UNDER_WAY.includes(job.state)).map((job) => job.id);
    if (ended.current && ids.some((id) => !ended.current?.includes(id))) onFinished();
    ended.current = ids;
    endedBefore.current ??= ids;
    setJobs(now);
  };
  usePolling(refresh, POLL_MILLISECONDS, [call]);
  /** @type {OnAct} */
  const act = (action, job) => call(action, { job }).then(refresh);
  const list = jobs.jobs.map((job) => ({ ...job, isNew: !endedBefore.current?.includes(job.id) }));
  return { list, workers: jobs.workers, act };
}

/**
 * An older job that has ended keeps to one line until it is clicked, so that the charts stay in sight.
 * @param {{job: Payload.JobRow, isLatest: boolean, onAct: OnAct}} props
 */
function Job({ job, isLatest, onAct }) {
  const [unfolded, setUnfolded] = React.useState(false);
  const folded = !isLatest && !unfolded && !UNDER_WAY.includes(job.state);
  const heading = h(
    Row,
    { justifyContent: "space-between" },
    h(
      mui.Typography,
      { variant: "body2", sx: job.state === "failed" ? FAILED : {} },
      `${job.label} · ${job.state}`,
    ),
    isCancellable(job) && h(Button, { label: "Cancel", onClick: () => onAct("cancel", job.id) }),
    RESUMABLE.includes(job.state) && h(Button, { label: "Resume", onClick: () => onAct("resume", job.id) }),
  );
  const bar = h(mui.LinearProgress, {
    variant: job.fraction == null ? "indeterminate" : "determinate",
    value: 100 * (job.fraction ?? 0),
    sx: { my: 0.5 },
  });
  const sx = { cursor: folded ? "pointer" : "auto", overflowWrap: "anywhere" };
  return h(
    "div",
    { "data-cy": "mwd-job", "data-state": job.state },
    heading,
    job.state === "running" && bar,
    h(Note, { noWrap: folded, sx, onClick: () => setUnfolded(true) }, job.message),
  );
}

/** @param {{list: Payload.JobRow[], workers: boolean, onAct: OnAct}} props */
export function Jobs({ list, workers, onAct }) {
  return h(
    mui.Stack,
    { spacing: 1 },
    !workers &&
      h(Note, null, "Long jobs stop if you leave the page. For background jobs, start the App with: mwd app"),
    list.map((job, index) => h(Job, { key: job.id, job, isLatest: index === 0, onAct })),
  );
}
