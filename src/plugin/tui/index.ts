import { tui } from "../v1/tui.ts";
import { setup } from "../v2/tui.ts";

/** The `./tui` export. OpenCode 1 calls `tui`, and OpenCode 2 calls `setup`. */
export default { id: "opencode-team-relay", tui, setup };
