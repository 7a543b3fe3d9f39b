import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import type { Home } from "../../contract/home.ts";
import type { Transcript } from "../../contract/rooms.ts";

const LONGEST_INLINE_BYTES = 16 * 1024;

/** A long transcript would crowd the model's context, so it becomes a file in the relay's home. */
export async function presentTranscript(transcript: Transcript, { home }: { home: Home }): Promise<object> {
  if (Buffer.byteLength(JSON.stringify(transcript)) <= LONGEST_INLINE_BYTES) return transcript;

  const { messages: _, markdown, ...summary } = transcript;
  const content = markdown ?? `${JSON.stringify(transcript, null, 2)}\n`;
  const { threadId } = transcript.thread;
  const part = transcript.continuesAfterSeq ?? transcript.thread.latestSeq;
  const folder = join(home.root, "transcripts");
  const path = join(folder, `${threadId}-to-${part}.${markdown === undefined ? "json" : "md"}`);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await writeFileAtomic(path, content, { mode: 0o600 });
  return { ...summary, path, bytes: Buffer.byteLength(content) };
}
