import { mkdir, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Attachment } from "../../contract/briefs.ts";
import { clip } from "../../contract/text.ts";
import type { OpenCode, SessionPlace } from "../opencode/opencode.ts";
import { keyOf } from "../sessions/marks.ts";

// What the planner gets beside the task, so that "/team do what we discussed" works.

const MESSAGES_READ = 40;
const LONGEST_MESSAGE = 6000;
const LONGEST_EXCERPT = 12_000;

/** The end of what the person and the manager said to each other, without tool output. */
export async function excerptOf(opencode: OpenCode, session: SessionPlace): Promise<string> {
  const entries: string[] = [];
  let length = 0;
  for (const { info, parts } of (await opencode.messages(session, MESSAGES_READ)).reverse()) {
    const text = parts
      .flatMap((part) => (part.type === "text" && !part.synthetic && !part.ignored ? part.text : []))
      .join("\n");
    if (!text.trim()) continue;
    // What the relay delivered, a peer's mail among it, must not pass for the user's wish.
    const speaker = info.role === "assistant" ? "Assistant" : keyOf(parts) ? "Relay (not the user)" : "User";
    const entry = `${speaker}: ${clip(text.trim(), LONGEST_MESSAGE)}`;
    length += entry.length;
    if (length > LONGEST_EXCERPT) break;
    entries.unshift(entry);
  }
  return entries.join("\n\n");
}

/** A pasted image is written to the run's folder, so that snapshots hold its name and not its bytes. */
export function storeAttachments(attachments: readonly Attachment[], folder: string): Promise<Attachment[]> {
  return Promise.all(
    attachments.map(async ({ url, mime, filename }, index) => {
      const base64 = /^data:[^,]*;base64,(.*)$/s.exec(url)?.[1];
      if (base64 === undefined) return { url, mime, filename };
      const file = join(
        folder,
        `${index + 1}-${basename(filename ?? "attachment").replace(/[^\w.-]/g, "_")}`,
      );
      await mkdir(folder, { recursive: true, mode: 0o700 });
      await writeFile(file, Buffer.from(base64, "base64"));
      return { url: pathToFileURL(file).href, mime, filename };
    }),
  );
}
