import { createHash } from "node:crypto";
import { sleep, systemClock } from "../../contract/clock.ts";
import { messageOf, RelayError } from "../../contract/errors.ts";
import type { KeyedPrompt, Runtime, Session } from "../../host/runtime.ts";
import type { Activity } from "../../host/sessions/activity.ts";
import { exclusively } from "../../host/workspace/exclusive.ts";
import { joinModel, splitModel, usageOf } from "../conversions.ts";
import { noSuchAgent, notLoadedInWorktree } from "../refusals.ts";
import type { Context, SessionInfo } from "./api.ts";
import { AFTER_SHUTDOWN_MS } from "./events.ts";
import { chatMessagesOf, type Receipt, recordOf } from "./history.ts";
import type { Location } from "./location.ts";
import { fromOpenCode, toOpenCode, withoutShared } from "./rules.ts";
import { sessionEnvironment } from "./session-environment.ts";
import { denyUseless } from "./worker-requests.ts";
import { workerLimits } from "./workers.ts";

/** `wait` answers within this time for a session that only looks busy, as a crash leaves one. */
const STALE_BUSY_MS = 200;

interface Dependencies {
  location: Location;
  activity: Activity;
  /** Any directory in which the plugin has been loaded. */
  locationOf(directory: string): Location | undefined;
}

/** OpenCode 2 as the host's runtime. */
export function createRuntime({ location, activity, locationOf }: Dependencies): Runtime {
  const isLoadedIn = (directory: string): boolean => locationOf(directory)?.isLoaded ?? false;

  /** Gives a method the context that is loaded when it is called. */
  const using =
    <Given extends unknown[], Result>(method: (context: Context, ...given: Given) => Promise<Result>) =>
    async (...given: Given): Promise<Result> => {
      const { context } = await location.load();
      return method(context, ...given).catch((cause: unknown) => {
        if (cause instanceof RelayError) throw cause;
        const reason = messageOf(cause) || String(cause);
        throw new RelayError("OPENCODE_FAILED", `OpenCode refused a request: ${reason}`, { cause });
      });
    };

  const agent: Runtime["agent"] = using(async (context, name) => {
    const { data: agents } = await context.agent.list();
    // OpenCode lists the default agent first.
    const found = agents.find(({ id, mode, hidden }) =>
      name ? id === name : mode !== "subagent" && !hidden,
    );
    if (!found) throw noSuchAgent(name);
    // This built-in agent has the rules that all have, and no others.
    const shared = agents.find(({ id }) => id === "compaction")?.permissions ?? [];
    return {
      name: found.id,
      rules: fromOpenCode(found.permissions),
      ownRules: fromOpenCode(withoutShared(found.permissions, shared)),
      model: found.model && joinModel(found.model),
      variant: found.model?.variant,
    };
  });

  const models: Runtime["models"] = using(async (context) => {
    const [{ data: all }, preferred] = await Promise.all([context.model.list(), defaultModel(context)]);
    const without = (input: string): string[] =>
      all.filter(({ capabilities }) => !capabilities.input.includes(input)).map(joinModel);
    return {
      all: all.map(joinModel),
      preferred,
      unpriced: all.filter(({ cost }) => cost.every(({ input, output }) => !input && !output)).map(joinModel),
      without: { image: without("image"), pdf: without("pdf") },
    };
  });

  const session = using(async (context, sessionID: string) => {
    const info = await context.session.get({ sessionID }).catch((error: unknown) => {
      if (!isNotFound(error)) throw error;
    });
    if (info?.time.busy && activity.isSettled(sessionID)) {
      const isIdle = await Promise.race([
        context.session.wait({ sessionID }).then(() => true),
        sleep(systemClock, STALE_BUSY_MS),
      ]);
      if (!isIdle) followUnseenTurn(context, activity, sessionID);
    }
    if (!info) return undefined;
    const found = sessionOf(info);
    if (found.agent && found.model) return found;
    // A session that has chosen neither gets the defaults with each request.
    const [own, preferred] = await Promise.all([
      agent(found.agent).catch(() => undefined),
      defaultModel(context),
    ]);
    return {
      ...found,
      agent: found.agent ?? own?.name,
      model: found.model ?? own?.model ?? preferred,
    };
  });

  return {
    session,

    openSession: using(async (context, { directory, title, parentID, agent, model, rules = [] }, { key }) => {
      const { id: sessionID, location: place } = await context.session.create({
        id: idFor("ses", parentID ?? directory, key),
        title,
        parentID,
        // Plan mode leaves a reminder in the inbox, which the move would answer. A worker's prompts name its agent.
        agent: parentID && agent === "plan" ? undefined : agent,
        model: model === undefined ? undefined : splitModel(model),
        permissions: toOpenCode(rules),
        metadata: { teamRelay: key },
        location: { directory },
      });
      // A child is made in its parent's directory, whatever it is told.
      if (place.directory !== directory) {
        await context.session.move({ sessionID, directory });
        await context.session.wait({ sessionID });
      }
      if (parentID && !isLoadedIn(directory)) {
        // Only a prompt or a command waits until a directory's plugins have loaded, even one that does not exist.
        await context.session
          .command({ sessionID, name: "team-relay-loaded", text: "" })
          .catch(() => undefined);
        if (!isLoadedIn(directory)) throw notLoadedInWorktree();
      }
      return sessionOf(await context.session.get({ sessionID }));
    }),

    rename: using((context, { id }, title) => context.session.update({ sessionID: id, title })),

    revealTools: using(async (context, { id, seesAllTools }) => {
      if (!seesAllTools) await addMetadata(context, id, () => ({ teamRelayTools: true }));
    }),

    prompt: using(async (context, { id: sessionID }, { key, text, files, as }) => {
      const info = await writeReceipt(context, sessionID, key);
      if (as) await switchTo(context, info, as);
      await context.session.prompt({
        sessionID,
        id: idFor("msg", sessionID, key),
        text,
        files: files?.map(({ url, filename }) => ({ uri: url, name: filename })),
        metadata: { teamRelay: key },
      });
    }),

    postNotice: using(async (context, { id: sessionID }, { key, text }) => {
      await writeReceipt(context, sessionID, key);
      await context.session.synthetic({
        sessionID,
        id: idFor("msg", sessionID, key),
        text,
        description: text,
        metadata: { teamRelay: key },
        resume: false,
      });
    }),

    readBack: using(async (context, { id: sessionID }, key) => {
      const messages = await context.session.context({ sessionID });
      return recordOf(await context.session.get({ sessionID }), messages, key, systemClock.now());
    }),

    abort: using(async (context, { id }) => void (await context.session.interrupt({ sessionID: id }))),

    replyToPermission: using(async (_, { id: sessionID, directory }, requestID, allow) => {
      // Only the directory in which a session works knows its requests.
      const { context } = await (locationOf(directory) ?? location).load();
      await context.permission.reply({ sessionID, requestID, decision: allow ? "once" : "reject" });
    }),

    isBusy: async ({ id }) => (await session(id)) !== undefined && !activity.isSettled(id),

    conversation: using(async (context, { id }, limit) =>
      (await context.session.context({ sessionID: id })).flatMap(chatMessagesOf).slice(-limit),
    ),

    environment: using(sessionEnvironment),
    agent,
    models,
    mcpServers: using(async (context) => (await context.mcp.list()).data.map(({ name }) => name)),
    denyUseless: using(denyUseless),
    toast: async (toast) => (await location.load()).toast(toast),

    // A plugin cannot unload a directory. OpenCode does, once that has been idle.
    closeDirectory: async () => {},

    workerLimits,
  };
}

