import { expect, test } from "vitest";
import { linesIn, whyCommandIsDenied } from "../../../src/host/permissions/denied-commands.ts";

const isDenied = (line: string) =>
  ["own", "read-only"].map((access) =>
    linesIn(line).some(({ commands }) => commands.some((command) => whyCommandIsDenied(command, access))),
  );

test.each([
  "git push",
  "git -C . -c a=b --no-pager push origin",
  "/usr/bin/git 'push'",
  "npm test && env A=1 git push",
  "echo origin | xargs git push",
  'echo "$(git push)"',
  `bash -lc "sh -c 'git push'"`,
  "eval git push",
  "sh <<E\ngit push\nE",
  "cat <<E > notes.md\nit's text\nE\ngit push",
  "git subtree push --prefix a origin main",
  "git submodule foreach 'git push'",
  "git -c alias.p=push p",
  "git config --global user.name x",
  "git credential fill",
  "export GH_TOKEN=$(gh auth token)",
  "gh auth status --show-token",
  "gh pr create --fill",
  "gh -R acme/app pr merge 1",
  "team-relay",
  "npx opencode-team-relay@latest token",
  "node ./bin/team-relay.js intervene run waive",
  "git push 'never closed",
  "pkill -f node",
  "sudo /usr/bin/killall node",
  "taskkill /F /IM node.exe",
  "kill -9 $(pgrep -f node)",
  "pidof node | xargs kill",
  "ps aux | grep node | awk '{print $2}' | xargs kill -9",
  "kill -9 -1",
])("no worker may run %j", (line) => {
  expect(isDenied(line)).toEqual([true, true]);
});

test.each([
  "git mv a b",
  "git rm a",
  "git restore a",
  "git checkout -- a",
  "git stash push",
  "git commit -m 'git push'",
  "git add bin/team-relay.js",
  "git branch topic",
  "git branch -D topic",
  "git branch --list -D topic",
  "git tag v1",
  "git apply --index a.patch",
  "git config core.hooksPath hooks",
  "git config --unset core.hooksPath",
  "git remote remove origin",
  "git symbolic-ref -d HEAD",
])("only a worker with a repository of its own may run %j", (line) => {
  expect(isDenied(line)).toEqual([false, true]);
});

test.each([
  "git branch --show-current",
  "git branch -a --contains HEAD",
  "git tag -l 'v*'",
  "git stash list",
  "git config --global user.name",
  "git config --get-regexp alias x",
  "git remote -v",
  "gh pr view 12",
  "gh auth status",
  "git log --grep push -- add",
  "git apply a.patch",
  "grep -rn 'git push' docs",
  "echo git push",
  "cat <<E > notes.md\ngit push\nE",
  "ls .opencode/team-relay",
  "kill -1 4242",
  "kill $(cat server.pid)",
  "kill 4242; pgrep node",
  "kill 4242; ps aux | grep node",
  "pkill -P 4242",
  "grep -rn pkill scripts",
])("any worker may run %j", (line) => {
  expect(isDenied(line)).toEqual([false, false]);
});
