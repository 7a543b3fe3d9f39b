import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { Skill } from "@opencode/plugin";
import type { SessionContext } from "@opencode/plugin/promise/session";
import { isSupported, supportedVersions } from "../../client/opencode-versions.ts";
import { activity } from "../process-state.ts";
import { toolsetFor } from "../tools/toolset.ts";
import { isWorker } from "../worker-tools.ts";
import { type Context, toastChannel } from "./api.ts";
import { addCommands } from "./commands.ts";
import type { OpenDirectory } from "./directory.ts";
import { addTools, toolOffers } from "./tools.ts";
import { addWorkerHooks } from "./worker-hooks.ts";
import { trimWorkerRequest } from "./worker-requests.ts";
import { addWorkerAgents } from "./workers.ts";

/** The plugin in one of OpenCode 2's directories. Returns its cleanup. */
export async function setup(context: Context): Promise<() => Promise<void>> {
  const { version } = context.app;
  // OpenCode shows why a plugin did not load.
  if (!isSupported(version))
    throw new Error(`This is OpenCode ${version}. ${supportedVersions} Run \`opencode upgrade\`.`);

  const toolset = await toolsetFor(context.location.directory, context.options);
  const { events } = await context.rpc.register(toastChannel, {});
  const opened = import("./directory.ts").then(({ openDirectory }) =>
    openDirectory({ context, toast: (toast) => events.emit("toast", toast) }, toolset.prefix),
  );
  // If `opened` rejects, so does this function, and OpenCode shows why.
  followEvents(context, opened).catch(() => undefined);

  await addWorkerAgents(context);
  await addSkill(context);
  await addCommands(context, opened);
  await addTools(context, toolset, opened);
  await addWorkerHooks(context, opened);

  await context.session.hook("prompt", async ({ sessionID, metadata }) => {
    // The relay's bookkeeping must not fail a user's prompt.
    if (!metadata?.teamRelay) await (await opened).notePrompt(sessionID).catch(() => undefined);
  });
  await context.session.hook("model.request", async ({ sessionID, kind }) => {
    if (kind !== "title") await activity.admit(sessionID);
  });
  const offerTools = toolOffers(context, toolset);
  async function prepare(request: SessionContext): Promise<void> {
    if (isWorker(request.sessionID)) trimWorkerRequest(request);
    await offerTools(request);
  }
  await context.session.hook("compaction", prepare);
  await context.session.hook("generate", prepare);
  await context.session.hook("context", async (request) => {
    await prepare(request);
    const [first] = request.messages[0]?.content ?? [];
    if (first?.type !== "text" || !first.text.startsWith("<conversation-checkpoint>")) return;
    for (const text of await (await opened).instance.orientation(request.sessionID))
      request.system.push({ type: "text", text });
  });

  await opened;
  return async () => (await opened).close();
}

/** OpenCode ends the stream when it unloads the plugin. */
async function followEvents(context: Context, opened: Promise<OpenDirectory>): Promise<void> {
  let wasUnloaded = false;
  for await (const event of context.event.subscribe()) {
    wasUnloaded ||=
      event.type === "location.shutdown" && event.location?.directory === context.location.directory;
    (await opened).take(event);
  }
  // The directory is still there, so the plugin is being restarted, or was taken out of the config.
  if (!wasUnloaded) (await opened).leaveUnlessReloaded();
}

async function addSkill(context: Context): Promise<void> {
  const path = fileURLToPath(new URL("../skills/relay-room/SKILL.md", import.meta.url));
  const [, name, description, content] =
    /^name: (.*?)\r?\ndescription: (.*?)\r?\n---\s*(.*)/ms.exec(readFileSync(path, "utf8")) ?? [];
  await context.skill.transform((skills) =>
    skills.add({ id: name, name, description, path, content } as Skill.Info),
  );
}
