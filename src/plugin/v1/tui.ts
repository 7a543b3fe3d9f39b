import type { TuiPluginApi } from "@opencode-ai/plugin/tui";
import type { Screen } from "../tui/screen.ts";
import { sidebar } from "../tui/sidebar.ts";
import { pickWorker, workersCommand } from "../tui/worker-picker.ts";

/** The plugin's part in OpenCode 1's TUI. */
export async function tui({ slots, keymap, route, theme, ui }: TuiPluginApi): Promise<void> {
  const screen: Screen = {
    colour: (name) => theme.current[name],
    currentSession() {
      const sessionID = "params" in route.current ? route.current.params?.sessionID : undefined;
      return typeof sessionID === "string" ? sessionID : undefined;
    },
    openSession: (sessionID) => route.navigate("session", { sessionID }),
    toast: (message) => ui.toast({ message }),
    choose: (title, options, onChoice) =>
      ui.dialog.replace(() =>
        ui.DialogSelect({
          title,
          options,
          onSelect({ value }) {
            ui.dialog.clear();
            onChoice(value);
          },
        }),
      ),
  };

  slots.register({
    // OpenCode's own sections begin with the context's at 100.
    order: 150,
    slots: { sidebar_content: (_, props) => sidebar(screen, () => props.session_id) },
  });
  const { id: name, title, group: category, slash: slashName } = workersCommand;
  keymap.registerLayer({
    commands: [
      { name, title, category, slashName, namespace: "palette", run: () => void pickWorker(screen) },
    ],
  });
}
