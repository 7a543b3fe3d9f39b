// A plugin for OpenCode 2 that kills it once: after a model's last reply is stored, and before the turn's end is.
import { existsSync, rmSync } from "node:fs";

/** Events reach a plugin too late for that, and no hook runs in between. But the turn's end is stored as JSON. */
async function setup({ options: { trigger } }) {
  const { stringify } = JSON;
  JSON.stringify = (value, ...rest) => {
    if (value?.outcome !== "succeeded" || !existsSync(trigger)) return stringify(value, ...rest);
    rmSync(trigger);
    process.kill(process.pid, "SIGKILL");
  };
}

export default { id: "crash-after-answer", setup };
