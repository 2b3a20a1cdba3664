// Background jobs, as the panels show them.
const { React, __mui__: mui } = window;
const { Button, ERROR, Note, Row, h, usePolling } = await window.mwdLoad("kit.js");

const POLL_MILLISECONDS = 1500;
const UNDER_WAY = ["queued", "running", "stopping"];
const RESUMABLE = ["failed", "cancelled", "interrupted"];

/** Follows the survey's jobs, and calls `onFinished` when one ends. */
export function useJobs(call, onFinished) {
  const [jobs, setJobs] = React.useState({ list: [], workers: true });
  const ended = React.useRef(null);
  const endedBefore = React.useRef(null);
  const refresh = async () => {
    const { jobs: list, workers } = await call("job_list");
    const ids = list.filter((job) => !UNDER_WAY.includes(job.state)).map((job) => job.id);
    if (ended.current && ids.some((id) => !ended.current.includes(id))) onFinished();
    ended.current = ids;
    endedBefore.current ??= ids;
    setJobs({ list: list.map((job) => ({ ...job, isNew: !endedBefore.current.includes(job.id) })), workers });
  };
  usePolling(refresh, POLL_MILLISECONDS, [call]);
  return { ...jobs, refresh };
}

/** An older job that has ended keeps to one line until it is clicked, so that the charts stay in sight. */
function Job({ job, isLatest, onAct }) {
  const [unfolded, setUnfolded] = React.useState(false);
  const folded = !isLatest && !unfolded && !UNDER_WAY.includes(job.state);
  const bar = job.fraction == null ? {} : { variant: "determinate", value: 100 * job.fraction };
  return h(
    "div",
    { "data-cy": "mwd-job", "data-state": job.state },
    h(
      Row,
      { justifyContent: "space-between" },
      h(mui.Typography, { variant: "body2", sx: job.state === "failed" ? { color: "#fff", bgcolor: ERROR, px: 0.5, borderRadius: 0.5 } : {} }, `${job.label} · ${job.state}`),
      ["queued", "running"].includes(job.state) && h(Button, { label: "Cancel", onClick: () => onAct("cancel", job.id) }),
      RESUMABLE.includes(job.state) && h(Button, { label: "Resume", onClick: () => onAct("resume", job.id) }),
    ),
    job.state === "running" && h(mui.LinearProgress, { ...bar, sx: { my: 0.5 } }),
    h(Note, { noWrap: folded, sx: { cursor: folded ? "pointer" : "auto", overflowWrap: "anywhere" }, onClick: () => setUnfolded(true) }, job.message),
  );
}

export function Jobs({ jobs, onAct }) {
  return h(
    mui.Stack,
    { spacing: 1 },
    !jobs.workers && h(Note, null, "Long jobs stop if you leave the page. For background jobs, start the App with: mwd app"),
    jobs.list.map((job, index) => h(Job, { key: job.id, job, isLatest: index === 0, onAct })),
  );
}
