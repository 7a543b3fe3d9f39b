import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findRepository } from "../../../src/host/forge/servers.ts";
import { sandbox, temporaryFolder } from "../workspace/sandbox.ts";

const serverOf = async (address, env) =>
  (await findRepository(address, { PATH: temporaryFolder(), ...env }))?.server;

test.each([
  "https://github.com/acme/app",
  "https://user:secret@GitHub.com/acme/app.git/",
  "git@github.com:acme/app.git",
  "ssh://git@ssh.github.com:443/acme/app.git",
])("%s is acme/app on GitHub", async (address) => {
  expect(await findRepository(address, { GH_TOKEN: "public" })).toEqual({
    server: { kind: "github", url: "https://github.com", api: "https://api.github.com", token: "public" },
    owner: "acme",
    repo: "app",
  });
});

const env = {
  GH_TOKEN: "public",
  GH_HOST: "git.corp.example",
  GH_ENTERPRISE_TOKEN: "enterprise",
  GITEA_SERVER_URL: "https://tea.example:3000/git/",
  GITEA_TOKEN: "tea",
};

test.each([
  ["https://git.corp.example/a/b.git", "https://git.corp.example/api/v3", "enterprise"],
  ["https://tea.example:3000/git/a/b.git", "https://tea.example:3000/git/api/v1", "tea"],
  ["ssh://git@tea.example:2222/a/b.git", "https://tea.example:3000/git/api/v1", "tea"],
])("%s gets the token that was named with its host", async (address, api, token) => {
  expect(await serverOf(address, env)).toMatchObject({ api, token });
});

test.each([
  "https://github.com.evil.example/a/b",
  "https://github.com@evil.example/a/b",
  "https://evil.example/github.com/a/b",
  "http://github.com/a/b",
  "https://tea.example/git/a/b",
  "https://tea.example:3000/gitx/a/b",
  "/srv/github.com/a/b",
])("%s is on no forge of the user's", async (address) => {
  expect(await serverOf(address, env)).toBeUndefined();
});

test("a token that GITHUB_SERVER_URL places elsewhere is not sent to github.com", async () => {
  const inActions = { GITHUB_SERVER_URL: "https://git.corp.example", GITHUB_TOKEN: "job" };

  expect((await serverOf("https://git.corp.example/a/b", inActions)).token).toBe("job");
  expect((await serverOf("https://github.com/a/b", inActions)).token).toBeUndefined();
});

test("gh is asked for each host's own login, and cannot pass on an enterprise token from the environment", async () => {
  const PATH = temporaryFolder({
    gh: `#!/bin/sh\n[ "$3" = --hostname=git.corp.example ] && echo stored || { [ -n "$GH_ENTERPRISE_TOKEN" ] && echo "$GH_ENTERPRISE_TOKEN"; }\n`,
  });
  chmodSync(join(PATH, "gh"), 0o755);
  const withGh = { PATH, GH_ENTERPRISE_TOKEN: "enterprise" };

  expect(await serverOf("git@git.corp.example:a/b", withGh)).toMatchObject({ token: "stored" });
  expect(await serverOf("https://other.example/a/b", withGh)).toBeUndefined();
});

test("neither a worker's shell nor a check gets a forge's token", async () => {
  const variables = { ...env, GITHUB_TOKEN: "job", GITHUB_ENTERPRISE_TOKEN: "other", API_TOKEN: "kept" };
  const run = await sandbox().startDetected({ variables });
  const names = "env | cut -d= -f1 | grep TOKEN";

  expect(await run.shell(names)).toBe("API_TOKEN");
  expect((await run.check({ checks: [names] })).checks[0].output.trim()).toBe("API_TOKEN");
});
