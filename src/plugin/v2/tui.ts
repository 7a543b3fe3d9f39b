import type { Context } from "@opencode/plugin/tui/context";
import { toastOf } from "../conversions.ts";
import type { Screen } from "../tui/screen.ts";
import { sidebar } from "../tui/sidebar.ts";
import { pickWorker, workersCommand } from "../tui/worker-picker.ts";
import { TOAST_EVENT } from "./api.ts";

/** The plugin's part in OpenCode 2's TUI. Returns its cleanup. */
export function setup(context: Context): () => void {
  const { ui, data, keymap } = context;
  const screen: Screen = {
    colour(name) {
      const { text } = context.theme;
      return name === "text" ? text.base : name === "textMuted" ? text.muted : text.feedback[name].base;
    },
    currentSession() {
      const route = ui.router.current();
      return route.type === "session" ? route.sessionID : undefined;
    },
    openSession: (sessionID) => ui.router.navigate({ type: "session", sessionID }),
    toast: (message) => ui.toast.show({ message }),
    choose: (title, options, onChoice) =>
      void ui.dialog.select({ title, options }).then((value) => value !== undefined && onChoice(value)),
  };

  ui.slot({ append: "sidebar.content", render: (props) => sidebar(screen, () => props.sessionID) });
  ui.slot({
    append: "app",
    // A layer of commands needs a component to belong to.
    render() {
      const slash = { name: workersCommand.slash };
      keymap.layer(() => ({
        mode: "global",
        commands: [{ ...workersCommand, slash, palette: true, run: () => pickWorker(screen) }],
      }));
      return null;
    },
  });

  return data.listen(({ details: event }) => {
    // A question that a plugin asks names no location, and the TUI would not notice it.
    if (event.type === "form.created" && !event.location) {
      const { sessionID } = event.data.form;
      data.session.form.invalidate(sessionID);
      data.session.form.sync(sessionID).catch(() => undefined);
    }
    if (event.type !== TOAST_EVENT) return;
    // One service sends the events of all projects.
    const shown = data.session.get(data.session.root(screen.currentSession() ?? ""))?.location;
    const { directory } = shown ?? data.location.default();
    if (event.location.directory === directory)
      ui.toast.show(toastOf({ message: event.data.message, variant: event.data.variant }));
  });
}
