import { expect, it } from "vitest";
import { readDiff } from "../../src/dashboard/run/diff.ts";

const diff = `diff --git a/my b/file.txt b/my b/file.txt
index 1..2 100644
--- a/my b/file.txt
+++ b/my b/file.txt
@@ -7,2 +9,2 @@ heading
 kept
--- a comment that was removed
+diff --git a/x b/x
\\ No newline at end of file
diff --git a/old.js b/new.js
similarity index 100%
rename from old.js
rename to new.js
diff --git a/logo.png b/logo.png
GIT binary patch
literal 3
KcmZQzWB>pF2LJ;A
`;

it("names each file, whether its path has spaces or it was renamed", () => {
  expect(readDiff(diff).map(({ path }) => path)).toEqual(["my b/file.txt", "new.js", "logo.png"]);
});

it("numbers the lines, and takes none for a header because it looks like one", () => {
  expect(readDiff(diff)[0].lines.map(({ kind, number }) => [kind, number])).toEqual([
    ["remark", undefined],
    ["same", 9],
    ["removed", 8],
    ["added", 10],
    ["remark", undefined],
  ]);
});

it("leaves out a binary file's content", () => {
  expect(readDiff(diff)[2].lines).toEqual([{ kind: "remark", text: "A binary file." }]);
});

it("reads a diff that was cut anywhere", () => {
  for (let length = 0; length < diff.length; length += 1)
    expect(readDiff(diff.slice(0, length)).length).toBeLessThanOrEqual(3);
});
