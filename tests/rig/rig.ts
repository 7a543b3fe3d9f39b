import { tmpdir } from "node:os";
import { join } from "node:path";
import { onExit } from "signal-exit";
import { afterAll, afterEach, beforeAll, beforeEach, type TestContext } from "vitest";
import type { Sandbox } from "../../src/cli/demo/sandbox.ts";
import { type ScriptedModel, startScriptedModel } from "../../src/cli/demo/scripted-model.ts";
import type { OpenCodeEvent } from "../../src/cli/opencode/client.ts";
import { findOpenCode } from "../../src/cli/opencode/find.ts";
import { type OpenCode, startOpenCode } from "../../src/cli/opencode/start.ts";
import { type Environment, findHome } from "../../src/contract/home.ts";
import { withoutBubblewrap } from "./containment.ts";
import type { Plugin, Request } from "./drivers/driver.ts";
import { checkout, createSandboxFor, drivers, translateReply } from "./drivers/index.ts";
import { endTest, eventually, failTest } from "./eventually.ts";
import { kill, processesOf, readHub, runNode } from "./processes.ts";
import { createProject, type ProjectOptions } from "./project.ts";
import { play, type Scripts, speakerOf } from "./script.ts";
import { assignServicePort, killServices, startService } from "./service.ts";
import { hasTmux, openTerminal } from "./tui.ts";
import { shareCompiledSource, shortLivedBun } from "./tuning.ts";

export const defaultVersion = process.env.TEST_OPENCODE === "1" ? 1 : 2;

interface RigOptions {
  /** OpenCode's major version. Defaults to 2, or to 1 with TEST_OPENCODE=1. */
  opencode?: 1 | 2;
  /** Runs OpenCode 2's background service in place of `serve`. The TUI then uses it too. */
  service?: boolean;
  /** Top-level keys for OpenCode's user config. */
  config?: Record<string, unknown>;
  /** `false` for a bare OpenCode, or the whole list of plugins. Defaults to this checkout. */
  plugin?: false | Plugin[];
  pluginOptions?: object;
  env?: Environment;
  /** `false` makes this a system on which workers' commands get no sandbox. */
  bubblewrap?: false;
}

/**
 * Shares one scripted model, one sandbox and one real OpenCode among a file's tests, which must not run
 * concurrently. OpenCode starts when first asked for, so a file that tests only the command or the TUI has none.
 */
export function useRig(options: RigOptions = {}) {
  const { service = false, opencode: version = service ? 2 : defaultVersion } = options;
  const { config, plugin, pluginOptions, env } = options;
  const driver = drivers[version];
  let model: ScriptedModel;
  let sandbox: Sandbox;
  let shared: Promise<OpenCode> | undefined;
  let killedHub: number | undefined;
  let context: TestContext;
  let script = play({});
  let earlierRequests = 0;
  let events: OpenCodeEvent[] = [];
  const cleanups: (() => unknown)[] = [];

  const serve = (extra?: Environment) =>
    startOpenCode({
      executable: findOpenCode(sandbox.env),
      major: version,
      directory: sandbox.root,
      env: { ...sandbox.env, ...extra },
    });

  async function follow(opencode: OpenCode) {
    await opencode.events((event) => events.push(event));
    return opencode;
  }

  function opencode() {
    shared ??= (service ? startService(sandbox) : serve()).then(follow);
    return shared;
  }

  const request: Request = async (...args) => (await opencode()).request(...args);
  const server = driver.connect(request);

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

  const eventsOfType = (wanted: string) => events.filter(({ type }) => type === wanted);
  const permissions = () => eventsOfType("permission.asked").map(driver.readPermission);

  const answer = async (modelRequest) => translateReply(driver, await script(modelRequest));

  beforeAll(async () => {
    model = await startScriptedModel(answer, { title: answer, compaction: answer, onError: failTest });
    const plugins = plugin ?? [pluginOptions ? [checkout, pluginOptions] : checkout];
    const created = createSandboxFor(driver, { modelUrl: model.url, plugins: plugins || [], config });
    sandbox = { ...created, env: { ...created.env, ...shortLivedBun, ...env } };
    shareCompiledSource(tmpdir(), join(created.root, "tmp"));
    if (options.bubblewrap === false)
      sandbox = { ...sandbox, env: withoutBubblewrap(sandbox.env, sandbox.root) };
    await assignServicePort(sandbox.env);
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
    if (shared) await server.reset();
    if (failure) throw failure.error;
  });

  afterAll(async () => {
    try {
      await stopOpenCode();
      await killServices(sandbox.env);
      await killHub();
      for (const pid of processesOf(sandbox.env, "--on-demand")) await kill(pid);
    } finally {
      await model.stop();
      shareCompiledSource(join(sandbox.root, "tmp"), tmpdir());
      await sandbox.remove();
    }
  });

  return {
    checkout,
    version,
    /** The version's facts, such as `words` and `commandRequests`, and its `pluginConfig`. */
    driver,
    get modelUrl() {
      return model.url;
    },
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
      return eventsOfType(driver.toastEvent).map(({ properties }) => properties);
    },
    /** This test's permission requests, answered or not. */
    get permissions() {
      return permissions();
    },

    /** Replaces the whole script, for the rest of this test. */
    script(scripts: Scripts) {
      script = play(scripts);
    },
    project: async (options?: ProjectOptions) => createProject(sandbox, driver, request, options),

    /** Resolves with this test's first event, past or future, of that type or that fits. */
    waitForEvent,
    /** Resolves with this test's first permission request, or a later one. */
    waitForPermission: (index = 0) =>
      eventually(() => permissions()[index], { what: "a permission request" }),
    waitForQuestion: () => waitForEvent(driver.questionEvent),
    /** Resolves with the relay's first request, or a later one, for what only a user may grant. */
    waitForApproval: (index = 0) =>
      eventually(() => eventsOfType(driver.approvalEvent)[index], { what: "a request for approval" }),
    answerApproval: server.answerApproval,
    pendingPermissions: server.pendingPermissions,
    replyToPermission: server.replyToPermission,
    /** Takes one answer for each of its questions. */
    answerQuestion: (asked: OpenCodeEvent, ...answers: (string | string[])[]) =>
      server.answerQuestion(asked, answers),
    rejectQuestion: server.rejectQuestion,
    /** Unloads that directory, or all of them. `project.open()` and `session.open()` load one again. */
    unload: server.unload,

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
      const second = await follow(await serve(options.env));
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
      if (service) await opencode();
      const command = [findOpenCode(sandbox.env), ...(service ? [] : driver.standaloneFlags), ...flags];
      const terminal = openTerminal(sandbox, project.dir, command);
      cleanups.push(terminal.stop);
      await terminal.waitFor("Ask anything");
      return terminal;
    },
  };
}
