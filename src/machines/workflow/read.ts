import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml";
import { messageOf } from "../../contract/errors.ts";
import { oneLine } from "../../contract/text.ts";
import { type ReadWorkflow, Workflow, workflowError } from "../../contract/workflows.ts";
import { type Issue, issuesOf, rolesUsedBy } from "./issues.ts";
import { changesFiles, commandNeedsOf, nodesOf } from "./routes.ts";
import { WorkflowDocument } from "./schema.ts";
import { shapeIssuesOf } from "./shape-issues.ts";

/** For the slips that people make most, in place of the parser's own words. */
const syntaxAdvice: Record<string, string> = {
  DUPLICATE_KEY: "This key is given twice. Rename or remove one.",
  TAB_AS_INDENT: "YAML does not allow tabs as indentation. Use spaces.",
  MULTIPLE_DOCS: "A file holds one workflow. Remove this `---`.",
  BLOCK_AS_IMPLICIT_KEY:
    'A key cannot start here. Check the indentation, and put quotes around text that holds ": ".',
};

/** Turns the text of a workflow file into a workflow. Throws INVALID_WORKFLOW, with the line of each issue. */
export function readWorkflow(file: { name: string; path: string; text: string }): ReadWorkflow {
  const lineCounter = new LineCounter();
  const options = { lineCounter, prettyErrors: false, merge: true, logLevel: "error" } as const;
  const document = parseDocument(file.text, options);
  const lineOf = (path: Issue["path"]): number => lineCounter.linePos(offsetOf(document, path)).line;
  const refuseAny = (issues: Issue[]): void => {
    const lines = issues.map(({ path, cause }) => ({ line: lineOf(path), cause }));
    if (lines.length > 0) throw workflowError(file.path, lines);
  };

  const written = contentOf(document, file, lineCounter);
  refuseAny(shapeIssuesOf(written));
  const { description, stages, ...rest } = WorkflowDocument.parse(written);
  const roles = rest.roles ?? {};
  const workflow = Workflow.parse({
    name: file.name,
    stages: Object.entries(stages).map(([name, stage]) => ({ name, ...stage })),
  });
  refuseAny(issuesOf(workflow, roles));

  const nodes = nodesOf(workflow);
  return {
    workflow,
    description: description ?? "",
    roles: rolesUsedBy(nodes).map((name) => ({
      ...roles[name],
      name,
      line: lineOf(["roles", name, "prompt"]),
    })),
    commands: [...new Set(nodes.flatMap(({ kind, stage }) => kind.commands?.(stage) ?? []))],
    models: [...new Set(nodes.flatMap(({ kind, stage }) => kind.models?.(stage) ?? []))],
    changesFiles: changesFiles(workflow),
    needIsolation: nodes.flatMap(({ kind, stage }) => (kind.needs?.(stage).isolation ? stage.name : [])),
    ...commandNeedsOf(workflow),
  };
}

function contentOf(document: Document, file: { path: string; text: string }, lines: LineCounter): unknown {
  const refuseAt = (offset: number, cause: string): never => {
    throw workflowError(file.path, [{ line: lines.linePos(offset).line, cause }]);
  };
  // Text that was copied from a web page has these, and YAML reads them as part of a name.
  const noBreak = file.text.search(/^ *\u00A0|^ *[\w-]+:\u00A0/m);
  if (noBreak >= 0) refuseAt(noBreak, "It has a no-break space where YAML needs a plain one.");
  // Later errors mostly follow from the first.
  const [first] = document.errors;
  if (first) {
    const fence = file.text.search(/^```/m);
    if (fence >= 0) refuseAt(fence, "Remove the Markdown fence.");
    const { line } = lines.linePos(first.pos[0]);
    const advice = syntaxAdvice[first.code] ?? quotingAdvice(file.text.split("\n")[line - 1] ?? "");
    refuseAt(first.pos[0], advice ?? `${oneLine(first.message, 200)}.`);
  }
  visit(document, {
    // YAML would drop the first character of the command `! grep TODO src`, and so reverse its meaning.
    Scalar(_, { tag, range }) {
      if (tag) refuseAt(range?.[0] ?? 0, "YAML reads a leading ! as a tag. Put quotes around the text.");
    },
  });
  try {
    return document.toJS({ maxAliasCount: 100 });
  } catch (error) {
    const firstAlias = Math.max(0, file.text.search(/(?<=[\s[{,])\*\S/));
    const cause = `Its aliases cannot be expanded: ${oneLine(messageOf(error), 200)}. Write the values out, or put quotes around text that starts with *.`;
    return refuseAt(firstAlias, cause);
  }
}

/** For a line that the parser refuses, if its text holds what YAML takes for syntax. */
function quotingAdvice(line: string): string | undefined {
  const advice = "Put single quotes around the whole text, or write it on the lines below a |.";
  if (/\{\{/.test(line) && !/["'].*\{\{/.test(line))
    return `YAML reads {{ as the start of a mapping. ${advice}`;
  const [, start] = /^\s*[\w-]+: +([`@%]|\[.*\](?= *[^\s#])|".*"(?= *[^\s#]))/.exec(line) ?? [];
  return start && `YAML gives a leading ${start[0]} a meaning of its own. ${advice}`;
}

/** Where the key at this path stands, or else the last key on the way to it. */
function offsetOf(document: Document, path: Issue["path"]): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const step of path) {
    const pair = isMap(node)
      ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step)
      : undefined;
    const found = isSeq(node) ? node.items[Number(step)] : pair?.key;
    if (!isNode(found)) break;
    offset = found.range?.[0] ?? offset;
    node = pair ? pair.value : found;
  }
  return offset;
}
