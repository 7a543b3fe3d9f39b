import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { startOpenCode } from "../../../src/cli/opencode/start.ts";
import { eventually } from "../../rig/eventually.ts";
import { temporaryFolder } from "../../rig/files.ts";
import { isAlive } from "../../rig/processes.ts";

const server = `
  const server = require("node:http").createServer((request, response) => {
    if (request.url === "/global/dispose") return onDispose(response);
    if (request.url === "/missing") return response.writeHead(404).end("No such thing");
    const { url, headers } = request;
    response.end(JSON.stringify({ url, headers, env: process.env }));
  });
  server.listen(0, "127.0.0.1", () => console.log("opencode server listening on http://127.0.0.1:" + server.address().port));
`;
const obedient = `${server}
  function onDispose(response) {
    require("node:fs").writeFileSync("disposed", "yes");
    response.end("true");
  }
`;
const stubborn = `${server}
  function onDispose() {}
  process.on("SIGTERM", () => {});
  const child = require("node:child_process").spawn(process.execPath, ["-e", "setInterval(() => {}, 1000)"]);
  require("node:fs").writeFileSync("child", String(child.pid));
`;

/** Node stands in for OpenCode: `node serve …` runs the file named `serve`. */
function fake(source) {
  const directory = temporaryFolder();
  writeFileSync(join(directory, "serve"), source);
  return {
    directory,
    read: (file) => readFileSync(join(directory, file), "utf8"),
    async start(options = {}) {
      const opencode = await startOpenCode({
        executable: process.execPath,
        major: 1,
        directory,
        env: {},
        ...options,
      });
      onTestFinished(opencode.stop);
      return opencode;
    },
  };
}

const failure = (words) => ({ code: "OPENCODE_FAILED", message: expect.stringMatching(words) });

describe("startOpenCode", () => {
  it("passes the environment on, without BUN_BE_BUN and with a password of its own", async () => {
    const opencode = await fake(obedient).start({
      env: { KEPT: "yes", BUN_BE_BUN: "1", OPENCODE_SERVER_PASSWORD: "theirs" },
    });

    const { env, headers } = await opencode.request("GET", "/");

    expect(env.KEPT).toBe("yes");
    expect(env).not.toHaveProperty("BUN_BE_BUN");
    expect(env.OPENCODE_SERVER_PASSWORD).toHaveLength(32);
    expect(headers.authorization).toBe(`Basic ${btoa(`opencode:${env.OPENCODE_SERVER_PASSWORD}`)}`);
  });

  it.runIf(process.platform === "linux")("gives its own variables to no process that it starts", async () => {
    vi.stubEnv("TEAM_RELAY_CLUSTER", "postgres://relay:s3cret@127.0.0.1/relay");
    onTestFinished(() => void vi.unstubAllEnvs());
    const children = () =>
      readFileSync(`/proc/self/task/${process.pid}/children`, "utf8").match(/\d+/g) ?? [];
    const earlier = children();
    await fake(obedient).start();

    const started = children().filter((pid) => !earlier.includes(pid));

    expect(started).toHaveLength(2);
    expect(started.filter((pid) => readFileSync(`/proc/${pid}/environ`).includes("s3cret"))).toEqual([]);
  });

  it("sends the directory and the query intact", async () => {
    const opencode = await fake(obedient).start();

    const { url } = await opencode.request("GET", "/session", { directory: "/a b/é&c", query: { limit: 2 } });

    expect(Object.fromEntries(new URL(url, opencode.url).searchParams)).toEqual({
      directory: "/a b/é&c",
      limit: "2",
    });
  });

  it("names the request, the status and the reason of a refusal", async () => {
    const opencode = await fake(obedient).start();
    await expect(opencode.request("GET", "/missing")).rejects.toMatchObject(
      failure(/GET \/missing.*404: No such/),
    );
  });

  it("quotes what OpenCode printed when it exits at once", async () => {
    const broken = fake(`console.error("Config is not valid JSON"); process.exitCode = 3;`);
    await expect(broken.start()).rejects.toMatchObject(failure(/code 3.*Config is not valid JSON/s));
  });

  it("reports an executable that cannot be run", async () => {
    await expect(fake("").start({ executable: "./absent" })).rejects.toMatchObject(
      failure(/absent.*ENOENT/s),
    );
  });

  it("gives up on one that never listens", async () => {
    const silent = fake("setInterval(() => {}, 1000)");
    await expect(silent.start({ startTimeout: 50 })).rejects.toMatchObject(failure(/not listening after/));
  });

  it("lets OpenCode dispose of its work before it stops, and fails requests after", async () => {
    const { start, read } = fake(obedient);
    const opencode = await start();

    await opencode.stop();

    expect(read("disposed")).toBe("yes");
    expect(isAlive(opencode.pid)).toBe(false);
    await expect(opencode.request("GET", "/")).rejects.toMatchObject(failure(/did not answer/));
  });

  it.skipIf(process.platform === "win32").each(["SIGTERM", "SIGKILL"])(
    "ends OpenCode when %s ends its parent",
    async (sent) => {
      const options = {
        executable: process.execPath,
        major: 1,
        directory: fake(obedient).directory,
        env: {},
      };
      const parent = `
      import { startOpenCode } from "${new URL("../../../src/cli/opencode/start.ts", import.meta.url)}";
      const { pid } = await startOpenCode(${JSON.stringify(options)});
      process.stdout.write(String(pid), () => process.kill(process.pid, "${sent}"));
    `;

      const { stdout, signal } = spawnSync(
        process.execPath,
        ["--import=tsx", "--input-type=module", "-e", parent],
        {
          env: { TSX_DISABLE_CACHE: "1" },
        },
      );

      expect(signal).toBe(sent);
      await eventually(() => !isAlive(Number(stdout)));
    },
  );

  it("ends one that will not stop, and its children", async () => {
    const { start, read } = fake(stubborn);
    const opencode = await start({ stopTimeout: 50 });
    const child = Number(read("child"));
    expect(isAlive(child)).toBe(true);

    await opencode.stop();

    expect(isAlive(opencode.pid)).toBe(false);
    await eventually(() => !isAlive(child));
  });
});
