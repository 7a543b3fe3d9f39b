import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadMask, maskData, maskOf } from "../../../src/host/secrets/mask.ts";
import { sandbox, temporaryFolder, write } from "../workspace/sandbox.ts";

const mask = maskOf([]);
/** Made-up keys are put together here, so that no scanner takes this file for a leak. */
const filler = (length: number) => "a1B2c3D4e5".repeat(10).slice(0, length);

test.each([
  `sk-ant-api03-${filler(40)}`,
  `sk-proj-${filler(48)}`,
  `sk_live_${filler(24)}`,
  `ghp_${filler(36)}`,
  `github_pat_${filler(22)}_${filler(59)}`,
  `glpat-${filler(20)}`,
  `AKIA${filler(16).toUpperCase()}`,
  `AIza${filler(35)}`,
  `xoxb-1234-${filler(24)}`,
  `npm_${filler(36)}`,
  `hf_${filler(34)}`,
  `eyJ${filler(17)}.eyJ${filler(30)}.${filler(43)}`,
])("a key of a known form is masked wherever it stands: %s", (key) => {
  expect(mask(`${key} key=${key}, "${key}" MY_${key}`)).toBe('[masked] key=[masked], "[masked]" MY_[masked]');
  expect(JSON.parse(mask(JSON.stringify({ note: `a\n${key}` })))).toEqual({ note: "a\n[masked]" });
});

test("a private key loses its body, also in JSON, in a diff and when cut off", () => {
  const [begin, end] = ["BEGIN", "END"].map((word) => `-----${word} RSA PRIVATE KEY-----`);
  const key = `${begin}\n${filler(64)}\n${filler(64)}\nQQ==\n${end}\n`;

  expect(mask(key)).toBe(`${begin}[masked]\n${end}\n`);
  expect(JSON.parse(mask(JSON.stringify(key)))).toBe(mask(key));
  expect(mask(key.replace(/^/gm, "+"))).not.toContain(filler(10));
  expect(mask(`${begin}\n${filler(64)}\n[TEAM_DONE] ok`)).toBe(`${begin}[masked]\n[TEAM_DONE] ok`);
});

test("a password in a URL and the token of a header are masked", () => {
  expect(mask(`postgres://app:hunter2@localhost/db Authorization: Bearer ${filler(30)}`)).toBe(
    "postgres://app:[masked]@localhost/db Authorization: Bearer [masked]",
  );
});

test.each([
  "commit 50552f5e0d1c4b7a9f3e2d1c0b9a8f7e6d5c4b3a",
  "3f9a1c20-1111-4222-8333-444455556666",
  "task-runner-with-a-long-name-2 .sk-loading-spinner-large-dark",
  "http://localhost:3000/a@b ssh://git@host:22/x",
  "npm_config_update_notifier_and_a_long_tail",
])("ordinary output stays as it is: %s", (text) => {
  expect(mask(text)).toBe(text);
});

test("the value of a secret-named variable is masked from 8 characters on, however it is escaped", () => {
  const odd = 'p@ss"wo.rd*$&';
  const masked = maskOf([
    { DB_PASSWORD: odd, apiKey: "12345678", API_TOKEN: "1234567", OTHER_KEY: "12345678-long" },
  ]);

  expect(masked(`${odd} ${JSON.stringify(odd)} ${encodeURIComponent(odd)}`)).toBe(
    '[masked] "[masked]" [masked]',
  );
  expect(masked("12345678 1234567 12345678-long")).toBe("[masked] 1234567 [masked]");
});

test("a variable that only resembles a secret is left alone", () => {
  const variables = {
    PWD: "/home/someone/project",
    GIT_AUTHOR_NAME: "Some Author",
    SSH_AUTH_SOCK: "/run/agent.sock",
    GIT_CONFIG_KEY_0: "safe.directory",
    KEYBOARD_LAYOUT: "qwertzuiop",
    GOOGLE_APPLICATION_CREDENTIALS: process.execPath,
  };
  const text = Object.values(variables).join(" ");
  expect(maskOf([variables])(text)).toBe(text);
});

test("env files count anywhere in the repository, but not templates, dependencies or a pipe", async () => {
  const root = temporaryFolder();
  write(root, {
    ".git/HEAD": "",
    ".env":
      '\uFEFFA_SECRET=at-the-root\r\nexport B_TOKEN="is quoted too" # note\r\nGREETING=not-a-secret\r\n',
    ".env.example": "A_SECRET=placeholder",
    "packages/api/.env.test": Buffer.from("\uFEFFC_KEY=in-a-sibling", "utf16le"),
    "packages/web/prod.env": "D_PASS='in-the-project'",
    "node_modules/x/.env": "E_KEY=in-a-dependency",
  });
  execFileSync("mkfifo", [join(root, ".env.local")]);

  const masked = await loadMask([], [join(root, "packages/web")]);

  expect(masked("at-the-root|is quoted too|in-a-sibling|in-the-project")).toBe(
    Array(4).fill("[masked]").join("|"),
  );
  expect(masked("not-a-secret placeholder in-a-dependency")).toBe("not-a-secret placeholder in-a-dependency");
});

test("of a result, only the named fields are masked, so that paths stay usable", () => {
  const masked = maskOf([{ PASSWORD: "elephant" }]);
  const result = { directory: "/elephant", checks: [{ output: "elephant", exitCode: null }] };

  expect(maskData(result, masked, ["output"])).toEqual({
    directory: "/elephant",
    checks: [{ output: "[masked]", exitCode: null }],
  });
});

test.each(["sk-", "eyJ", "://a:", "-----BEGIN PRIVATE KEY----- ", "SG.a"])(
  "a megabyte of %j is masked quickly",
  (piece) => {
    const began = process.cpuUsage();
    mask(piece.repeat(2 ** 20 / piece.length));
    expect(process.cpuUsage(began).user).toBeLessThan(2e6);
  },
);

test("a well-known default is no secret", () => {
  const variables = { POSTGRES_PASSWORD: "postgres", DB_PASSWORD: "password", SORT_KEY: "createdAt" };
  const text = "In src/db/postgres.ts hash the password, sort by createdAt, use pg://app:postgres@db";
  expect(maskOf([variables])(text)).toBe(text);
});

test("nor is a value that is committed, unless only in an env file", async () => {
  const box = sandbox({ "db/a.ts": "shopfront", "web/a.ts": "", ".env.test": "A_KEY=in-an-env-file" });
  write(box.root, { ".env": "DB_PASSWORD=shopfront\nB_KEY=just-leaked", "web/a.ts": "just-leaked" });
  const masked = await loadMask([box.env], [join(box.root, "web")]);
  expect(masked("shopfront in-an-env-file just-leaked")).toBe("shopfront [masked] [masked]");
});
