// Our part of the sample viewer's tool bar.
const { React, recoil, __fos__: state } = window;
const { Button, h } = await window.mwdLoad("kit.js");
const { default: Playback } = await window.mwdLoad("playback.js");
const { useTimelineLayout } = await window.mwdLoad("timeline_player.js");

export default function ViewerActions() {
  const { sample } = recoil.useRecoilValue(state.modalSample);
  const { show: showTimeline } = useTimelineLayout();
  if (!sample.mwd_thumbnail) return null;
  return h(
    React.Fragment,
    null,
    h(Playback),
    h(Button, { label: "Timeline", onClick: showTimeline, "data-cy": "mwd-show-timeline" }),
  );
}
