// Registers our components at once, and loads each one's module when it is first shown.
{
  const { React, __fop__: plugins, __foo__: operators } = window;
  const folder = new URL(".", /** @type {HTMLScriptElement} */ (document.currentScript).src);
  const fresh = `?t=${Date.now()}`; // or browsers would keep the modules of an older release
  window.mwdLoad = (file) => import(new URL(file + fresh, folder).href); // how modules import each other
  // On a first visit, FiftyOne's tip about its paid edition would cover the Survey panel.
  localStorage.setItem("fiftyone-enterprise-tooltip-seen", "true");
  const modules = /** @type {const} */ ({
    MwdViewerActions: "viewer_actions.js",
    MwdSurvey: "survey.js",
    MwdReview: "review.js",
    MwdTimeline: "timeline.js",
    MwdDeployments: "deployments.js",
    MwdCount: "count.js",
    MwdIdentify: "identify.js",
  });

  for (const [name, file] of Object.entries(modules)) {
    /** @type {() => Promise<{default: React.FC}>} */
    const load = () => window.mwdLoad(file);
    const Loaded = React.lazy(load);
    const component = () =>
      React.createElement(React.Suspense, { fallback: null }, React.createElement(Loaded));
    plugins.registerComponent({
      name,
      label: name,
      component,
      type: plugins.PluginComponentType.Component,
      activator: () => true,
    });
  }

  // Only an operator written in JavaScript can place a component in the sample viewer.
  class ViewerActions extends operators.Operator {
    get config() {
      return new operators.OperatorConfig({
        name: "viewer_actions",
        label: "Viewer actions",
        unlisted: true,
      });
    }

    async resolvePlacement() {
      const { Placement, Places, ComponentView } = operators.types;
      return new Placement(Places.SAMPLES_VIEWER_ACTIONS, new ComponentView("MwdViewerActions"));
    }
  }
  operators.registerOperator(ViewerActions, "@fiftyone-mwd/mwd");
}
