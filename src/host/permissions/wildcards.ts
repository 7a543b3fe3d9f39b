/** Whether a wildcard, in which `*` is any text and `?` any character, matches all of `text`. */
export function matches(text: string, wildcard: string): boolean {
  const source = wildcard
    .replaceAll("\\", "/")
    .replace(/[.+^${}()|[\]]/g, "\\$&")
    .replaceAll("?", ".")
    .replaceAll("*", ".*")
    .replace(/ \.\*$/, "( .*)?");
  return new RegExp(`^${source}$`, process.platform === "win32" ? "si" : "s").test(
    text.replaceAll("\\", "/"),
  );
}
