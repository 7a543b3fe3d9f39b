import Mustache from "mustache";
import type { Attachment } from "../../contract/briefs.ts";
import { readTemplate } from "./templates.ts";

/** A queued prompt in words, ready for a session. */
export interface Prompt {
  text: string;
  files?: Attachment[];
}

/** Fills in one of this folder's templates. Values go in as they are, so quote foreign text first. */
export function fill(template: string, view: object = {}): string {
  return Mustache.render(readTemplate(template), view, readTemplate, { escape: String }).trim();
}
