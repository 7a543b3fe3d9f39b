import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onExit } from "signal-exit";
import { afterAll, afterEach, beforeAll, beforeEach, type TestContext } from "vitest";
import { createSandbox, type Sandbox } from "../../src/cli/demo/sandbox.ts";
import { type ScriptedModel, startScriptedModel } from "../../src/cli/demo/scripted-model.ts";
import type { OpenCodeEvent } from "../../src/cli/opencode/client.ts";
import { findOpenCode } from "../../src/cli/opencode/find.ts";
import { type OpenCode, startOpenCode } from "../../src/cli/opencode/start.ts";
import { type Environment, findHome } from "../../src/contract/home.ts";
import { endTest, eventually, failTest } from "./eventually.ts";
import { hubsOf, kill, readHub, runNode } from "./processes.ts";
import { createProject, type ProjectOptions } from "./project.ts";
import { play, type Scripts, speakerOf } from "./script.ts";
import type { Request } from "./session.ts";
import { hasTmux, openTerminal } from "./tui.ts";

const checkout = join(fileURLToPath(import.meta.url), "..", "..", "..");

interface RigOptions {
  /** Top-level keys for OpenCode's user config. */
  config?: Record<string, unknown>;
  /** `false` for a bare OpenCode, or OpenCode's whole `plugin` list. Defaults to this checkout. */
  plugin?: false | unknown[];
  pluginOptions?: object;
  env?: Environment;
}

/**
 * Shares one scripted model, one sandbox and one real OpenCode among a file's tests, which must not run
 * concurrently. OpenCode starts when first asked for, so a file that tests only the command or the TUI has none.
 */
export function useRig({ config, plugin, pluginOptions, env }: RigOptions = {}) {
  let model: ScriptedModel;
  let sandbox: Sandbox;
  let shared: Promise<OpenCode> | undefined;
  let killedHub: number | undefined;
  let context: TestContext;
  let script = play({});
  let earlierRequests = 0;
  let events: OpenCodeEvent[] = [];
  const cleanups: (() => unknown)[] = [];

  async function launch(extra?: Environment) {
    const executable = findOpenCode(sandbox.env);
    const opencode = await startOpenCode({
      executable,
      directory: sandbox.root,
      env: { ...sandbox.env, ...extra },
    });
    await opencode.events((event) => events.push(event));
    return opencode;
  }

  function opencode() {
    shared ??= launch();
    return shared;
  }

  const request: Request = async (...args) => (await opencode()).request(...args);

  async function stopOpenCode() {
    await (await shared)?.stop();
    shared = undefined;
  }

  async function killHub() {
    const pid = readHub(sandbox.env)?.pid;
    // A killed hub leaves its file behind, and its pid may go to another process.
    if (!pid || pid === killedHub) return;
    killedHub = pid;
    await kill(pid);
  }

  const waitForEvent = (wanted: string | ((event) => unknown)) =>
    eventually(() => events.find(typeof wanted === "string" ? ({ type }) => type === wanted : wanted), {
      what: `the event ${wanted}`,
    });

  const respond = (kind: string, { directory, properties }: OpenCodeEvent, verb: string, body?: object) =>
    request("POST", `/${kind}/${properties.id}/${verb}`, { directory, body });

  beforeAll(async () => {
    const current = (modelRequest) => script(modelRequest);
    model = await startScriptedModel(current, { title: current, compaction: current, onError: failTest });
    const plugins = plugin ?? [pluginOptions ? [checkout, pluginOptions] : checkout];
    const PATH = [join(checkout, "node_modules", ".bin"), process.env.PATH].join(delimiter);
    const created = createSandbox({
      modelUrl: model.url,
      env: { ...process.env, PATH },
      config: { plugin: plugins || [], ...config },
    });
    sandbox = { ...created, env: { ...created.env, ...env } };
    // An interrupted run gets no `afterAll`.
    return onExit(() => void killHub());
  });

  beforeEach((current) => {
    context = current;
    script = play({});
    earlierRequests = model.requests.length;
    events = [];
  });

  afterEach(async () => {
    // Turns that are still under way get no further, and fail nothing.
    script = () => new Promise(() => {});
    const failure = endTest();
    for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
    // Every instance, since a run's worktrees have their own.
    if (shared) await request("POST", "/global/dispose");
    if (failure) throw failure.error;
  });

  afterAll(async () => {
    try {
      await stopOpenCode();
      await killHub();
      for (const pid of hubsOf(sandbox.env)) await kill(pid);
    } finally {
      await model.stop();
      await sandbox.remove();
    }
  });

  return {
    checkout,
    get env() {
      return sandbox.env;
    },
    /** The relay's folders in the sandbox. */
    get home() {
      return findHome(sandbox.env);
    },
    /** This test's model requests, each with its `role`: a key of `script`. */
    get requests() {
      return model.requests.slice(earlierRequests).map((each) => ({ ...each, role: speakerOf(each) }));
    },
    /** This test's events, from every OpenCode but a TUI. */
    get events() {
      return events;
    },
    get toasts() {
      return events.filter(({ type }) => type === "tui.toast.show").map(({ properties }) => properties);
    },

    /** Replaces the whole script, for the rest of this test. */
    script(scripts: Scripts) {
      script = play(scripts);
    },
    project: async (options?: ProjectOptions) => createProject(sandbox, request, options),

    /** Resolves with this test's first event, past or future, of that type or that fits. */
    waitForEvent,
    /** Takes a `permission.asked` event. */
    replyToPermission: (asked: OpenCodeEvent, reply: "once" | "always" | "reject") =>
      respond("permission", asked, "reply", { reply }),
    /** Takes a `question.asked` event, and one answer for each of its questions. */
    answerQuestion: (asked: OpenCodeEvent, ...answers: (string | string[])[]) =>
      respond("question", asked, "reply", { answers: answers.map((answer) => [answer].flat()) }),
    rejectQuestion: (asked: OpenCodeEvent) => respond("question", asked, "reject"),

    opencode,
    request,
    stopOpenCode,
    /** `kill -9`. The next request starts a new OpenCode, in which projects and sessions work on. */
    async killOpenCode() {
      const { pid, exited } = await opencode();
      shared = undefined;
      process.kill(pid, "SIGKILL");
      await exited;
    },
    async restartOpenCode() {
      await stopOpenCode();
      return opencode();
    },
    /** Another process in the same home, until this test ends. `session.on(second)` talks to it. */
    async secondOpenCode(options: { env?: Environment } = {}) {
      const second = await launch(options.env);
      cleanups.push(second.stop);
      return second;
    },

    hub: () => readHub(sandbox.env),
    killHub,

    cli(args: string[], options: { cwd?: string; env?: Environment; input?: string } = {}) {
      const running = runNode([join(checkout, "bin", "team-relay.js"), ...args], {
        cwd: sandbox.root,
        ...options,
        env: { ...sandbox.env, ...options.env },
      });
      cleanups.push(async () => {
        // SIGTERM first, so that a command can stop the OpenCode that it started.
        running.child.kill();
        const timer = setTimeout(() => running.child.kill("SIGKILL"), 20_000);
        await running;
        clearTimeout(timer);
      });
      return running;
    },

    /** The real TUI on its home screen, until this test ends. Skips the test where there is no tmux. */
    async tui(project: { dir: string }, ...flags: string[]) {
      if (!hasTmux()) context.skip("tmux is not installed, so the TUI cannot be tested");
      const terminal = openTerminal(sandbox, project.dir, [findOpenCode(sandbox.env), ...flags]);
      cleanups.push(terminal.stop);
      await terminal.waitFor("Ask anything");
      return terminal;
    },
  };
}
