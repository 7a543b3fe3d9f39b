const ZERO_WIDTH_SPACE = "\u200b";

/** Each ends where the space goes. */
const activeForms = [
  // A mention of a user or a team. An e-mail address is none.
  /(?<![A-Za-z\d])@(?=\w)/g,
  // A reference to an issue, also as `owner/repo#1`, GitHub's `GH-1` and Gitea's `!1`.
  /(?:[#!]|\bGH-)(?=\d)/gi,
  // A closing keyword before an address, which stays whole.
  /\b(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|reopen(?:s|ed)?)[:\s]{1,50}(?=[<[(]?https?:)/gi,
];

/** The same text to the eye. In a title, a body or a commit message, it notifies nobody and closes nothing. */
export function defuse(text: string): string {
  return activeForms.reduce((rest, form) => rest.replace(form, `$&${ZERO_WIDTH_SPACE}`), text);
}
