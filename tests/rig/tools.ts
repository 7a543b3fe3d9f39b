import { call } from "../../src/cli/demo/scripted-model-reply.ts";

// Calls of built-in tools, for scripts. The driver translates them for the version under test.

export const read = (filePath: string, options = {}) => call("read", { filePath, ...options });

export const write = (filePath: string, content: string) => call("write", { filePath, content });

export const edit = (filePath: string, oldString: string, newString: string) =>
  call("edit", { filePath, oldString, newString });

/** Only GPT models have this tool. */
export const patch = (patchText: string) => call("apply_patch", { patchText });

export const shell = (command: string, options = {}) => call("bash", { command, ...options });

export function ask(question: string, ...labels: string[]) {
  const options = labels.map((label) => ({ label, description: label }));
  return call("question", { questions: [{ question, header: "Question", options }] });
}
