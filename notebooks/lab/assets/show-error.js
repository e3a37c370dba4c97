// A JupyterLab extension. Run All scrolls to the notebook's end, so this scrolls back to the cell that stopped it.
// It has the shape of a webpack container, which is how Lab loads extensions, and needs no build.
(() => {
  /** @type {any} Lab's own packages, by name and version. */
  let packages;

  /** @param {unknown} _ @param {any} executed */
  function showError(_, { notebook, cell, success }) {
    const error = success ? null : cell.node.querySelector(".jp-Cell-outputArea");
    const hasError = error && cell.model.outputs.toJSON().at(-1)?.output_type === "error";
    if (!hasError || notebook.mode === "edit") return;
    // Lab scrolls once more as the run ends.
    setTimeout(async () => {
      const index = notebook.widgets.indexOf(cell);
      if (Math.abs(notebook.activeCellIndex - index) > 1) {
        notebook.activeCellIndex = index;
        await notebook.scrollToItem(index, "end");
      }
      error.scrollIntoView({ block: "nearest" });
    }, 200);
  }

  async function activate() {
    const [notebook] = Object.values(packages["@jupyterlab/notebook"]);
    const { NotebookActions } = (await notebook.get())();
    NotebookActions.executed.connect(showError);
  }

  const lab = /** @type {any} */ (window);
  lab._JUPYTERLAB ??= {};
  lab._JUPYTERLAB["show-error"] = {
    init: (/** @type {unknown} */ shared) => (packages = shared),
    get: async () => () => ({ __esModule: true, default: { id: "show-error:plugin", autoStart: true, activate } }),
  };
})();
