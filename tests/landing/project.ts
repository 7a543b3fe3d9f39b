import { readdirSync } from "node:fs";
import { lines, read, write } from "../host/workspace/sandbox.ts";

// A project in a tiny language: each name that a file uses must be defined exactly once.

export const check = "sh check.sh";

export const files = {
  "check.sh": `awk '$1 == "def" { defs[$2]++ } $1 == "use" { uses[$2] }
    END { for (name in uses) if (!defs[name]) { print "Error: undefined " name; red = 1 }
          for (name in defs) if (defs[name] > 1) { print "Error: duplicate " name; red = 1 }
          exit red }' *.txt`,
  ".gitignore": "local.txt\n",
  "library.txt": lines({ 5: "def old" }),
  "app.txt": lines({ 5: "use old" }),
  "list.txt": lines(),
};

export function sourcesIn(folder) {
  const names = readdirSync(folder).filter((name) => name.endsWith(".txt"));
  return Object.fromEntries(names.map((name) => [name, read(folder, name) ?? ""]));
}

export const linesIn = (folder) => Object.values(sourcesIn(folder)).flatMap((text) => text.split("\n"));

/** What the check would say, found without it. */
export function errorsIn(folder) {
  const all = linesIn(folder);
  const count = (name) => all.filter((line) => line === `def ${name}`).length;
  const names = (word) => all.flatMap((line) => (line.startsWith(`${word} `) ? line.slice(4) : []));
  return new Set([
    ...names("use").flatMap((name) => (count(name) === 0 ? `undefined ${name}` : [])),
    ...names("def").flatMap((name) => (count(name) > 1 ? `duplicate ${name}` : [])),
  ]);
}

function rewrite(folder, change) {
  for (const [name, text] of Object.entries(sourcesIn(folder))) write(folder, { [name]: change(text, name) });
}

export const tasks = {
  rename: (folder) => rewrite(folder, (text) => text.replace(/^(def|use) old$/gm, "$1 new")),
  define: (folder, runId) => write(folder, { [`${runId}.txt`]: `def shared\nby ${runId}\n` }),
  append: (folder, runId) => write(folder, { "list.txt": `${read(folder, "list.txt")}by ${runId}\n` }),
};

/** Keeps both sides of each conflict, and fixes the errors that the brief names. */
export function rework(folder, runId, brief) {
  const own = `${runId}.txt`;
  rewrite(folder, (text) => text.replace(/^[<=>]{7}.*\n/gm, ""));
  for (const [, name] of brief.matchAll(/undefined (\w+)/g))
    if (!linesIn(folder).includes(`def ${name}`))
      write(folder, { [own]: `${read(folder, own) ?? ""}def ${name}\n` });
  for (const [, name] of brief.matchAll(/duplicate (\w+)/g))
    rewrite(folder, (text, file) => (file === own ? text.replace(`def ${name}\n`, "") : text));
}
