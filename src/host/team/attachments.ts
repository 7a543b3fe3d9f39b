import { mkdir, stat, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { Attachment } from "../../contract/briefs.ts";

/** An `@` that begins a word. A dot or a comma after the path belongs to the sentence. */
const MENTION = /(?<![\w`])@([^\s`,]*[^\s`,.;:!?)])/g;

/** `given`, and the files and folders that the text names as `@path`, relative to the first of `folders` that has them. */
export async function withMentioned(
  given: readonly Attachment[],
  text: string,
  folders: readonly string[],
): Promise<Attachment[]> {
  const attachments = new Map(given.map((attachment) => [attachment.url, attachment]));
  for (const [, filename = ""] of text.matchAll(MENTION)) {
    for (const folder of folders) {
      const path = resolve(folder, filename.replace(/^~(?=\/)/, homedir));
      const found = await stat(path).catch(() => undefined);
      if (!found?.isFile() && !found?.isDirectory()) continue;
      const url = pathToFileURL(path).href;
      const mime = found.isDirectory() ? "application/x-directory" : "text/plain";
      if (!attachments.has(url)) attachments.set(url, { url, mime, filename });
      break;
    }
  }
  return [...attachments.values()];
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
