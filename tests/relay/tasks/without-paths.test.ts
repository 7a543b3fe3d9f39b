import { expect, test } from "vitest";
import { withoutPaths } from "../../../src/relay/tasks/without-paths.ts";

const runIn = (root) => ({ project: root, root, slots: [{ directory: "/lanes/1" }], change: null });

test.each([
  ["/app/src/app/page.ts", "./src/app/page.ts"],
  ["See `/lanes/1/sum.js` and (/app/a.js:3).", "See `./sum.js` and (./a.js:3)."],
  ["It is in /app.", "It is in .."],
  ["file:///app/a.js", "file://./a.js"],
  ["cc -I/app/include", "cc -I./include"],
  [String.raw`"failed\n/app/a.js"`, String.raw`"failed\n./a.js"`],
])("%j reaches a caller as %j", (text, shown) => {
  expect(withoutPaths(runIn("/app"), text)).toBe(shown);
});

test.each([
  "modified src/app/page.ts",
  "../app/a.js, @/app/b.js and größe/app",
  "/apple, /app-old, /app.js and /lanes/10",
  "https://example.com/app",
])("%j only contains the project's path, and stays as it is", (text) => {
  expect(withoutPaths(runIn("/app"), text)).toBe(text);
});

test("a path is matched letter for letter", () => {
  expect(withoutPaths(runIn("/c++ (v1.0)"), "/c++ (v1.0)/a.cc, /c++ (v1x0)/a.cc")).toBe(
    "./a.cc, /c++ (v1x0)/a.cc",
  );
});

test("a command that names the run's repository gives way to one that finds it", () => {
  const run = {
    ...runIn("/app"),
    id: "run-1",
    workspace: { takeCommand: "git --git-dir /relay/run take-change" },
  };
  expect(withoutPaths(run, `To take it: ${run.workspace.takeCommand}`)).toMatch(
    /^To take it: `team-relay status run-1`/,
  );
});
