const leadingKeywords = /^(?:(?:if|then|elif|else|fi|while|until|do|done|time|[!{}])(?:\s+|$))+/;
/** Each has quoting or brackets of its own, behind which a command could hide. */
const unreadOperator = /^(<<|\$'|\$\{[^}]*["'`(\\{#])/;
const unreadKeyword = /^(case|function|coproc)\s/;

/**
 * The commands of a shell line as they are written, those in substitutions and subshells too.
 * Undefined for what it cannot be sure of, such as a here-document or an open quote.
 */
export function simpleCommands(line: string): string[] | undefined {
  const commands: string[] = [];
  let at = 0;

  function collect(from: number, to: number): void {
    const command = line.slice(from, to).replaceAll("\\\n", "").trim().replace(leadingKeywords, "");
    if (command && !/^for\s/.test(command)) commands.push(command);
  }

  /** Steps over one character, escape or substitution: all that has a meaning inside double quotes too. */
  function expansion(): boolean {
    if (line.startsWith("$(", at)) {
      at += 2;
      return list(")");
    }
    if (line[at] === "`") {
      const end = line.indexOf("`", at + 1);
      const inner = line.slice(at + 1, end);
      const found = end < 0 || inner.includes("\\") ? undefined : simpleCommands(inner);
      commands.push(...(found ?? []));
      at = end + 1;
      return found !== undefined;
    }
    if (line.startsWith("${", at) && unreadOperator.test(line.slice(at))) return false;
    at += line[at] === "\\" ? 2 : 1;
    return true;
  }

  function wordPiece(): boolean {
    if (unreadOperator.test(line.slice(at))) return false;
    if (line[at] === "'") {
      at = line.indexOf("'", at + 1) + 1;
      return at > 0;
    }
    if (/^[<>]\(/.test(line.slice(at, at + 2))) {
      at += 2;
      return list(")");
    }
    if (/^([<>]&|>\|)/.test(line.slice(at, at + 2))) {
      at += 2;
      return true;
    }
    if (line[at] !== '"') return expansion();
    at += 1;
    while (at < line.length && line[at] !== '"') if (!expansion()) return false;
    return line[at++] === '"';
  }

  function list(closer?: ")"): boolean {
    let from = at;
    let betweenWords = true;
    while (at < line.length) {
      const character = line.charAt(at);
      const comment = character === "#" && betweenWords;
      if (!comment && !";&|\n()".includes(character)) {
        betweenWords =
          character === " " || character === "\t" || (betweenWords && line.startsWith("\\\n", at));
        if (!wordPiece()) return false;
        continue;
      }
      collect(from, at);
      at = comment ? `${line}\n`.indexOf("\n", at) : at + 1;
      if (character === ")") return closer === ")";
      if (character === "(" && !list(")")) return false;
      from = at;
      betweenWords = true;
    }
    collect(from, at);
    return closer === undefined;
  }

  return list() && !commands.some((command) => unreadKeyword.test(command)) ? commands : undefined;
}
