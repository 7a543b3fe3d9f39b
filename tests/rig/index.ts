export { call, httpError, say } from "../../src/cli/demo/scripted-model-reply.ts";
export { eventually } from "./eventually.ts";
export { fixSum, sampleFiles } from "./project.ts";
export { calls, cut, gate, hang, unfinished, usageLimit, workspaceId } from "./replies.ts";
export { useRig } from "./rig.ts";
