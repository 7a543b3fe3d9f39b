/** The shell that runs setup commands and checks. */
export const commandShell = process.platform === "win32" ? "cmd" : "sh";

/** The text as one word of a command for that shell. A plain word stays as it is. */
export function shellQuote(text: string, shell: "sh" | "cmd" | "powershell" = "sh"): string {
  if (/^[\w@./][\w@%+=:,./-]*$/.test(text)) return text;
  if (shell === "cmd") return `"${text}"`;
  return `'${text.replaceAll("'", shell === "sh" ? "'\\''" : "''")}'`;
}