/** For a turn whose events were missed, as happens while the plugin is loaded in no directory. */
export function followUnseenTurn(context: Context, activity: Activity, sessionID: string): void {
  if (activity.isSettled(sessionID)) activity.take(sessionID, { type: "busy" });
  context.session.wait({ sessionID }).then(
    () => activity.take(sessionID, { type: "idle", graceMs: AFTER_SHUTDOWN_MS, stoppedByUser: false }),
    // After any other error the turn may still be going. The next directory to load follows it again.
    (error: unknown) => isNotFound(error) && activity.take(sessionID, { type: "deleted" }),
  );
}

async function defaultModel(context: Context): Promise<string | undefined> {
  const { data } = await context.model.default();
  return data ? joinModel(data) : undefined;
}

function isNotFound(error: unknown): boolean {
  return error instanceof Error && error.name === "Session.NotFoundError";
}

type Metadata = NonNullable<SessionInfo["metadata"]>;

/** `update` replaces all of a session's metadata. Resolves with the session as it was before. */
export function addMetadata(
  context: Context,
  sessionID: string,
  more: (session: SessionInfo) => Metadata,
): Promise<SessionInfo> {
  return exclusively(sessionID, async () => {
    const session = await context.session.get({ sessionID });
    await context.session.update({ sessionID, metadata: { ...session.metadata, ...more(session) } });
    return session;
  });
}

function writeReceipt(context: Context, sessionID: string, key: string): Promise<SessionInfo> {
  return addMetadata(context, sessionID, (info) => ({
    teamRelayPrompt: { key, at: systemClock.now(), before: usageOf(info), isLatest: true } satisfies Receipt,
  }));
}

async function switchTo(
  context: Context,
  session: SessionInfo,
  as: NonNullable<KeyedPrompt["as"]>,
): Promise<void> {
  const sessionID = session.id;
  if (session.agent !== as.agent) await context.session.switchAgent({ sessionID, agent: as.agent });
  // A variant that the model lacks would fail the turn.
  const model = as.variant
    ? (await context.model.list()).data.find((each) => joinModel(each) === as.model)
    : undefined;
  const variant = model?.variants.find(({ id }) => id === as.variant)?.id;
  const { model: chosen } = session;
  if (chosen && joinModel(chosen) === as.model && (chosen.variant ?? "default") === (variant ?? "default"))
    return;
  await context.session.switchModel({ sessionID, model: { ...splitModel(as.model), variant } });
}

/** OpenCode makes a session or a message once for each id. An id must be unique across all sessions. */
function idFor(prefix: "ses" | "msg", owner: string, key: string): string {
  return `${prefix}_${createHash("sha256").update(`${owner}\n${key}`).digest("hex").slice(0, 26)}`;
}

function sessionOf(info: SessionInfo): Session {
  const { id, location, parentID, title, agent, model, permissions = [], metadata } = info;
  return {
    id,
    directory: location.directory,
    parentID,
    title,
    agent,
    model: model && joinModel(model),
    variant: model?.variant,
    rules: fromOpenCode(permissions),
    seesAllTools: metadata?.teamRelayTools === true,
  };
}
