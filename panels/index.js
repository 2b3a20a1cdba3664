// Registers our components at once, and loads each one's module when it is first shown.
{
  const { React, __fop__: plugins, __foo__: operators } = window;
  const folder = new URL(".", document.currentScript.src);
  const fresh = `?t=${Date.now()}`; // or browsers would keep the modules of an older release
  const modules = { MwdPlayback: "playback.js" };

  for (const [name, file] of Object.entries(modules)) {
    const Loaded = React.lazy(() => import(new URL(file + fresh, folder)));
    const component = (props) =>
      React.createElement(React.Suspense, { fallback: null }, React.createElement(Loaded, props));
    plugins.registerComponent({
      name,
      label: name,
      component,
      type: plugins.PluginComponentType.Component,
      activator: () => true,
    });
  }

  // Only an operator written in JavaScript can place a component in the sample viewer.
  class WatchPlayback extends operators.Operator {
    get config() {
      return new operators.OperatorConfig({ name: "watch_playback", label: "Watch playback", unlisted: true });
    }

    async resolvePlacement() {
      const { Placement, Places, ComponentView } = operators.types;
      return new Placement(Places.SAMPLES_VIEWER_ACTIONS, new ComponentView("MwdPlayback"));
    }
  }
  operators.registerOperator(WatchPlayback, "@fiftyone-mwd/mwd");
}
