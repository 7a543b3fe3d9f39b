import { withoutPassages } from "../worker-tools.ts";

const useless: Record<string, RegExp[]> = {
  bash: [
    // How to commit, push and open pull requests, which is the relay's work.
    /\n# Git and GitHub\n(- .*\n)*/,
    // Examples of rules that stay.
    / {3}- Examples of proper quoting:\n( {5}- .*\n)*/,
    / {2}- AVOID using `cd <directory> && <command>`\. .*\n( {4}.*\n)*/,
  ],
  // Workers have no subagents.
  glob: [/^- .* use the Task tool instead\n/m],
  grep: [/^- .* use the Task tool instead\n/m],
};

/** The description of one of OpenCode's tools, without what no worker can use. Each model request pays for it. */
export function describeForWorkers(tool: string, description: string): string {
  return withoutPassages(description, useless[tool] ?? []);
}
