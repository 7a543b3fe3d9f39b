import { Verdict } from "../../contract/signals.ts";
import { canonical } from "../../contract/text.ts";
import { quoted, textOf } from "./fields.ts";

export type VerdictReading = { verdict: Verdict } | { reason: string };

export const howToGiveVerdict =
  'End with either [TEAM_DONE] {"phase": "final-acceptance-pass", "note": "…"} or ' +
  '[TEAM_DONE] {"phase": "changes-requested", "findings": ["…"]}.';

const leadingVerdict =
  /^[\s*_`"'#([-]*(?:(?:phase|verdict)[*_`"' ]*[:=][\s*_`"']*)?(final[-_ ]?acceptance[-_ ]?pass|changes[-_ ]?requested)(?![\p{L}\p{N}]|[-_][\p{L}\p{N}])[*_`"')\]]*/iu;
const punctuation = /^(?:[ \t:=.,;!–—]|-(?= ))+/;

/** Words that, straight after a verdict, take it back or put a condition on it. */
const retraction = new RegExp(
  `^[ \\t:=.,;!–—(*_-]*(?:\\?|❌|(?:no|none|false|n/a|fail(?:ed)?)[ *_]*(?:[.,;:!)–—\\n]|- |$)|(?:${[
    "(?:is|was|has)(?! (?:been )?(?:granted|given|confirmed))",
    "(?:is|was|does|would|could|should|ca|wo)n['’]t",
    "not|never|cannot|can|could|would|will|should|must|may|might|does not|requires|depends|needs",
    "denied|refused|rejected|blocked|pending|maybe|or",
    "(?:only )?(?:if|unless|once|when|until)|only after|after (?:you|fixing)|but|except|provided|assuming|subject to",
  ].join("|")})\\b)`,
  "i",
);

/** Phrases that deny acceptance wherever they stand. "No issues" and "does not break" are not among them. */
const denial =
  /\b(?:(?:cannot|can['’]t|won['’]t|don['’]t|not)(?: yet)?(?: be)? (?:give|given|grant|granted|accepted|acceptable|approved?|warranted|ready|accept (?:this|it|the (?:work|change)))|withh[eo]ld(?:ing)?)\b/i;

/** "The changes requested last round are in" and "no changes requested" name no verdict. */
const namesChanges = /(?<!\bno )changes[-_]requested|(?:^|[/|.:] ?|\bor )changes requested(?! \w)/im;
const namesAcceptance = /final[-_ ]acceptance[-_ ]pass/i;
const changesAsField = /(?:phase|verdict)["']?\s*:\s*["']?changes[-_ ]?requested/i;

/** A `phase` that names the activity, beside a `verdict` that gives the result. */
const activity = /^(?:(?:final|code)?review(?:ing|ed)?|done|completed?)$/;

export function verdictNamed(value: unknown): Verdict | undefined {
  if (typeof value !== "string") return undefined;
  return Verdict.options.find((verdict) => canonical(verdict) === canonical(value));
}

/** Splits off a verdict that stands first in plain text, unless the text goes on to take it back. */
export function splitLeadingVerdict(prose: string): { verdict?: Verdict; rest: string } {
  const match = leadingVerdict.exec(prose);
  const verdict = verdictNamed(match?.[1]);
  if (!match || !verdict) return { rest: prose };
  const rest = prose.slice(match[0].length);
  // A finding may well begin with "must" or "cannot", once punctuation has set it off from the verdict.
  const isFinding =
    verdict === "changes-requested" && /^ ?[:.–—-] ?(?!no\W*$|none\W*$|false\W*$)\S/i.test(rest);
  if (!isFinding && retraction.test(rest)) return { rest: prose };
  return { verdict, rest: rest.replace(punctuation, "").trim() };
}

function refuse(issue: string): VerdictReading {
  return { reason: `${issue} ${howToGiveVerdict}` };
}

/** `stated` holds the values of `phase` and `verdict`, `prose` the text after the marker, `json` the object's. */
export function readVerdict(stated: unknown[], prose: string, json: string): VerdictReading {
  const odd = stated.find((value) => !verdictNamed(value) && !activity.test(canonical(textOf(value))));
  if (odd !== undefined) return refuse(`${quoted(textOf(odd))} is not a verdict.`);

  const leading = splitLeadingVerdict(prose);
  const verdicts = new Set([...stated.map(verdictNamed), leading.verdict].filter((verdict) => verdict));
  const [verdict] = verdicts;
  if (!verdict) return refuse("Your [TEAM_DONE] gives no clear verdict, and none is ever guessed.");

  const accepts = verdict === "final-acceptance-pass";
  // JSON.parse keeps only the last of two fields with one name, so the source is searched too.
  const namesOther = accepts
    ? namesChanges.test(prose) || changesAsField.test(json)
    : stated.length === 0 && namesAcceptance.test(prose.split("\n", 1)[0] ?? "");
  if (verdicts.size > 1 || namesOther) return refuse("Your [TEAM_DONE] names both verdicts.");
  if (accepts && denial.test(prose)) return refuse("Your [TEAM_DONE] accepts the work and also denies it.");
  return { verdict };
}
