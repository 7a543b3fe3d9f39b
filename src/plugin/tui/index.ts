import type { TuiPluginModule } from "@opencode-ai/plugin/tui";
import { sidebar } from "./sidebar.ts";
import { pickWorker } from "./worker-picker.ts";

export default {
  id: "opencode-team-relay",
  async tui(api) {
    api.slots.register({
      // OpenCode's own sections begin with the context's at 100.
      order: 150,
      slots: { sidebar_content: (_, props) => sidebar(api, () => props.session_id) },
    });
    api.keymap.registerLayer({
      commands: [
        {
          name: "team-relay.workers",
          title: "Open a worker's session",
          category: "Team",
          namespace: "palette",
          slashName: "team-workers",
          run: () => void pickWorker(api),
        },
      ],
    });
  },
} satisfies TuiPluginModule;
