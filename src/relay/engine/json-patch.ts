import jsonPatch, { type Operation } from "fast-json-patch";

/**
 * RFC 6902, and one more operation. A reply grows by small chunks, and `replace` would store all of its text
 * again with each of them.
 */
type Step = Operation | { op: "append"; path: string; value: string };

/** The library refuses to apply these paths, although a caller's JSON may have such keys. */
const refusedPath = /\/(__proto__|constructor\/prototype)(\/|$)/;

/** Takes and returns JSON text. Undefined if no patch can express the change. */
export function createPatch(beforeJson: string, afterJson: string): string | undefined {
  const before: object = JSON.parse(beforeJson);
  const operations = jsonPatch.compare(before, JSON.parse(afterJson));
  if (operations.some(({ path }) => refusedPath.test(path))) return undefined;
  return JSON.stringify(operations.map((operation) => asAppend(operation, before) ?? operation));
}

/** Changes `document` in place. Throws if the patch is malformed or does not fit. */
export function applyPatch(document: object, patch: string): void {
  const steps: Step[] = JSON.parse(patch);
  for (const step of steps) {
    const operation: Operation =
      step.op === "append"
        ? { ...step, op: "replace", value: jsonPatch.getValueByPointer(document, step.path) + step.value }
        : step;
    jsonPatch.applyOperation(document, operation, true);
  }
}

function asAppend(operation: Operation, before: object): Step | undefined {
  if (operation.op !== "replace" || typeof operation.value !== "string") return undefined;
  const { path, value } = operation;
  const start: unknown = jsonPatch.getValueByPointer(before, path);
  if (typeof start !== "string" || start === "" || !value.startsWith(start)) return undefined;
  return { op: "append", path, value: value.slice(start.length) };
}
