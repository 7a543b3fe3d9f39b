import { expect, it } from "vitest";
import { listFiles, readFileDiff } from "../../../../src/relay/server/dashboard/file-diffs.ts";

const patch = Buffer.from(`diff --git a/my b/file.txt b/my b/file.txt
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
diff --git a/a b/logo.png b/a b/logo.png
new file mode 100644
GIT binary patch
literal 3
KcmZQzWB>pF2LJ;A
diff --git "a/say \\"é\\".md" "b/say \\"é\\".md"
deleted file mode 100644
`);
const all = { filter: "", offset: 0, limit: 50 };

it("names each file, whether its path has spaces or quotes or it was renamed", () => {
  expect(listFiles(patch, all).files.map(({ path, change, added }) => [path, change, added])).toEqual([
    ["my b/file.txt", "modified", 1],
    ["new.js", "renamed", 0],
    ["a b/logo.png", "added", 0],
    ['say \\"é\\".md', "deleted", 0],
  ]);
});

it("filters in any case, and keeps each file's place in the whole change", () => {
  expect(listFiles(patch, { filter: " B/", offset: 1, limit: 1 })).toMatchObject({
    files: [{ index: 2 }],
    total: 2,
  });
});

it("numbers the lines, and takes none for a header because it looks like one", () => {
  expect(readFileDiff(patch, 0, all).lines).toEqual([
    { kind: "remark", text: "@@ -7,2 +9,2 @@ heading" },
    { kind: "same", number: 9, text: "kept" },
    { kind: "removed", number: 8, text: "-- a comment that was removed" },
    { kind: "added", number: 10, text: "diff --git a/x b/x" },
    { kind: "remark", text: "\\ No newline at end of file" },
  ]);
});

it("leaves out a binary file's content", () => {
  expect(readFileDiff(patch, 2, all).lines).toEqual([{ kind: "remark", text: "A binary file." }]);
});

it("reads a patch that was cut anywhere", () => {
  for (let length = 1; length < patch.length; length += 1) {
    const cut = patch.subarray(0, length);
    const { total } = listFiles(cut, all);
    expect(total).toBeLessThanOrEqual(4);
    expect(readFileDiff(cut, total - 1, all).total).toBeGreaterThan(0);
  }
});
