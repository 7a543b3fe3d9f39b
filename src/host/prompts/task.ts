import { essenceOf, isAttachment, type TaskContent, textOf } from "../../contract/tasks.ts";
import { oneLine, quote } from "../../contract/text.ts";
import { fill, type Prompt } from "./prompt.ts";

/** Only bytes that the caller sent are attached. OpenCode would read a `file:` URL from the user's disk. */
export function taskPrompt({ taskId, caller, parts, again }: TaskContent): Prompt {
  const files = parts.filter(isAttachment).map(({ raw, mediaType, filename }) => {
    const mime = essenceOf(mediaType);
    return { mime, url: `data:${mime};base64,${raw}`, filename: filename && oneLine(filename, 200) };
  });
  return { text: fill("task", { taskId, caller, again, message: quote(textOf(parts)) }), files };
}
