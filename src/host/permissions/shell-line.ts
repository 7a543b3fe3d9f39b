import { type Command, forEachChild, parse, type SyntaxNode } from "unbash";

/** One program with its arguments. */
export interface SimpleCommand {
  /** As it is written, with its assignments and redirections. Permission rules are matched against this. */
  readonly text: string;
  /** The program and its arguments, without quotes. Variables are not expanded. */
  readonly words: readonly string[];
  /** The here-documents and here-strings that it reads. */
  readonly input: readonly string[];
}

export interface ShellLine {
  /** Those in substitutions, subshells and loops too. */
  readonly commands: readonly SimpleCommand[];
  /** Every word, also the values of assignments and the targets of redirections. */
  readonly words: readonly string[];
  /** False after a syntax error, or if `sh` may find other commands in the line than Bash does. */
  readonly isCertain: boolean;
}

/** Takes a line of shell apart, and runs nothing. */
export function parseShellLine(line: string): ShellLine {
  const commands: SimpleCommand[] = [];
  const words: string[] = [];
  let isCertain = true;

  function visit(node: SyntaxNode, outerSource: string): void {
    const source = (node.type === "Script" && node.source) || outerSource;
    if (isAmbiguous(node)) isCertain = false;
    if (node.type === "Word") words.push(node.value);
    if (node.type === "Command") commands.push(simpleCommandOf(node, source));
    forEachChild(node, (child) => visit(child, source));
  }
  visit(parse(line), line);
  return { commands, words, isCertain };
}

function simpleCommandOf({ name, args, redirects, pos, end }: Command, source: string): SimpleCommand {
  return {
    text: source.slice(pos, end).replaceAll("\\\n", "").trim(),
    words: (name ? [name, ...args] : []).map((word) => (word.type === "Word" ? word.value : word.text)),
    input: redirects.flatMap((redirect) => {
      if (redirect.type === "HereDoc") return redirect.body.text;
      return redirect.type === "HereString" ? (redirect.target?.value ?? []) : [];
    }),
  };
}

function isAmbiguous(node: SyntaxNode): boolean {
  if (node.type === "Script") return Boolean(node.errors?.length);
  if (node.type === "Redirect") return node.operator.startsWith("&");
  return ["AnsiCQuoted", "ArithmeticCommand", "TestCommand", "Coproc"].includes(node.type);
}
