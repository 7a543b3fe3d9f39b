import { mkdir, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Attachment } from "../../contract/briefs.ts";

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
