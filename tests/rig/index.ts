export { call, httpError, say } from "../../src/cli/demo/scripted-model-reply.ts";
export { eventually } from "./eventually.ts";
export { fixSum, sampleFiles } from "./project.ts";
export { calls, cut, gate, hang, unfinished, usageLimit, workspaceId } from "./replies.ts";
export { defaultVersion, useRig } from "./rig.ts";
export { ask, edit, patch, read, shell, write } from "./tools.ts";
