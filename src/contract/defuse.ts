const ZERO_WIDTH_SPACE = "\u200b";

/** Each pattern ends at the place where the invisible space is inserted. */
const activeForms = [
  // A mention of a user or a team. An e-mail address is none.
  /(?<![A-Za-z\d])@(?=\w)/g,
  // A reference to an issue, also as `owner/repo#1`, GitHub's `GH-1` and Gitea's `!1`.
  /(?:[#!]|\bGH-)(?=\d)/gi,
  // A closing keyword before an address, which stays whole.
  /\b(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|reopen(?:s|ed)?)[:\s]{1,50}(?=[<[(]?https?:)/gi,
];

/** Text that looks the same, but notifies nobody and closes no issue from a title, a body or a commit message. */
export function defuse(text: string): string {
  return activeForms.reduce((rest, form) => rest.replace(form, `$&${ZERO_WIDTH_SPACE}`), text);
}
