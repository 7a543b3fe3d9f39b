import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { homeAt } from "../../../src/contract/home.ts";
import { presentTranscript } from "../../../src/plugin/tools/transcript.ts";
import { temporaryFolder } from "../../rig/files.ts";

it("returns a short transcript as it is, and a long one as a file in the relay's home", async () => {
  const home = homeAt(temporaryFolder());
  const about = { thread: { threadId: "123456-main", latestSeq: 1 }, participants: [] };
  const short = { ...about, messages: [{ text: "hi" }] };
  expect(await presentTranscript(short, { home })).toEqual(short);

  const text = "字".repeat(10_000);
  const json = await presentTranscript({ ...about, messages: [{ text }] }, { home });
  expect(JSON.parse(readFileSync(json.path, "utf8")).messages).toEqual([{ text }]);
  const markdown = await presentTranscript({ ...about, markdown: text }, { home });
  expect(markdown).toEqual({
    ...about,
    path: join(home.root, "transcripts", "123456-main-to-1.md"),
    bytes: 30_000,
  });
  expect(readFileSync(markdown.path, "utf8")).toBe(text);
});
